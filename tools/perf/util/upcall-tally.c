// SPDX-License-Identifier: GPL-2.0
/*
 * perf record's count of samples by the outcome of their upcall.
 *
 * It reads the ring buffers just before they are drained, so it does not
 * matter where the data goes next: a pipe, a compressor or several files.
 *
 * This is part of what each sample costs. A replayed one is counted at once, and
 * nearly every other by the record that follows it. The rest wait in a table.
 *
 * A thread can move between a sample and its record, and buffers are drained in any
 * order. So every record's status goes in a log. When the log is full, all buffers
 * are read up to their heads. That finds every sample of the logged records, since
 * a sample is written first, and the log can be applied to the table and dropped.
 *
 * What is left in the table is waiting for a thread that sleeps, which is asked in time.
 *
 * Any of record's threads may call upcall_tally__read().
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <internal/lib.h>

#include "callchain.h"
#include "cookie-table.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "mmap.h"
#include "mutex.h"
#include "sample.h"
#include "upcall.h"
#include "upcall-sleeper.h"

#define LOG_FULL	(1 << 14)
/* Samples of further cookies count as never delivered. */
#define MAX_WAITING	(1 << 20)

/* The fields of one word that can come before a sample's thread, and its chain. */
#define BEFORE_TID	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP)
#define BEFORE_CALLCHAIN							\
	(BEFORE_TID | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |	\
	 PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

struct outcome {
	u64	cookie;
	u16	misc;
};

/* As a sample has them. */
struct ids {
	u32	pid, tid;
};

/* The samples that wait under one cookie. */
struct waiter {
	struct cookie_entry	entry;
	long			samples;
	struct ids		thread;
	u32			round;
	bool			asked;
};

static struct tally {
	struct evlist	*evlist;
	bool		replay;
	/* Where every sample has its chain, or 0 if each must be parsed. */
	size_t		chain_offset;
	size_t		thread_offset;
	struct mutex	lock;
	/* How far each forward buffer has been read. */
	u64		*read_to;
	/* The samples of the latest cookie, which are not in the table. */
	u64		last_cookie;
	long		last_samples;
	struct ids	last_thread;
	struct cookie_table waiting;
	struct outcome	*log;
	size_t		log_len, log_room;
	u64		samples, replayed, whole, derived, guessed, gap;
	u64		cut[UNWIND_UPCALL_MAX_REASONS];
	struct sleeper_rounds rounds;
	/* That of the newest event that has been read. */
	u64		time;
	bool		drained;
	/* How many more rounds a reader of our pipe needs to pass on all that it has. */
	unsigned int	unflushed;
	/* The system's counters at the start. */
	struct unwind_upcall_info before;
	u64		unwrapped[PERF_SAMPLE_MAX_SIZE / sizeof(u64)];
} *tally;

static void count(u16 misc, long samples)
{
	unsigned int reason = UNWIND_UPCALL_MISC_REASON(misc);

	if (reason != UNWIND_UPCALL_ROOT)
		tally->cut[reason] += samples;
	else if (misc & UNWIND_UPCALL_MISC_GAP)
		tally->gap += samples;
	else if (misc & UNWIND_UPCALL_MISC_DERIVED)
		tally->derived += samples;
	else if (misc & UNWIND_UPCALL_MISC_GUESSED)
		tally->guessed += samples;
	else
		tally->whole += samples;
}

/* The kernel's cookies are unique, which spares parsing each event for its thread. */
static struct cookie_key key_of(u64 cookie)
{
	return (struct cookie_key){ .cookie = cookie };
}

static struct waiter *to_waiter(struct cookie_entry *entry)
{
	return container_of(entry, struct waiter, entry);
}

static void drop_waiter(struct cookie_entry *entry)
{
	cookie_table__remove(&tally->waiting, entry);
	free(to_waiter(entry));
}

static void answer(const struct outcome *outcome)
{
	struct cookie_entry *entry = cookie_table__find(&tally->waiting, key_of(outcome->cookie));

	if (entry) {
		count(outcome->misc, to_waiter(entry)->samples);
		drop_waiter(entry);
	}
}

static noinline void add_waiter(u64 cookie, long samples)
{
	struct cookie_entry *entry = cookie_table__find(&tally->waiting, key_of(cookie));
	struct waiter *waiter;

	if (entry) {
		to_waiter(entry)->samples += samples;
		return;
	}
	waiter = tally->waiting.size < MAX_WAITING ? malloc(sizeof(*waiter)) : NULL;
	if (waiter) {
		*waiter = (struct waiter){ .samples = samples, .thread = tally->last_thread };
		waiter->round = tally->rounds.nr;
		cookie_table__add(&tally->waiting, &waiter->entry, key_of(cookie), 1);
	}
}

static void put_last_in_table(void)
{
	if (tally->last_samples)
		add_waiter(tally->last_cookie, tally->last_samples);
	tally->last_samples = 0;
}

static noinline const struct ip_callchain *parse_chain(union perf_event *event,
						       struct ids *thread)
{
	static const struct ip_callchain none;
	const struct ip_callchain *chain = &none;
	struct perf_sample sample;

	perf_sample__init(&sample, /*all=*/false);
	if (!evlist__parse_sample(tally->evlist, event, &sample) && sample.callchain)
		chain = sample.callchain;
	*thread = (struct ids){ sample.pid, sample.tid };
	perf_sample__exit(&sample);
	return chain;
}

static void see_sample(union perf_event *event)
{
	const struct ip_callchain *chain = (void *)event + tally->chain_offset;
	struct ids parsed;

	if (!tally->chain_offset)
		chain = parse_chain(event, &parsed);

	if (chain->nr >= 2 && chain->ips[chain->nr - 2] == PERF_CONTEXT_USER_DEFERRED) {
		if (chain->ips[chain->nr - 1] != tally->last_cookie)
			put_last_in_table();
		tally->last_cookie = chain->ips[chain->nr - 1];
		tally->last_thread = !tally->chain_offset ? parsed :
				     *(struct ids *)((void *)event + tally->thread_offset);
		tally->last_samples++;
		tally->samples++;
	} else if (UNWIND_UPCALL_MISC_REASON(event->header.misc)) {
		count(event->header.misc, 1);
		tally->replayed++;
		tally->samples++;
	}
}

static void see_record(const union perf_event *event)
{
	struct outcome outcome = { event->callchain_deferred.cookie, event->header.misc };

	if (outcome.cookie == tally->last_cookie) {
		count(outcome.misc, tally->last_samples);
		tally->last_samples = 0;
	} else {
		answer(&outcome);
	}

	if (tally->log_len == tally->log_room) {
		struct outcome *log = realloc(tally->log, 2 * tally->log_room * sizeof(*log));

		if (!log)
			return;
		tally->log = log;
		tally->log_room *= 2;
	}
	tally->log[tally->log_len++] = outcome;
}

static void see_time(union perf_event *event)
{
	u64 time;

	if (event && !evlist__parse_sample_timestamp(tally->evlist, event, &time))
		tally->time = max(tally->time, time);
}

/* Returns the newest event, if the buffer is a forward one. */
static union perf_event *read_range(struct perf_mmap *map, u64 pos, u64 end)
{
	char *data = (char *)map->base + page_size;
	union perf_event *last = NULL;

	while (pos != end) {
		size_t offset = pos & map->mask, to_edge = map->mask + 1 - offset;
		union perf_event *event = (union perf_event *)(data + offset);
		size_t size = event->header.size;

		if (!size || size > end - pos)
			break;
		pos += size;

		if (size > to_edge) {
			memcpy(tally->unwrapped, event, to_edge);
			memcpy((char *)tally->unwrapped + to_edge, data, size - to_edge);
			event = (union perf_event *)tally->unwrapped;
		}
		if (event->header.type == PERF_RECORD_SAMPLE)
			see_sample(event);
		else if (event->header.type == PERF_RECORD_CALLCHAIN_DEFERRED)
			see_record(event);
		last = event;
	}
	return last;
}

/* The kernel cannot overwrite this: a buffer's tail never passes read_to. */
static void read_forward(int idx, u64 end)
{
	if ((s64)(end - tally->read_to[idx]) <= 0)
		return;

	see_time(read_range(&tally->evlist->mmap[idx].core, tally->read_to[idx], end));
	tally->read_to[idx] = end;
}

static void apply_log(void)
{
	put_last_in_table();
	for (size_t i = 0; i < tally->log_len && tally->waiting.size; i++)
		answer(&tally->log[i]);
}

static void settle(void)
{
	size_t old = tally->log_len;

	for (int i = 0; i < tally->evlist->core.nr_mmaps; i++) {
		struct perf_mmap *map = &tally->evlist->mmap[i].core;

		if (map->base)
			read_forward(i, perf_mmap__read_head(map));
	}
	apply_log();

	tally->log_len -= old;
	memmove(tally->log, tally->log + old, tally->log_len * sizeof(*tally->log));
}

/* Call this between perf_mmap__read_init() and perf_mmap__consume(). */
void upcall_tally__read(struct mmap *map)
{
	if (!tally)
		return;

	mutex_lock(&tally->lock);
	tally->drained = true;
	if (map->core.overwrite) {
		/* These cannot be read ahead, so the log is kept to the end. */
		read_range(&map->core, map->core.start, map->core.end);
	} else {
		read_forward(map - tally->evlist->mmap, map->core.end);
		if (tally->log_len >= LOG_FULL && !tally->evlist->overwrite_mmap)
			settle();
	}
	mutex_unlock(&tally->lock);
}

static int ask(struct waiter *waiter, const struct upcall_output *out)
{
	struct sleeper sleeper = { waiter->thread.pid, waiter->thread.tid,
				   waiter->entry.key.cookie };
	union perf_event *record = evlist__ask_sleeper(tally->evlist, sleeper, tally->time);

	waiter->asked = true;
	if (!record)
		return 0;
	see_record(record);
	tally->unflushed = 2;
	return out->write(out->tool, record, NULL, NULL);
}

static int ask_waiters(const struct upcall_output *out, bool all)
{
	struct waiter *waiter, *next;
	int ret = 0;

	if (tally->evlist->overwrite_mmap)
		apply_log();
	else
		settle();

	list_for_each_entry_safe(waiter, next, &tally->waiting.by_age, entry.by_age) {
		if (waiter->asked)
			continue;
		if (ret || !(all || sleeper_rounds__allow(&tally->rounds, waiter->round)))
			break;
		ret = ask(waiter, out);
	}
	return ret;
}

/* perf record ends a round only if it wrote something. */
static int flush_pipe(const struct upcall_output *out)
{
	union perf_event round = {
		.header = { .type = PERF_RECORD_FINISHED_ROUND, .size = sizeof(round.header) },
	};

	if (tally->drained)
		tally->unflushed = 2;
	if (tally->drained || !tally->unflushed)
		return 0;
	tally->unflushed--;
	return out->write(out->tool, &round, NULL, NULL);
}

/*
 * Call this from the main thread, after each pass over the buffers. It writes
 * records for the requests that are overdue, or if the recording is @ending for all.
 */
int upcall_tally__ask(const struct upcall_output *out, bool ending)
{
	int ret = 0;

	if (!tally)
		return 0;

	mutex_lock(&tally->lock);
	if (!tally->rounds.nr)
		ret = evlist__write_first_stacks(tally->evlist, out);
	if (!ret && (sleeper_rounds__begin(&tally->rounds) || ending))
		ret = ask_waiters(out, ending);
	if (!ret && out->is_pipe)
		ret = flush_pipe(out);
	tally->drained = false;
	mutex_unlock(&tally->lock);
	return ret;
}

/* For how long perf record may wait for its buffers, as for poll(). */
int upcall_tally__timeout(void)
{
	return tally && !tally->evlist->overwrite_mmap ? SLEEPER_ROUND_MS : -1;
}

static void tally__delete(void)
{
	struct cookie_entry *entry;

	while ((entry = cookie_table__excess(&tally->waiting, 0)))
		drop_waiter(entry);
	mutex_destroy(&tally->lock);
	free(tally->read_to);
	free(tally->log);
	zfree(&tally);
}

/* Where every sample has @field, which comes after those of @before. Or 0. */
static size_t common_offset(struct evlist *evlist, u64 field, u64 before)
{
	struct evsel *evsel;
	size_t common = 0;

	evlist__for_each_entry(evlist, evsel) {
		u64 type = evsel->core.attr.sample_type;
		size_t offset = sizeof(struct perf_event_header) +
				hweight64(type & before) * sizeof(u64);

		if (evsel__is_dummy_event(evsel))
			continue;
		if (!(type & field) || (type & PERF_SAMPLE_READ) || (common && offset != common))
			return 0;
		common = offset;
	}
	return common;
}

/*
 * Call this once the events are open and mapped, and before their attributes
 * are written. It clears unwind_upcall and unwind_replay in them, because a perf
 * that does not know the bits would discard the events' names.
 */
int upcall_tally__start(struct evlist *evlist)
{
	bool wanted = evlist__has_upcall(evlist), replay = false;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		replay |= evsel->core.attr.unwind_replay;
		evsel->core.attr.unwind_replay = 0;
		evsel->core.attr.unwind_upcall = 0;
	}
	if (!wanted)
		return 0;

	tally = zalloc(sizeof(*tally));
	if (!tally)
		return -ENOMEM;

	tally->evlist = evlist;
	tally->replay = replay;
	tally->thread_offset = common_offset(evlist, PERF_SAMPLE_TID, BEFORE_TID);
	if (tally->thread_offset)
		tally->chain_offset = common_offset(evlist, PERF_SAMPLE_CALLCHAIN,
						    BEFORE_CALLCHAIN);
	upcall__query_system(&tally->before);
	mutex_init(&tally->lock);
	cookie_table__init(&tally->waiting);
	tally->read_to = calloc(evlist->core.nr_mmaps, sizeof(*tally->read_to));
	tally->log_room = 2 * LOG_FULL;
	tally->log = malloc(tally->log_room * sizeof(*tally->log));
	if (!tally->read_to || !tally->log) {
		tally__delete();
		return -ENOMEM;
	}

	/* Another thread must not unmap a buffer that settle() is reading. */
	for (int i = 0; evlist->mmap && i < evlist->core.nr_mmaps; i++) {
		if (evlist->mmap[i].core.base)
			perf_mmap__get(&evlist->mmap[i].core);
	}
	return 0;
}

