/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DEFERRED_INDEX_H
#define __PERF_DEFERRED_INDEX_H

#include <stddef.h>

#include "cookie-table.h"

struct deferred_index;
struct perf_session;
union perf_event;

/* From session.c. */
const void *perf_event__compressed_data(const union perf_event *event, size_t *size);

struct deferred_index *deferred_index__new(struct perf_session *session);
union perf_event *deferred_index__take_mapping(struct deferred_index *index, struct cookie_key key);
const union perf_event *deferred_index__find(const struct deferred_index *index,
					     struct cookie_key key);
void deferred_index__delete(struct deferred_index *index);

#endif /* __PERF_DEFERRED_INDEX_H */
