// SPDX-License-Identifier: GPL-2.0
/*
 * A runtime is known by a function that it defines, since it may be linked into
 * a program of any name.
 */
#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "runtime.h"
#include "symbols.h"

#define RESTART	"Start it with 'vunwind run'."
/* It holds every adapter. */
#define PRELOAD	"libvunwind-preload.so"

/**
 * struct runtime - what there is to know of one
 * @name: for people
 * @function: a function that it exports
 * @adapter: the file name of our adapter, or NULL
 * @names: a pattern for the file that it maps once it has started
 * @perf_map: it names its frames by itself, if asked, in /tmp/perf-PID.map
 * @remedy: how to get its frames, or NULL if we have no way
 */
static const struct runtime {
	const char *name;
	const char *function;
	const char *adapter;
	const char *names;
	bool perf_map;
	const char *remedy;
} known[] = {
	{ "CPython", "PyEval_EvalCode", "libvunwind-python.so", "*/vunwind-python-*.names*",
	  false, RESTART },
	{ "HotSpot", "AsyncGetCallTrace", "libvunwind-hotspot.so", "*/vunwind-java-*.names*",
	  false, "Start it with 'vunwind run', or load libvunwind-hotspot.so with jcmd." },
	{ "Node", "node_module_register", NULL, NULL, true, RESTART },
	{ ".NET", "coreclr_initialize", NULL, NULL, true, "Start it with DOTNET_PerfMapEnabled=1." },
	{ "Erlang", "enif_send", NULL, NULL, true, "Start it with +JPperf true." },
	{ "Lua", "lua_newstate" },
	{ "Perl", "perl_run" },
	{ "PHP", "zend_execute" },
	{ "Ruby", "ruby_run_node" },
};

#define NR_KNOWN	(sizeof(known) / sizeof(known[0]))

void runtimes_add(struct runtimes *runtimes, Elf *elf, const char *path)
{
	struct symbols symbols;
	unsigned int i;

	symbols_read(&symbols, elf);
	for (i = 0; i < NR_KNOWN; i++) {
		if (symbols_have(&symbols, known[i].function))
			runtimes->present |= 1U << i;
		if (known[i].adapter && (strstr(path, known[i].adapter) || strstr(path, PRELOAD)))
			runtimes->adapted |= 1U << i;
		if (known[i].names && !fnmatch(known[i].names, path, 0))
			runtimes->started |= 1U << i;
	}
	symbols_free(&symbols);
}

static bool writes_perf_map(pid_t pid)
{
	const struct dirent *entry;
	char path[PATH_MAX];
	bool found = false;
	DIR *fds;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	fds = opendir(path);
	if (!fds)
		return false;
	while (!found && (entry = readdir(fds))) {
		ssize_t len = readlinkat(dirfd(fds), entry->d_name, path, sizeof(path) - 1);

		path[len < 0 ? 0 : len] = 0;
		found = !fnmatch("*/perf-[0-9]*.map", path, 0);
	}
	closedir(fds);
	return found;
}

void runtimes_print(const struct runtimes *runtimes, pid_t pid, bool upcalls)
{
	unsigned int i;

	for (i = 0; i < NR_KNOWN; i++) {
		const struct runtime *runtime = &known[i];

		if (!(runtimes->present & 1U << i))
			continue;
		printf("\nruntime: %s, ", runtime->name);
		if (upcalls && (runtimes->adapted & ~runtimes->started & 1U << i))
			puts("whose adapter has not started: stacks will not name its functions\n"
			     "  advice:     If it has refused, it said why on the standard error.");
		else if (runtimes->adapted & 1U << i)
			puts("with its adapter");
		else if (runtime->perf_map && writes_perf_map(pid))
			puts("which writes a map of names for perf");
		else
			printf("with no adapter: stacks will not name its functions\n"
			       "  advice:     %s\n",
			       runtime->remedy ?: "There is none for it. libvunwind(3) says how to write one.");
	}
}
