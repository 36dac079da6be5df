// SPDX-License-Identifier: GPL-2.0
/*
 * A sample keeps its status in header.misc, as a replayed one has it, so that
 * nothing is lost if the file is exported again. Other readers ignore those
 * bits, and see markers instead.
 */
#include "recording/merged.h"

/* The longest that Linux 6.1's perf takes. */
#define ATTR_SIZE	PERF_ATTR_SIZE_VER7
#define STRING_ALIGN	64
#define MARKERS_PAGE	4096
#define ROUND_BYTES	(1 << 20)

struct merged {
	const struct header *header;
	const char *markers;
	struct output *output;
	struct file_header file;
	u32 nr_events;
	GByteArray *record;
	/* As in recording.c, whose readers count on the rounds. */
	u64 latest, latest_last_round, size_last_round;
};

static void append(GByteArray *bytes, const void *data, size_t size)
{
	g_byte_array_append(bytes, data, size);
}

static void append_u32(GByteArray *bytes, u32 value)
{
	append(bytes, &value, sizeof(value));
}

static void append_u64(GByteArray *bytes, u64 value)
{
	append(bytes, &value, sizeof(value));
}

static size_t padded_size(const char *text, size_t unit)
{
	return (strlen(text) / unit + 1) * unit;
}

static void append_padded(GByteArray *bytes, const char *text, size_t unit)
{
	static const u8 zeros[STRING_ALIGN];

	append(bytes, text, strlen(text));
	append(bytes, zeros, padded_size(text, unit) - strlen(text));
}

static void append_attr(GByteArray *bytes, const struct event *event)
{
	struct perf_event_attr attr = event->attr;
	u64 flags;

	attr.size = ATTR_SIZE;
	memcpy(&flags, (void *)&attr + ATTR_FLAGS_OFFSET, sizeof(flags));
	flags &= ~ATTR_NEW_FLAGS;
	memcpy((void *)&attr + ATTR_FLAGS_OFFSET, &flags, sizeof(flags));
	append(bytes, &attr, ATTR_SIZE);
}

static void put(struct merged *merged, const void *data, size_t size)
{
	if (size && fwrite(data, size, 1, merged->output->file) != 1)
		fail_errno("cannot write %s", merged->output->name);
}

static void put_events(struct merged *merged)
{
	g_autoptr(GByteArray) attrs = g_byte_array_new();
	u64 offset = sizeof(merged->file);

	for (u32 i = 0; i < merged->nr_events; i++) {
		const struct event *event = event_at(merged->header, i);
		size_t size = event->ids->len * sizeof(u64);

		put(merged, event->ids->data, size);
		append_attr(attrs, event);
		append_u64(attrs, offset);
		append_u64(attrs, size);
		offset += size;
	}
	put(merged, attrs->data, attrs->len);
	merged->file.attrs = (struct section){ offset, attrs->len };
	merged->file.data.offset = offset + attrs->len;
}

struct merged *merged_new(const struct header *header, const char *name, const char *markers)
{
	struct merged *merged = g_new0(struct merged, 1);

	merged->header = header;
	merged->markers = markers;
	merged->nr_events = header->events->len;
	merged->record = g_byte_array_new();
	merged->output = output_open(name);
	if (ftello(merged->output->file) != 0)
		fail("cannot write a recording to %s: it must be a file", name);

	memcpy(merged->file.magic, FILE_MAGIC, sizeof(merged->file.magic));
	merged->file.size = sizeof(merged->file);
	merged->file.attr_size = ATTR_SIZE + sizeof(struct section);
	put(merged, &merged->file, sizeof(merged->file));
	put_events(merged);
	return merged;
}

static void put_record(struct merged *merged, const struct perf_event_header *record, u64 time)
{
	put(merged, record, record->size);
	merged->file.data.size += record->size;
	merged->latest = MAX(merged->latest, time);
}

static void put_built_record(struct merged *merged, u64 time)
{
	struct perf_event_header *header = (struct perf_event_header *)merged->record->data;

	header->size = merged->record->len;
	put_record(merged, header, time);
	g_byte_array_set_size(merged->record, 0);
}

