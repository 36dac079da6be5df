/* SPDX-License-Identifier: GPL-2.0 */
/* Frame pointers, and the evidence that any guess rests on. All of it may fault. */
#ifndef _VDSO_UNWIND_FRAME_POINTER_H
#define _VDSO_UNWIND_FRAME_POINTER_H

#include "frame.h"
#include "map.h"

#pragma GCC visibility push(hidden)

/* Whether @ret can be a return address. *@target is the callee, if known. */
bool vunwind_can_be_return(struct vunwind_walk *walk, u64 ret, u64 *target);

/* The same for the word at @addr, which it leaves in *@ret. */
bool vunwind_holds_return(struct vunwind_walk *walk, u64 addr, u64 *ret, u64 *target);

/* Makes @frame a guessed caller with this @sp and @ret. Its other registers are @kept or lost. */
void vunwind_take_guess(struct vunwind_frame *frame, u64 sp, u64 ret, u64 kept);

/* Whether @frame's frame pointer seems to point at the first of two records or more. */
bool vunwind_has_chain(struct vunwind_walk *walk, const struct vunwind_frame *frame);

/* Turns @frame into its caller, or leaves it alone and returns false. */
bool vunwind_by_frame_pointer(struct vunwind_walk *walk, struct vunwind_frame *frame);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_FRAME_POINTER_H */
