/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Caching a missing rule without a step of the general walk, so that the fast loop can
 * go on. All of it may fault.
 */
#ifndef _VDSO_UNWIND_LEARN_H
#define _VDSO_UNWIND_LEARN_H

#include "eh-frame.h"
#include "map.h"
#include "packed.h"

#pragma GCC visibility push(hidden)

/* Finds the @function that has @pc, and its @insns, if vunwind_outline_cfi() may have them. */
static __always_inline bool vunwind_eh_find_quick(const struct vunwind_eh *eh, u64 pc,
						  struct vunwind_range *function,
						  struct vunwind_cursor *insns)
{
	return vunwind_eh_find_usual(eh, pc, function, insns) &&
	       eh->end - insns->end >= VUNWIND_CFI_OVERREAD;
}

/*
 * These two cache the rule of a frame whose address is not yet checked, if its code and
 * row are ordinary. Else they return false, or a rule of VUNWIND_KIND_NONE.
 */
bool vunwind_learn_call(struct vunwind_walk *walk, u64 ret);
union vunwind_packed_rule vunwind_learn_interrupted(struct vunwind_walk *walk, u64 pc);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_LEARN_H */
