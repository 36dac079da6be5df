/* SPDX-License-Identifier: GPL-2.0 */
/* The two halves of a step. Both may fault, and leave that to their caller. */
#ifndef _VDSO_UNWIND_STEP_H
#define _VDSO_UNWIND_STEP_H

#include "frame.h"
#include "state.h"

#pragma GCC visibility push(hidden)

/*
 * Checks that the return address in @frame is in code. Puts the real one in place of
 * a uretprobe's, and makes the frame exact if the address was planted.
 */
int vunwind_check_return(struct vunwind_walk *walk, struct vunwind_frame *frame);

/*
 * Turns a @frame that has passed that check into its caller, and sets *@cfa to the
 * CFA that it had. Otherwise spoils it and returns a reason.
 */
int vunwind_step(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 *cfa);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_STEP_H */
