/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads and steps that recover from their own faults, for a careful walk, which
 * must keep its place. Each returns a reason.
 */
#ifndef _VDSO_UNWIND_RECOVER_H
#define _VDSO_UNWIND_RECOVER_H

#include "cross-check.h"
#include "step.h"

#pragma GCC visibility push(hidden)

/* Copies @len bytes, which have been found readable. */
int vunwind_try_copy(struct vunwind_walk *walk, void *dst, u64 addr, u64 len);

/* Whether a step that failed for @reason may have had a wrong rule, or a wrong frame. */
static __always_inline bool vunwind_is_dead_end(int reason)
{
	return reason == UNWIND_UPCALL_BAD_PC || reason == UNWIND_UPCALL_BAD_STACK ||
	       reason == UNWIND_UPCALL_NO_REGISTER;
}

/* For a hasty walk: checks @frame's return address, and calls a doubtful one a dead end. */
static __always_inline int vunwind_check_hastily(struct vunwind_walk *walk,
						 struct vunwind_frame *frame)
{
	int reason = vunwind_check_return(walk, frame);

	if (reason)
		return reason;
	if (frame->uncalled || (!frame->exact && !frame->guessed &&
				vunwind_is_doubtful(walk, frame->regs[VUNWIND_PC])))
		return UNWIND_UPCALL_BAD_PC;
	return 0;
}

/*
 * Turns @frame into its caller, whose pc is then known to be in code. Without
 * one, @frame is left as it was, and the reason is UNWIND_UPCALL_ROOT if that
 * is as it should be. *@cfa becomes the CFA of the frame stepped from, or 0.
 * At a dead end, or an address that follows no call, it derives a rule. Failing
 * that, at a dead end it guesses by a chain of frame pointers, if there is one.
 *
 * It does neither if @anchor is the frame's last word. That is how a runtime marks
 * the base of a fiber, where the search would be long and in vain.
 */
int vunwind_try_step(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 anchor, u64 *cfa);

/*
 * Whether @frame, the second of the walk, is only the call of a retpoline inside the
 * function that was interrupted. The two then count as one.
 */
bool vunwind_try_own_thunk(struct vunwind_walk *walk, const struct vunwind_frame *frame);

/*
 * As vunwind_try_step() by the SFrame section of @size bytes at @table, and with no cache.
 * UNWIND_UPCALL_NO_TABLE means that it does not cover the frame.
 */
int vunwind_try_sframe(struct vunwind_walk *walk, struct vunwind_frame *frame,
		       u64 table, u64 size, u64 *cfa);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_RECOVER_H */
