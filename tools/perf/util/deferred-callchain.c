// SPDX-License-Identifier: GPL-2.0
/*
 * Join samples with the user stacks that the kernel delivers later.
 *
 * A sample whose chain ends in PERF_CONTEXT_USER_DEFERRED and a cookie is held
 * until the PERF_RECORD_CALLCHAIN_DEFERRED with that cookie comes. Samples may
 * share a cookie, a record may come twice or for no sample at all, and a
 * thread may wait for more than one cookie. Clocks differ between CPUs, so a
 * record may even sort ahead of its sample: the latest ones are kept for that.
 *
 * A sample is never dropped. It is passed on without its user stack when its
 * thread exits, when the input ends, or when it is the oldest and too much is
 * held. Samples therefore reach the tool in the order of their records.
 *
 * One thread at a time may call this for a given evlist.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/hashtable.h>
#include <linux/list.h>
#include <linux/zalloc.h>

#include "callchain.h"
#include "deferred-callchain.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "sample.h"
#include "tool.h"

#define HASH_ORDER		14
#define MAX_SAMPLE_BYTES	(32 << 20)
#define MAX_RECORD_BYTES	(256 << 10)

/* The frames of a sample and a record, with room to spare for markers. */
#define MAX_MERGED		(2 * PERF_SAMPLE_MAX_SIZE / sizeof(u64) + 2)

/* A copy of a sample that waits, or of a recent record. */
struct held {
	struct list_head	by_age;
	struct hlist_node	by_cookie;
	struct hlist_node	by_tid;
	u64			cookie;
	u32			tid;
	/* A group's sample is split by event before it gets here. */
	u64			id;
	u64			period;
	struct evsel		*evsel;
	struct machine		*machine;
	u64			event[];
};

struct pool {
	struct list_head	by_age;
	size_t			bytes;
	DECLARE_HASHTABLE(by_cookie, HASH_ORDER);
};

struct deferred_callchains {
	struct pool		samples;
	struct pool		records;
	DECLARE_HASHTABLE(by_tid, HASH_ORDER);
	struct ip_callchain	*merged;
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

int deferred_callchain__parse_record(union perf_event *event, struct perf_sample *sample)
{
	struct perf_record_callchain_deferred *record = &event->callchain_deferred;

	if (event->header.size < sizeof(*record) ||
	    record->nr > (event->header.size - sizeof(*record)) / sizeof(u64))
		return -EFAULT;

	sample->callchain = (struct ip_callchain *)&record->nr;
	sample->deferred_cookie = record->cookie;
	return 0;
}

void deferred_callchain__parse_cookie(struct perf_sample *sample)
{
	const struct ip_callchain *chain = sample->callchain;

	if (chain->nr >= 2 && chain->ips[chain->nr - 2] == PERF_CONTEXT_USER_DEFERRED) {
		sample->deferred_callchain = true;
		sample->deferred_cookie = chain->ips[chain->nr - 1];
	}
}

size_t perf_event__fprintf_callchain_deferred(union perf_event *event, FILE *fp)
{
	const struct perf_record_callchain_deferred *record = &event->callchain_deferred;
	size_t ret;

	ret = fprintf(fp, " cookie: %#" PRI_lx64 " misc: %#x nr: %" PRI_lu64 "\n",
		      record->cookie, event->header.misc, record->nr);
	for (unsigned int i = 0; i < record->nr; i++)
		ret += fprintf(fp, "..... %2u: %016" PRI_lx64 "\n", i, record->ips[i]);
	return ret;
}

static struct deferred_callchains *evlist__deferred(struct evlist *evlist)
{
	struct deferred_callchains *dc = evlist->deferred;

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
	INIT_LIST_HEAD(&dc->samples.by_age);
	INIT_LIST_HEAD(&dc->records.by_age);
	evlist->deferred = dc;
	return dc;
}

static union perf_event *held__event(struct held *held)
{
	return (union perf_event *)held->event;
}

static bool held__matches(const struct held *held, const struct perf_sample *sample)
{
	return held->cookie == sample->deferred_cookie && held->tid == sample->tid;
}

static struct held *pool__add(struct pool *pool, const union perf_event *event,
			      const struct perf_sample *sample)
{
	struct held *held = malloc(sizeof(*held) + event->header.size);

	if (!held)
		return NULL;

	memcpy(held->event, event, event->header.size);
	held->cookie = sample->deferred_cookie;
	held->tid = sample->tid;
	INIT_HLIST_NODE(&held->by_tid);
	list_add_tail(&held->by_age, &pool->by_age);
	hash_add(pool->by_cookie, &held->by_cookie, held->cookie);
	pool->bytes += sizeof(*held) + event->header.size;
	return held;
}

static void pool__remove(struct pool *pool, struct held *held)
{
	pool->bytes -= sizeof(*held) + held__event(held)->header.size;
	list_del(&held->by_age);
	hash_del(&held->by_cookie);
	hash_del(&held->by_tid);
	free(held);
}

/* Drop the oldest until no more than @bytes are left. */
static void pool__trim(struct pool *pool, size_t bytes)
{
	struct held *held, *next;

	list_for_each_entry_safe(held, next, &pool->by_age, by_age) {
		if (pool->bytes <= bytes)
			break;
		pool__remove(pool, held);
	}
}

/* May change the sample, and add two frames to its chain. */
void __weak deferred_callchain__merged(struct perf_sample *sample __maybe_unused,
				       struct machine *machine __maybe_unused)
{
}

/* Replace the cookie by the frames of @record, which is NULL if it never came. */
static int deliver(struct deferred_callchains *dc, const struct perf_tool *tool,
		   union perf_event *event, struct perf_sample *sample, struct evsel *evsel,
		   struct machine *machine, const union perf_event *record)
{
	struct perf_sample whole = *sample;
	struct ip_callchain *chain = dc->merged;

