// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "attach/attachment.h"
#include "attach/processes.h"
#include "attach/region.h"
#include "attach/words.h"
#include "libvunwind/names.h"
#include "live/proc.h"

/* How long the kernel gets to close a file. */
#define RELEASE_US	(G_USEC_PER_SEC / 2)

static const char usage[] =
	"Usage: vunwind detach PID...\n"
	"\n"
	"Takes away the adapters that 'vunwind attach' gave to these processes, and to\n"
	"their children that run the same program. No thread stops or wakes.\n"
	"\n"
	"  -h, --help  show this\n";

struct subject {
	u32 pid;
	bool worker;
	/* Its maps before anything was detached. */
	GArray *before;
	/* 0 or an errno. */
	int error;
};

static bool has_path(const GArray *maps, const char *path)
{
	for (u32 i = 0; i < maps->len; i++) {
		if (!strcmp(g_array_index(maps, struct map_line, i).path, path))
			return true;
	}
	return false;
}

static void report(const struct subject *subject, gint64 deadline)
{
	g_autoptr(GArray) after = maps_read(proc_living_thread(subject->pid));
	bool any = false;

	for (u32 i = 0; i < subject->before->len; i++) {
		const struct map_line *line = &g_array_index(subject->before, struct map_line, i);
		const char *frames = names_frames(line, true);

		if (!frames)
			continue;
		any = true;
		if (has_path(after, line->path)) {
			printf("%u: %s stays attached until the profiler that uses it ends\n",
			       subject->pid, frames);
			continue;
		}
		printf("%u: detached from %s\n", subject->pid, frames);
		if (answers_in_time(line->path) && names_file_is_free(line->path, deadline))
			vunwind_names_tidy(AT_FDCWD, line->path);
	}
	if (!any && !subject->worker)
		printf("%u: nothing is attached\n", subject->pid);
}

static const char *trouble(int error)
{
	switch (error) {
	case ESRCH:
		return "there is no such process, or it has no address space";
	case EACCES:
		return "no right to detach: become root, or if it is yours see kernel.yama.ptrace_scope";
	case ETIMEDOUT:
		return "it keeps its address space locked; the adapter goes when that ends";
	case EINVAL:
		return "this kernel cannot attach: see 'vunwind check'";
	default:
		return strerror(error);
	}
}

/* An attachment that a child has inherited leaves with its parent's, so each step is for all. */
static bool detach(struct subject *subjects, u32 nr)
{
	struct subject *subject, *end = subjects + nr;
	gint64 deadline;
	bool ok = true;

	for (subject = subjects; subject < end; subject++)
		subject->before = maps_read(proc_living_thread(subject->pid));
	for (subject = subjects; subject < end; subject++) {
		int result = attachments_unkeep(proc_living_thread(subject->pid));

		subject->error = result < 0 ? -result : 0;
	}
	deadline = g_get_monotonic_time() + RELEASE_US;
	for (subject = subjects; subject < end; subject++) {
		if (!subject->error) {
			report(subject, deadline);
		} else if (!subject->worker || subject->error != ESRCH) {
			warnx("process %u: %s", subject->pid, trouble(subject->error));
			ok = false;
		}
		g_array_unref(subject->before);
	}
	return ok;
}

int main(int argc, char **argv)
{
	g_autoptr(GArray) pids = parse_pid_words(usage, argc, argv);
	u32 nr_named = pids->len;
	struct subject *subjects;
	bool ok;

	require_upcalls();
	add_workers(pids);
	subjects = g_new(struct subject, pids->len);
	for (u32 i = 0; i < pids->len; i++)
		subjects[i] = (struct subject){ g_array_index(pids, u32, i), i >= nr_named };
	ok = detach(subjects, pids->len);
	g_free(subjects);
	return !ok;
}
