// SPDX-License-Identifier: MIT
/*
 * Recognizes Node and reads its options, before it does so itself, and before
 * process.title can overwrite them.
 */
#define _GNU_SOURCE
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "node.h"

/* What "vunwind run" puts at the start of NODE_OPTIONS. */
#define OUR_FLAGS		"--perf-basic-prof --interpreted-frames-native-stack"

static const char *const log_options[] = {
	"prof*", "log*", "ll[-_]prof*", "trace[-_]ic", "trace[-_]maps*", NULL
};

static const char *const snapshot_options[] = {
	"snapshot[-_]blob*", "build[-_]snapshot*", "experimental[-_]sea[-_]config*", NULL
};

static bool is_among(const char *option, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, option + strspn(option, "-"), 0))
		patterns++;
	return *patterns;
}

/* Node's options end at the first word that cannot be an option's value. */
static bool command_has(const char *const *patterns, bool if_unknown)
{
	FILE *words = fopen("/proc/self/cmdline", "re");
	bool has = false, value_next = true;
	char *word = NULL;
	size_t room = 0;

	if (!words)
		return if_unknown;
	while (!has && getdelim(&word, &room, '\0', words) > 0 && (*word == '-' || value_next)) {
		has = *word == '-' && is_among(word, patterns);
		value_next = *word == '-' && !strchr(word, '=');
	}
	free(word);
	fclose(words);
	return has;
}

/* A snapshot loads only under the flags that it was made with. */
static void withdraw_flags(const char *options)
{
	const char *rest = options + strlen(OUR_FLAGS);

	adapter_refuse(&node_adapter, "a startup snapshot depends on V8's flags");
	if (*rest)
		setenv("NODE_OPTIONS", rest + 1, 1);
	else
		unsetenv("NODE_OPTIONS");
}

static void notice(const struct object *object)
{
	const char *options = getenv("NODE_OPTIONS");

	if (!options || !strstr(options, "--perf-basic-prof"))
		return;
	if (!strncmp(options, OUR_FLAGS, strlen(OUR_FLAGS)) &&
	    (strstr(options, "--snapshot-blob") || command_has(snapshot_options, false)))
		withdraw_flags(options);
	else
		node_guard_files(object, command_has(log_options, true));
}

struct adapter node_adapter = {
	.name		= "node",
	.frames		= "named JavaScript",
	.symbol		= "node_module_register",
	.symbol_type	= STT_FUNC,
	.notice		= notice,
};
LIST_ADAPTER(node_adapter);
