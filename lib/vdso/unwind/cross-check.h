/* SPDX-License-Identifier: GPL-2.0 */
/* Where an object's SFrame comes first, and its .eh_frame gives a second opinion. */
#ifndef _VDSO_UNWIND_CROSS_CHECK_H
#define _VDSO_UNWIND_CROSS_CHECK_H

#include "frame-pointer.h"
#include "row.h"

#pragma GCC visibility push(hidden)

/* Whether @ret, which SFrame may have led to, calls for a second opinion. */
static __always_inline bool vunwind_is_doubtful(struct vunwind_walk *walk, u64 ret)
{
	u64 target;

	return unlikely(vunwind_maps_of(walk)->two_tables) &&
	       !vunwind_can_be_return(walk, ret, &target);
}

/*
 * Gives @row, from SFrame, the other registers of @eh if they have the same CFA.
 * Returns whether the two agree on all that SFrame says.
 */
bool vunwind_row_complete(struct vunwind_row *row, const struct vunwind_row *eh);

/* As vunwind_apply() by @row, unless that leads to no caller and @eh does. */
int vunwind_apply_better(struct vunwind_walk *walk, struct vunwind_frame *frame,
			 const struct vunwind_row *row, const struct vunwind_row *eh, u64 *cfa);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_CROSS_CHECK_H */
