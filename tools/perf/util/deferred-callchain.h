/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DEFERRED_CALLCHAIN_H
#define __PERF_DEFERRED_CALLCHAIN_H

#include <linux/types.h>
#include <stdio.h>

struct evlist;
struct evsel;
struct machine;
struct perf_sample;
struct perf_tool;
union perf_event;

void evlist__config_deferred(struct evlist *evlist);

int deferred_callchain__parse_record(union perf_event *event, struct perf_sample *sample);
void deferred_callchain__parse_cookie(struct perf_sample *sample);
size_t perf_event__fprintf_callchain_deferred(union perf_event *event, FILE *fp);

int evlist__merge_sample(struct evlist *evlist, const struct perf_tool *tool,
			 union perf_event *event, struct perf_sample *sample,
			 struct evsel *evsel, struct machine *machine);
int evlist__merge_deferred(struct evlist *evlist, const struct perf_tool *tool,
			   union perf_event *event, struct perf_sample *sample);
int evlist__flush_deferred_thread(struct evlist *evlist, const struct perf_tool *tool, u32 tid);
int evlist__flush_deferred(struct evlist *evlist, const struct perf_tool *tool);
void evlist__free_deferred(struct evlist *evlist);

#endif /* __PERF_DEFERRED_CALLCHAIN_H */
