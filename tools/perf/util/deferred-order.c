// SPDX-License-Identifier: GPL-2.0
/*
 * Has each sample's deferred callchain at hand in the sample's own turn, for
 * the commands that depend on the order of events.
 *
 * In a file, an index finds the record and nothing waits. In a stream, the sample
 * waits for it, and all later events wait behind: a mapping or an exit must not
 * overtake a sample either. A thread can sleep for ever, so the wait is bounded,
 * in bytes and in time. After that the sample goes on without its record. Where
 * the stream is a ring buffer, such a thread is asked for its stack long before.
 *
 * perf inject --mmap2-buildids puts each mapping just before its first use, with the
 * same timestamp. Where that use is a record, the sample needs the mapping too.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "cookie-table.h"
#include "deferred-index.h"
#include "deferred-order.h"
#include "event.h"
#include "sample.h"
#include "time-utils.h"
#include "upcall-sleeper.h"

#define MAX_WAIT_BYTES	(32 << 20)
#define MAX_WAIT_NS	((s64)(5 * NSEC_PER_SEC))
/* A reader that does not sort can get a whole buffer of records before their samples. */
#define MAX_EARLY_BYTES	(8 << 20)

/* When an event came: by the stream's length, by its timestamps and by our clock. */
struct moment {
	u64	bytes;
	u64	time;
	u64	clock;
};

struct queued {
	struct list_head	list;
	struct event_route	route;
	bool			deferred;
	bool			asked;
	u32			pid;
	struct cookie_key	key;
	u64			time;
	struct moment		came;
	u64			event[];
};

struct record {
	struct cookie_entry	entry;
	u64			event[];
};

struct deferred_order {
	struct deferred_index	*index;
	/* The events whose ring buffers are being read, or NULL. */
	struct evlist		*live;
	struct list_head	queue;
	struct cookie_table	records;
	struct moment		now;
	bool			delivering;
};

enum patience {
	WHILE_BUSY,
	WHILE_IDLE,
	NO_MORE,
};

/* @session is NULL for a reader of ring buffers. */
struct deferred_order *deferred_order__new(struct evlist *evlist, struct perf_session *session)
{
	struct deferred_order *order = zalloc(sizeof(*order));

	if (!order)
		return NULL;

	order->index = session ? deferred_index__new(session) : NULL;
	order->live = session ? NULL : evlist;
	INIT_LIST_HEAD(&order->queue);
	cookie_table__init(&order->records);
	return order;
}

/* NULL if there is none. It lasts until the next event is taken. */
const union perf_event *deferred_order__record(struct deferred_order *order,
					       const struct perf_sample *sample)
{
	struct cookie_entry *entry;

	if (order->index)
		return deferred_index__find(order->index, sample__cookie_key(sample));

	entry = cookie_table__find(&order->records, sample__cookie_key(sample));
	return entry ? (union perf_event *)container_of(entry, struct record, entry)->event : NULL;
}

static int keep_record(struct deferred_order *order, const union perf_event *event,
		       struct cookie_key key)
{
	size_t size = sizeof(struct record) + event->header.size;
	struct record *record = malloc(size);

	if (!record)
		return -ENOMEM;

	memcpy(record->event, event, event->header.size);
	cookie_table__add(&order->records, &record->entry, key, size);
	order->now.bytes += size;
	return 0;
}

static void trim_records(struct deferred_order *order, size_t bytes)
{
	struct cookie_entry *oldest;

	while ((oldest = cookie_table__excess(&order->records, bytes))) {
		cookie_table__remove(&order->records, oldest);
		free(container_of(oldest, struct record, entry));
	}
}

static int enqueue(struct deferred_order *order, const union perf_event *event,
		   const struct perf_sample *sample, const struct event_route *route)
{
	size_t size = sizeof(struct queued) + event->header.size;
	struct queued *queued = malloc(size);

	if (!queued)
		return -ENOMEM;

	memcpy(queued->event, event, event->header.size);
	queued->route = *route;
	queued->deferred = sample->deferred_callchain;
	queued->asked = false;
	queued->pid = sample->pid;
	queued->key = sample__cookie_key(sample);
	queued->time = sample->time;
	queued->came = order->now;
	list_add_tail(&queued->list, &order->queue);
	order->now.bytes += size;
	return 0;
}

static bool comes_with(const struct queued *queued, const struct perf_sample *record)
{
	const struct perf_event_header *header = (const void *)queued->event;

	return header->type == PERF_RECORD_MMAP2 && queued->time == record->time;
}