static void end_round_if_due(struct merged *merged, u64 settled)
{
	static const struct perf_event_header round = { RECORD_ROUND, 0, sizeof(round) };

	if (merged->file.data.size - merged->size_last_round < ROUND_BYTES ||
	    settled < merged->latest_last_round)
		return;
	put_record(merged, &round, 0);
	merged->latest_last_round = merged->latest;
	merged->size_last_round = merged->file.data.size;
}

static void map_markers(struct merged *merged, const struct sample *sample)
{
	const struct stamp *stamp = &sample->stamp;
	struct process *process = sample->process;
	struct mmap_record record = {
		.header = { PERF_RECORD_MMAP, PERF_RECORD_MISC_USER },
		.pid = stamp->pid,
		.tid = stamp->tid,
		.start = MARKER_BASE,
		.size = MARKERS_PAGE,
		.offset = MARKERS_PAGE,
	};

	if (process->marked_since && process->marked_since <= (stamp->time ?: 1))
		return;
	process->marked_since = stamp->time ?: 1;
	append(merged->record, &record, sizeof(record));
	append_padded(merged->record, merged->markers, sizeof(u64));
	append_stamp(merged->record, stamp);
	put_built_record(merged, stamp->time);
}

static bool is_in(const struct sample *sample, u64 address, const char *pattern)
{
	const struct mapping *mapping = find_mapping(sample, address);

	return mapping && g_pattern_match_simple(pattern, text_of(mapping->object->name));
}

/* As in perf, a sample counts for the name that a runtime gave its innermost frame. */
static u64 choose_ip(const struct sample *sample)
{
	u64 ip = *sample->fields.ip;

	if (!sample->kernel.nr && sample->user.nr && sample->user.at[0] != ip &&
	    is_in(sample, sample->user.at[0], NAMES_FILES) && !is_in(sample, ip, VDSO_PATH))
		return sample->user.at[0];
	return ip;
}

/* Sets a field in the copy that is being built. */
static void replace(struct merged *merged, const struct sample *sample, const u64 *field, u64 value)
{
	memcpy(merged->record->data + ((void *)field - (void *)&sample->record->header), &value,
	       sizeof(value));
}

static u32 find_markers(const struct sample *sample, u64 markers[2])
{
	u32 nr = 0;

	if (sample->status & UNWIND_UPCALL_MISC_GUESSED)
		markers[nr++] = MARKER_BASE + kind_of_guess(sample->status);
	if (sample->reason > UNWIND_UPCALL_ROOT)
		markers[nr++] = MARKER_BASE + sample->reason;
	else if (sample->status & UNWIND_UPCALL_MISC_GAP)
		markers[nr++] = MARKER_BASE + REASON_GAP;
	return nr;
}

/* A record has a largest size, and the two together may have been larger. */
static bool cut_to_fit(struct sample *sample)
{
	/* Two contexts and two markers. */
	s64 room = (MAX_RECORD - sample->record->header.size) / sizeof(u64) +
		   sample->fields.chain[0] - sample->kernel.nr - 4;

	if (sample->user.nr > room) {
		sample->user.nr = MAX(room, 0);
		sample->reason = UNWIND_UPCALL_DEPTH;
		sample->status &= ~UNWIND_UPCALL_MISC_REASON_MASK;
		sample->status |= UNWIND_UPCALL_DEPTH << UNWIND_UPCALL_MISC_REASON_SHIFT;
	}
	return room >= 0;
}

static void append_part(GByteArray *record, u64 context, struct addresses part, bool needed)
{
	if (part.nr || needed)
		append_u64(record, context);
	append(record, part.at, part.nr * sizeof(u64));
}

