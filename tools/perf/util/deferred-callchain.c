// SPDX-License-Identifier: GPL-2.0
/*
 * Join samples with the user stacks that the kernel delivers later.
 *
 * A sample whose chain ends in a cookie is held until its record comes. Clocks
 * differ between CPUs, so a record may even sort ahead of its sample: the latest
 * ones are kept for that.
 *
 * A sample is never dropped. It is passed on without its user stack when its
 * thread exits, when the input ends, or when it is the oldest and too much is
 * held. Samples therefore reach the tool in the order of their records, which is
 * cheapest. A reader that calls evlist__order_event() gets them in their own.
 *
 * One thread at a time may call this for a given evlist.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "cookie-table.h"
#include "deferred-callchain.h"
#include "deferred-order.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "sample.h"
#include "tool.h"
#include "upcall.h"
#include "upcall-sleeper.h"

#define MAX_SAMPLE_BYTES	(32 << 20)
#define MAX_RECORD_BYTES	(256 << 10)

/* The frames of a sample and a record, with room to spare for markers. */
#define MAX_MERGED		(2 * PERF_SAMPLE_MAX_SIZE / sizeof(u64) + 2)

/* A copy of a sample that waits, or of a recent record. */
struct held {
	struct cookie_entry	entry;
	struct hlist_node	by_tid;
	/* A group's sample is split by event before it gets here. */
	u64			id;
	u64			period;
	struct sample_route	route;
	u32			pid;
	u32			round;
	bool			asked;
	u64			event[];
};

struct deferred_callchains {
	struct cookie_table	samples;
	struct cookie_table	records;
	DECLARE_HASHTABLE(by_tid, COOKIE_HASH_ORDER);
	struct ip_callchain	*merged;
	struct deferred_order	*order;
	struct sleeper_rounds	rounds;
};

/* The records are side-band: one event, the tracking one, must ask for them. */
void evlist__config_deferred(struct evlist *evlist)
{
	struct evsel *evsel;
	bool wanted = false;

	evlist__for_each_entry(evlist, evsel)
		wanted |= evsel->core.attr.defer_callchain;
	if (!wanted)
		return;

	evlist__for_each_entry(evlist, evsel) {
		evsel->core.attr.defer_output = evsel->tracking;
		/* A sample and its record can be in different buffers. */
		if (evsel->core.attr.defer_callchain || evsel->tracking)
			evsel__set_sample_bit(evsel, TIME);
	}
}

static struct deferred_callchains *evlist__findnew_deferred(struct evlist *evlist)
{
	struct deferred_callchains *dc = *evlist__deferred(evlist);

	if (dc)
		return dc;

	dc = zalloc(sizeof(*dc));
	if (!dc)
		return NULL;
	dc->merged = malloc(sizeof(*dc->merged) + MAX_MERGED * sizeof(u64));
	if (!dc->merged) {
		free(dc);
		return NULL;
	}
	cookie_table__init(&dc->samples);
	cookie_table__init(&dc->records);
	*evlist__deferred(evlist) = dc;
	return dc;
}

static struct held *to_held(struct cookie_entry *entry)
{
	return container_of(entry, struct held, entry);
}

static union perf_event *held__event(struct held *held)
{
	return (union perf_event *)held->event;
}

static struct held *hold(struct cookie_table *table, const union perf_event *event,
			 const struct perf_sample *sample)
{
	size_t size = sizeof(struct held) + event->header.size;
	struct held *held = malloc(size);

	if (!held)
		return NULL;

	memcpy(held->event, event, event->header.size);
	INIT_HLIST_NODE(&held->by_tid);
	cookie_table__add(table, &held->entry, sample__cookie_key(sample), size);
	return held;
}

static void drop(struct cookie_table *table, struct held *held)
{
	cookie_table__remove(table, &held->entry);
	hash_del(&held->by_tid);
	free(held);
}

/* Drop the oldest until no more than @bytes are left. */
static void trim(struct cookie_table *table, size_t bytes)
{
	struct cookie_entry *oldest;

	while ((oldest = cookie_table__excess(table, bytes)))
		drop(table, to_held(oldest));
}

