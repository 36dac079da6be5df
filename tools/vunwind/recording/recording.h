/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's records in a recording, in the order of their times. */
#ifndef VUNWIND_RECORDING_H
#define VUNWIND_RECORDING_H

#include "recording/fields.h"

struct record {
	struct stamp stamp;
	/* The rest of it follows. */
	struct perf_event_header header;
};

/* @path is a file, the folder of perf record --threads, or "-". */
struct recording *recording_open(const char *path);
void recording_close(struct recording *recording);

/* It knows the events from the start, and may learn of build ids until the end. */
struct header *recording_header(struct recording *recording);

/* Gives NULL at the end. The caller frees the record. */
struct record *recording_next(struct recording *recording);

/* Counts a record that makes no sense, for a warning at the end. */
void recording_skip(struct recording *recording);

#endif /* VUNWIND_RECORDING_H */
