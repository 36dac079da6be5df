// SPDX-License-Identifier: GPL-2.0
/*
 * The interpreter of DWARF call frame instructions.
 *
 * It keeps no stack of rows. Between DW_CFA_remember_state and its matching
 * DW_CFA_restore_state, either the address is reached, and the old row is never
 * needed, or it is not, and nothing in there matters. So it looks ahead, and
 * then either enters the stretch for good or skips it. A compiler brackets
 * every early epilogue like this, which makes skipping the common case.
 */
#include "cfi.h"
#include "eh-pointer.h"

/* Each stretch that is entered has been read once more: this bounds the time. */
#define MAX_ENTERED	32

/**
 * struct cfi - the interpreter
 * @cie: the factors
 * @initial: the row after the CIE's instructions, or NULL while they run
 * @row: the row so far
 * @insns: the instructions, while a rare one is decoded
 * @loc: the address reached, likewise
 * @cfa_offset: the last offset given for the CFA, which outlives an expression
 */
struct cfi {
	const struct vunwind_cie *cie;
	const struct vunwind_row *initial;
	struct vunwind_row *row;
	struct vunwind_cursor insns;
	u64 loc;
	s32 cfa_offset;
};

static __always_inline s32 narrow(struct vunwind_cursor *c, u64 value)
{
	return (s32)((s64)value == (s32)value ? value : cursor_fail(c));
}

/* A register that we do not track gets a number that is never valid. */
static __always_inline u16 read_reg(struct vunwind_cursor *c)
{
	return vunwind_min(cursor_uleb(c), VUNWIND_NR_REGS);
}

static noinline u64 uleb(struct cfi *cfi)
{
	return cursor_uleb(&cfi->insns);
}

static noinline u64 sleb(struct cfi *cfi)
{
	return cursor_sleb(&cfi->insns);
}

static s32 factored(struct cfi *cfi, u64 value)
{
	return narrow(&cfi->insns, value * cfi->cie->data_align);
}

/* Steps over an expression, and returns a rule that refers to it. */
static struct vunwind_rule expression(struct cfi *cfi, u16 deref)
{
	s32 offset = narrow(&cfi->insns, cfi->insns.pos - cfi->row->base);

	cursor_skip(&cfi->insns, uleb(cfi));
	return vunwind_rule(VUNWIND_RULE_EXPR | deref, 0, offset);
}

static __always_inline void restore(struct cfi *cfi, unsigned int reg)
{
	if (reg >= VUNWIND_NR_REGS)
		return;
	if (cfi->initial && (cfi->initial->ruled & VUNWIND_REG(reg)))
		vunwind_row_set(cfi->row, reg, cfi->initial->regs[reg]);
	else
		cfi->row->ruled &= ~VUNWIND_REG(reg);
}

/* The rule that @op gives a register. An unknown @op spoils the cursor. */
static struct vunwind_rule read_rule(struct cfi *cfi, u8 op)
{
	switch (op) {
	case DW_CFA_offset_extended:
		return vunwind_rule(VUNWIND_RULE_SAVED, 0, factored(cfi, uleb(cfi)));
	case DW_CFA_offset_extended_sf:
		return vunwind_rule(VUNWIND_RULE_SAVED, 0, factored(cfi, sleb(cfi)));
	case DW_CFA_GNU_negative_offset_extended:
		return vunwind_rule(VUNWIND_RULE_SAVED, 0, factored(cfi, -uleb(cfi)));
	case DW_CFA_val_offset:
		return vunwind_rule(VUNWIND_RULE_CFA, 0, factored(cfi, uleb(cfi)));
	case DW_CFA_val_offset_sf:
		return vunwind_rule(VUNWIND_RULE_CFA, 0, factored(cfi, sleb(cfi)));
	case DW_CFA_register:
		return vunwind_rule(VUNWIND_RULE_REG, read_reg(&cfi->insns), 0);
	case DW_CFA_expression:
		return expression(cfi, VUNWIND_RULE_DEREF);
	case DW_CFA_val_expression:
		return expression(cfi, 0);
	case DW_CFA_undefined:
		break;
	default:
		cursor_fail(&cfi->insns);
	}
	return vunwind_rule(VUNWIND_RULE_UNDEFINED, 0, 0);
}

