/* SPDX-License-Identifier: GPL-2.0 */
/* The part that registered runtimes have in a walk. */
#ifndef _VDSO_UNWIND_RUNTIME_H
#define _VDSO_UNWIND_RUNTIME_H

#include "client.h"

#pragma GCC visibility push(hidden)

static __always_inline void vunwind_runtimes_init(struct vunwind_runtimes *all,
						  struct vunwind_walk *walk)
{
	all->walk = walk;
	all->wary = false;
	all->fpu_ready = false;
	all->abandoned = 0;
}

/*
 * Walks from the interrupted @frame with the slot's registrations, and returns why it ended.
 * The first call may instead return 0, to be made again once the walk is rewound.
 */
int vunwind_runtimes_walk(struct vunwind_runtimes *all, struct vunwind_frame *frame);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_RUNTIME_H */
