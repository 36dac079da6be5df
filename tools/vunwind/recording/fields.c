// SPDX-License-Identifier: GPL-2.0
#include "recording/fields.h"

#define SAMPLE_ID_FIELDS							\
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |			\
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* Most fields take one word each. */
static u32 words(u64 type, u64 fields)
{
	return __builtin_popcountll(type & fields);
}

static const u64 *take_word_if(struct cursor *cursor, bool present)
{
	return present ? take(cursor, 1, sizeof(u64)) : NULL;
}

/* perf sees to it that all events have their id in the same place. */
static const struct event *find_event(const struct header *header,
				      const struct perf_event_header *record)
{
	const struct event *first = event_at(header, 0);
	struct cursor body = record_from(record, sizeof(*record));
	u64 type = first->attr.sample_type, skip = 0;
	bool anywhere = !(type & PERF_SAMPLE_IDENTIFIER);

	if (header->events->len == 1 || !(type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)))
		return first;
	if (record->type != PERF_RECORD_SAMPLE)
		skip = body.left / sizeof(u64) - 1 -
		       anywhere * words(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
	else if (anywhere)
		skip = words(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				   PERF_SAMPLE_ADDR);
	take(&body, skip, sizeof(u64));
	return event_by_id(header, take_u64(&body)) ?: first;
}

bool read_stamp(const struct header *header, const struct perf_event_header *record,
		struct stamp *stamp)
{
	struct cursor body = record_from(record, sizeof(*record));
	u64 type;

	*stamp = (struct stamp){ .event = find_event(header, record) };
	type = stamp->event->attr.sample_type;
	if (record->type == PERF_RECORD_SAMPLE)
		take(&body, words(type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP), sizeof(u64));
	else if (stamp->event->attr.sample_id_all)
		take(&body, body.left - words(type, SAMPLE_ID_FIELDS) * sizeof(u64), 1);
	else
		return true;

	if (type & PERF_SAMPLE_TID) {
		stamp->pid = take_u32(&body);
		stamp->tid = take_u32(&body);
	}
	if (type & PERF_SAMPLE_TIME)
		stamp->time = take_u64(&body);
	/* That also means none. */
	if (stamp->time == G_MAXUINT64)
		stamp->time = 0;
	return !body.overrun;
}

static u64 first_id(const struct event *event)
{
	return event->ids->len ? g_array_index(event->ids, u64, 0) : 0;
}

/* Appends those of @fields that @event has, and returns which. */
static u64 append_fields(GByteArray *record, const struct event *event, const u64 fields[][2],
			 size_t nr)
{
	u64 done = 0;

	for (size_t i = 0; i < nr; i++) {
		if (event->attr.sample_type & fields[i][0])
			g_byte_array_append(record, (const u8 *)&fields[i][1], sizeof(u64));
		done |= event->attr.sample_type & fields[i][0];
	}
	return done;
}

void append_stamp(GByteArray *record, const struct stamp *stamp)
{
	u64 id = first_id(stamp->event);
	const u64 fields[][2] = {
		{ PERF_SAMPLE_TID, (u64)stamp->tid << 32 | stamp->pid },
		{ PERF_SAMPLE_TIME, stamp->time },
		{ PERF_SAMPLE_ID, id },
		{ PERF_SAMPLE_STREAM_ID, id },
		{ PERF_SAMPLE_CPU, 0 },
		{ PERF_SAMPLE_IDENTIFIER, id },
	};

	if (stamp->event->attr.sample_id_all)
		append_fields(record, stamp->event, fields, G_N_ELEMENTS(fields));
}

bool append_deferred_sample(GByteArray *record, const struct stamp *stamp, u64 ip, u64 cookie)
{
	u64 id = first_id(stamp->event);
	const u64 fields[][2] = {
		{ PERF_SAMPLE_IDENTIFIER, id },
		{ PERF_SAMPLE_IP, ip },
		{ PERF_SAMPLE_TID, (u64)stamp->tid << 32 | stamp->pid },
		{ PERF_SAMPLE_TIME, stamp->time },
		{ PERF_SAMPLE_ID, id },
		{ PERF_SAMPLE_STREAM_ID, id },
		{ PERF_SAMPLE_CPU, 0 },
		{ PERF_SAMPLE_PERIOD, 1 },
		{ PERF_SAMPLE_CALLCHAIN, 2 },
		{ PERF_SAMPLE_CALLCHAIN, CONTEXT_USER_DEFERRED },
		{ PERF_SAMPLE_CALLCHAIN, cookie },
	};

	return append_fields(record, stamp->event, fields, G_N_ELEMENTS(fields)) ==
	       stamp->event->attr.sample_type;
}

static void take_counts(struct cursor *body, u64 format, struct fields *fields)
{
	u32 stride = 1 + words(format, PERF_FORMAT_ID | PERF_FORMAT_LOST);
	u64 nr = format & PERF_FORMAT_GROUP ? take_u64(body) : 1;
	const u64 *members;

	take(body, words(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING),
	     sizeof(u64));
	members = take(body, nr, stride * sizeof(u64));
	if (members && (format & PERF_FORMAT_GROUP) && (format & PERF_FORMAT_ID)) {
		fields->members = members;
		fields->nr_members = nr;
		fields->stride = stride;
	}
}

/* What perf's other two ways to unwind have after the chain. */
static void take_copies(struct cursor *body, const struct perf_event_attr *attr,
			struct fields *fields)
{
	u64 size;

	/* With its length, it fills whole words. */
	if (attr->sample_type & PERF_SAMPLE_RAW)
		take(body, (take_u32(body) + 11ULL) / 8 * 8 - sizeof(u32), 1);

	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		size = take_u64(body);
		take_word_if(body, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
		fields->calls = take(body, size, sizeof(*fields->calls));
		if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
			fields->nr_calls = size;
		return;
	}

	if ((attr->sample_type & PERF_SAMPLE_REGS_USER) &&
	    take_u64(body) == PERF_SAMPLE_REGS_ABI_64) {
		fields->registers = take(body, words(attr->sample_regs_user, ~0ULL), sizeof(u64));
		size = attr->sample_type & PERF_SAMPLE_STACK_USER ? take_u64(body) : 0;
		if (size) {
			u64 used;

			fields->stack = take(body, size, 1);
			used = take_u64(body);
			fields->stack_size = MIN(used, size);
		}
	}
}

bool read_fields(const struct event *event, const struct perf_event_header *sample,
		 struct fields *fields)
{
	struct cursor body = record_from(sample, sizeof(*sample));
	u64 type = event->attr.sample_type;

	*fields = (struct fields){};
	take_word_if(&body, type & PERF_SAMPLE_IDENTIFIER);
	fields->ip = take_word_if(&body, type & PERF_SAMPLE_IP);
	take(&body, words(type & ~PERF_SAMPLE_IDENTIFIER, SAMPLE_ID_FIELDS | PERF_SAMPLE_ADDR),
	     sizeof(u64));
	fields->period = take_word_if(&body, type & PERF_SAMPLE_PERIOD);
	if (type & PERF_SAMPLE_READ)
		take_counts(&body, event->attr.read_format, fields);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		fields->chain = body.at;
		take(&body, take_u64(&body), sizeof(u64));
	}
	take_copies(&body, &event->attr, fields);
	return !body.overrun;
}