/* Those that come with @record are last in the queue. Put them before its first sample. */
static void advance_mappings(struct deferred_order *order, const struct perf_sample *record)
{
	struct queued *queued, *last = list_last_entry(&order->queue, struct queued, list);
	struct list_head *before;

	if (list_empty(&order->queue) || !comes_with(last, record))
		return;

	list_for_each_entry(queued, &order->queue, list) {
		if (queued->deferred && queued->key.cookie == record->deferred_cookie &&
		    queued->key.tid == record->tid)
			break;
	}
	if (&queued->list == &order->queue)
		return;

	for (before = &queued->list; comes_with(last, record);) {
		list_move_tail(&last->list, before);
		before = &last->list;
		last = list_last_entry(&order->queue, struct queued, list);
	}
}

/* In a file they are delivered twice: here, and in their own turn. */
static int deliver_mappings(struct deferred_order *order, const struct perf_sample *sample,
			    const struct event_route *route)
{
	struct cookie_key key = sample__cookie_key(sample);
	union perf_event *mapping;
	int err = 0;

	while (!err && (mapping = deferred_index__take_mapping(order->index, key)))
		err = route->deliver(route, mapping);
	return err > 0 ? -EINVAL : err;
}

static bool must_wait(struct deferred_order *order, const struct queued *queued,
		      enum patience patience)
{
	const struct moment *now = &order->now, *came = &queued->came;

	if (patience == NO_MORE || !queued->deferred || now->bytes - came->bytes > MAX_WAIT_BYTES ||
	    cookie_table__find(&order->records, queued->key))
		return false;

	/* Our clock also runs while the output is blocked, and the record lies unread. */
	if (patience == WHILE_BUSY && (s64)(now->time - came->time) < MAX_WAIT_NS)
		return true;
	return now->clock - came->clock < MAX_WAIT_NS;
}

static void ask_if_overdue(struct deferred_order *order, struct queued *queued,
			   enum patience patience)
{
	struct sleeper sleeper = { queued->pid, queued->key.tid, queued->key.cookie };
	union perf_event *record;

	if (!order->live || !queued->deferred || queued->asked ||
	    (patience != NO_MORE &&
	     order->now.clock - queued->came.clock < SLEEPER_ROUND_MS * NSEC_PER_MSEC) ||
	    cookie_table__find(&order->records, queued->key))
		return;

	queued->asked = true;
	record = evlist__ask_sleeper(order->live, sleeper, queued->time);
	if (record)
		keep_record(order, record, queued->key);
}

static int deliver_ready(struct deferred_order *order, enum patience patience)
{
	struct queued *queued, *next;
	size_t waited = 0;
	int err = 0;

	order->delivering = true;
	list_for_each_entry_safe(queued, next, &order->queue, list) {
		ask_if_overdue(order, queued, patience);
		if (err || must_wait(order, queued, patience)) {
			waited = order->now.bytes - queued->came.bytes;
			break;
		}
		err = queued->route.deliver(&queued->route, (union perf_event *)queued->event);
		list_del(&queued->list);
		free(queued);
	}
	order->delivering = false;

	trim_records(order, MAX_EARLY_BYTES + waited);
	return err;
}

/*
 * Call this with every event. Returns 0 if the caller is to go on with it, 1 if
 * it was taken, or an error. All but records come back through @route, whose
 * function may call this again.
 */
int deferred_order__take(struct deferred_order *order, union perf_event *event,
			 const struct perf_sample *sample, const struct event_route *route)
{
	bool is_record = event->header.type == PERF_RECORD_CALLCHAIN_DEFERRED;
	int err;

	if (order->index && sample->deferred_callchain)
		return deliver_mappings(order, sample, route);
	if (order->index || order->delivering)
		return is_record;
	if (!is_record && !sample->deferred_callchain && list_empty(&order->queue))
		return 0;

	if (is_record || event->header.type == PERF_RECORD_SAMPLE) {
		order->now.time = sample->time;
		order->now.clock = rdclock();
	}
	if (is_record)
		advance_mappings(order, sample);
	err = is_record ? keep_record(order, event, sample__cookie_key(sample)) :
			  enqueue(order, event, sample, route);
	if (!err)
		err = deliver_ready(order, WHILE_BUSY);
	return err > 0 ? -EINVAL : err ?: 1;
}

/* For a reader that has found its buffers empty. Returns whether a sample still waits. */
bool deferred_order__idle(struct deferred_order *order)
{
	order->now.clock = rdclock();
	deliver_ready(order, WHILE_IDLE);
	return !list_empty(&order->queue);
}

int deferred_order__flush(struct deferred_order *order)
{
	return order ? deliver_ready(order, NO_MORE) : 0;
}

void deferred_order__delete(struct deferred_order *order)
{
	struct queued *queued, *next;

	if (!order)
		return;

	list_for_each_entry_safe(queued, next, &order->queue, list)
		free(queued);
	trim_records(order, 0);
	deferred_index__delete(order->index);
	free(order);
}
