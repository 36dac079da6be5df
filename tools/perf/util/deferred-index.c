// SPDX-License-Identifier: GPL-2.0
/*
 * Where each deferred callchain is in a recording, however far from its sample.
 *
 * This reads the files ahead of the session, and leaves its position and its
 * state alone. It costs 24 bytes a record, and a copy of one that was compressed.
 * It stops in silence at damage, which the session will report when it gets there.
 *
 * Mappings that come with a record, as deferred-order.c explains, are under its key too.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#ifdef HAVE_ZSTD_SUPPORT
#include <zstd.h>
#endif

#include "data.h"
#include "deferred-index.h"
#include "event.h"
#include "evlist.h"
#include "header.h"
#include "sample.h"
#include "session.h"

/* More than any one event. */
#define UNPACKED_SIZE	(4 * PERF_SAMPLE_MAX_SIZE)

struct entry {
	u64			cookie;
	u32			tid;
	u32			seq:31;
	u32			copied:1;
	union perf_event	*event;
};

struct view {
	void	*base;
	size_t	size;
};

struct deferred_index {
	struct evlist	*evlist;
	size_t		id_size;
	struct entry	*entries;
	size_t		nr, room;
	bool		has_mappings;
	int		nr_files;
	struct view	files[];
};

/* A file's compressed events are one stream, which they may cut anywhere. */
struct unpacker {
	void	*stream;
	char	*data;
	size_t	size;
};

static int add_entry(struct deferred_index *index, struct entry entry)
{
	if (index->nr == index->room) {
		size_t room = 2 * index->room + 1024;
		struct entry *entries = reallocarray(index->entries, room, sizeof(entry));

		if (!entries)
			return -ENOMEM;
		index->entries = entries;
		index->room = room;
	}
	if (entry.copied)
		entry.event = memdup(entry.event, entry.event->header.size);
	if (!entry.event)
		return -ENOMEM;

	entry.seq = index->nr;
	index->entries[index->nr++] = entry;
	return 0;
}

/* The events from @first up to the record at @end are mappings. */
static int add_mappings(struct deferred_index *index, void *first, void *end,
			const struct perf_sample *record)
{
	struct entry entry = { .cookie = record->deferred_cookie, .tid = record->tid };
	int err = 0;

	for (; !err && first < end; first += entry.event->header.size) {
		u64 time;

		entry.event = first;
		if (evlist__parse_sample_timestamp(index->evlist, entry.event, &time) ||
		    time != record->time)
			continue;
		err = add_entry(index, entry);
		index->has_mappings = true;
	}
	return err;
}

/* @mappings is where a run of them before @event begins, or else @event. */
static int see_event(struct deferred_index *index, union perf_event *event, void *mappings,
		     bool copy)
{
	struct entry entry = { .event = event, .copied = copy };
	struct perf_sample sample;
	int err = 0;

	if (event->header.type != PERF_RECORD_CALLCHAIN_DEFERRED ||
	    event->header.size < sizeof(event->callchain_deferred) + index->id_size)
		return 0;

	perf_sample__init(&sample, /*all=*/false);
	if (!evlist__parse_sample(index->evlist, event, &sample)) {
		entry.cookie = sample.deferred_cookie;
		entry.tid = sample.tid;
		err = add_mappings(index, mappings, event, &sample) ?: add_entry(index, entry);
	}
	perf_sample__exit(&sample);
	return err;
}

/* With any data that follows it. Returns 0 unless all that is within @room bytes. */
static size_t event_size(const union perf_event *event, size_t room)
{
	u64 more = 0;
	size_t size;

	if (room < sizeof(event->header))
		return 0;
	size = event->header.size;
	if (size < sizeof(event->header) || size > room)
		return 0;

	if (event->header.type == PERF_RECORD_AUXTRACE && size >= sizeof(event->auxtrace))
		more = event->auxtrace.size;
	if (event->header.type == PERF_RECORD_HEADER_TRACING_DATA &&
	    size >= sizeof(event->header) + sizeof(event->tracing_data.size))
		more = PERF_ALIGN((u64)event->tracing_data.size, sizeof(u64));
	return more > room - size ? 0 : size + more;
}

#ifdef HAVE_ZSTD_SUPPORT
/* Takes the whole events, and leaves the rest. */
static int scan_unpacked(struct deferred_index *index, struct unpacker *unpacker)
{
	char *at = unpacker->data;
	size_t size;
	int err = 0;

	while (!err && (size = event_size((union perf_event *)at, unpacker->size))) {
		err = see_event(index, (union perf_event *)at, at, /*copy=*/true);
		at += size;
		unpacker->size -= size;
	}
	memmove(unpacker->data, at, unpacker->size);
	return err ?: unpacker->size == UNPACKED_SIZE ? -EINVAL : 0;
}

static int unpack(struct deferred_index *index, struct unpacker *unpacker,
		  const void *data, size_t size)
{
	ZSTD_inBuffer in = { .src = data, .size = size };
	ZSTD_outBuffer out = { .size = UNPACKED_SIZE };
	int err;

	if (!unpacker->stream) {
		unpacker->stream = ZSTD_createDStream();
		unpacker->data = malloc(UNPACKED_SIZE);
		if (!unpacker->stream || !unpacker->data)
			return -ENOMEM;
	}

	out.dst = unpacker->data;
	do {
		out.pos = unpacker->size;
		if (ZSTD_isError(ZSTD_decompressStream(unpacker->stream, &out, &in)))
			return -EINVAL;
		unpacker->size = out.pos;
		err = scan_unpacked(index, unpacker);
	} while (!err && (in.pos < in.size || out.pos == out.size));
	return err;
}

