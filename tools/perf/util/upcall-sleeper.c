// SPDX-License-Identifier: GPL-2.0
/*
 * A thread answers its samples when it leaves the kernel, which may be never. So
 * ask the kernel for a sleeper's stack, and make of it the record that the thread
 * would have written. If it does wake, its own record follows and finds nothing waiting.
 */
#include <linux/kernel.h>
#include <linux/time64.h>
#include <sys/prctl.h>

#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "namespaces.h"
#include "sample.h"
#include "synthetic-events.h"
#include "thread_map.h"
#include "time-utils.h"
#include "upcall.h"
#include "upcall-sleeper.h"

#define ROUND_NS	(SLEEPER_ROUND_MS * NSEC_PER_MSEC)

/* Starts a round, if one is due. */
bool sleeper_rounds__begin(struct sleeper_rounds *rounds)
{
	u64 now = rdclock();

	if (now - rounds->start < ROUND_NS)
		return false;
	rounds->start = now;
	rounds->nr++;
	return true;
}

/* Whether a request that came in round @since is overdue, and there is still time to ask. */
bool sleeper_rounds__allow(const struct sleeper_rounds *rounds, u32 since)
{
	return rounds->nr - since >= 2 && rdclock() - rounds->start < ROUND_NS / 10;
}

static u32 deepest(struct evlist *evlist)
{
	struct evsel *evsel;
	u32 depth = 0;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.defer_callchain)
			depth = max_t(u32, depth, evsel->core.attr.sample_max_stack ?:
						  UNWIND_UPCALL_DEFAULT_DEPTH);
	}
	return min_t(u32, depth, UNWIND_UPCALL_MAX_DEPTH);
}

static size_t put_sample_id(__u64 *to, struct evsel *evsel, struct sleeper sleeper, u64 time)
{
	u64 id = evsel->core.ids ? evsel->core.id[0] : 0;
	struct perf_sample sample = {
		.pid = sleeper.pid, .tid = sleeper.tid, .time = time, .id = id, .stream_id = id,
	};

	if (!evsel->core.attr.sample_id_all)
		return 0;
	return perf_event__synthesize_id_sample(to, evsel->core.attr.sample_type, &sample);
}

/*
 * Gives a PERF_RECORD_CALLCHAIN_DEFERRED at @time, which lasts until the next call.
 * NULL if the thread has woken or gone, or if we lack the right to attach to it.
 */
union perf_event *evlist__ask_sleeper(struct evlist *evlist, struct sleeper sleeper, u64 time)
{
	static u64 words[PERF_SAMPLE_MAX_SIZE / sizeof(u64)];
	struct perf_record_callchain_deferred *record = (void *)words;
	struct unwind_upcall_stack stack = {
		.size		= sizeof(stack),
		.tid		= sleeper.tid,
		.max_frames	= deepest(evlist) + 1,
		.frames		= (unsigned long)record->ips,
	};

	if (prctl(PR_UNWIND_UPCALL, (unsigned long)UNWIND_UPCALL_THREAD_STACK, &stack, 0UL, 0UL) ||
	    !(stack.state & UNWIND_UPCALL_STACK_STOOD_IN) ||
	    (sleeper.cookie && sleeper.cookie != stack.cookie))
		return NULL;

	record->header.type = PERF_RECORD_CALLCHAIN_DEFERRED;
	record->header.misc = PERF_RECORD_MISC_USER | stack.status;
	record->header.size = sizeof(*record) + stack.nr * sizeof(u64) +
			      put_sample_id(record->ips + stack.nr,
					    evlist__get_tracking_event(evlist), sleeper, time);
	record->cookie = stack.cookie;
	record->nr = stack.nr;
	return (union perf_event *)record;
}

/*
 * Whoever records context switches wants to know where threads wait. One that is
 * asleep at the start has no sample, so write a record for each that was named.
 */
int evlist__write_first_stacks(struct evlist *evlist, const struct upcall_output *out)
{
	struct perf_thread_map *threads = evlist->core.threads;
	int err = 0;

	if (!evlist__get_tracking_event(evlist)->core.attr.context_switch)
		return 0;

	for (int i = 0; !err && i < perf_thread_map__nr(threads); i++) {
		struct sleeper sleeper = { .tid = perf_thread_map__pid(threads, i) };
		struct nsinfo *nsi = (pid_t)sleeper.tid > 0 ? nsinfo__new(sleeper.tid) : NULL;
		union perf_event *record;

		if (!nsi)
			continue;
		sleeper.pid = nsinfo__tgid(nsi);
		nsinfo__put(nsi);
		record = evlist__ask_sleeper(evlist, sleeper, 0);
		if (record)
			err = out->write(out->tool, record, NULL, NULL);
	}
	return err;
}
