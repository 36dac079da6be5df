// SPDX-License-Identifier: MIT
/*
 * The vunwind command. "run" is built in; any other subcommand NAME is the
 * program libexec/vunwind/vunwind-NAME. Everything is found from where this
 * program is, so that the build folder and any installed prefix work alike.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "vunwind.h"

static const char usage[] =
	"Usage: vunwind SUBCOMMAND [ARGUMENT...]\n"
	"\n"
	"  record  profile a command or running processes, and draw the result\n"
	"  stacks  print where each thread of a process is, without stopping it\n"
	"  attach  give the Python, Java and other frames of running processes their names\n"
	"  detach  undo that\n"
	"  export  turn a recording into a picture, or a file for another tool\n"
	"  diff    compare two recordings\n"
	"  flame   draw a recording as a flame graph\n"
	"  run     start a command so that such frames have names from its first instant\n"
	"  check   say whether this kernel makes upcalls, and what tables a program has\n"
	"\n"
	"Each takes --help.\n";

static int exec_subcommand(char **argv)
{
	const char *name = argv[0];

	if (*name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz-")]) {
		char *stem = installed("libexec/vunwind/vunwind-");

		argv[0] = format("%s%s", stem, name);
		free(stem);
		execv(argv[0], argv);
		if (errno != ENOENT || !access(argv[0], F_OK))
			err(EXIT_CANNOT_RUN, "cannot run %s", argv[0]);
	}
	warnx("no subcommand '%s'; see 'vunwind --help'", name);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		fputs(usage, stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		fputs(usage, stdout);
		return 0;
	}
	if (!strcmp(argv[1], "run"))
		return run_main(argc - 1, argv + 1);
	return exec_subcommand(argv + 1);
}
