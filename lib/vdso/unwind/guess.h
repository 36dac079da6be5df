/* SPDX-License-Identifier: GPL-2.0 */
/* Stepping through code that no table covers. */
#ifndef _VDSO_UNWIND_GUESS_H
#define _VDSO_UNWIND_GUESS_H

#include "packed.h"

#pragma GCC visibility push(hidden)

/*
 * As vunwind_step(), with no CFA. @reason is for when all else fails. It derives no rule
 * unless there is a @packed. That starts as what to cache if the code does not tell, and
 * ends as what to cache. May fault.
 */
int vunwind_guess(struct vunwind_walk *walk, struct vunwind_frame *frame, int reason,
		  struct vunwind_packed_row *packed);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_GUESS_H */
