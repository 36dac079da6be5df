/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DEFERRED_CALLCHAIN_H
#define __PERF_DEFERRED_CALLCHAIN_H

#include <linux/types.h>
#include <stdbool.h>

struct deferred_callchains;
struct event_route;
struct evlist;
struct evsel;
struct machine;
struct perf_sample;
struct perf_session;
struct perf_tool;
union perf_event;

/* What is needed, besides its event, to pass a sample on later. */
struct sample_route {
	const struct perf_tool	*tool;
	struct evsel		*evsel;
	struct machine		*machine;
	u64			file_offset;
};

#define SAMPLE_ROUTE(tool, evsel, machine, file_offset) \
	(&(struct sample_route){ tool, evsel, machine, file_offset })

/* From session.c and evlist.c. */
int sample_route__deliver(const struct sample_route *route, union perf_event *event,
			  struct perf_sample *sample);
struct deferred_callchains **evlist__deferred(struct evlist *evlist);

void evlist__config_deferred(struct evlist *evlist);
int evlist__merge_sample(struct evlist *evlist, union perf_event *event,
			 struct perf_sample *sample, const struct sample_route *route);
int evlist__merge_deferred(struct evlist *evlist, union perf_event *event,
			   struct perf_sample *sample);
void evlist__ask_sleepers(struct evlist *evlist);
int evlist__flush_deferred_thread(struct evlist *evlist, u32 tid);
int evlist__order_event(struct evlist *evlist, struct perf_session *session,
			union perf_event *event, const struct perf_sample *sample,
			const struct event_route *route);
void evlist__complete_sample(struct evlist *evlist, struct perf_sample *sample,
			     struct machine *machine);
bool evlist__deferred_idle(struct evlist *evlist);
int evlist__flush_deferred(struct evlist *evlist);
void evlist__free_deferred(struct evlist *evlist);

#endif /* __PERF_DEFERRED_CALLCHAIN_H */
