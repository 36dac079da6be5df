/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The arm64 part of <vdso/unwind_cache.h>, which alone includes it.
 *
 * The return address can be anywhere in a frame: gcc saves it near the bottom, and clang
 * near the top. So the locals of a rule have two halves, with the words below it and the
 * words above it. Whatever they hold, it is then inside the frame.
 */
#ifndef __ASM_VDSO_UNWIND_CACHE_H
#define __ASM_VDSO_UNWIND_CACHE_H

#define VUNWIND_MAX_WORDS		0xffff
#define VUNWIND_LOCALS(below, above)	((u32)(above) << 16 | (below))

/* The low half of a derived rule: fp, lr or sp as 1, 2 or 3, and then the offset in words. */
#define VUNWIND_DERIVED_MAX_WORDS	0x3fff
#define VUNWIND_DERIVED_BELOW(reg, words) (((reg) - 28) << 14 | (words))
#define VUNWIND_DERIVED_REG(locals)	(28 + ((locals) >> 14 & 3))
#define VUNWIND_DERIVED_OFFSET(locals)	(((locals) & VUNWIND_DERIVED_MAX_WORDS) * 8ULL)

static __always_inline u64 vunwind_rule_locals(union vunwind_packed_rule rule)
{
	return rule.kind == VUNWIND_KIND_SP ? (u16)rule.locals * 8ULL : VUNWIND_NOT_SP;
}

static __always_inline u64 vunwind_rule_above(union vunwind_packed_rule rule)
{
	return (rule.locals >> 16) * 8ULL;
}

static __always_inline bool vunwind_rule_is_leaf(union vunwind_packed_rule rule)
{
	return rule.kind == VUNWIND_KIND_LEAF ||
	       (rule.kind == VUNWIND_KIND_DERIVED && VUNWIND_DERIVED_REG(rule.locals) == 30);
}

/*
 * Below its end, a row has a size in words, a place and a shape. The size is the CFA's
 * distance from sp, or from fp. The place is that of the return address: in words from
 * sp, or from the CFA if it is negative.
 */
#define VUNWIND_ROW_SIZE_SHIFT	8
#define VUNWIND_ROW_MAX_SIZE	0x7ff
#define VUNWIND_ROW_PLACE_SHIFT	2
#define VUNWIND_ROW_MAX_PLACE	31

enum vunwind_shape {
	VUNWIND_SHAPE_LINK,	/* the return address is saved, and fp is not */
	VUNWIND_SHAPE_RECORD,	/* fp is saved just below it */
	VUNWIND_SHAPE_FP,	/* and points there */
	VUNWIND_SHAPE_LEAF,	/* neither is saved */
};

static __always_inline u32 vunwind_row_make(u32 size, s32 place, enum vunwind_shape shape)
{
	return size << VUNWIND_ROW_SIZE_SHIFT | (u8)((u32)place << VUNWIND_ROW_PLACE_SHIFT) | shape;
}

static __always_inline union vunwind_packed_rule vunwind_row_rule(u32 row)
{
	u32 size = (row >> VUNWIND_ROW_SIZE_SHIFT) & VUNWIND_ROW_MAX_SIZE;
	u32 shape = row & ((1 << VUNWIND_ROW_PLACE_SHIFT) - 1);
	s32 place = (s8)row >> VUNWIND_ROW_PLACE_SHIFT;
	u16 below = place < 0 ? size + place : (u32)place;
	union vunwind_packed_rule rule = { .saves = VUNWIND_SAVES_IN_ROW };

	if (shape == VUNWIND_SHAPE_LEAF) {
		rule.kind = VUNWIND_KIND_LEAF;
		rule.locals = VUNWIND_LOCALS(0, size);
	} else {
		rule.kind = shape == VUNWIND_SHAPE_FP ? VUNWIND_KIND_FP : VUNWIND_KIND_SP;
		rule.locals = VUNWIND_LOCALS(below, size - below - 1);
		rule.fp = shape == VUNWIND_SHAPE_LINK ? 0 : -2;
	}
	return rule;
}

#endif /* __ASM_VDSO_UNWIND_CACHE_H */
