// SPDX-License-Identifier: GPL-2.0
/*
 * The rows that nearly all compiled arm64 code has: packing one, and applying it.
 *
 * Places are in words from the top, which is the end of the return address, or the CFA of
 * a leaf. Compilers keep x19 to x28 in a row, gcc upwards and clang downwards, and may not
 * have filled all of it yet. So the saves of a rule have a bit for each of the ten, the
 * direction, and the place of x19.
 */
#include "../../../../lib/vdso/unwind/map.h"
#include "../../../../lib/vdso/unwind/packed.h"

#define SAVES_REGS		0x3ff
#define SAVES_DOWN		0x400
#define SAVES_ORIGIN_SHIFT	11
#define SAVES_MAX_ORIGIN	15
/* The place of x19 that an origin of 0 stands for. */
#define SAVES_LEAST(saves)	((saves) & SAVES_DOWN ? -3 : -13)

#define RECORD			(VUNWIND_REG(VUNWIND_FP) | VUNWIND_REG(VUNWIND_RA))
#define NO_RULE			vunwind_rule_of_kind(VUNWIND_KIND_NONE)

/* How many words below the CFA a register is saved, or 0. */
static __always_inline s32 words_below(struct vunwind_rule rule)
{
	if (rule.how != VUNWIND_RULE_SAVED || rule.offset >= 0 || rule.offset % 8)
		return 0;
	return -(rule.offset / 8);
}

/* The place that @saves give to the Nth of the ten. */
static __always_inline s32 place_of(u16 saves, s32 nth)
{
	return SAVES_LEAST(saves) + (saves >> SAVES_ORIGIN_SHIFT & SAVES_MAX_ORIGIN) +
	       (saves & SAVES_DOWN ? -nth : nth);
}

/* Packs the registers in @saves, which has the direction too. The top is @above the CFA. */
static u16 pack_run(const struct vunwind_row *row, u16 saves, s32 above)
{
	const struct vunwind_rule *rules = &row->regs[VUNWIND_ARM64_X19];
	s32 nth = __builtin_ctz(saves);
	u32 origin = above - words_below(rules[nth]) - place_of(saves, nth), regs;

	if (origin > SAVES_MAX_ORIGIN)
		return VUNWIND_SAVES_IN_ROW;
	saves |= origin << SAVES_ORIGIN_SHIFT;

	for (regs = saves & SAVES_REGS; regs; regs &= regs - 1) {
		nth = __builtin_ctz(regs);
		if (!words_below(rules[nth]) ||
		    words_below(rules[nth]) != above - place_of(saves, nth))
			return VUNWIND_SAVES_IN_ROW;
	}
	return saves;
}

static u16 pack_saves(const struct vunwind_row *row, s32 above)
{
	u64 regs = row->ruled & ~RECORD;
	u16 saves;

	if (row->partial)
		return VUNWIND_SAVES_LOST;
	if (!regs)
		return 0;
	if (regs & ~VUNWIND_CALLEE_SAVED)
		return VUNWIND_SAVES_IN_ROW;

	regs >>= VUNWIND_ARM64_X19;
	saves = pack_run(row, regs, above);
	return saves == VUNWIND_SAVES_IN_ROW ? pack_run(row, regs | SAVES_DOWN, above) : saves;
}

/* Packs @row as if its CFA were relative to sp. */
static union vunwind_packed_rule pack_frame(const struct vunwind_row *row)
{
	s32 size = row->cfa.offset / 8, above = 0, fp = 0;
	union vunwind_packed_rule rule;

	if (row->signal || row->cfa.how != VUNWIND_RULE_REG || row->cfa.offset % 8 ||
	    (u32)size > VUNWIND_MAX_WORDS || (row->ruled & VUNWIND_REG(VUNWIND_SP)))
		return NO_RULE;

	if (vunwind_row_is_leaf(row)) {
		rule.kind = VUNWIND_KIND_LEAF;
		rule.locals = VUNWIND_LOCALS(0, size);
	} else {
		above = words_below(row->regs[VUNWIND_RA]) - 1;
		if (above < 0 || above >= size)
			return NO_RULE;
		rule.kind = VUNWIND_KIND_SP;
		rule.locals = VUNWIND_LOCALS(size - above - 1, above);
	}

	if (row->ruled & VUNWIND_REG(VUNWIND_FP)) {
		fp = above - words_below(row->regs[VUNWIND_FP]);
		if (fp >= 0 || fp < -128 || above - fp > size)
			return NO_RULE;
	}
	rule.fp = (s8)fp;
	rule.saves = pack_saves(row, above);
	return rule;
}

