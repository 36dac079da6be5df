// SPDX-License-Identifier: GPL-2.0
/*
 * A shortcut from the call frame instructions that x86-64 compilers write, straight to
 * a function's outline. It stops at anything else, and must otherwise agree with the
 * interpreter in lib/vdso/unwind/cfi.c.
 */
#include "../../../../lib/vdso/unwind/cfi.h"
#include "../../../../lib/vdso/unwind/sketch.h"

/**
 * struct layout - what an outline keeps of a row
 * @cfa_reg: the register to which the CFA is relative
 * @cfa_offset: what to add to that
 * @fp_place: 0, or N if fp is saved at CFA - 8 - 8 * N
 */
struct layout {
	u32 cfa_reg;
	u32 cfa_offset;
	u32 fp_place;
};

/* The most instructions in an epilogue that run_epilogue() takes. */
#define MAX_POPS	12

/* A row for @now that ends nowhere, or 0 if there can be none. */
static __always_inline u32 row_of(const struct layout *now)
{
	if (likely(now->cfa_reg == VUNWIND_SP && now->cfa_offset - 8 <= VUNWIND_ROW_MAX_SIZE - 8))
		return vunwind_row_make(now->cfa_offset, now->fp_place);
	if (now->cfa_reg == VUNWIND_FP && now->cfa_offset == 16 && now->fp_place == 1)
		return vunwind_row_make(0, 1);
	return 0;
}

static __always_inline bool advance(struct vunwind_sketch *s, const struct layout *now, s64 length)
{
	if (!vunwind_sketch_advance(s, length))
		return true;
	return vunwind_sketch_add(s, row_of(now));
}

/* Instructions, as they start a word. A short one has an operand below 128. */
#define IS_ADVANCE(word)	((u8)((word) - DW_CFA_advance_loc) <= DW_CFA_OPERAND)
#define IS_SAVE(word)		(((word) & 0x80f0) == DW_CFA_offset)
#define IS_RESTORE(word)	((u8)((word) - DW_CFA_restore) < VUNWIND_PC)
#define IS_SHORT(word, op)	(((word) & 0x80ff) == (op))
#define IS_PUSH_OR_POP(word)	(((word) & 0x80ffc0) == \
				 (DW_CFA_def_cfa_offset << 8 | DW_CFA_advance_loc))
#define IS_EPILOGUE(word)	(((word) & 0x80ffff) == \
				 (DW_CFA_def_cfa_offset << 8 | DW_CFA_remember_state))
#define IS_EPILOGUE_END(word)	(((word) & 0xffc0) == \
				 (DW_CFA_restore_state << 8 | DW_CFA_advance_loc))

#define BYTE(word, nr)		((u8)((word) >> 8 * (nr)))

