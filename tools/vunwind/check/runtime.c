// SPDX-License-Identifier: GPL-2.0
/*
 * The adapters say what they make of a process. What they lack or pass over is
 * known by a function that it defines, since it may be linked into a program of
 * any name.
 */
#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../attach/advice.h"
#include "runtime.h"
#include "symbols.h"

/**
 * struct runtime - what there is to know of one
 * @name: for people
 * @function: a function that it exports
 * @adapter: the name that its adapter has, or would have
 * @remedy: how to make it name its frames by itself, in /tmp/perf-PID.map; or NULL
 */
static const struct runtime {
	const char *name;
	const char *function;
	const char *adapter;
	const char *remedy;
} known[] = {
	{ "CPython", "PyEval_EvalCode", "python" },
	{ "HotSpot", "AsyncGetCallTrace", "hotspot" },
	{ "Node", "node_module_register", "node", "Start it with --perf-basic-prof." },
	{ ".NET", "coreclr_initialize", "dotnet", "Start it with DOTNET_PerfMapEnabled=1." },
	{ "Erlang", "enif_send", "erlang", "Start it with +JPperf true." },
	{ "Lua", "lua_newstate", "lua" },
	{ "Perl", "perl_run", "perl" },
	{ "PHP", "zend_execute", "php" },
	{ "Ruby", "ruby_run_node", "ruby" },
};

#define NR_KNOWN	(sizeof(known) / sizeof(known[0]))

void runtimes_add(struct runtimes *runtimes, Elf *elf)
{
	struct symbols symbols;
	unsigned int i;

	symbols_read(&symbols, elf);
	for (i = 0; i < NR_KNOWN; i++) {
		if (symbols_have(&symbols, known[i].function))
			runtimes->present |= 1U << i;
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

static const char *advice_for(const struct runtime *runtime, const char *problem)
{
	if (!adapter_exists(runtime->adapter))
		return runtime->remedy ?: "There is none for it. libvunwind(3) says how to write one.";
	return problem ?: "Its adapter does not recognize this build.";
}

void runtimes_print(const struct runtimes *runtimes, pid_t pid, bool upcalls)
{
	const char *problem = advise_on_runtimes(pid, upcalls);
	unsigned int i;

	for (i = 0; i < NR_KNOWN; i++) {
		const struct runtime *runtime = &known[i];

		if (!(runtimes->present & 1U << i) || adapter_was_found(runtime->adapter))
			continue;
		if (runtime->remedy && writes_perf_map(pid))
			printf("\nruntime: %s, which writes a map of names for perf\n", runtime->name);
		else
			print_unadapted(runtime->name, advice_for(runtime, problem));
	}
}
