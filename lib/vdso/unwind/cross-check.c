// SPDX-License-Identifier: GPL-2.0
/* See cross-check.h, and object.c for why SFrame comes first. */
#include "apply.h"
#include "cross-check.h"

static bool same_rule(struct vunwind_rule a, struct vunwind_rule b)
{
	return a.how == b.how && a.reg == b.reg && a.offset == b.offset;
}

static bool agree_on(const struct vunwind_row *a, const struct vunwind_row *b, unsigned int reg)
{
	return !((a->ruled ^ b->ruled) & VUNWIND_REG(reg)) &&
	       (!(a->ruled & VUNWIND_REG(reg)) || same_rule(a->regs[reg], b->regs[reg]));
}

/* SFrame spells out as a load what .eh_frame says with an expression. */
static bool same_cfa(const struct vunwind_row *row, const struct vunwind_row *eh)
{
	return same_rule(row->cfa, eh->cfa) ||
	       ((row->cfa.how & VUNWIND_RULE_DEREF) && eh->cfa.how == VUNWIND_RULE_EXPR);
}

bool vunwind_row_complete(struct vunwind_row *row, const struct vunwind_row *eh)
{
	u64 regs = eh->ruled & ~(VUNWIND_REG(VUNWIND_FP) | VUNWIND_REG(VUNWIND_RA));

	if (!same_cfa(row, eh))
		return false;

	for (; regs; regs &= regs - 1)
		vunwind_row_set(row, __builtin_ctzll(regs), eh->regs[__builtin_ctzll(regs)]);
	row->partial = false;
	row->base = eh->base;
	row->limit = eh->limit;
	row->start = vunwind_max(row->start, eh->start);
	row->end = vunwind_min(row->end, eh->end);
	return agree_on(row, eh, VUNWIND_FP) && agree_on(row, eh, VUNWIND_RA);
}

/* Whether a step that gave @reason has found the root, or something that can be a caller. */
static bool arrived(struct vunwind_walk *walk, const struct vunwind_frame *frame, int reason)
{
	u64 target;

	if (reason)
		return reason == UNWIND_UPCALL_ROOT;
	return frame->exact || vunwind_can_be_return(walk, frame->regs[VUNWIND_PC], &target);
}

int vunwind_apply_better(struct vunwind_walk *walk, struct vunwind_frame *frame,
			 const struct vunwind_row *row, const struct vunwind_row *eh, u64 *cfa)
{
	struct vunwind_frame other = *frame;
	int reason = vunwind_apply(walk, frame, row, cfa), other_reason;
	u64 other_cfa = 0;

	if (arrived(walk, frame, reason))
		return reason;
	other_reason = vunwind_apply(walk, &other, eh, &other_cfa);
	if (!arrived(walk, &other, other_reason))
		return reason;

	walk->slot->sframe_lookups--;
	walk->slot->eh_frame_lookups++;
	*frame = other;
	*cfa = other_cfa;
	return other_reason;
}
