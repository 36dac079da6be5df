// SPDX-License-Identifier: GPL-2.0
/*
 * perf record's count of samples by the outcome of their upcall.
 *
 * It reads the ring buffers just before they are drained, so it does not
 * matter where the data goes next: a pipe, a compressor or several files.
 *
 * Samples wait in a table, where nearly every record finds its own. But a thread
 * can move between the two, and buffers are drained in any order. So every
 * record's status also goes in a log. When the log is full, all buffers are read
 * up to their heads. That finds every sample of the logged records, since a
 * sample is written first, and the log can be applied to the table and dropped.
 *
 * Any of record's threads may call upcall_tally__read().
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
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

#define LOG_FULL	(1 << 14)
/* Samples of further cookies count as never delivered. */
#define MAX_WAITING	(1 << 20)

/* With only these fields, a sample ends in its chain. */
#define UP_TO_CALLCHAIN								\
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |		\
	 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |			\
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |		\
	 PERF_SAMPLE_CALLCHAIN)

struct outcome {
	u64	cookie;
	u16	misc;
};

/* The samples that wait under one cookie. */
struct waiter {
	struct cookie_entry	entry;
	long			samples;
};

static struct tally {
	struct evlist	*evlist;
	bool		cookie_is_last;
	struct mutex	lock;
	/* How far each forward buffer has been read. */
	u64		*read_to;
	struct cookie_table waiting;
	struct outcome	*log;
	size_t		log_len, log_room;
	u64		samples, whole, guessed, gap;
	u64		cut[UNWIND_UPCALL_MAX_REASONS];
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

static bool find_cookie(union perf_event *event, u64 *cookie)
{
	const u64 *end = (void *)event + event->header.size;
	struct perf_sample sample;
	bool found;

	if (tally->cookie_is_last) {
		*cookie = end[-1];
		return end[-2] == PERF_CONTEXT_USER_DEFERRED;
	}

	perf_sample__init(&sample, /*all=*/false);
	found = !evlist__parse_sample(tally->evlist, event, &sample) && sample.deferred_callchain;
	if (found)
		*cookie = sample.deferred_cookie;
	perf_sample__exit(&sample);
	return found;
}

static void see_sample(union perf_event *event)
{
	struct cookie_entry *entry;
	struct waiter *waiter;
	u64 cookie;

	if (!find_cookie(event, &cookie))
		return;
	tally->samples++;

	entry = cookie_table__find(&tally->waiting, key_of(cookie));
	if (entry) {
		to_waiter(entry)->samples++;
		return;
	}
	waiter = tally->waiting.size < MAX_WAITING ? malloc(sizeof(*waiter)) : NULL;
	if (waiter) {
		waiter->samples = 1;
		cookie_table__add(&tally->waiting, &waiter->entry, key_of(cookie), 1);
	}
}

static void see_record(const union perf_event *event)
{
	struct outcome outcome = { event->callchain_deferred.cookie, event->header.misc };

	answer(&outcome);

	if (tally->log_len == tally->log_room) {
		struct outcome *log = realloc(tally->log, 2 * tally->log_room * sizeof(*log));

		if (!log)
			return;
		tally->log = log;
		tally->log_room *= 2;
	}
	tally->log[tally->log_len++] = outcome;
}

static void read_range(struct perf_mmap *map, u64 pos, u64 end)
{
	char *data = (char *)map->base + page_size;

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
	}
}

/* The kernel cannot overwrite this: a buffer's tail never passes read_to. */
static void read_forward(int idx, u64 end)
{
	if ((s64)(end - tally->read_to[idx]) <= 0)
		return;

	read_range(&tally->evlist->mmap[idx].core, tally->read_to[idx], end);
	tally->read_to[idx] = end;
}

static void apply_log(void)
{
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

/*
 * Call this once the events are open and mapped, and before their attributes
 * are written. It clears unwind_upcall in them, because a perf that does not
 * know the bit would discard the events' names.
 */
int upcall_tally__start(struct evlist *evlist)
{
	bool wanted = evlist__has_upcall(evlist), cookie_is_last = true;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		u64 type = evsel->core.attr.sample_type;

		evsel->core.attr.unwind_upcall = 0;
		if (!evsel__is_dummy_event(evsel))
			cookie_is_last &= evsel__has_callchain(evsel) && !(type & ~UP_TO_CALLCHAIN);
	}
	if (!wanted)
		return 0;

	tally = zalloc(sizeof(*tally));
	if (!tally)
		return -ENOMEM;

	tally->evlist = evlist;
	tally->cookie_is_last = cookie_is_last;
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
	missing = tally->samples - tally->whole - tally->guessed - cut;

	fprintf(fp, "[ perf record: %" PRIu64 " user stacks: %" PRIu64 " whole, %" PRIu64
		" guessed, %" PRIu64 " cut", tally->samples, tally->whole, tally->guessed, cut);
	if (cut)
		fprintf_cut(fp);
	fprintf(fp, ", %" PRIu64 " never delivered%s ]\n", missing,
		missing ? " (thread still in the kernel at the end, or record lost)" : "");
}

/* Call this after the last drain. It prints the summary, unless @fp is NULL. */
void upcall_tally__finish(FILE *fp)
{
	if (!tally)
		return;

	if (fp) {
		apply_log();
		fprintf_lookups(fp);
		fprintf_summary(fp);
	}
	tally__delete();
}
