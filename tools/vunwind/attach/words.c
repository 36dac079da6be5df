// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "attach/words.h"
#include "live/proc.h"
#include "vunwind.h"

GArray *parse_pid_words(const char *usage, int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, {} };
	int option;

	/* Messages start with "vunwind attach", as it was typed. */
	argv[0] = g_strdelimit(g_strdup(last_part(argv[0])), "-", ' ');
	program_invocation_short_name = argv[0];
	/* Its lines stay in order with those on the standard error. */
	setlinebuf(stdout);

	option = getopt_long(argc, argv, "h", options, NULL);
	if (option == 'h')
		exit(fputs(usage, stdout) < 0);
	if (option != -1)
		errx(EXIT_USAGE, "see '%s --help'", argv[0]);
	return proc_parse_pids(argv + optind);
}
