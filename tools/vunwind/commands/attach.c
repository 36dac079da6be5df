// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "attach/attachment.h"
#include "attach/processes.h"
#include "attach/words.h"

/* How long a runtime that is starting is waited for. */
#define PATIENCE_US	(5 * G_USEC_PER_SEC)
#define RETRY_US	(G_USEC_PER_SEC / 10)

static const char usage[] =
	"Usage: vunwind attach PID...\n"
	"\n"
	"Gives each managed runtime in these processes its adapter, until 'vunwind detach'.\n"
	"Then any profiler that asks for upcalls gets its frames, with their files and\n"
	"lines. Children that run the same program are included. No thread stops or wakes.\n"
	"\n"
	"  -h, --help  show this\n";

static bool is_starting(const struct examination *examination)
{
	for_each_finding(finding, examination) {
		if (finding->state == FOUND_STARTING)
			return true;
	}
	return false;
}

static const char *examine_when_ready(struct examination *examination, u32 pid, gint64 deadline)
{
	const char *problem = examine(examination, pid);

	while (!problem && is_starting(examination) && g_get_monotonic_time() < deadline) {
		examination_end(examination);
		g_usleep(RETRY_US);
		problem = examine(examination, pid);
	}
	return problem;
}

/* Returns NULL, or why the runtime has no adapter. */
static const char *serve(const struct examination *examination, const struct finding *finding)
{
	struct attachment attachment;
	const char *problem;

	if (finding->state == FOUND_REFUSED)
		return text_of(name_of(finding->cause));
	if (finding->state == FOUND_STARTING)
		return "its runtime has yet to start";
	if (finding->state == FOUND_ADAPTED) {
		printf("%u: %s has its adapter already\n", examination->pid, finding_title(finding));
		return NULL;
	}

	problem = attachment_make(&attachment, examination, finding, true);
	if (problem)
		return problem;
	printf("%u: %s to %s\n", examination->pid,
	       attachment.names ? "attached" : "already attached", finding_title(finding));
	close(attachment.fd);
	g_free(attachment.names);
	return NULL;
}

static bool serve_all(const struct examination *examination)
{
	bool ok = examination->found->nr;

	if (!ok)
		warnx("process %u has no runtime that has an adapter", examination->pid);
	for_each_finding(finding, examination) {
		const char *problem = serve(examination, finding);

		if (problem) {
			warnx("no %s frames in process %u: %s", finding_frames(finding),
			      examination->pid, problem);
			ok = false;
		}
	}
	return ok;
}

/* A worker may end at any time, and need not have its parent's runtime. */
static bool attach(u32 pid, bool worker, gint64 deadline)
{
	struct examination examination;
	const char *problem = examine_when_ready(&examination, pid, deadline);
	bool ok = worker && (problem ? errno == ESRCH : !examination.found->nr);

	if (!ok && problem)
		warnx("process %u: %s", pid, problem);
	else if (!ok)
		ok = serve_all(&examination);
	examination_end(&examination);
	return ok;
}

int main(int argc, char **argv)
{
	g_autoptr(GArray) pids = parse_pid_words(usage, argc, argv);
	gint64 deadline = g_get_monotonic_time() + PATIENCE_US;
	u32 nr_named = pids->len;
	bool ok = true;

	require_upcalls();
	for (u32 i = 0; i < nr_named; i++)
		ok &= attach(g_array_index(pids, u32, i), false, deadline);
	/* Only now, since a worker that is forked from here on inherits it. */
	add_workers(pids);
	for (u32 i = nr_named; i < pids->len; i++)
		ok &= attach(g_array_index(pids, u32, i), true, deadline);
	return !ok;
}
