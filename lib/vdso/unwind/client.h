/* SPDX-License-Identifier: GPL-2.0 */
/* What a walk keeps of the runtimes that are registered. */
#ifndef _VDSO_UNWIND_CLIENT_H
#define _VDSO_UNWIND_CLIENT_H

#include "frame.h"
#include "state.h"

/**
 * struct vunwind_client - one registration, during one walk
 * @ctx: what its callback sees; first, so that the helpers can find the rest
 * @all: it and the others
 * @next: where its next frame is staged
 * @limit: the end of the room for those
 * @callback: 0 once it is not to be called again
 * @arg: its argument
 * @ranges: the address of its ranges
 * @nr_ranges: how many there are
 * @low: the start of the first
 * @high: the end of the last
 * @range: the range that was read last
 * @range_index: the index of that
 * @result: what the callback returned
 * @number: 1 + its index
 * @promises: the UNWIND_UPCALL_PROMISE_* that hold
 */
struct vunwind_client {
	struct unwind_upcall_context ctx;
	struct vunwind_runtimes *all;
	u64 *next;
	u64 *limit;
	u64 callback;
	u64 arg;
	u64 ranges;
	u32 nr_ranges;
	u64 low;
	u64 high;
	struct unwind_upcall_range range;
	u32 range_index;
	int result;
	u32 number;
	u32 promises;
};

/**
 * struct vunwind_runtimes - all of them, during one walk
 * @walk: the walk
 * @wary: the walk must stay careful, since a hasty one has failed
 * @fpu_ready: the FPU is saved, and in the state that a function expects
 * @abandoned: a bit for each callback that was, by its number
 * @frame: the frame that the walk is at
 * @reason: why it ended
 * @staged: the first frame that the running callback has emitted
 * @staged_native: the native frame is staged before that
 * @staged_gap: one of its frames is a marker
 * @staged_over: it has emitted more than there is room for
 * @full: the result lacks a frame for want of room
 * @owed_gap: a runtime was lost before there was a frame to put a marker after
 * @has_ranges: some runtime has
 * @overran: the fast loop has run through a range, and is not to be used again
 * @errno_offset: the operand for saving the FPU
 * @limit: the end of those in @each
 * @each: in order of registration
 */
struct vunwind_runtimes {
	struct vunwind_walk *walk;
	bool wary;
	bool fpu_ready;
	u32 abandoned;
	struct vunwind_frame *frame;
	int reason;
	u64 *staged;
	bool staged_native;
	bool staged_gap;
	bool staged_over;
	bool full;
	bool owed_gap;
	bool has_ranges;
	bool overran;
	u64 errno_offset;
	struct vunwind_client *limit;
	struct vunwind_client each[UNWIND_UPCALL_MAX_RUNTIMES];
};

#endif /* _VDSO_UNWIND_CLIENT_H */
