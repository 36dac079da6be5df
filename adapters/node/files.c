// SPDX-License-Identifier: MIT
/*
 * Node names its own frames, under --perf-basic-prof. That flag also makes V8
 * write a log in the current folder, or failing that to standard output, and die
 * if it cannot write its map of names. NODE_OPTIONS admits no flag against any
 * of this, so Node's fopen() comes here.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../adapter.h"
#include "../preload.h"

static bool log_wanted;

static bool asks_for_log(const char *option)
{
	static const char *const patterns[] = {
		"prof*", "log*", "ll[-_]prof*", "trace[-_]ic", "trace[-_]maps*",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (!fnmatch(patterns[i], option + strspn(option, "-"), 0))
			return true;
	}
	return false;
}

/* Node's options end at the first word that cannot be an option's value. */
static bool command_asks_for_log(void)
{
	FILE *words = fopen("/proc/self/cmdline", "re");
	bool asks = false, value_next = true;
	char *word = NULL;
	size_t room = 0;

	if (!words)
		return true;
	while (!asks && getdelim(&word, &room, '\0', words) > 0 && (*word == '-' || value_next)) {
		asks = *word == '-' && asks_for_log(word);
		value_next = *word == '-' && !strchr(word, '=');
	}
	free(word);
	fclose(words);
	return asks;
}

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
	adapter_refuse("named JavaScript", "cannot write %s: %s", path, strerror(errno));
	return open_sink(mode);
}

void node_notice(const struct object *object)
{
	const char *options;

	if (!object_export(object, "node_module_register", STT_FUNC))
		return;
	options = getenv("NODE_OPTIONS");
	if (!options || !strstr(options, "--perf-basic-prof"))
		return;
	/* Now, since process.title overwrites the command line. */
	log_wanted = command_asks_for_log();
	object_redirect(object, "fopen", node_fopen);
	object_redirect(object, "fopen64", node_fopen);
}
