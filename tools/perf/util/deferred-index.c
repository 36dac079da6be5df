// SPDX-License-Identifier: GPL-2.0
/*
 * Where each deferred callchain is in a recording, however far from its sample.
 *
 * This reads the files ahead of the session, and leaves its position and its
 * state alone. It costs 24 bytes a record, and a copy of one that was compressed.
 * It stops in silence at damage, which the session will report when it gets there.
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
	union perf_event	*record;
};

struct mapping {
	void	*base;
	size_t	size;
};

struct deferred_index {
	struct evlist	*evlist;
	size_t		min_record;
	struct entry	*entries;
	size_t		nr, room;
	int		nr_mappings;
	struct mapping	mappings[];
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
		entry.record = memdup(entry.record, entry.record->header.size);
	if (!entry.record)
		return -ENOMEM;

	entry.seq = index->nr;
	index->entries[index->nr++] = entry;
	return 0;
}

static int see_event(struct deferred_index *index, union perf_event *event, bool copy)
{
	struct entry entry = { .record = event, .copied = copy };
	struct perf_sample sample;
	int err = 0;

	if (event->header.type != PERF_RECORD_CALLCHAIN_DEFERRED ||
	    event->header.size < index->min_record)
		return 0;

	perf_sample__init(&sample, /*all=*/false);
	if (!evlist__parse_sample(index->evlist, event, &sample)) {
		entry.cookie = sample.deferred_cookie;
		entry.tid = sample.tid;
		err = add_entry(index, entry);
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
		err = see_event(index, (union perf_event *)at, /*copy=*/true);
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
#define unpack(index, unpacker, data, size)	(-EINVAL)
#define unpacker__exit(unpacker)		((void)(unpacker))
#endif

static int scan(struct deferred_index *index, char *at, size_t left)
{
	struct unpacker unpacker = {};
	size_t size, packed_size;
	int err = 0;

	while (!err && (size = event_size((union perf_event *)at, left))) {
		const void *packed = perf_event__compressed_data((void *)at, &packed_size);

		if (packed)
			err = unpack(index, &unpacker, packed, packed_size);
		else
			err = see_event(index, (union perf_event *)at, /*copy=*/false);
		at += size;
		left -= size;
	}
	unpacker__exit(&unpacker);
	return err == -ENOMEM ? err : 0;
}

static const struct mapping *map_file(struct deferred_index *index, int fd)
{
	struct mapping *mapping = &index->mappings[index->nr_mappings];
	struct stat st;

	if (fstat(fd, &st) || !S_ISREG(st.st_mode) || (u64)st.st_size > SIZE_MAX)
		return NULL;

	mapping->size = st.st_size;
	mapping->base = mmap(NULL, mapping->size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (mapping->base == MAP_FAILED)
		return NULL;
	index->nr_mappings++;
	return mapping;
}

static int scan_main_file(struct deferred_index *index, struct perf_session *session)
{
	const struct mapping *file = map_file(index, perf_data__fd(session->data));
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
		const struct mapping *file;

		if (!data->dir.files[i].size)
			continue;
		file = map_file(index, data->dir.files[i].fd);
		err = file ? scan(index, file->base, file->size) : -ESPIPE;
	}
	return err;
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (a->cookie != b->cookie)
		return a->cookie < b->cookie ? -1 : 1;
	if (a->tid != b->tid)
		return a->tid < b->tid ? -1 : 1;
	return (int)a->seq - (int)b->seq;
}

/* NULL if the input cannot be read twice. The session must know its events by now. */
struct deferred_index *deferred_index__new(struct perf_session *session)
{
	struct deferred_index *index;

	if (session->header.needs_swap)
		return NULL;

	index = zalloc(sizeof(*index) + (1 + session->data->dir.nr) * sizeof(*index->mappings));
	if (!index)
		return NULL;

	index->evlist = session->evlist;
	index->min_record = sizeof(struct perf_record_callchain_deferred) +
			    evlist__id_hdr_size(session->evlist);
	if (scan_files(index, session)) {
		deferred_index__delete(index);
		return NULL;
	}
	if (index->nr)
		qsort(index->entries, index->nr, sizeof(*index->entries), compare_entries);
	return index;
}

/* The first record under @key, or NULL. */
const union perf_event *deferred_index__find(const struct deferred_index *index,
					     struct cookie_key key)
{
	const struct entry wanted = { .cookie = key.cookie, .tid = key.tid };
	size_t low = 0, high = index->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_entries(&index->entries[middle], &wanted) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == index->nr || index->entries[low].cookie != key.cookie ||
	    index->entries[low].tid != key.tid)
		return NULL;
	return index->entries[low].record;
}

void deferred_index__delete(struct deferred_index *index)
{
	if (!index)
		return;

	for (size_t i = 0; i < index->nr; i++) {
		if (index->entries[i].copied)
			free(index->entries[i].record);
	}
	for (int i = 0; i < index->nr_mappings; i++)
		munmap(index->mappings[i].base, index->mappings[i].size);
	free(index->entries);
	free(index);
}
