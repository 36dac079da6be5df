/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers and structures of perf.data that the system's <linux/perf_event.h> lacks. */
#ifndef VUNWIND_LAYOUT_H
#define VUNWIND_LAYOUT_H

#include <string.h>

#include <linux/perf_event.h>

#include "symbols/build-id.h"

#define FILE_MAGIC		"PERFILE2"
#define SWAPPED_MAGIC		"2ELIFREP"
#define MAX_RECORD		G_MAXUINT16

#define CONTEXT_USER_DEFERRED	((u64)-640)
/* In the word of an event's flags: those from defer_callchain on. */
#define ATTR_FLAGS_OFFSET	40
#define ATTR_NEW_FLAGS		(~0ULL << 38)
/* In a record of the table of build ids. */
#define MISC_BUILD_ID_SIZE	(1 << 15)

enum {
	RECORD_DEFERRED		= 22,
	/* From here on they are perf's own, and have no sample_id. */
	RECORD_ATTR		= 64,
	RECORD_TRACING_DATA	= 66,
	RECORD_BUILD_ID		= 67,
	RECORD_ROUND		= 68,
	RECORD_AUXTRACE		= 71,
	RECORD_FEATURE		= 80,
	RECORD_COMPRESSED	= 81,
	RECORD_COMPRESSED2	= 83,
};

enum feature {
	FEATURE_TRACING_DATA	= 1,
	FEATURE_BUILD_IDS	= 2,
	FEATURE_OS_RELEASE	= 4,
	FEATURE_COMMAND_LINE	= 11,
	FEATURE_EVENTS		= 12,
	FEATURE_GROUPS		= 17,
	FEATURE_TIMES		= 21,
	FEATURE_FOLDER		= 24,
	NR_FEATURES
};

struct section {
	u64 offset, size;
};

/* A pipe has only the first two members. */
struct file_header {
	char magic[8];
	u64 size;
	u64 attr_size;
	struct section attrs, data, unused;
	u64 features[4];
};

/* These three end in a string. */
struct build_id_record {
	struct perf_event_header header;
	u32 pid;
	u8 id[BUILD_ID_MAX];
	u8 size, reserved[3];
};

struct mmap_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, size, offset;
};

struct mmap2_record {
	struct mmap_record mmap;
	union {
		struct {
			u32 major, minor;
			u64 inode, generation;
		};
		struct {
			u8 id_size, reserved[3];
			u8 id[BUILD_ID_MAX];
		};
	};
	u32 prot, flags;
};

/* Reads fields in turn. Past the end it gives zeros, and sets @overrun. */
struct cursor {
	const void *at;
	size_t left;
	bool overrun;
};

/* Passes over @nr items. Gives their address, or NULL. */
static inline const void *take(struct cursor *cursor, u64 nr, size_t size)
{
	const void *start = cursor->at;

	if (nr > cursor->left / size) {
		cursor->overrun = true;
		cursor->left = 0;
		return NULL;
	}
	cursor->at += nr * size;
	cursor->left -= nr * size;
	return start;
}

static inline u64 take_number(struct cursor *cursor, size_t size)
{
	const void *at = take(cursor, 1, size);
	u64 value = 0;

	if (at)
		memcpy(&value, at, size);
	return value;
}

static inline u32 take_u32(struct cursor *cursor)
{
	return take_number(cursor, sizeof(u32));
}

static inline u64 take_u64(struct cursor *cursor)
{
	return take_number(cursor, sizeof(u64));
}

/* The string that starts at the cursor, or NULL if it has no end. */
static inline const char *peek_string(const struct cursor *cursor)
{
	return cursor->left && memchr(cursor->at, 0, cursor->left) ? cursor->at : NULL;
}

/* What follows the first @skip bytes of a record. */
static inline struct cursor record_from(const struct perf_event_header *header, size_t skip)
{
	struct cursor cursor = { header, header->size };

	take(&cursor, skip, 1);
	return cursor;
}

#endif /* VUNWIND_LAYOUT_H */
