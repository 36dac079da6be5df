/* SPDX-License-Identifier: GPL-2.0 */
/* Stepping through code that no table covers. */
#ifndef _VDSO_UNWIND_GUESS_H
#define _VDSO_UNWIND_GUESS_H

#include "frame.h"
#include "state.h"

#pragma GCC visibility push(hidden)

/* As vunwind_step(), with no CFA. @reason is for when all else fails. May fault. */
int vunwind_guess(struct vunwind_walk *walk, struct vunwind_frame *frame, int reason);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_GUESS_H */
