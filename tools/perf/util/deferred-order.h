/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DEFERRED_ORDER_H
#define __PERF_DEFERRED_ORDER_H

#include <linux/types.h>
#include <stdbool.h>

struct deferred_order;
struct evlist;
struct perf_sample;
struct perf_session;
union perf_event;

/* What is needed, besides an event, to hand it back to its reader later. */
struct event_route {
	int		(*deliver)(const struct event_route *route, union perf_event *event);
	void		*reader;
	u64		file_offset;
	const char	*file_path;
};

#define EVENT_ROUTE(deliver, reader, file_offset, file_path) \
	(&(struct event_route){ deliver, reader, file_offset, file_path })

struct deferred_order *deferred_order__new(struct evlist *evlist, struct perf_session *session);
int deferred_order__take(struct deferred_order *order, union perf_event *event,
			 const struct perf_sample *sample, const struct event_route *route);
const union perf_event *deferred_order__record(struct deferred_order *order,
					       const struct perf_sample *sample);
bool deferred_order__idle(struct deferred_order *order);
int deferred_order__flush(struct deferred_order *order);
void deferred_order__delete(struct deferred_order *order);

#endif /* __PERF_DEFERRED_ORDER_H */
