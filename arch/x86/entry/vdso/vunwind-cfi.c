// SPDX-License-Identifier: GPL-2.0
/*
 * A shortcut from the call frame instructions that x86-64 compilers write, straight to
 * a packed rule. It gives up on anything else, and must otherwise agree with the
 * interpreter in lib/vdso/unwind/cfi.c.
 *
 * In the benchmark it takes 190 instructions for a rule, where the interpreter and
 * vunwind_pack() take 550. Without it a cold walk of 120 frames takes a third longer.
 */
#include "../../../../lib/vdso/unwind/cfi.h"
#include "../../../../lib/vdso/unwind/packed.h"
#include "vunwind-saves.h"

/**
 * struct layout - a row that may fit in a rule
 * @places: for each register, 0, or N if it is saved at CFA - 8 - 8 * N
 * @words: the same, to be tested at once
 * @cfa_reg: the register to which the CFA is relative
 * @cfa_offset: what to add to that
 */
struct layout {
	union {
		u8 places[VUNWIND_PC];
		u64 words[VUNWIND_PC / 8];
	};
	u32 cfa_reg;
	u32 cfa_offset;
};

#define PLACE_BITS(reg)		(0xffULL << (reg) % 8 * 8)

static __always_inline bool pack_layout(const struct layout *now, union vunwind_packed_rule *result)
{
	union vunwind_packed_rule rule = vunwind_rule_of_kind(VUNWIND_KIND_FP);
	u32 bp = now->places[VUNWIND_FP];
	unsigned int reg;

	/* No rule has a place for a scratch register. */
	if (now->words[0] & ~(PLACE_BITS(VUNWIND_X86_BX) | PLACE_BITS(VUNWIND_FP)) ||
	    (u32)now->words[1])
		return false;

	if (now->cfa_reg == VUNWIND_SP && now->cfa_offset >= 8) {
		rule.kind = VUNWIND_KIND_SP;
		rule.locals = now->cfa_offset - 8;
	} else if (now->cfa_reg != VUNWIND_FP || now->cfa_offset != 16 || bp != 1) {
		return false;
	}

	rule.fp = (s8)(bp ? ~bp : 0);
	rule.saves = now->places[VUNWIND_X86_BX];
#pragma GCC unroll 4
	for (reg = VUNWIND_X86_R12; reg < VUNWIND_PC; reg++)
		rule.saves |= now->places[reg] << save_shift(reg);
	*result = rule;
	return true;
}

/* Instructions, as they start a word. A short one has an operand below 128. */
#define IS_ADVANCE(word)	((u8)((word) - DW_CFA_advance_loc) <= DW_CFA_OPERAND)
#define IS_SAVE(word)		((u8)((word) - DW_CFA_offset) < VUNWIND_PC)
#define IS_RESTORE(word)	((u8)((word) - DW_CFA_restore) < VUNWIND_PC)
#define IS_SHORT(word, op)	(((word) & 0x80ff) == (op))
#define IS_PUSH_OR_POP(word)	(((word) & 0x80ffc0) == \
				 (DW_CFA_def_cfa_offset << 8 | DW_CFA_advance_loc))
#define IS_EPILOGUE(word)	(((word) & 0x80ffff) == \
				 (DW_CFA_def_cfa_offset << 8 | DW_CFA_remember_state))
#define IS_EPILOGUE_END(word)	(((word) & 0xffc0) == \
				 (DW_CFA_restore_state << 8 | DW_CFA_advance_loc))

#define MAX_PUSHES		6
#define PUSH_MASK		0xfff0ffffc0ULL
#define PUSH(place)		((1ULL + (place)) << 32 | (u64)DW_CFA_offset << 24 | \
				 (8 + 8 * (place)) << 16 | DW_CFA_def_cfa_offset << 8 | \
				 DW_CFA_advance_loc)

#define BYTE(word, nr)		((u8)((word) >> 8 * (nr)))

/* Runs one of the less common instructions. Returns its length, or 0 if it is none. */
static __always_inline unsigned int run_other(struct layout *now, u32 word)
{
	if (IS_RESTORE(word)) {
		now->places[word & 0xf] = 0;
		return 1;
	}
	if (IS_SHORT(word, DW_CFA_def_cfa_register)) {
		now->cfa_reg = BYTE(word, 1);
		return 2;
	}
	if ((word & 0x8080ff) == DW_CFA_def_cfa) {
		now->cfa_reg = BYTE(word, 1);
		now->cfa_offset = BYTE(word, 2);
		return 3;
	}
	return IS_SHORT(word, DW_CFA_GNU_args_size) ? 2 : 0;
}

