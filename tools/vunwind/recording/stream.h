/* SPDX-License-Identifier: GPL-2.0 */
/* The records of one file or pipe as they lie in it, with compressed ones unpacked. */
#ifndef VUNWIND_STREAM_H
#define VUNWIND_STREAM_H

#include "recording/layout.h"

#define UNTIL_END	G_MAXUINT64

/* Reads @size bytes from where @fd stands, which is @offset. */
struct stream *stream_new(const char *name, int fd, u64 offset, u64 size);
void stream_free(struct stream *stream);

/* Gives NULL at the end. The record is aligned, and lasts until the next call. */
const struct perf_event_header *stream_next(struct stream *stream);

/* For the bytes that follow some records. They are dropped if @into is NULL. */
void stream_take(struct stream *stream, u64 size, GByteArray *into);

/* Ends the stream with a warning. */
void stream_give_up(struct stream *stream, const char *why);

#endif /* VUNWIND_STREAM_H */
