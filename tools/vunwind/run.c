// SPDX-License-Identifier: MIT
/*
 * "vunwind run": becomes a command, with an environment that makes each runtime
 * in it, and in its children, name its frames. What the user had in the same
 * variables stays, and wins where the two disagree. Running it twice adds nothing.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <vunwind.h>

#include "vunwind.h"

#define ADAPTERS		"lib/vunwind"
#define PRELOAD			"libvunwind-preload.so"

static const char usage[] =
	"Usage: vunwind run [--] COMMAND [ARGUMENT...]\n"
	"\n"
	"Runs COMMAND so that CPython, HotSpot, Node, Ruby, PHP and Perl name their\n"
	"frames, in it and in its children. For example:\n"
	"\n"
	"  perf record --call-graph upcall -- vunwind run -- python3 app.py\n";

enum place { FIRST, LAST };

static bool list_has(const char *list, const char *item, char separator)
{
	size_t len = strlen(item);

	for (const char *at = list; (at = strstr(at, item)); at++) {
		if ((at == list || at[-1] == separator) && (!at[len] || at[len] == separator))
			return true;
	}
	return false;
}

/* Adds @item to the list in a variable, unless it is there. */
static void add_to(const char *variable, const char *item, char separator, enum place place)
{
	const char *old = getenv(variable);
	char *list;

	if (!old || !*old)
		list = format("%s", item);
	else if (list_has(old, item, separator))
		return;
	else if (place == FIRST)
		list = format("%s%c%s", item, separator, old);
	else
		list = format("%s%c%s", old, separator, item);
	if (setenv(variable, list, 1))
		err(EXIT_TROUBLE, "cannot set %s", variable);
	free(list);
}

/* The preload is all that CPython and HotSpot need. */
static void prepare_preload(const char *folder)
{
	char *path = format("%s/" PRELOAD, folder);
	const char *bad = strpbrk(path, ":;$");

	if (access(path, R_OK)) {
		warn("going on without %s", path);
	} else if (bad) {
		warnx("going on without %s: it cannot be loaded from a path with '%c' in it",
		      path, *bad);
	} else {
		/* LD_PRELOAD splits at spaces too, and has no quoting. */
		bool spaced = strchr(path, ' ');

		if (spaced)
			add_to("LD_LIBRARY_PATH", folder, ':', LAST);
		add_to("LD_PRELOAD", spaced ? PRELOAD : path, ':', LAST);
		/* Or any program built with AddressSanitizer would refuse to start. */
		add_to("ASAN_OPTIONS", "verify_asan_link_order=0", ':', FIRST);
	}
	free(path);
}

void prepare_runtimes(void)
{
	char *folder = installed(ADAPTERS);
	const char *names = getenv("VUNWIND_DIR");

	if (vunwind_probe() == -ENOSYS)
		warnx("this kernel makes no upcalls, so managed frames will be missing; see 'vunwind check'");
	/* A child may change its working directory. */
	if (names && *names && *names != '/') {
		char *absolute = realpath(names, NULL);

		if (absolute)
			setenv("VUNWIND_DIR", absolute, 1);
		free(absolute);
	}
	prepare_preload(folder);
	free(folder);
}

int run_main(int argc, char **argv)
{
	char **command = argv + 1;

	if (argc > 1 && (!strcmp(*command, "--help") || !strcmp(*command, "-h"))) {
		fputs(usage, stdout);
		return 0;
	}
	if (argc > 1 && !strcmp(*command, "--"))
		command++;
	else if (argc > 1 && **command == '-')
		errx(EXIT_USAGE, "run: unknown option '%s'; see 'vunwind run --help'", *command);
	if (!*command)
		errx(EXIT_USAGE, "run: no command given; see 'vunwind run --help'");

	prepare_runtimes();
	execvp(*command, command);
	err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run '%s'", *command);
}
