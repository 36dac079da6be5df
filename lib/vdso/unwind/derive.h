/* SPDX-License-Identifier: GPL-2.0 */
/* Deriving a row from the instructions of a function that no table covers. */
#ifndef _VDSO_UNWIND_DERIVE_H
#define _VDSO_UNWIND_DERIVE_H

#include "map.h"
#include "row.h"

#pragma GCC visibility push(hidden)

enum vunwind_derivation {
	VUNWIND_DERIVE_NONE,		/* the code does not tell */
	VUNWIND_DERIVE_REFUTED,		/* what it tells does not fit the stack */
	VUNWIND_DERIVE_NOT_NOW,		/* it may tell in another walk */
	VUNWIND_DERIVE_NO_REGISTER,	/* the row needs one that the frame lacks */
	VUNWIND_DERIVE_UNCALLED,	/* as PLAIN, but it returns to code that made no call */
	VUNWIND_DERIVE_FOUND,		/* the row leads to an address that follows a call */
	VUNWIND_DERIVE_PLAIN,		/* and the way out is so short that it leaves no doubt */
};

/*
 * Looks for a @row for @frame, whose range is empty if it may not be cached. To
 * @overrule a table it takes only a sure way to a return. It recovers from its own faults,
 * and spends the walk's budget.
 */
enum vunwind_derivation vunwind_derive(struct vunwind_walk *walk, const struct vunwind_frame *frame,
				       bool overrule, struct vunwind_row *row);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_DERIVE_H */
