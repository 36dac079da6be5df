// SPDX-License-Identifier: GPL-2.0
/*
 * A shortcut from the call frame instructions that arm64 compilers write, straight to
 * a function's outline. It stops at anything else, and must otherwise agree with the
 * interpreter in lib/vdso/unwind/cfi.c.
 */
#include "../../../../lib/vdso/unwind/cfi.h"
#include "../../../../lib/vdso/unwind/sketch.h"

/**
 * struct layout - what an outline keeps of a row
 * @cfa_reg: the register to which the CFA is relative
 * @cfa_offset: what to add to that
 * @fp: how many words below the CFA fp is saved, or 0
 * @lr: the same for the link register
 */
struct layout {
	u64 cfa_reg;
	u64 cfa_offset;
	u64 fp;
	u64 lr;
};

/* A row for @now that ends nowhere, or 0 if there can be none. */
static u32 row_of(const struct layout *now)
{
	u64 size = now->cfa_offset / 8, below = size - now->lr;
	enum vunwind_shape shape = now->fp ? VUNWIND_SHAPE_RECORD : VUNWIND_SHAPE_LINK;

	if (now->cfa_offset % 8 || size > VUNWIND_ROW_MAX_SIZE || now->lr > size || now->fp > size ||
	    (now->fp && (!now->lr || now->fp != now->lr + 1)))
		return 0;
	if (now->cfa_reg == VUNWIND_FP && now->fp && now->fp == size)
		return vunwind_row_make(size, 1, VUNWIND_SHAPE_FP);
	if (now->cfa_reg != VUNWIND_SP)
		return 0;
	if (!now->lr)
		return vunwind_row_make(size, 0, VUNWIND_SHAPE_LEAF);
	if (below <= VUNWIND_ROW_MAX_PLACE)
		return vunwind_row_make(size, (s32)below, shape);
	return now->lr <= VUNWIND_ROW_MAX_PLACE ? vunwind_row_make(size, -(s32)now->lr, shape) : 0;
}

/* Ends the current row after @length bytes. Returns false if that ends the outline. */
static bool advance(struct vunwind_sketch *s, const struct layout *now, s64 length)
{
	u32 row;

	if (!vunwind_sketch_advance(s, length))
		return true;
	row = row_of(now);
	/* Most rows differ from the one before only in registers that an outline leaves out. */
	if (s->next > s->rows && (s->next[-1] & ((1U << VUNWIND_ROW_END_SHIFT) - 1)) == row && row)
		s->next--;
	return vunwind_sketch_add(s, row);
}

/* Notes that @reg is @words below the CFA, or with 0 that it is not saved. */
static __always_inline bool place(struct layout *now, u64 reg, u64 words)
{
	if (reg == VUNWIND_FP)
		now->fp = words;
	else if (reg == VUNWIND_RA)
		now->lr = words;
	return reg != VUNWIND_SP;
}

static __always_inline bool save(struct layout *now, u64 reg, struct vunwind_cursor *c)
{
	u64 words = cursor_uleb(c);

	return words - 1 < VUNWIND_MAX_WORDS && place(now, reg, words);
}

/* Runs an instruction that changes only @now. Returns false if @op is none. */
static __always_inline bool run_other(struct layout *now, u8 op, struct vunwind_cursor *c)
{
	switch (op) {
	case DW_CFA_offset ... DW_CFA_offset + DW_CFA_OPERAND:
		return save(now, op & DW_CFA_OPERAND, c);
	case DW_CFA_restore ... DW_CFA_restore + DW_CFA_OPERAND:
		return place(now, op & DW_CFA_OPERAND, 0);
	case DW_CFA_offset_extended:
		return save(now, cursor_uleb(c), c);
	case DW_CFA_restore_extended:
		return place(now, cursor_uleb(c), 0);
	case DW_CFA_def_cfa:
		now->cfa_reg = cursor_uleb(c);
		fallthrough;
	case DW_CFA_def_cfa_offset:
		now->cfa_offset = cursor_uleb(c);
		return now->cfa_offset <= VUNWIND_MAX_WORDS * 8ULL;
	case DW_CFA_def_cfa_register:
		now->cfa_reg = cursor_uleb(c);
		return true;
	}
	return op == DW_CFA_nop || vunwind_cfa_ignored(op);
}

/* Returns false if an instruction runs past the end of @c. */
static __always_inline bool run(struct vunwind_sketch *s, struct vunwind_cursor c)
{
	struct layout now = { .cfa_reg = VUNWIND_SP }, kept = now;
	bool remembered = false, more = true;

	while (more && cursor_more(&c)) {
		u8 op = cursor_u8(&c);

		if ((op & ~DW_CFA_OPERAND) == DW_CFA_advance_loc) {
			more = advance(s, &now, (s64)(op & DW_CFA_OPERAND) * VUNWIND_CODE_FACTOR);
		} else if (op == DW_CFA_advance_loc1 || op == DW_CFA_advance_loc2) {
			more = advance(s, &now, (s64)cursor_uint(&c, op - DW_CFA_advance_loc1 + 1) *
						VUNWIND_CODE_FACTOR);
		} else if (op == DW_CFA_remember_state && !remembered) {
			kept = now;
			remembered = true;
		} else if (op == DW_CFA_restore_state && remembered) {
			now = kept;
			remembered = false;
		} else {
			more = run_other(&now, op, &c);
		}
	}
	if (more)
		advance(s, &now, s->end - s->at);
	return cursor_ok(&c);
}

bool vunwind_outline_cfi(struct vunwind_cursor insns, u64 function, u64 pc,
			 struct vunwind_outline *outline)
{
	struct vunwind_sketch s = vunwind_sketch_start(outline, function, pc);

	/* No code lies there, and the sums could wrap. */
	return (s64)pc >= 0 && run(&s, insns) && vunwind_sketch_finish(&s, pc, outline);
}