/* Runs an instruction that changes only @now. Returns its length, or 0 if it is none. */
static __always_inline unsigned int run_other(struct layout *now, u32 word)
{
	if (IS_SHORT(word, DW_CFA_def_cfa_offset)) {
		now->cfa_offset = BYTE(word, 1);
		return 2;
	}
	if ((word & 0x8000ff) == DW_CFA_def_cfa_offset) {
		now->cfa_offset = (BYTE(word, 1) & 0x7f) | BYTE(word, 2) << 7;
		return 3;
	}
	if (IS_RESTORE(word)) {
		if ((word & 0xf) == VUNWIND_FP)
			now->fp_place = 0;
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

/* Only the place of fp matters. Returns false if a row cannot say what @word does. */
static __always_inline bool run_save(struct layout *now, u32 word)
{
	if (likely((word & 0xe) != VUNWIND_FP))
		return true;
	now->fp_place = BYTE(word, 1) - 1;
	return (word & 0xf) == VUNWIND_FP && now->fp_place - 1 < VUNWIND_ROW_MAX_PLACE;
}

/*
 * Most rows are those of an epilogue in mid-function: pops between remember_state and
 * restore_state, which leave the layout as it was. Runs one whose first @word is at
 * *@pos, if it is that simple, and lies wholly before the outline or wholly inside it.
 */
static __always_inline bool run_epilogue(struct vunwind_sketch *s, const struct layout *now,
					 u32 word, u64 *pos, u64 end)
{
	u64 from = *pos + 3, last = vunwind_min(end, from + 3 * MAX_POPS);
	u32 sizes = word, *next = s->next;
	s64 at = s->at;

	if (at < s->start) {
		for (; from < last; from += 3) {
			word = vunwind_u32(from);
			at += word & DW_CFA_OPERAND;
			if (!IS_PUSH_OR_POP(word))
				break;
		}
		if (at > s->start)
			return false;
	} else {
		if (now->cfa_reg != VUNWIND_SP || next >= s->rows + VUNWIND_MAX_ROWS - MAX_POPS)
			return false;
		/* Each row has the size that the word before it gave. */
		for (; from < last && BYTE(sizes, 2) >= 8; from += 3, sizes = word) {
			word = vunwind_u32(from);
			at += word & DW_CFA_OPERAND;
			*next++ = vunwind_row_make(BYTE(sizes, 2), now->fp_place) |
				  at << VUNWIND_ROW_END_SHIFT;
			if (!IS_PUSH_OR_POP(word))
				break;
		}
		if (at >= s->end)
			return false;
	}
	if (!IS_EPILOGUE_END(word))
		return false;

	s->at = at;
	s->next = next;
	*pos = from + 2;
	return true;
}

#define MAX_PUSHES		6
#define PUSH_MASK		0xfff0ffffc0ULL
#define PUSH(place)		((1ULL + (place)) << 32 | (u64)DW_CFA_offset << 24 | \
				 (8 + 8 * (place)) << 16 | DW_CFA_def_cfa_offset << 8 | \
				 DW_CFA_advance_loc)

/*
 * Runs the pushes with which most functions start, if the outline does too. The Nth
 * is an advance, a CFA offset of 8 + 8 * N, and a save in the word that it adds.
 */
static __always_inline u64 run_pushes(struct vunwind_sketch *s, struct layout *now, u64 pos,
				      u64 end)
{
	unsigned int place;

	if (s->at != s->start)
		return pos;

#pragma GCC unroll 6
	for (place = 1; place <= MAX_PUSHES && pos < end; place++, pos += 5) {
		u64 word = vunwind_u64(pos);
		s64 at = s->at + (s64)(word & DW_CFA_OPERAND);
		u8 reg = BYTE(word, 3) & 0xf;

		if ((word & PUSH_MASK) != PUSH(place) || at >= s->end || reg == VUNWIND_SP)
			break;
		*s->next++ = vunwind_row_make(8 * place, now->fp_place) |
			     at << VUNWIND_ROW_END_SHIFT;
		s->at = at;
		now->cfa_offset = 8 + 8 * place;
		if (reg == VUNWIND_FP)
			now->fp_place = place;
	}
	return pos;
}

/* Returns where it has stopped: past the end if an instruction straddles that. */
static __always_inline u64 run(struct vunwind_sketch *s, u64 pos, u64 end)
{
	struct layout now = { .cfa_reg = VUNWIND_SP, .cfa_offset = 8 }, kept = now;
	bool remembered = false;

	pos = run_pushes(s, &now, pos, end);
	while (pos < end) {
		u32 word = vunwind_u32(pos);
		u8 op = word;

		/* The commonest come first. */
		if (likely(IS_PUSH_OR_POP(word))) {
			if (!advance(s, &now, word & DW_CFA_OPERAND))
				return pos;
			now.cfa_offset = BYTE(word, 2);
			pos += 3;
		} else if (IS_SAVE(word)) {
			if (!run_save(&now, word))
				return pos;
			pos += 2;
		} else if (op == DW_CFA_remember_state) {
			if (remembered)
				return pos;
			if (IS_EPILOGUE(word) && run_epilogue(s, &now, word, &pos, end))
				continue;
			kept = now;
			remembered = true;
			pos++;
		} else if (IS_ADVANCE(word)) {
			if (!advance(s, &now, word & DW_CFA_OPERAND))
				return pos;
			pos++;
		} else if (op == DW_CFA_advance_loc1 || op == DW_CFA_advance_loc2) {
			pos += op - DW_CFA_advance_loc1 + 2;
			if (!advance(s, &now, op == DW_CFA_advance_loc1 ? BYTE(word, 1) :
									  (u16)(word >> 8)))
				return pos;
		} else if (op == DW_CFA_restore_state && remembered) {
			now = kept;
			remembered = false;
			pos++;
		} else {
			u64 len = op || !is_padding(pos, end) ? run_other(&now, word) : end - pos;

			if (!len)
				return pos;
			pos += len;
		}
	}
	advance(s, &now, s->end - s->at);
	return pos;
}

bool vunwind_outline_cfi(struct vunwind_cursor insns, u64 function, u64 pc,
			 struct vunwind_outline *outline)
{
	struct vunwind_sketch s = vunwind_sketch_start(outline, function, pc);

	/* No code lies there, and the sums could wrap. */
	if ((s64)pc < 0 || run(&s, insns.pos, insns.end) > insns.end)
		return false;
	return vunwind_sketch_finish(&s, pc, outline);
}
