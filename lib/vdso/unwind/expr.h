/* SPDX-License-Identifier: GPL-2.0 */
/* DWARF expressions. */
#ifndef _VDSO_UNWIND_EXPR_H
#define _VDSO_UNWIND_EXPR_H

#include "frame.h"
#include "state.h"

#pragma GCC visibility push(hidden)

#define DW_OP_breg0		0x70

/**
 * struct vunwind_expr_env - what an expression may look at
 * @frame: the registers
 * @walk: through which memory is vetted
 * @cfa: where the stack starts, unless the expression gives the CFA itself
 */
struct vunwind_expr_env {
	const struct vunwind_frame *frame;
	struct vunwind_walk *walk;
	const u64 *cfa;
};

/* Evaluates the expression at @expr, which starts with its length. */
int vunwind_expr(const struct vunwind_expr_env *env, u64 expr, u64 limit, u64 *value);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_EXPR_H */
