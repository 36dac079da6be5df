// SPDX-License-Identifier: MIT
/*
 * --perf-basic-prof also makes V8 write a log in the current folder, or failing
 * that to standard output, and die if it cannot write its map of names.
 * NODE_OPTIONS admits no flag against any of this, so Node's fopen() comes here.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "node.h"

static bool log_wanted;

/* A file that refuses what is written. V8 takes only a regular one, which /dev/null is not. */
static FILE *open_sink(const char *mode)
{
	int fd = memfd_create("vunwind-sink", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	FILE *file;

	if (fd < 0)
		return NULL;
	fcntl(fd, F_ADD_SEALS, F_SEAL_GROW);
	file = fdopen(fd, mode);
	if (!file)
		close(fd);
	return file;
}

static FILE *node_fopen(const char *path, const char *mode)
{
	FILE *file;

	if (!log_wanted && *mode == 'w' && !fnmatch("isolate-0x*-v8.log", path, 0))
		return open_sink(mode) ?: fopen(path, mode);
	file = fopen(path, mode);
	if (file || *mode == 'r' || fnmatch("/tmp/perf-*.map", path, 0))
		return file;
	adapter_refuse(&node_adapter, "cannot write %s: %s", path, strerror(errno));
	return open_sink(mode);
}

void node_guard_files(const struct object *node, bool keep_log)
{
	log_wanted = keep_log;
	object_redirect(node, "fopen", node_fopen);
	object_redirect(node, "fopen64", node_fopen);
}
