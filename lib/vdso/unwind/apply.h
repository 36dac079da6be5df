/* SPDX-License-Identifier: GPL-2.0 */
/* Applying a whole row to a frame. */
#ifndef _VDSO_UNWIND_APPLY_H
#define _VDSO_UNWIND_APPLY_H

#include "row.h"
#include "state.h"

#pragma GCC visibility push(hidden)

/*
 * Turns @frame into its caller, and sets *@cfa to the CFA that it had. Otherwise
 * returns a reason, which is UNWIND_UPCALL_ROOT for an outermost frame. May fault.
 */
int vunwind_apply(struct vunwind_walk *walk, struct vunwind_frame *frame,
		  const struct vunwind_row *row, u64 *cfa);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_APPLY_H */