/* Runs an instruction whose first operand is a register. */
static void run_on_register(struct cfi *cfi, u8 op)
{
	u16 reg = read_reg(&cfi->insns);
	struct vunwind_row *row = cfi->row;
	struct vunwind_rule rule;

	switch (op) {
	case DW_CFA_def_cfa:
		cfi->cfa_offset = narrow(&cfi->insns, uleb(cfi));
		break;
	case DW_CFA_def_cfa_sf:
		cfi->cfa_offset = factored(cfi, sleb(cfi));
		break;
	case DW_CFA_def_cfa_register:
		break;
	case DW_CFA_restore_extended:
		restore(cfi, reg);
		return;
	case DW_CFA_same_value:
		row->ruled &= ~VUNWIND_REG(reg);
		return;
	default:
		rule = read_rule(cfi, op);
		if (reg < VUNWIND_NR_REGS)
			vunwind_row_set(row, reg, rule);
		return;
	}
	row->cfa = vunwind_rule(VUNWIND_RULE_REG, reg, 0);
}

static noinline void run_rare(struct cfi *cfi, u8 op)
{
	u64 loc;

	switch (op) {
	case DW_CFA_set_loc:
		loc = vunwind_eh_address(&cfi->insns, cfi->cie->encoding);
		if (loc < cfi->loc)
			cursor_fail(&cfi->insns);
		cfi->loc = loc;
		break;
	case DW_CFA_advance_loc4:
		cfi->loc += cursor_uint(&cfi->insns, 4) * cfi->cie->code_align;
		break;
	case DW_CFA_def_cfa_offset_sf:
		cfi->cfa_offset = factored(cfi, sleb(cfi));
		break;
	case DW_CFA_def_cfa_expression:
		cfi->row->cfa = expression(cfi, 0);
		break;
	case DW_CFA_GNU_args_size:
		uleb(cfi);
		break;
	case DW_CFA_restore_state:
		/* Every one that has a match is skipped. */
		cursor_fail(&cfi->insns);
		break;
	default:
		if (!vunwind_cfa_ignored(op))
			run_on_register(cfi, op);
	}
}

/* The loops below keep the cursor and the address in registers, and lend them. */
static __always_inline u64 lend(struct cfi *cfi, struct vunwind_cursor *c, u64 loc, u8 op)
{
	cfi->insns = *c;
	cfi->loc = loc;
	run_rare(cfi, op);
	*c = cfi->insns;
	return cfi->loc;
}

/*
 * Follows DW_CFA_remember_state. If the match takes effect at or below @pc,
 * moves the interpreter to just after that and returns true.
 */
static noinline bool skip_remembered(struct cfi *cfi, u64 pc)
{
	u64 align = cfi->cie->code_align, loc = cfi->loc, depth = 1;
	struct vunwind_cursor c = cfi->insns;

	while (cursor_more(&c) && loc <= pc) {
		u8 op = cursor_u8(&c);

		if ((op & ~DW_CFA_OPERAND) == DW_CFA_advance_loc) {
			loc += (op & DW_CFA_OPERAND) * align;
		} else if (op == DW_CFA_def_cfa_offset || (op & ~DW_CFA_OPERAND) == DW_CFA_offset) {
			cursor_uleb(&c);
		} else if (op == DW_CFA_restore_state) {
			if (--depth)
				continue;
			cfi->insns = c;
			cfi->loc = loc;
			return true;
		} else if (op == DW_CFA_remember_state) {
			depth++;
		} else if (op == DW_CFA_advance_loc1 || op == DW_CFA_advance_loc2) {
			loc += cursor_uint(&c, op - DW_CFA_advance_loc1 + 1) * align;
		} else if (op != DW_CFA_nop && op < DW_CFA_restore) {
			struct vunwind_row unused;
			struct cfi ahead = *cfi;

			unused.base = cfi->row->base;
			unused.ruled = 0;
			ahead.row = &unused;
			loc = lend(&ahead, &c, loc, op);
		}
	}
	return false;
}

