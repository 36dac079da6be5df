/* SPDX-License-Identifier: GPL-2.0 */
/* The part that registered runtimes have in a walk. */
#ifndef _VDSO_UNWIND_RUNTIME_H
#define _VDSO_UNWIND_RUNTIME_H

#include "frame.h"
#include "state.h"

#pragma GCC visibility push(hidden)

/**
 * struct vunwind_client - one registration, during one walk
 * @ctx: what its callback sees; first, so that the helpers can find the rest
 * @all: it and the others
 * @callback: 0 once it is not to be called again
 * @arg: its argument
 * @ranges: the address of its ranges
 * @nr_ranges: how many there are
 * @low: the start of the first
 * @high: the end of the last
 * @range: the range that was read last
 * @range_index: the index of that
 * @result: what the callback returned
 */
struct vunwind_client {
	struct unwind_upcall_context ctx;
	struct vunwind_runtimes *all;
	u64 callback;
	u64 arg;
	u64 ranges;
	u32 nr_ranges;
	u64 low;
	u64 high;
	struct unwind_upcall_range range;
	u32 range_index;
	int result;
};

/**
 * struct vunwind_runtimes - all of them, during one walk
 * @walk: the walk
 * @staged: frames that the running callback has emitted
 * @staged_gap: one of them is a marker
 * @staged_over: it has emitted more than there is room for
 * @full: the result lacks a frame for want of room
 * @owed_gap: a runtime was lost before there was a frame to put a marker after
 * @fpu_ready: the FPU is saved, and in the state that a function expects
 * @errno_offset: the operand for saving it
 * @nr: the length of @each
 * @each: in order of registration
 */
struct vunwind_runtimes {
	struct vunwind_walk *walk;
	u32 staged;
	bool staged_gap;
	bool staged_over;
	bool full;
	bool owed_gap;
	bool fpu_ready;
	u64 errno_offset;
	u32 nr;
	struct vunwind_client each[UNWIND_UPCALL_MAX_RUNTIMES];
};

/* Reads the slot's registrations, and tells each that a walk starts at @frame. */
void vunwind_runtimes_begin(struct vunwind_runtimes *all, struct vunwind_walk *walk,
			    const struct vunwind_frame *frame);

/* Emits all that stands for @frame, and turns it into its caller or returns a reason. */
int vunwind_runtimes_visit(struct vunwind_runtimes *all, struct vunwind_frame *frame);

/* Deals with anchors that the walk never came to. Takes why it ended, and may change that. */
int vunwind_runtimes_end(struct vunwind_runtimes *all, int reason);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_RUNTIME_H */