/* Whether the bytes from @pos to @end are all DW_CFA_nop. */
static __always_inline bool is_padding(u64 pos, u64 end)
{
	return end - pos <= 8 && !(vunwind_u64(pos) << (64 - 8 * (end - pos)));
}

/*
 * Runs the pushes with which most functions start, as far as *@room allows. The
 * Nth is an advance, a CFA offset of 8 + 8 * N, and a save in the word it adds.
 */
static __always_inline void run_pushes(struct layout *now, u64 *pos, u64 end, s64 *room)
{
	unsigned int place;

#pragma GCC unroll 6
	for (place = 1; place <= MAX_PUSHES; place++) {
		u64 word = *pos < end ? vunwind_u64(*pos) : 0;

		if ((word & PUSH_MASK) != PUSH(place) || *room < (s64)(word & DW_CFA_OPERAND))
			break;
		*room -= (s64)(word & DW_CFA_OPERAND);
		now->places[BYTE(word, 3) & 0xf] = place;
		now->cfa_offset = 8 + 8 * place;
		*pos += 5;
	}
}

/*
 * An epilogue in mid-function is pops between remember_state and restore_state,
 * so it leaves the layout as it was. Skips one whose first pop is at @at, if it
 * is that simple and ends within *@room.
 */
static __always_inline bool skip_epilogue(u64 at, u64 *pos, u64 end, s64 *room)
{
	s64 left = *room;
	u32 word;

	for (;; at += 3) {
		if (at >= end)
			return false;
		word = vunwind_u32(at);
		left -= word & DW_CFA_OPERAND;
		if (!IS_PUSH_OR_POP(word))
			break;
	}
	if (!IS_EPILOGUE_END(word) || left < 0)
		return false;
	*room = left;
	*pos = at + 2;
	return true;
}

/* An instruction that straddles the end is run, and found out afterwards. */
bool vunwind_pack_cfi(struct vunwind_cursor insns, u64 pc, struct vunwind_packed_row *packed)
{
	struct layout now = { .cfa_reg = VUNWIND_SP, .cfa_offset = 8 }, kept;
	s64 room = (s64)(pc - packed->code.start), step = 0;
	bool remembered = false;
	u64 pos = insns.pos;

	/* No code lies there, and the sums below could wrap. */
	if ((s64)pc < 0)
		return false;

	run_pushes(&now, &pos, insns.end, &room);
	while (pos < insns.end) {
		u32 word = vunwind_u32(pos);
		u8 op = word;

		/* The commonest come first. */
		if (likely(IS_PUSH_OR_POP(word))) {
			step = word & DW_CFA_OPERAND;
			room -= step;
			if (room < 0)
				break;
			now.cfa_offset = BYTE(word, 2);
			pos += 3;
		} else if (IS_ADVANCE(word)) {
			step = word & DW_CFA_OPERAND;
			room -= step;
			if (room < 0)
				break;
			pos++;
		} else if (op == DW_CFA_def_cfa_offset) {
			if (BYTE(word, 1) < 0x80) {
				now.cfa_offset = BYTE(word, 1);
				pos += 2;
			} else if (BYTE(word, 2) < 0x80) {
				now.cfa_offset = (BYTE(word, 1) & 0x7f) | BYTE(word, 2) << 7;
				pos += 3;
			} else {
				return false;
			}
		} else if (op == DW_CFA_advance_loc1 || op == DW_CFA_advance_loc2) {
			step = op == DW_CFA_advance_loc1 ? BYTE(word, 1) : (u16)(word >> 8);
			pos += op - DW_CFA_advance_loc1 + 2;
			room -= step;
			if (room < 0)
				break;
		} else if (op == DW_CFA_remember_state && !remembered) {
			if (IS_EPILOGUE(word) && skip_epilogue(pos + 3, &pos, insns.end, &room))
				continue;
			kept = now;
			remembered = true;
			pos++;
		} else if (IS_SAVE(word)) {
			u8 place = BYTE(word, 1) - 1;

			if (!place || place > VUNWIND_SAVE_MASK)
				return false;
			now.places[word & 0xf] = place;
			pos += 2;
		} else if (op == DW_CFA_restore_state && remembered) {
			now = kept;
			remembered = false;
			pos++;
		} else {
			u64 len = is_padding(pos, insns.end) ? insns.end - pos :
							       run_other(&now, word);

			if (!len)
				return false;
			pos += len;
		}
	}

	if (room < 0) {
		packed->code.end = vunwind_min(packed->code.end, pc - room);
		room += step;
	}
	packed->code.start = pc - room;
	return pos <= insns.end && pack_layout(&now, &packed->rule);
}
