/* SPDX-License-Identifier: GPL-2.0 */
/* What a short search says of the function that a call names. All of it may fault. */
#ifndef _VDSO_UNWIND_CALLEE_H
#define _VDSO_UNWIND_CALLEE_H

#include "map.h"
#include "path.h"

#pragma GCC visibility push(hidden)

/**
 * struct vunwind_callees - what is known of some functions, during the work on one frame
 * @walk: whose budget pays for the searches
 * @depth: how many searches are under way
 * @returning: those that can return
 * @noreturn: those that cannot
 */
struct vunwind_callees {
	struct vunwind_walk *walk;
	u32 depth;
	struct vunwind_functions returning;
	struct vunwind_functions noreturn;
};

static inline void vunwind_callees_init(struct vunwind_callees *known, struct vunwind_walk *walk)
{
	known->walk = walk;
	known->depth = 0;
	known->returning.count = 0;
	known->noreturn.count = 0;
}

/* Charges the walk for this many decoded instructions. */
static inline void vunwind_spend(struct vunwind_walk *walk, s64 insns)
{
	walk->budget -= 2 * insns;
}

/* Where a call of @target arrives, after any PLTs. *@text is the readable code there, or empty. */
u64 vunwind_callee(struct vunwind_walk *walk, u64 target, struct vunwind_range *text);

/* False if a call of @target cannot return, or if there is no budget to find out. */
bool vunwind_may_return(struct vunwind_callees *known, u64 target);

/* False if a call of @target cannot have come to @pc, by any jumps. */
bool vunwind_may_lead_to(struct vunwind_walk *walk, u64 target, u64 pc);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_CALLEE_H */
