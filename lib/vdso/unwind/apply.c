// SPDX-License-Identifier: GPL-2.0
/* Applying a whole row to a frame. */
#include "apply.h"
#include "expr.h"
#include "map.h"

/* @cfa is NULL for the rule that gives it. */
static int evaluate(struct vunwind_walk *walk, const struct vunwind_frame *frame,
		    const struct vunwind_row *row, struct vunwind_rule rule,
		    const u64 *cfa, u64 *value)
{
	struct vunwind_expr_env env = { .frame = frame, .walk = walk, .cfa = cfa };
	int reason;

	switch (rule.how & ~VUNWIND_RULE_DEREF) {
	case VUNWIND_RULE_CFA:
		if (!cfa)
			return UNWIND_UPCALL_BAD_TABLE;
		*value = *cfa + rule.offset;
		break;
	case VUNWIND_RULE_REG:
		if (!vunwind_frame_has(frame, rule.reg))
			return UNWIND_UPCALL_NO_REGISTER;
		*value = frame->regs[rule.reg] + rule.offset;
		break;
	case VUNWIND_RULE_EXPR:
		reason = vunwind_expr(&env, row->base + rule.offset, row->limit, value);
		if (reason)
			return reason;
		break;
	default:
		return UNWIND_UPCALL_NO_REGISTER;
	}
	if ((rule.how & VUNWIND_RULE_DEREF) && !vunwind_read_word(walk, *value, value))
		return UNWIND_UPCALL_BAD_STACK;
	return 0;
}

/*
 * gcc says of a realigned frame that the caller's fp is at *fp, and goes on
 * saying so after the epilogue has popped it. By then fp has left the frame.
 */
static bool fp_is_popped(const struct vunwind_frame *frame, const struct vunwind_row *row, u64 cfa)
{
	struct vunwind_rule rule = row->regs[VUNWIND_FP];
	u64 fp = frame->regs[VUNWIND_FP], expr = row->base + rule.offset;

	if (!frame->exact || !vunwind_frame_has(frame, VUNWIND_FP) ||
	    (fp >= frame->regs[VUNWIND_SP] && fp < cfa))
		return false;
	if (rule.how == (VUNWIND_RULE_REG | VUNWIND_RULE_DEREF))
		return rule.reg == VUNWIND_FP && !rule.offset;
	/* Two bytes: the frame pointer plus 0. */
	return rule.how == (VUNWIND_RULE_EXPR | VUNWIND_RULE_DEREF) &&
	       vunwind_within(expr, 3, expr, row->limit) &&
	       vunwind_u16(expr) == ((DW_OP_breg0 + VUNWIND_FP) << 8 | 2) && !vunwind_u8(expr + 2);
}

/*
 * A PLT pushes two words, the second of them the link register, and goes to the loader's
 * resolver. glibc's table for that counts them as the caller's.
 */
static bool cfa_is_below_link(const struct vunwind_row *row)
{
	return VUNWIND_HAS_LINK && !vunwind_row_is_leaf(row) && !row->signal &&
	       row->regs[VUNWIND_RA].how == VUNWIND_RULE_SAVED &&
	       row->regs[VUNWIND_RA].offset == 8 &&
	       row->cfa.how == VUNWIND_RULE_REG && row->cfa.reg == VUNWIND_SP;
}

int vunwind_apply(struct vunwind_walk *walk, struct vunwind_frame *frame,
		  const struct vunwind_row *row, u64 *cfa)
{
	u64 ruled = row->ruled, found = 0, regs;
	u64 values[VUNWIND_NR_REGS], base;
	int reason;

	if (vunwind_row_is_root(row))
		return UNWIND_UPCALL_ROOT;
	if (vunwind_row_is_leaf(row) && !vunwind_frame_has_link(frame))
		return UNWIND_UPCALL_NO_REGISTER;
	reason = evaluate(walk, frame, row, row->cfa, NULL, &base);
	if (reason)
		return reason;
	*cfa = base;
	if ((ruled & VUNWIND_REG(VUNWIND_FP)) && fp_is_popped(frame, row, base))
		ruled &= ~VUNWIND_REG(VUNWIND_FP);

	for (regs = ruled; regs; regs &= regs - 1) {
		unsigned int reg = __builtin_ctzll(regs);

		reason = evaluate(walk, frame, row, row->regs[reg], &base, &values[reg]);
		if (!reason)
			found |= VUNWIND_REG(reg);
		else if (reg == VUNWIND_SP || reg == VUNWIND_RA)
			return reason;
	}

	if (cfa_is_below_link(row)) {
		base += 16;
		*cfa = base;
	}
	frame->regs[VUNWIND_SP] = base;
	for (regs = found; regs; regs &= regs - 1)
		frame->regs[__builtin_ctzll(regs)] = values[__builtin_ctzll(regs)];
	frame->regs[VUNWIND_PC] = vunwind_strip(walk->slot, frame->regs[VUNWIND_RA]);
	if (row->partial)
		frame->valid &= VUNWIND_SP_PC | VUNWIND_REG(VUNWIND_FP);
	frame->valid = (frame->valid & ~ruled) | found;
	if (VUNWIND_HAS_LINK)
		frame->valid = (frame->valid & ~VUNWIND_REG(VUNWIND_RA)) | VUNWIND_SP_PC;
	frame->exact = row->signal;
	frame->guessed = 0;
	return 0;
}