static void fprintf_cut(FILE *fp)
{
	const char *sep = " (";

	for (unsigned int reason = 0; reason < UNWIND_UPCALL_MAX_REASONS; reason++) {
		const char *name = upcall__reason_name(reason);

		if (!tally->cut[reason])
			continue;
		fprintf(fp, "%s%" PRIu64 " ", sep, tally->cut[reason]);
		if (name)
			fputs(name, fp);
		else
			fprintf(fp, "reason_%u", reason);
		sep = ", ";
	}
	if (tally->gap)
		fprintf(fp, "%s%" PRIu64 " gap", sep, tally->gap);
	fputc(')', fp);
}

/* The kernel counts by process, and those of the recording may be gone. */
static void fprintf_lookups(FILE *fp)
{
	const struct unwind_upcall_info *before = &tally->before;
	struct unwind_upcall_info now;

	if (upcall__query_system(&now) ||
	    now.size < offsetof(typeof(now), eh_frame_lookups) + sizeof(now.eh_frame_lookups))
		return;

	fprintf(fp, "[ perf record: table lookups while recording, system-wide: %" PRIu64
		" SFrame, %" PRIu64 " .eh_frame ]\n",
		(u64)(now.sframe_lookups - before->sframe_lookups),
		(u64)(now.eh_frame_lookups - before->eh_frame_lookups));
}

