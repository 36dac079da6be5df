/* SPDX-License-Identifier: GPL-2.0 */
/* Where a record's fields are depends on its event. These find them, and check their sizes. */
#ifndef VUNWIND_FIELDS_H
#define VUNWIND_FIELDS_H

#include "recording/header.h"

/* Every record of the kernel's has these. What its event does not record is zero. */
struct stamp {
	const struct event *event;
	u64 time;
	u32 pid, tid;
};

/* The pointers are into the sample, and NULL for what it lacks. */
struct fields {
	const u64 *ip;
	const u64 *period;
	/* A count, and that many addresses. */
	const u64 *chain;
	/* Of a group that is read at each sample: a value and an id every @stride words. */
	const u64 *members;
	u32 nr_members, stride;
	/* Of --call-graph lbr. */
	const struct perf_branch_entry *calls;
	u32 nr_calls;
	/* Of --call-graph dwarf. */
	const u64 *registers;
	const void *stack;
	u32 stack_size;
};

/* Each gives false if the record is too short. */
bool read_stamp(const struct header *header, const struct perf_event_header *record,
		struct stamp *stamp);
bool read_fields(const struct event *event, const struct perf_event_header *sample,
		 struct fields *fields);

/* Ends a record that is not a sample, as the kernel would. */
void append_stamp(GByteArray *record, const struct stamp *stamp);

/* Appends the body of a sample that waits for @cookie. False if its event has more fields. */
bool append_deferred_sample(GByteArray *record, const struct stamp *stamp, u64 ip, u64 cookie);

#endif /* VUNWIND_FIELDS_H */
