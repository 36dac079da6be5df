/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DEFERRED_RECORD_H
#define __PERF_DEFERRED_RECORD_H

#include <stdio.h>

struct perf_sample;
union perf_event;

int deferred_callchain__parse_record(union perf_event *event, struct perf_sample *sample);
void deferred_callchain__parse_cookie(struct perf_sample *sample);
size_t perf_event__fprintf_callchain_deferred(union perf_event *event, FILE *fp);

#endif /* __PERF_DEFERRED_RECORD_H */