static void fprintf_summary(FILE *fp)
{
	u64 cut = tally->gap, missing;

	for (unsigned int reason = 0; reason < UNWIND_UPCALL_MAX_REASONS; reason++)
		cut += tally->cut[reason];
	missing = tally->samples - tally->whole - tally->derived - tally->guessed - cut;

	fprintf(fp, "[ perf record: %" PRIu64 " user stacks: %" PRIu64 " whole, ",
		tally->samples, tally->whole);
	if (tally->derived)
		fprintf(fp, "%" PRIu64 " derived, ", tally->derived);
	fprintf(fp, "%" PRIu64 " guessed, %" PRIu64 " cut", tally->guessed, cut);
	if (cut)
		fprintf_cut(fp);
	fprintf(fp, ", %" PRIu64 " never delivered%s ]\n", missing,
		missing ? " (record lost, or no right to attach to a sleeping thread)" : "");
}

/* Call this after the last drain. It prints the summary, unless @fp is NULL. */
void upcall_tally__finish(FILE *fp)
{
	if (!tally)
		return;

	if (fp) {
		apply_log();
		if (tally->replay)
			fprintf(fp, "[ perf record: %" PRIu64
				" of the user stacks were replayed, with no upcall ]\n",
				tally->replayed);
		fprintf_lookups(fp);
		fprintf_summary(fp);
	}
	tally__delete();
}
