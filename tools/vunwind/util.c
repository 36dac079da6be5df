// SPDX-License-Identifier: MIT
#define _GNU_SOURCE
#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vunwind.h"

#define SUBCOMMANDS	"/libexec/vunwind"

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, fmt);
	len = vasprintf(&text, fmt, args);
	va_end(args);
	if (len < 0)
		errx(EXIT_TROUBLE, "out of memory");
	return text;
}

static void drop_last_part(char *path)
{
	char *slash = strrchr(path, '/');

	if (slash)
		*slash = '\0';
}

char *installed(const char *relative)
{
	char *prefix = realpath("/proc/self/exe", NULL);
	size_t len, tail = strlen(SUBCOMMANDS);
	char *path;

	if (!prefix)
		err(EXIT_TROUBLE, "cannot find this program through /proc/self/exe");
	drop_last_part(prefix);
	len = strlen(prefix);
	if (len >= tail && !strcmp(prefix + len - tail, SUBCOMMANDS))
		drop_last_part(prefix);
	drop_last_part(prefix);
	path = format("%s/%s", prefix, relative);
	free(prefix);
	return path;
}
