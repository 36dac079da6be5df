/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Packed rules: the rows that nearly all compiled code has, each in one word. Their
 * layout is in <vdso/unwind_cache.h>. An architecture supplies the four functions.
 */
#ifndef _VDSO_UNWIND_PACKED_H
#define _VDSO_UNWIND_PACKED_H

#include "reader.h"
#include "row.h"
#include "state.h"

#pragma GCC visibility push(hidden)

/* A packed rule, and the code to which it applies. */
struct vunwind_packed_row {
	struct vunwind_range code;
	union vunwind_packed_rule rule;
};

static __always_inline union vunwind_packed_rule vunwind_rule_of_kind(enum vunwind_kind kind)
{
	return (union vunwind_packed_rule){ .locals = VUNWIND_NOT_SP, .kind = kind };
}

static __always_inline bool vunwind_rule_has_caller(union vunwind_packed_rule rule)
{
	return rule.kind == VUNWIND_KIND_SP || rule.kind == VUNWIND_KIND_FP ||
	       vunwind_rule_is_leaf(rule);
}

/* Returns @row as one word, whose kind is VUNWIND_KIND_NONE if it does not fit. */
union vunwind_packed_rule vunwind_pack(const struct vunwind_row *row);

static __always_inline struct vunwind_packed_row vunwind_pack_row(const struct vunwind_row *row)
{
	return (struct vunwind_packed_row){ { row->start, row->end }, vunwind_pack(row) };
}

/* The same for a row that was derived, whose CFA may be in any register. */
union vunwind_packed_rule vunwind_pack_derived(const struct vunwind_row *row);

/* As vunwind_apply(), for a @rule that has a caller or is derived. */
int vunwind_apply_packed(struct vunwind_walk *walk, struct vunwind_frame *frame,
			 union vunwind_packed_rule rule, u64 *cfa);

/**
 * struct vunwind_outline - the rows of a piece of a function, within one wide block
 * @code: that piece
 * @rows: has room for VUNWIND_MAX_ROWS
 * @nr: how many it has
 */
struct vunwind_outline {
	struct vunwind_range code;
	u32 *rows;
	u32 nr;
};

/* vunwind_outline_cfi() reads up to this many bytes past the instructions. */
#define VUNWIND_CFI_OVERREAD	7

/*
 * A quick way to what vunwind_cfi_run() and vunwind_pack() make of outline->code, but for
 * the saves. @insns and the start of the @function are from vunwind_eh_find_usual(). It
 * may narrow the code to any part that has @pc, or return false and leave the work to them.
 */
bool vunwind_outline_cfi(struct vunwind_cursor insns, u64 function, u64 pc,
			 struct vunwind_outline *outline);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_PACKED_H */
