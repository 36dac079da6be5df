/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The x86-64 part of <vdso/unwind_cache.h>, which alone includes it. The return address
 * is at CFA - 8, and the locals of a rule by sp are the bytes below that.
 */
#ifndef _ASM_X86_VDSO_UNWIND_CACHE_H
#define _ASM_X86_VDSO_UNWIND_CACHE_H

/* Those of a derived rule are too many for the fast loop, and hold its register and offset. */
#define VUNWIND_DERIVED_LOCALS(reg, offset)	(0xe0000000U | (reg) << 24 | (offset))
#define VUNWIND_DERIVED_REG(locals)		((locals) >> 24 & 15)
#define VUNWIND_DERIVED_OFFSET(locals)		((locals) & 0xffffff)

static __always_inline u64 vunwind_rule_locals(union vunwind_packed_rule rule)
{
	return rule.locals;
}

static __always_inline u64 vunwind_rule_above(union vunwind_packed_rule rule)
{
	return 0;
}

static __always_inline bool vunwind_rule_is_leaf(union vunwind_packed_rule rule)
{
	return false;
}

/*
 * Below its end, a row has the CFA's distance from sp, or 0 for a rule by fp; and then N
 * if fp is saved at CFA - 8 - 8 * N, or else 0.
 */
#define VUNWIND_ROW_SIZE_SHIFT	3
#define VUNWIND_ROW_MAX_SIZE	0xffff
#define VUNWIND_ROW_MAX_PLACE	7

static __always_inline u32 vunwind_row_make(u32 size, u32 fp_place)
{
	return size << VUNWIND_ROW_SIZE_SHIFT | fp_place;
}

static __always_inline union vunwind_packed_rule vunwind_row_rule(u32 row)
{
	u32 size = (row >> VUNWIND_ROW_SIZE_SHIFT) & VUNWIND_ROW_MAX_SIZE;
	u32 place = row & VUNWIND_ROW_MAX_PLACE;

	return (union vunwind_packed_rule){
		.locals	= size < 8 ? VUNWIND_NOT_SP : size - 8,
		.fp	= (s8)(place ? ~place : 0),
		.kind	= size < 8 ? VUNWIND_KIND_FP : VUNWIND_KIND_SP,
		.saves	= VUNWIND_SAVES_IN_ROW,
	};
}

#endif /* _ASM_X86_VDSO_UNWIND_CACHE_H */
