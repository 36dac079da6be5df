/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The decoders, which reduce either kind of table to the same row.
 *
 * They need no walk and keep no state, so tools can use them on files. A table
 * is hostile and may change under them: they read nothing outside the bounds
 * that they are given, and their time is linear in its size at worst. A fault
 * inside the bounds is the caller's to catch.
 *
 * A lookup returns 0, UNWIND_UPCALL_NO_TABLE if the table does not cover the
 * address, or UNWIND_UPCALL_BAD_TABLE.
 */
#ifndef _VDSO_VUNWIND_TABLE_H
#define _VDSO_VUNWIND_TABLE_H

#include "vunwind.h"

#pragma GCC visibility push(hidden)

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
 * @partial: of the callee-saved registers, the table describes only bp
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
	u32 ruled;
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
	row->ruled = 0;
	row->partial = false;
	row->signal = false;
	row->cfa = vunwind_rule(VUNWIND_RULE_REG, reg, offset);
	vunwind_row_set(row, VUNWIND_PC, vunwind_rule(VUNWIND_RULE_SAVED, 0, -8));
}

/* Whether the row is that of an outermost frame. */
static __always_inline bool vunwind_row_is_root(const struct vunwind_row *row)
{
	return (row->ruled & VUNWIND_REG(VUNWIND_PC)) &&
	       row->regs[VUNWIND_PC].how == VUNWIND_RULE_UNDEFINED;
}

/* SFrame */

#define VUNWIND_SFRAME_MAGIC	0xdee2
#define VUNWIND_SFRAME_LATEST	3

/* The version of the section at @table, or 0 if it is empty or unusable. */
unsigned int vunwind_sframe_version(u64 table, u64 size);

/* Finds @pc in the section at @table, which is at most @size bytes long. */
int vunwind_sframe_find(u64 table, u64 size, u64 pc, struct vunwind_row *row);

/* .eh_frame */

#define VUNWIND_MAX_CIE		1024

/**
 * struct vunwind_eh - where an object's .eh_frame is
 * @start: the first byte that a record may have
 * @end: the byte after the last
 * @hdr: the address of .eh_frame_hdr
 * @pairs: the address of its sorted table
 * @nr_pairs: the length of that, or 0 if the records have to be scanned
 */
struct vunwind_eh {
	u64 start;
	u64 end;
	u64 hdr;
	u64 pairs;
	u64 nr_pairs;
};

/**
 * struct vunwind_eh_scan - a pass over the records of an .eh_frame
 * @next: the record to read next
 * @fde: the FDE that was read last
 * @start: the first address that it covers
 * @end: the address after the last
 * @cie: its CIE
 * @usual: the last two CIEs that had the usual encoding; zero at first
 */
struct vunwind_eh_scan {
	u64 next;
	u64 fde;
	u64 start;
	u64 end;
	u64 cie;
	u64 usual[2];
};

/* Fills in all of @eh but its end from the .eh_frame_hdr at @hdr. */
bool vunwind_eh_header(struct vunwind_eh *eh, u64 hdr, u64 size);

/* Finds @pc through the sorted table. */
int vunwind_eh_find(const struct vunwind_eh *eh, u64 pc, struct vunwind_row *row);

/* Finds @pc in the FDE at @addr. */
int vunwind_eh_row(const struct vunwind_eh *eh, u64 addr, u64 pc, struct vunwind_row *row);

/* Reads the next FDE. Returns UNWIND_UPCALL_NO_TABLE after the last. */
int vunwind_eh_next(const struct vunwind_eh *eh, struct vunwind_eh_scan *scan);

/* Whether the record at @addr, which has 16 bytes at least, looks like a CIE. */
static __always_inline bool vunwind_eh_is_cie(u64 addr)
{
	/* A version up to 4 and "z", after a short length and an id of zero. */
	return (u16)(vunwind_u16(addr + 8) - ('z' << 8 | 1)) < 4 &&
	       vunwind_u64(addr) - 12 <= VUNWIND_MAX_CIE - 12;
}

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

#endif /* _VDSO_VUNWIND_TABLE_H */
