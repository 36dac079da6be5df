// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "attach/lease.h"
#include "base/output.h"
#include "formats/threads.h"
#include "live/proc.h"
#include "vunwind.h"

static const char usage[] =
	"Usage: vunwind stacks [OPTION...] PID...\n"
	"\n"
	"Prints where each thread is, innermost frame first, and stops or wakes none.\n"
	"Threads with the same stack are grouped.\n"
	"\n"
	"      --folded     a line for each stack, outermost frame first, and a count\n"
	"      --json       every thread, for scripts\n"
	"      --no-lines   leave out lines and inlined functions, which is faster\n"
	"      --no-attach  give a managed runtime no adapter\n"
	"  -h, --help       show this\n";

struct request {
	threads_writer *write;
	unsigned int want;
	bool no_attach;
	/* Of u32. */
	GArray *pids;
};

static void choose_writer(struct request *request, threads_writer *write)
{
	if (request->write != write_threads_text && request->write != write)
		errx(EXIT_USAGE, "--folded and --json exclude each other");
	request->write = write;
}

static struct request parse_request(int argc, char **argv)
{
	static const struct option options[] = {
		{ "folded", no_argument, NULL, 'f' }, { "json", no_argument, NULL, 'j' },
		{ "no-lines", no_argument, NULL, 'n' }, { "help", no_argument, NULL, 'h' },
		{ "no-attach", no_argument, NULL, 'A' }, {}
	};
	struct request request = { write_threads_text, WANT_INLINED | WANT_LINES };
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option == 'f' || option == 'j')
			choose_writer(&request,
				      option == 'f' ? write_threads_folded : write_threads_json);
		else if (option == 'n')
			request.want = 0;
		else if (option == 'A')
			request.no_attach = true;
		else if (option == 'h')
			exit(fputs(usage, stdout) < 0);
		else
			errx(EXIT_USAGE, "see 'vunwind stacks --help'");
	}
	if (request.write == write_threads_folded)
		request.want &= ~WANT_LINES;
	request.pids = proc_parse_pids(argv + optind);
	return request;
}

/* Each object of each process stays open. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

int main(int argc, char **argv)
{
	g_autoptr(GArray) snapshots = g_array_new(false, false, sizeof(struct snapshot));
	struct request request = parse_request(argc, argv);
	struct profile *profile = profile_new();
	struct output *output = output_open("-");
	struct namer namer;

	allow_many_files();
	namer_init(&namer, profile, request.want);
	for (u32 i = 0; i < request.pids->len; i++) {
		u32 pid = g_array_index(request.pids, u32, i);
		struct snapshot snapshot;

		if (!snapshot_allowed(pid))
			continue;
		if (!request.no_attach)
			lease_process(pid);
		if (snapshot_take(&snapshot, pid, &namer))
			g_array_append_val(snapshots, snapshot);
		leases_end();
	}
	leases_remove_files();
	objects_report_missing();
	request.write(output->file, profile, snapshots);
	output_commit(output);
	return snapshots->len != request.pids->len;
}
