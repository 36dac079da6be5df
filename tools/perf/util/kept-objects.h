/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_KEPT_OBJECTS_H
#define __PERF_KEPT_OBJECTS_H

#include <stdbool.h>

struct evlist;
struct machine;
struct perf_record_mmap2;

void kept_objects__start(struct evlist *evlist, bool use_cache, bool no_ids);
bool kept_objects__add_running(struct perf_record_mmap2 *event);
void kept_objects__save(struct machine *machine);
void kept_objects__stop(void);

#endif /* __PERF_KEPT_OBJECTS_H */