/* Runs @c from the row's start, and narrows the row to the one with @pc. */
static bool run(struct cfi *cfi, struct vunwind_cursor c, u64 pc)
{
	struct vunwind_row *row = cfi->row;
	u64 align = cfi->cie->code_align, loc = row->start, next;
	unsigned int entered = 0;

	while (cursor_more(&c)) {
		u8 op = cursor_u8(&c), operand = op & DW_CFA_OPERAND;

		if (op - operand == DW_CFA_advance_loc) {
			next = loc + operand * align;
		} else if (op == DW_CFA_def_cfa_offset) {
			cfi->cfa_offset = narrow(&c, cursor_uleb(&c));
			continue;
		} else if (op - operand == DW_CFA_offset) {
			s32 offset = narrow(&c, cursor_uleb(&c) * cfi->cie->data_align);

			if (operand < VUNWIND_NR_REGS)
				vunwind_row_set(row, operand,
						vunwind_rule(VUNWIND_RULE_SAVED, 0, offset));
			continue;
		} else if (op == DW_CFA_advance_loc1 || op == DW_CFA_advance_loc2) {
			next = loc + cursor_uint(&c, op - DW_CFA_advance_loc1 + 1) * align;
		} else if (op == DW_CFA_remember_state) {
			cfi->insns = c;
			cfi->loc = loc;
			if (!skip_remembered(cfi, pc) && ++entered > MAX_ENTERED)
				return false;
			c = cfi->insns;
			next = cfi->loc;
		} else if (op >= DW_CFA_restore) {
			restore(cfi, operand);
			continue;
		} else if (op == DW_CFA_nop) {
			continue;
		} else {
			next = lend(cfi, &c, loc, op);
		}

		if (next > pc) {
			row->end = vunwind_min(row->end, next);
			break;
		}
		loc = next;
	}
	row->start = loc;
	return cursor_ok(&c);
}

static noinline bool run_cie(struct cfi *cfi, struct vunwind_row *initial)
{
	struct vunwind_row *row = cfi->row;
	unsigned int reg;

	row->ruled = 0;
	row->cfa = vunwind_rule(VUNWIND_RULE_UNDEFINED, 0, 0);
	cfi->cfa_offset = 0;
	if (!run(cfi, cfi->cie->insns, row->start))
		return false;

	initial->ruled = row->ruled;
	for (reg = 0; reg < VUNWIND_NR_REGS; reg++)
		if (row->ruled & VUNWIND_REG(reg))
			initial->regs[reg] = row->regs[reg];
	return true;
}

/* Assembly code may return through @column, in place of the link register. */
static void return_through(struct vunwind_row *row, u8 column)
{
	if (row->ruled & VUNWIND_REG(column))
		vunwind_row_set(row, VUNWIND_RA, row->regs[column]);
	else
		vunwind_row_set(row, VUNWIND_RA, vunwind_rule(VUNWIND_RULE_REG, column, 0));
}

int vunwind_cfi_run(const struct vunwind_cie *cie, struct vunwind_cursor insns,
		    u64 pc, struct vunwind_row *row)
{
	struct vunwind_row initial;
	u64 end = row->end;
	struct cfi cfi;

	cfi.cie = cie;
	cfi.initial = NULL;
	cfi.row = row;
	cfi.cfa_offset = VUNWIND_RA_SIZE;
	vunwind_row_init(row, VUNWIND_SP, VUNWIND_RA_SIZE);
	initial.ruled = row->ruled;
	initial.regs[VUNWIND_RA] = row->regs[VUNWIND_RA];
	row->signal = cie->signal;

	if (!cie->usual && (!run_cie(&cfi, &initial) || row->end != end))
		return UNWIND_UPCALL_BAD_TABLE;
	cfi.initial = &initial;
	if (!run(&cfi, insns, pc))
		return UNWIND_UPCALL_BAD_TABLE;

	if (row->cfa.how == VUNWIND_RULE_REG)
		row->cfa.offset = cfi.cfa_offset;
	if (VUNWIND_HAS_LINK && cie->column != VUNWIND_RA)
		return_through(row, cie->column);
	if (vunwind_row_is_root(row))
		return 0;
	/* After ".cfi_startproc simple" a table can cover code and say nothing. */
	if (row->cfa.how == VUNWIND_RULE_UNDEFINED ||
	    !(VUNWIND_HAS_LINK || (row->ruled & VUNWIND_REG(VUNWIND_RA))))
		return UNWIND_UPCALL_NO_TABLE;
	return 0;
}