static void put_sample(struct merged *merged, const struct sample *sample)
{
	const struct perf_event_header *old = &sample->record->header;
	const u64 *chain = sample->fields.chain;
	const void *rest = chain + 1 + chain[0];
	GByteArray *record = merged->record;
	u64 markers[2];
	u32 nr_markers = find_markers(sample, markers), start;
	u16 misc = (old->misc & ~STATUS_MASK) | (sample->status & ~UNWIND_UPCALL_MISC_MARKED);

	if (nr_markers)
		map_markers(merged, sample);
	if (sample->reason > UNWIND_UPCALL_ROOT && sample->status)
		misc |= UNWIND_UPCALL_MISC_MARKED;

	append(record, old, (void *)(chain + 1) - (void *)old);
	start = record->len;
	append_part(record, PERF_CONTEXT_KERNEL, sample->kernel, false);
	append_part(record, PERF_CONTEXT_USER, sample->user, nr_markers);
	append(record, markers, nr_markers * sizeof(u64));
	replace(merged, sample, chain, (record->len - start) / sizeof(u64));
	append(record, rest, (void *)old + old->size - rest);

	((struct perf_event_header *)record->data)->misc = misc;
	if (sample->fields.ip)
		replace(merged, sample, sample->fields.ip, choose_ip(sample));
	if (sample->fields.period && !sample->fields.members)
		replace(merged, sample, sample->fields.period, sample->weight);
	put_built_record(merged, sample->stamp.time);
}

void merged_add_sample(struct merged *merged, const struct sample *sample, u64 settled)
{
	struct sample fitted = *sample;

	if (!sample->record)
		return;
	/* Readers unwind a copied stack themselves. */
	if (sample->fields.chain && !sample->fields.stack && !sample->fields.nr_calls &&
	    cut_to_fit(&fitted))
		put_sample(merged, &fitted);
	else
		put_record(merged, &sample->record->header, sample->stamp.time);
	end_round_if_due(merged, settled);
}

void merged_add_other(struct merged *merged, const struct record *record)
{
	if (record->header.type < RECORD_DEFERRED)
		put_record(merged, &record->header, record->stamp.time);
}

static void describe_events(const struct merged *merged, GByteArray *bytes)
{
	append_u32(bytes, merged->nr_events);
	append_u32(bytes, ATTR_SIZE);
	for (u32 i = 0; i < merged->nr_events; i++) {
		const struct event *event = event_at(merged->header, i);

		append_attr(bytes, event);
		append_u32(bytes, event->ids->len);
		append_u32(bytes, padded_size(text_of(event->name), STRING_ALIGN));
		append_padded(bytes, text_of(event->name), STRING_ALIGN);
		append(bytes, event->ids->data, event->ids->len * sizeof(u64));
	}
}

/* Those that are copied have had the same layout since long before 6.1. */
static void append_feature(const struct merged *merged, u32 feature, GByteArray *bytes)
{
	const GByteArray *old = merged->header->features[feature];

	if (feature == FEATURE_EVENTS) {
		describe_events(merged, bytes);
	} else if (feature == FEATURE_TIMES) {
		append_u64(bytes, merged->header->start);
		append_u64(bytes, merged->header->end);
	} else if (old && (feature <= FEATURE_COMMAND_LINE || feature == FEATURE_GROUPS)) {
		append(bytes, old->data, old->len);
	}
}

void merged_commit(struct merged *merged)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct section table[NR_FEATURES];
	u32 nr = 0;

	for (u32 feature = FEATURE_TRACING_DATA; feature < NR_FEATURES; feature++) {
		u32 start = bytes->len;

		append_feature(merged, feature, bytes);
		if (bytes->len == start)
			continue;
		table[nr++] = (struct section){ start, bytes->len - start };
		merged->file.features[0] |= 1ULL << feature;
	}
	for (u32 i = 0; i < nr; i++)
		table[i].offset += merged->file.data.offset + merged->file.data.size +
				   nr * sizeof(*table);
	put(merged, table, nr * sizeof(*table));
	put(merged, bytes->data, bytes->len);

	if (fseeko(merged->output->file, 0, SEEK_SET))
		fail_errno("cannot write %s", merged->output->name);
	put(merged, &merged->file, sizeof(merged->file));
	output_commit(merged->output);
	g_byte_array_unref(merged->record);
	g_free(merged);
}