/* Replace the cookie by the frames of @record, which is NULL if it never came. */
static void merge(struct deferred_callchains *dc, struct perf_sample *sample,
		  const union perf_event *record)
{
	struct ip_callchain *chain = dc->merged;

	chain->nr = sample->callchain->nr - 2;
	/* In the kernel's test mode, replayed frames come before the cookie. */
	chain->nr = min(chain->nr, upcall__user_context(sample));
	memcpy(chain->ips, sample->callchain->ips, chain->nr * sizeof(u64));
	chain->ips[chain->nr++] = PERF_CONTEXT_USER;
	if (record) {
		const struct perf_record_callchain_deferred *user = &record->callchain_deferred;

		memcpy(chain->ips + chain->nr, user->ips, user->nr * sizeof(u64));
		chain->nr += user->nr;
	} else if (sample->cpumode == PERF_RECORD_MISC_USER) {
		chain->ips[chain->nr++] = sample->ip;
	}

	sample->callchain = chain;
	sample->deferred_callchain = false;
	sample->merged_callchain = true;
	sample->deferred_record = record;
}

/* It lacks its user frames, or may lack its markers. */
static bool is_incomplete(const struct perf_sample *sample)
{
	return sample->deferred_callchain || upcall__is_replayed(sample);
}

/* Give an incomplete sample a chain of all its frames, which lasts until the next. */
static void copy_chain(struct deferred_callchains *dc, struct perf_sample *sample,
		       const union perf_event *record)
{
	const struct ip_callchain *chain = sample->callchain;

	if (sample->deferred_callchain)
		merge(dc, sample, record);
	else
		sample->callchain = memcpy(dc->merged, chain, (1 + chain->nr) * sizeof(u64));
}

static int deliver(struct deferred_callchains *dc, union perf_event *event,
		   struct perf_sample *sample, const struct sample_route *route,
		   const union perf_event *record)
{
	struct perf_sample whole = *sample;

	copy_chain(dc, &whole, record);
	upcall__apply_status(&whole, route->machine);
	return sample_route__deliver(route, event, &whole);
}

static int release(struct evlist *evlist, struct held *held, const union perf_event *record)
{
	struct deferred_callchains *dc = *evlist__deferred(evlist);
	struct perf_sample sample;
	int err;

	perf_sample__init(&sample, /*all=*/false);
	err = evlist__parse_sample(evlist, held__event(held), &sample);
	if (!err) {
		sample.id = held->id;
		sample.period = held->period;
		err = deliver(dc, held__event(held), &sample, &held->route, record);
	}
	perf_sample__exit(&sample);
	drop(&dc->samples, held);
	return err;
}

/* @batch lists samples oldest first. After an error the rest stay held. */
static int release_batch(struct evlist *evlist, struct list_head *batch,
			 const union perf_event *record)
{
	struct held *held, *next;
	int err = 0;

	list_for_each_entry_safe(held, next, batch, entry.by_age) {
		err = release(evlist, held, record);
		if (err)
			break;
	}
	list_splice(batch, &(*evlist__deferred(evlist))->samples.by_age);
	return err;
}

/* Pass on the oldest samples, as they are, until no more than @bytes are held. */
static int release_excess(struct evlist *evlist, size_t bytes)
{
	struct deferred_callchains *dc = *evlist__deferred(evlist);
	struct cookie_entry *oldest;
	int err = 0;

	while (!err && (oldest = cookie_table__excess(&dc->samples, bytes)))
		err = release(evlist, to_held(oldest), NULL);
	return err;
}

/* Stands in for tool->sample(), which it calls now or later. */
int evlist__merge_sample(struct evlist *evlist, union perf_event *event,
			 struct perf_sample *sample, const struct sample_route *route)
{
	struct deferred_callchains *dc;
	struct cookie_entry *record;
	struct held *held;

	if (!route->tool->merge_deferred_callchains || !is_incomplete(sample))
		return sample_route__deliver(route, event, sample);

	dc = evlist__findnew_deferred(evlist);
	if (!dc)
		return -ENOMEM;
	if (!sample->deferred_callchain)
		return deliver(dc, event, sample, route, NULL);
	if (dc->order)
		return deliver(dc, event, sample, route, deferred_order__record(dc->order, sample));

	record = cookie_table__find(&dc->records, sample__cookie_key(sample));
	if (record)
		return deliver(dc, event, sample, route, held__event(to_held(record)));

	held = hold(&dc->samples, event, sample);
	if (!held)
		return -ENOMEM;
	held->id = sample->id;
	held->period = sample->period;
	held->route = *route;
	held->pid = sample->pid;
	held->round = dc->rounds.nr;
	held->asked = false;
	hash_add(dc->by_tid, &held->by_tid, sample->tid);
	return release_excess(evlist, MAX_SAMPLE_BYTES);
}

