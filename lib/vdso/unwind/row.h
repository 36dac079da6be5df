/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The row, to which a decoder reduces any kind of table.
 *
 * A decoder needs no walk and keeps no state, so tools can use it on files. A table
 * is hostile and may change under it: it reads nothing outside the bounds that it is
 * given, and its time is linear in their size at worst. A fault inside the bounds is
 * the caller's to catch.
 *
 * A lookup returns 0, UNWIND_UPCALL_NO_TABLE if the table does not cover the
 * address, or UNWIND_UPCALL_BAD_TABLE.
 */
#ifndef _VDSO_UNWIND_ROW_H
#define _VDSO_UNWIND_ROW_H

#include "frame.h"

/* How a value is found: from a base, and then perhaps through memory. */
#define VUNWIND_RULE_UNDEFINED	0
#define VUNWIND_RULE_CFA	1	/* the CFA + offset */
#define VUNWIND_RULE_REG	2	/* reg + offset */
#define VUNWIND_RULE_EXPR	3	/* the expression at row->base + offset */
#define VUNWIND_RULE_DEREF	4

#define VUNWIND_RULE_SAVED	(VUNWIND_RULE_CFA | VUNWIND_RULE_DEREF)

struct vunwind_rule {
	u16 how;
	u16 reg;
	s32 offset;
};

/**
 * struct vunwind_row - how to find the caller of some code
 * @start: the first address to which it applies
 * @end: the address after the last
 * @function_end: the address after its function
 * @base: what expressions are relative to
 * @limit: where the bytes that may hold them end
 * @ruled: VUNWIND_REG() of each register with a rule; the rest keep their value
 * @partial: of the callee-saved registers, the table describes only fp
 * @signal: the caller was interrupted, and made no call
 * @cfa: the rule for the CFA
 * @regs: the rules in @ruled; the others are not initialised
 */
struct vunwind_row {
	u64 start;
	u64 end;
	u64 function_end;
	u64 base;
	u64 limit;
	u64 ruled;
	bool partial;
	bool signal;
	struct vunwind_rule cfa;
	struct vunwind_rule regs[VUNWIND_NR_REGS];
};

static __always_inline struct vunwind_rule vunwind_rule(u16 how, u16 reg, s32 offset)
{
	return (struct vunwind_rule){ .how = how, .reg = reg, .offset = offset };
}

static __always_inline void vunwind_row_set(struct vunwind_row *row, unsigned int reg,
					    struct vunwind_rule rule)
{
	row->regs[reg] = rule;
	row->ruled |= VUNWIND_REG(reg);
}

/* The row at a function's first instruction, but with this CFA. */
static __always_inline void vunwind_row_init(struct vunwind_row *row, u16 reg, s32 offset)
{
	row->ruled = VUNWIND_HAS_LINK ? 0 : VUNWIND_REG(VUNWIND_RA);
	row->partial = false;
	row->signal = false;
	row->cfa = vunwind_rule(VUNWIND_RULE_REG, reg, offset);
	row->regs[VUNWIND_RA] = vunwind_rule(VUNWIND_RULE_SAVED, 0, -VUNWIND_RA_SIZE);
}

/* Whether the return address is still in the link register, or there again. */
static __always_inline bool vunwind_row_is_leaf(const struct vunwind_row *row)
{
	return VUNWIND_HAS_LINK && !(row->ruled & VUNWIND_REG(VUNWIND_RA));
}

/* Whether the row is that of an outermost frame. */
static __always_inline bool vunwind_row_is_root(const struct vunwind_row *row)
{
	return (row->ruled & VUNWIND_REG(VUNWIND_RA)) &&
	       row->regs[VUNWIND_RA].how == VUNWIND_RULE_UNDEFINED;
}

#endif /* _VDSO_UNWIND_ROW_H */
