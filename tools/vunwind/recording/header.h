/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a recording says of itself: its events, and perf's "features". A file
 * has them around its records, and a pipe has them as its first records.
 */
#ifndef VUNWIND_HEADER_H
#define VUNWIND_HEADER_H

#include "recording/stream.h"

struct event {
	struct perf_event_attr attr;
	u32 index;
	GQuark name;
	/* The kernel's ids, one for each CPU or thread. */
	GArray *ids;
};

struct header {
	const char *name;
	GPtrArray *events;
	GHashTable *by_id;
	/* From a path to its struct build_id. */
	GHashTable *build_ids;
	GByteArray *features[NR_FEATURES];
	/* When recording began and ended, or 0. */
	u64 start, end;
	/* It was made under another release of the kernel than runs here. */
	bool foreign;
};

/* Fails unless @fd is a recording, and gives the stream of its records. */
struct stream *header_read(struct header *header, const char *name, int fd);

/* Takes any record of perf's own from a stream. */
void header_update(struct header *header, const struct perf_event_header *record,
		   struct stream *stream);

static inline const struct event *event_at(const struct header *header, u32 index)
{
	return header->events->pdata[index];
}

static inline const struct event *event_by_id(const struct header *header, u64 id)
{
	return g_hash_table_lookup(header->by_id, GSIZE_TO_POINTER(id));
}

/* Whether its periods are nanoseconds. */
bool event_is_clock(const struct event *event);
/* Whether it has a sample for every context switch. */
bool event_is_switch(const struct event *event);

#endif /* VUNWIND_HEADER_H */