	chain->nr = sample->callchain->nr - 2;
	memcpy(chain->ips, sample->callchain->ips, chain->nr * sizeof(u64));
	chain->ips[chain->nr++] = PERF_CONTEXT_USER;
	if (record) {
		const struct perf_record_callchain_deferred *user = &record->callchain_deferred;

		memcpy(chain->ips + chain->nr, user->ips, user->nr * sizeof(u64));
		chain->nr += user->nr;
	} else if (sample->cpumode == PERF_RECORD_MISC_USER) {
		chain->ips[chain->nr++] = sample->ip;
	}

	whole.callchain = chain;
	whole.deferred_callchain = false;
	whole.merged_callchain = true;
	whole.deferred_record = record;
	deferred_callchain__merged(&whole, machine);
	return tool->sample(tool, event, &whole, evsel, machine);
}

static int release(struct evlist *evlist, const struct perf_tool *tool, struct held *held,
		   const union perf_event *record)
{
	struct perf_sample sample;
	int err;

	perf_sample__init(&sample, /*all=*/false);
	err = evlist__parse_sample(evlist, held__event(held), &sample);
	if (!err) {
		sample.id = held->id;
		sample.period = held->period;
		err = deliver(evlist->deferred, tool, held__event(held), &sample, held->evsel,
			      held->machine, record);
	}
	perf_sample__exit(&sample);
	pool__remove(&evlist->deferred->samples, held);
	return err;
}

/* @batch lists samples oldest first. After an error the rest stay held. */
static int release_batch(struct evlist *evlist, const struct perf_tool *tool,
			 struct list_head *batch, const union perf_event *record)
{
	struct held *held, *next;
	int err = 0;

	list_for_each_entry_safe(held, next, batch, by_age) {
		err = release(evlist, tool, held, record);
		if (err)
			break;
	}
	list_splice(batch, &evlist->deferred->samples.by_age);
	return err;
}

/* Stands in for tool->sample(), which it calls now or later. */
int evlist__merge_sample(struct evlist *evlist, const struct perf_tool *tool,
			 union perf_event *event, struct perf_sample *sample,
			 struct evsel *evsel, struct machine *machine)
{
	struct deferred_callchains *dc;
	struct held *held, *next;
	int err = 0;

	if (!sample->deferred_callchain || !tool->merge_deferred_callchains)
		return tool->sample(tool, event, sample, evsel, machine);

	dc = evlist__deferred(evlist);
	if (!dc)
		return -ENOMEM;

	hash_for_each_possible(dc->records.by_cookie, held, by_cookie, sample->deferred_cookie) {
		if (held__matches(held, sample))
			return deliver(dc, tool, event, sample, evsel, machine, held__event(held));
	}

	held = pool__add(&dc->samples, event, sample);
	if (!held)
		return -ENOMEM;
	held->id = sample->id;
	held->period = sample->period;
	held->evsel = evsel;
	held->machine = machine;
	hash_add(dc->by_tid, &held->by_tid, held->tid);

	list_for_each_entry_safe(held, next, &dc->samples.by_age, by_age) {
		if (err || dc->samples.bytes <= MAX_SAMPLE_BYTES)
			break;
		err = release(evlist, tool, held, NULL);
	}
	return err;
}

/* Takes a PERF_RECORD_CALLCHAIN_DEFERRED, and delivers the samples that wait for it. */
int evlist__merge_deferred(struct evlist *evlist, const struct perf_tool *tool,
			   union perf_event *event, struct perf_sample *sample)
{
	struct deferred_callchains *dc = evlist__deferred(evlist);
	struct held *held;
	LIST_HEAD(batch);

	if (!dc || !pool__add(&dc->records, event, sample))
		return -ENOMEM;
	pool__trim(&dc->records, MAX_RECORD_BYTES);

	/* A bucket runs from the newest to the oldest. */
	hash_for_each_possible(dc->samples.by_cookie, held, by_cookie, sample->deferred_cookie) {
		if (held__matches(held, sample))
			list_move(&held->by_age, &batch);
	}
	return release_batch(evlist, tool, &batch, event);
}

/* Call this before the machine forgets the thread and its maps. */
int evlist__flush_deferred_thread(struct evlist *evlist, const struct perf_tool *tool, u32 tid)
{
	struct held *held;
	LIST_HEAD(batch);

	if (!evlist->deferred)
		return 0;

	hash_for_each_possible(evlist->deferred->by_tid, held, by_tid, tid) {
		if (held->tid == tid)
			list_move(&held->by_age, &batch);
	}
	return release_batch(evlist, tool, &batch, NULL);
}

int evlist__flush_deferred(struct evlist *evlist, const struct perf_tool *tool)
{
	LIST_HEAD(batch);

	if (!evlist || !evlist->deferred)
		return 0;

	list_splice_init(&evlist->deferred->samples.by_age, &batch);
	return release_batch(evlist, tool, &batch, NULL);
}

void evlist__free_deferred(struct evlist *evlist)
{
	if (!evlist->deferred)
		return;

	pool__trim(&evlist->deferred->samples, 0);
	pool__trim(&evlist->deferred->records, 0);
	free(evlist->deferred->merged);
	zfree(&evlist->deferred);
}