/* Takes a PERF_RECORD_CALLCHAIN_DEFERRED, and delivers the samples that wait for it. */
int evlist__merge_deferred(struct evlist *evlist, union perf_event *event,
			   struct perf_sample *sample)
{
	struct deferred_callchains *dc = evlist__findnew_deferred(evlist);
	LIST_HEAD(batch);

	if (!dc || !hold(&dc->records, event, sample))
		return -ENOMEM;
	trim(&dc->records, MAX_RECORD_BYTES);

	cookie_table__gather(&dc->samples, sample__cookie_key(sample), &batch);
	return release_batch(evlist, &batch, event);
}

/* For a reader of ring buffers to call often: delivers the samples of threads that sleep on. */
void evlist__ask_sleepers(struct evlist *evlist)
{
	struct deferred_callchains *dc = *evlist__deferred(evlist);
	struct list_head *done;

	if (!dc || !sleeper_rounds__begin(&dc->rounds))
		return;

	for (done = &dc->samples.by_age; !list_is_last(done, &dc->samples.by_age);) {
		struct held *held = list_entry(done->next, struct held, entry.by_age);
		struct sleeper sleeper = { held->pid, held->entry.key.tid, held->entry.key.cookie };
		union perf_event *record = NULL;
		LIST_HEAD(batch);

		if (!held->asked && !sleeper_rounds__allow(&dc->rounds, held->round))
			return;
		if (!held->asked)
			record = evlist__ask_sleeper(evlist, sleeper, 0);
		held->asked = true;
		if (!record) {
			done = done->next;
			continue;
		}
		/* The batch may take any that have been passed over. */
		cookie_table__gather(&dc->samples, held->entry.key, &batch);
		if (release_batch(evlist, &batch, record))
			return;
		done = &dc->samples.by_age;
	}
}

/* Call this before the machine forgets the thread and its maps. */
int evlist__flush_deferred_thread(struct evlist *evlist, u32 tid)
{
	struct deferred_callchains *dc = *evlist__deferred(evlist);
	struct held *held;
	LIST_HEAD(batch);

	if (!dc)
		return 0;

	/* A bucket runs from the newest to the oldest. */
	hash_for_each_possible(dc->by_tid, held, by_tid, tid) {
		if (held->entry.key.tid == tid)
			list_move(&held->entry.by_age, &batch);
	}
	return release_batch(evlist, &batch, NULL);
}

/* As deferred_order__take(). A recording with nothing deferred pays nothing. */
int evlist__order_event(struct evlist *evlist, struct perf_session *session,
			union perf_event *event, const struct perf_sample *sample,
			const struct event_route *route)
{
	struct deferred_callchains *dc = *evlist__deferred(evlist);

	if (!dc || !dc->order) {
		if (!sample->deferred_callchain &&
		    event->header.type != PERF_RECORD_CALLCHAIN_DEFERRED)
			return 0;

		dc = evlist__findnew_deferred(evlist);
		if (dc)
			dc->order = deferred_order__new(evlist, session);
		if (!dc || !dc->order)
			return -ENOMEM;
	}
	return deferred_order__take(dc->order, event, sample, route);
}

/* In place of evlist__merge_sample(), for a reader that keeps the order and has no tool. */
void evlist__complete_sample(struct evlist *evlist, struct perf_sample *sample,
			     struct machine *machine)
{
	struct deferred_callchains *dc;

	dc = is_incomplete(sample) ? evlist__findnew_deferred(evlist) : NULL;
	if (!dc)
		return;

	copy_chain(dc, sample, dc->order ? deferred_order__record(dc->order, sample) : NULL);
	upcall__apply_status(sample, machine);
}

/* As deferred_order__idle(). */
bool evlist__deferred_idle(struct evlist *evlist)
{
	struct deferred_callchains *dc = *evlist__deferred(evlist);

	return dc && dc->order && deferred_order__idle(dc->order);
}

int evlist__flush_deferred(struct evlist *evlist)
{
	struct deferred_callchains *dc = evlist ? *evlist__deferred(evlist) : NULL;
	int err;

	if (!dc)
		return 0;

	err = release_excess(evlist, 0);
	if (!err)
		err = deferred_order__flush(dc->order);
	return err;
}

void evlist__free_deferred(struct evlist *evlist)
{
	struct deferred_callchains *dc = *evlist__deferred(evlist);

	if (!dc)
		return;

	trim(&dc->samples, 0);
	trim(&dc->records, 0);
	deferred_order__delete(dc->order);
	free(dc->merged);
	zfree(evlist__deferred(evlist));
}
