// SPDX-License-Identifier: GPL-2.0
/* The rows that nearly all compiled x86-64 code has: packing one, and applying it. */
#include "../../../../lib/vdso/unwind/map.h"
#include "../../../../lib/vdso/unwind/packed.h"
#include "vunwind-saves.h"

/* How many words below the CFA a register is saved, or 0. */
static __always_inline u32 words_below(struct vunwind_rule rule)
{
	if (rule.how != VUNWIND_RULE_SAVED || rule.offset >= 0 || rule.offset % 8)
		return 0;
	return -(rule.offset / 8);
}

static u16 pack_saves(const struct vunwind_row *row)
{
	u64 regs = row->ruled & ~(VUNWIND_REG(VUNWIND_FP) | VUNWIND_REG(VUNWIND_PC));
	u16 saves = 0;

	if (row->partial)
		return VUNWIND_SAVES_LOST;
	if (regs & ~VUNWIND_CALLEE_SAVED)
		return VUNWIND_SAVES_IN_ROW;

	for (; regs; regs &= regs - 1) {
		unsigned int reg = __builtin_ctzll(regs);
		u32 place = words_below(row->regs[reg]) - 1;

		if (place - 1 >= VUNWIND_SAVE_MASK)
			return VUNWIND_SAVES_IN_ROW;
		saves |= place << save_shift(reg);
	}
	return saves;
}

union vunwind_packed_rule vunwind_pack(const struct vunwind_row *row)
{
	union vunwind_packed_rule none = vunwind_rule_of_kind(VUNWIND_KIND_NONE), rule = none;
	s64 offset = row->cfa.offset;
	u32 bp = 0;

	if (vunwind_row_is_root(row))
		return vunwind_rule_of_kind(VUNWIND_KIND_ROOT);
	if (row->signal || row->cfa.how != VUNWIND_RULE_REG ||
	    (row->ruled & VUNWIND_REG(VUNWIND_SP)) || words_below(row->regs[VUNWIND_PC]) != 1)
		return none;

	if (row->ruled & VUNWIND_REG(VUNWIND_FP)) {
		/* An epilogue's rule outlives the pop, and points into the red zone. */
		bp = words_below(row->regs[VUNWIND_FP]);
		if (!bp || bp > 128 || bp * 8LL > offset + VUNWIND_RED_ZONE)
			return none;
	}

	if (row->cfa.reg == VUNWIND_SP && offset >= 8) {
		rule.kind = VUNWIND_KIND_SP;
		rule.locals = offset - 8;
	} else if (row->cfa.reg == VUNWIND_FP && offset == 16 && bp == 2) {
		rule.kind = VUNWIND_KIND_FP;
	} else {
		return none;
	}
	rule.fp = (s8)-bp;
	rule.saves = pack_saves(row);
	return rule;
}

union vunwind_packed_rule vunwind_pack_derived(const struct vunwind_row *row)
{
	struct vunwind_row on_sp = *row;
	union vunwind_packed_rule rule;
	u64 regs;

	on_sp.cfa.reg = VUNWIND_SP;
	/* Go gives back no register but rbp. To derive the row again would not tell more. */
	for (regs = row->ruled & ~VUNWIND_REG(VUNWIND_FP); regs; regs &= regs - 1)
		on_sp.partial |= row->regs[__builtin_ctzll(regs)].how == VUNWIND_RULE_UNDEFINED;

	rule = vunwind_pack(&on_sp);
	if (rule.kind != VUNWIND_KIND_SP || row->cfa.reg >= VUNWIND_PC ||
	    row->cfa.offset != VUNWIND_DERIVED_OFFSET(row->cfa.offset))
		return vunwind_rule_of_kind(VUNWIND_KIND_NONE);
	rule.kind = VUNWIND_KIND_DERIVED;
	rule.locals = VUNWIND_DERIVED_LOCALS(row->cfa.reg, row->cfa.offset);
	return rule;
}

static void restore_saves(struct vunwind_walk *walk, struct vunwind_frame *frame,
			  u16 saves, u64 cfa)
{
	unsigned int reg = VUNWIND_X86_BX;

	for (; saves && reg < VUNWIND_PC; saves >>= VUNWIND_SAVE_BITS) {
		u64 place = saves & VUNWIND_SAVE_MASK;

		if (place && vunwind_read_word(walk, cfa - 8 - 8 * place, &frame->regs[reg]))
			frame->valid |= VUNWIND_REG(reg);
		else if (place)
			frame->valid &= ~VUNWIND_REG(reg);
		reg = reg == VUNWIND_X86_BX ? VUNWIND_X86_R12 : reg + 1;
	}
}

int vunwind_apply_packed(struct vunwind_walk *walk, struct vunwind_frame *frame,
			 union vunwind_packed_rule rule, u64 *cfa)
{
	u64 *regs = frame->regs, base;

	if (rule.kind == VUNWIND_KIND_SP)
		base = regs[VUNWIND_SP] + rule.locals + 8;
	else if (rule.kind == VUNWIND_KIND_FP && vunwind_frame_has(frame, VUNWIND_FP))
		base = regs[VUNWIND_FP] + 16;
	else if (rule.kind == VUNWIND_KIND_DERIVED &&
		 vunwind_frame_has(frame, VUNWIND_DERIVED_REG(rule.locals)))
		base = regs[VUNWIND_DERIVED_REG(rule.locals)] + VUNWIND_DERIVED_OFFSET(rule.locals);
	else
		return UNWIND_UPCALL_NO_REGISTER;

	*cfa = base;
	if (!vunwind_read_word(walk, base - 8, &regs[VUNWIND_PC]))
		return UNWIND_UPCALL_BAD_STACK;
	if (rule.fp) {
		if (!vunwind_read_word(walk, base + rule.fp * 8LL, &regs[VUNWIND_FP]))
			return UNWIND_UPCALL_BAD_STACK;
		frame->valid |= VUNWIND_REG(VUNWIND_FP);
	}
	if (walk->careful && rule.saves != VUNWIND_SAVES_LOST)
		restore_saves(walk, frame, rule.saves, base);
	else
		frame->valid &= VUNWIND_SP_PC | VUNWIND_REG(VUNWIND_FP);
	regs[VUNWIND_SP] = base;
	frame->exact = false;
	frame->guessed = 0;
	return 0;
}