static void unpacker__exit(struct unpacker *unpacker)
{
	ZSTD_freeDStream(unpacker->stream);
	free(unpacker->data);
}
#else
static int unpack(struct deferred_index *index __maybe_unused,
		  struct unpacker *unpacker __maybe_unused,
		  const void *data __maybe_unused, size_t size __maybe_unused)
{
	return -EINVAL;
}

static void unpacker__exit(struct unpacker *unpacker __maybe_unused)
{
}
#endif

static int scan(struct deferred_index *index, char *at, size_t left)
{
	struct unpacker unpacker = {};
	size_t size, packed_size;
	char *mappings = at;
	int err = 0;

	while (!err && (size = event_size((union perf_event *)at, left))) {
		union perf_event *event = (union perf_event *)at;
		const void *packed = perf_event__compressed_data(event, &packed_size);

		if (packed)
			err = unpack(index, &unpacker, packed, packed_size);
		else
			err = see_event(index, event, mappings, /*copy=*/false);
		at += size;
		left -= size;
		if (event->header.type != PERF_RECORD_MMAP2 ||
		    size < offsetof(struct perf_record_mmap2, filename) + index->id_size)
			mappings = at;
	}
	unpacker__exit(&unpacker);
	return err == -ENOMEM ? err : 0;
}

static const struct view *map_file(struct deferred_index *index, int fd)
{
	struct view *view = &index->files[index->nr_files];
	struct stat st;

	if (fstat(fd, &st) || !S_ISREG(st.st_mode) || (u64)st.st_size > SIZE_MAX)
		return NULL;

	view->size = st.st_size;
	view->base = mmap(NULL, view->size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (view->base == MAP_FAILED)
		return NULL;
	index->nr_files++;
	return view;
}

static int scan_main_file(struct deferred_index *index, struct perf_session *session)
{
	const struct view *file = map_file(index, perf_data__fd(session->data));
	u64 offset = session->header.data_offset, size = session->header.data_size;
	const struct perf_pipe_file_header *header;

	if (!file)
		return -ESPIPE;

	if (perf_data__is_pipe(session->data)) {
		/* A stream that was saved, unless the session began in the middle of the file. */
		header = file->base;
		offset = sizeof(*header);
		size = file->size;
		if (size < offset || !is_perf_magic(header->magic) || header->size != offset)
			return -ESPIPE;
	}
	if (offset > file->size)
		return -EINVAL;
	return scan(index, file->base + offset, min_t(u64, size, file->size - offset));
}

static int scan_files(struct deferred_index *index, struct perf_session *session)
{
	const struct perf_data *data = session->data;
	int err = scan_main_file(index, session);

	for (int i = 0; !err && i < data->dir.nr; i++) {
		const struct view *file;

		if (!data->dir.files[i].size)
			continue;
		file = map_file(index, data->dir.files[i].fd);
		err = file ? scan(index, file->base, file->size) : -ESPIPE;
	}
	return err;
}

static int compare_keys(const struct entry *entry, struct cookie_key key)
{
	if (entry->cookie != key.cookie)
		return entry->cookie < key.cookie ? -1 : 1;
	if (entry->tid != key.tid)
		return entry->tid < key.tid ? -1 : 1;
	return 0;
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return compare_keys(a, (struct cookie_key){ b->cookie, b->tid }) ?: a->seq - b->seq;
}

/* NULL if the input cannot be read twice. The session must know its events by now. */
struct deferred_index *deferred_index__new(struct perf_session *session)
{
	struct deferred_index *index;

	if (session->header.needs_swap)
		return NULL;

	index = zalloc(sizeof(*index) + (1 + session->data->dir.nr) * sizeof(*index->files));
	if (!index)
		return NULL;

	index->evlist = session->evlist;
	index->id_size = evlist__id_hdr_size(session->evlist);
	if (scan_files(index, session)) {
		deferred_index__delete(index);
		return NULL;
	}
	if (index->nr)
		qsort(index->entries, index->nr, sizeof(*index->entries), compare_entries);
	return index;
}

/* The first entry under @key that has not been used up, or NULL. */
static struct entry *first_entry(const struct deferred_index *index, struct cookie_key key)
{
	size_t low = 0, high = index->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct entry *entry = &index->entries[middle];
		int order = compare_keys(entry, key);

		if (order < 0 || (!order && !entry->event))
			low = middle + 1;
		else
			high = middle;
	}
	if (low == index->nr || compare_keys(&index->entries[low], key))
		return NULL;
	return &index->entries[low];
}

/* Gives each mapping that comes with the record under @key once, and then NULL. */
union perf_event *deferred_index__take_mapping(struct deferred_index *index, struct cookie_key key)
{
	struct entry *entry = index->has_mappings ? first_entry(index, key) : NULL;
	union perf_event *event = entry ? entry->event : NULL;

	if (!event || event->header.type != PERF_RECORD_MMAP2)
		return NULL;
	entry->event = NULL;
	return event;
}

/* The first record under @key, or NULL. Its mappings must have been taken. */
const union perf_event *deferred_index__find(const struct deferred_index *index,
					     struct cookie_key key)
{
	const struct entry *entry = first_entry(index, key);

	if (!entry || entry->event->header.type != PERF_RECORD_CALLCHAIN_DEFERRED)
		return NULL;
	return entry->event;
}

void deferred_index__delete(struct deferred_index *index)
{
	if (!index)
		return;

	for (size_t i = 0; i < index->nr; i++) {
		if (index->entries[i].copied)
			free(index->entries[i].event);
	}
	for (int i = 0; i < index->nr_files; i++)
		munmap(index->files[i].base, index->files[i].size);
	free(index->entries);
	free(index);
}
