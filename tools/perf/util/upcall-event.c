// SPDX-License-Identifier: GPL-2.0
/*
 * --call-graph upcall: the option, the event's attributes, and what to tell
 * the user when the kernel refuses. There is no fallback to another mode.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/prctl.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/stringify.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>
#include <internal/threadmap.h>

#include "../perf-sys.h"
#include "callchain.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "target.h"
#include "upcall.h"

#define NO_REPLAY	"no-replay"

/* One of the words that follow "upcall". */
int upcall__parse_word(const char *word, struct callchain_param *param)
{
	unsigned long frames;
	char *end;

	if (!strcmp(word, NO_REPLAY)) {
		param->no_replay = true;
		return 0;
	}

	frames = strtoul(word, &end, 10);
	if (!isdigit(*word) || *end || !frames || frames > UNWIND_UPCALL_MAX_DEPTH) {
		pr_err("callchain: upcall takes a depth, from 1 to %d frames, and %s: %s\n",
		       UNWIND_UPCALL_MAX_DEPTH, NO_REPLAY, word);
		return -1;
	}
	param->max_stack = frames;
	return 0;
}

/* All of them, with their commas, or NULL. */
int upcall__parse_words(char *words, struct callchain_param *param)
{
	const char *word;
	int depths = 0;

	param->no_replay = false;
	while ((word = strsep(&words, ","))) {
		if (*word && upcall__parse_word(word, param))
			return -1;
		if (isdigit(*word) && depths++) {
			pr_err("callchain: upcall takes one depth, from 1 to %d frames\n",
			       UNWIND_UPCALL_MAX_DEPTH);
			return -1;
		}
	}
	return 0;
}

/* @param is NULL for an event that has no callchain. */
void evsel__config_upcall(struct evsel *evsel, const struct callchain_param *param)
{
	struct perf_event_attr *attr = &evsel->core.attr;
	bool on = param && param->record_mode == CALLCHAIN_UPCALL &&
		  !attr->exclude_callchain_user && !evsel__is_dummy_event(evsel);

	if (on || attr->unwind_upcall)
		attr->defer_callchain = on;
	attr->unwind_upcall = on;
	attr->unwind_replay = on && !param->no_replay;
}

/* The event's mode as --call-graph takes it, or NULL if it makes no upcalls. */
const char *evsel__upcall_mode(const struct evsel *evsel)
{
	if (!evsel->core.attr.unwind_upcall)
		return NULL;
	return evsel->core.attr.unwind_replay ? "upcall" : "upcall," NO_REPLAY;
}

/* EINVAL has many causes, so ask with an event that has no other. */
static bool kernel_refuses_replay(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
		.disabled = 1,
		.exclude_kernel = 1,
		.defer_callchain = 1,
		.unwind_replay = 1,
		.unwind_upcall = 1,
	};
	int fd = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno == EINVAL;
	close(fd);
	return false;
}

/* After an open that failed with @err: whether to try again, now without replay. */
bool evsel__replay_fallback(struct evsel *evsel, int err)
{
	if (err != -EINVAL || !evsel->core.attr.unwind_replay)
		return false;

	if (kernel_refuses_replay()) {
		pr_debug2("switching off unwind_replay\n");
		evsel->core.attr.unwind_replay = 0;
	}
	errno = -err;
	return !evsel->core.attr.unwind_replay;
}

bool evlist__has_upcall(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.unwind_upcall)
			return true;
	}
	return false;
}

/* Only the kernel can tell a mapping's build id for sure. All that have upcalls do. */
void evlist__config_upcall(struct evlist *evlist)
{
	struct evsel *evsel;

	if (!evlist__has_upcall(evlist))
		return;

	evlist__for_each_entry(evlist, evsel)
		evsel->core.attr.build_id |= evsel->core.attr.mmap2;
}

/* Returns 0 or -errno. An older kernel fills in less, and says so in the size. */
int upcall__query_system(struct unwind_upcall_info *info)
{
	*info = (struct unwind_upcall_info){
		.size = sizeof(*info),
		.flags = UNWIND_UPCALL_QUERY_SYSTEM,
	};
	if (prctl(PR_UNWIND_UPCALL, (unsigned long)UNWIND_UPCALL_QUERY, info, 0UL, 0UL))
		return -errno;
	return 0;
}

/* The value of kernel.perf_event_upcall, or -errno. */
static int kernel_mode(void)
{
	struct unwind_upcall_info info;

	return upcall__query_system(&info) ?: (int)info.mode;
}

/* EACCES has many causes. It is ours if the same event without upcalls escapes it. */
static bool only_upcall_denied(struct evsel *evsel, struct target *target)
{
	struct perf_thread_map *threads = evsel->core.threads;
	struct perf_event_attr attr = evsel->core.attr;
	pid_t pid = -1;
	int fd;

	if (!evsel->core.system_wide && !target__has_cpu(target) && threads)
		pid = perf_thread_map__pid(threads, max(threads->err_thread, 0));

	attr.unwind_upcall = 0;
	attr.unwind_replay = 0;
	attr.disabled = 1;
	attr.enable_on_exec = 0;
	fd = sys_perf_event_open(&attr, pid, perf_cpu_map__cpu(evsel->core.cpus, 0).cpu, -1,
				 PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return errno != EACCES && errno != EPERM;
	close(fd);
	return true;
}

static const char *refusal(struct evsel *evsel, struct target *target, int err)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	if (err == EINVAL && (attr->unwind_upcall || attr->defer_output) &&
	    kernel_mode() == -EINVAL)
		return "This kernel does not support --call-graph upcall.\n"
		       "Boot one built with CONFIG_PERF_UPCALL, or use --call-graph dwarf or fp.";

	if (!attr->unwind_upcall)
		return NULL;

	if (err == EOPNOTSUPP && kernel_mode() == 0)
		return "--call-graph upcall is switched off on this system.\n"
		       "As root, run: sysctl kernel.perf_event_upcall=1";

	if (err == EOVERFLOW && attr->sample_max_stack > UNWIND_UPCALL_MAX_DEPTH)
		return "--call-graph upcall gives at most "
		       __stringify(UNWIND_UPCALL_MAX_DEPTH) " frames: lower max-stack.";

	if ((err != EACCES && err != EPERM) || !only_upcall_denied(evsel, target))
		return NULL;

	if (target__has_cpu(target))
		return "No permission for --call-graph upcall on whole CPUs: it needs\n"
		       "CAP_PERFMON, whatever kernel.perf_event_paranoid says.\n"
		       "Run perf as root, or name a command or a process of your own.";

	return "No permission for --call-graph upcall on this process: it needs the right to\n"
	       "attach with ptrace (see kernel.yama.ptrace_scope).\n"
	       "Run perf as root, or let perf start the command.";
}

/* Returns 0, and leaves @msg alone, if upcalls are not why the event failed to open. */
int evsel__upcall_strerror(struct evsel *evsel, struct target *target, int err,
			   char *msg, size_t size)
{
	int saved_errno = errno;
	const char *why = refusal(evsel, target, err);

	errno = saved_errno;
	return why ? scnprintf(msg, size, "%s", why) : 0;
}

/* The same, where it is not known which event failed. */
int evlist__upcall_strerror(struct evlist *evlist, struct target *target, int err,
			    char *msg, size_t size)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.unwind_upcall)
			return evsel__upcall_strerror(evsel, target, err, msg, size);
	}
	return 0;
}
