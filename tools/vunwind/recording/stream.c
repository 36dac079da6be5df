// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>
#include <zstd.h>

#include "recording/stream.h"

#define WINDOW_SIZE	(256 << 10)

struct window {
	size_t start, end;
	u8 bytes[WINDOW_SIZE];
};

struct stream {
	const char *name;
	int fd;
	/* In the file: of the window's start, and what is still to be read. */
	u64 offset, left;
	bool ended;
	struct window file;

	/* All compressed records are one zstd stream, cut anywhere. */
	ZSTD_DStream *zstd;
	/* It points into the file's window, which stands still until it is used up. */
	ZSTD_inBuffer packed;
	bool unpacking;
	struct window unpacked;

	u64 record[MAX_RECORD / sizeof(u64) + 1];
};

struct stream *stream_new(const char *name, int fd, u64 offset, u64 size)
{
	struct stream *stream = g_new0(struct stream, 1);

	stream->name = name;
	stream->fd = fd;
	stream->offset = offset;
	stream->left = size;
	return stream;
}

void stream_free(struct stream *stream)
{
	ZSTD_freeDStream(stream->zstd);
	close(stream->fd);
	g_free(stream);
}

void stream_give_up(struct stream *stream, const char *why)
{
	if (!stream->ended)
		warnx("%s %s near byte %llu; reading only what comes before", stream->name, why,
		      stream->offset);
	stream->ended = true;
}

static size_t held(const struct window *window)
{
	return window->end - window->start;
}

static void make_room(struct window *window)
{
	memmove(window->bytes, window->bytes + window->start, held(window));
	window->end -= window->start;
	window->start = 0;
}

/* False at the end. */
static bool read_more(struct stream *stream)
{
	struct window *window = &stream->file;
	ssize_t got;

	make_room(window);
	do {
		got = read(stream->fd, window->bytes + window->end,
			   MIN(WINDOW_SIZE - window->end, stream->left));
	} while (got < 0 && errno == EINTR);
	if (got < 0)
		fail_errno("cannot read %s", stream->name);
	window->end += got;
	if (stream->left != UNTIL_END)
		stream->left -= got;
	return got;
}

static void unpack_more(struct stream *stream)
{
	struct window *window = &stream->unpacked;
	ZSTD_outBuffer out = { window->bytes, WINDOW_SIZE };

	make_room(window);
	out.pos = window->end;
	if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->packed)))
		stream_give_up(stream, "has damaged compressed data");
	window->end = out.pos;
	stream->unpacking = stream->packed.pos < stream->packed.size || out.pos == out.size;
}

/* The next record in @window if all of it is there, or else NULL. */
static const void *pop(struct stream *stream, struct window *window,
		       struct perf_event_header *header)
{
	const void *record = window->bytes + window->start;

	if (held(window) < sizeof(*header))
		return NULL;
	memcpy(header, record, sizeof(*header));
	if (header->size < sizeof(*header))
		stream_give_up(stream, "is damaged");
	if (stream->ended || header->size > held(window))
		return NULL;
	window->start += header->size;
	return record;
}

static void start_unpacking(struct stream *stream, const struct perf_event_header *header,
			    const void *record)
{
	struct cursor body = { record + sizeof(*header), header->size - sizeof(*header) };
	u64 size = header->type == RECORD_COMPRESSED2 ? take_u64(&body) : body.left;

	stream->packed = (ZSTD_inBuffer){ take(&body, size, 1), size };
	stream->zstd = stream->zstd ?: ZSTD_createDStream();
	stream->unpacking = true;
	if (!stream->zstd)
		fail("out of memory");
	if (body.overrun)
		stream_give_up(stream, "is damaged");
}

static void reach_end(struct stream *stream)
{
	if (held(&stream->file) || held(&stream->unpacked) ||
	    (stream->left && stream->left != UNTIL_END))
		stream_give_up(stream, "is cut short");
	stream->ended = true;
}

const struct perf_event_header *stream_next(struct stream *stream)
{
	while (!stream->ended) {
		struct perf_event_header header;
		const void *record = pop(stream, &stream->unpacked, &header);

		if (record)
			return memcpy(stream->record, record, header.size);
		if (stream->unpacking) {
			unpack_more(stream);
			continue;
		}

		record = pop(stream, &stream->file, &header);
		if (!record) {
			if (!stream->ended && !read_more(stream))
				reach_end(stream);
			continue;
		}
		stream->offset += header.size;
		if (header.type != RECORD_COMPRESSED && header.type != RECORD_COMPRESSED2)
			return memcpy(stream->record, record, header.size);
		start_unpacking(stream, &header, record);
	}
	return NULL;
}

void stream_take(struct stream *stream, u64 size, GByteArray *into)
{
	struct window *window = &stream->file;

	if (stream->unpacking)
		stream_give_up(stream, "is damaged");
	while (size && !stream->ended) {
		size_t part = MIN(size, held(window));

		if (into)
			g_byte_array_append(into, window->bytes + window->start, part);
		window->start += part;
		stream->offset += part;
		size -= part;
		if (size && !read_more(stream))
			stream_give_up(stream, "is cut short");
	}
}