union vunwind_packed_rule vunwind_pack(const struct vunwind_row *row)
{
	union vunwind_packed_rule rule;

	if (vunwind_row_is_root(row))
		return vunwind_rule_of_kind(VUNWIND_KIND_ROOT);
	rule = pack_frame(row);
	if (row->cfa.reg == VUNWIND_SP)
		return rule;
	if (row->cfa.reg != VUNWIND_FP || vunwind_rule_locals(rule) != 8 || rule.fp != -2)
		return NO_RULE;
	rule.kind = VUNWIND_KIND_FP;
	return rule;
}

union vunwind_packed_rule vunwind_pack_derived(const struct vunwind_row *row)
{
	union vunwind_packed_rule rule = pack_frame(row);
	u64 words = (vunwind_rule_locals(rule) + 8) / 8, above = vunwind_rule_above(rule) / 8;
	u32 reg = row->cfa.reg;

	if (rule.kind == VUNWIND_KIND_LEAF && reg == VUNWIND_SP)
		rule.locals = VUNWIND_LOCALS(VUNWIND_DERIVED_BELOW(VUNWIND_RA, 0), above);
	else if (words <= VUNWIND_DERIVED_MAX_WORDS && (reg == VUNWIND_SP || reg == VUNWIND_FP))
		rule.locals = VUNWIND_LOCALS(VUNWIND_DERIVED_BELOW(reg, words), above);
	else
		return NO_RULE;
	rule.kind = VUNWIND_KIND_DERIVED;
	return rule;
}

static void restore_saves(struct vunwind_walk *walk, struct vunwind_frame *frame,
			  u16 saves, u64 top)
{
	u32 regs;

	for (regs = saves & SAVES_REGS; regs; regs &= regs - 1) {
		s32 nth = __builtin_ctz(regs), reg = VUNWIND_ARM64_X19 + nth;

		if (vunwind_read_word(walk, top + place_of(saves, nth) * 8LL, &frame->regs[reg]))
			frame->valid |= VUNWIND_REG(reg);
		else
			frame->valid &= ~VUNWIND_REG(reg);
	}
}

/* Finds the *@top of a @frame that is no leaf. Returns false for want of a register. */
static bool find_top(const struct vunwind_frame *frame, union vunwind_packed_rule rule, u64 *top)
{
	u64 offset = VUNWIND_DERIVED_OFFSET(rule.locals);
	u32 reg = VUNWIND_DERIVED_REG(rule.locals);

	if (rule.kind == VUNWIND_KIND_SP) {
		reg = VUNWIND_SP;
		offset = vunwind_rule_locals(rule) + 8;
	} else if (rule.kind == VUNWIND_KIND_FP) {
		reg = VUNWIND_FP;
		offset = 16;
	}
	if (!vunwind_frame_has(frame, reg))
		return false;
	*top = frame->regs[reg] + offset;
	return true;
}

int vunwind_apply_packed(struct vunwind_walk *walk, struct vunwind_frame *frame,
			 union vunwind_packed_rule rule, u64 *cfa)
{
	u64 *regs = frame->regs, top;

	if (vunwind_rule_is_leaf(rule)) {
		if (!vunwind_frame_has_link(frame))
			return UNWIND_UPCALL_NO_REGISTER;
		top = regs[VUNWIND_SP] + vunwind_rule_above(rule);
		*cfa = top;
		regs[VUNWIND_PC] = vunwind_strip(walk->slot, regs[VUNWIND_RA]);
	} else {
		if (!find_top(frame, rule, &top))
			return UNWIND_UPCALL_NO_REGISTER;
		*cfa = top + vunwind_rule_above(rule);
		if (!vunwind_read_return(walk, top - 8, &regs[VUNWIND_PC]))
			return UNWIND_UPCALL_BAD_STACK;
	}

	if (rule.fp) {
		if (!vunwind_read_word(walk, top + rule.fp * 8LL, &regs[VUNWIND_FP]))
			return UNWIND_UPCALL_BAD_STACK;
		frame->valid |= VUNWIND_REG(VUNWIND_FP);
	}
	if (walk->careful && rule.saves != VUNWIND_SAVES_LOST)
		restore_saves(walk, frame, rule.saves, top);
	else
		frame->valid &= VUNWIND_SP_PC | VUNWIND_REG(VUNWIND_FP);
	frame->valid &= ~VUNWIND_REG(VUNWIND_RA);
	regs[VUNWIND_SP] = *cfa;
	frame->exact = false;
	frame->guessed = 0;
	return 0;
}
