/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For an architecture to supply: an instruction, reduced to what a frame depends on.
 * Code is hostile like a table, and may change under the reader or fault.
 */
#ifndef _VDSO_UNWIND_INSN_H
#define _VDSO_UNWIND_INSN_H

#include "frame.h"
#include "reader.h"

#pragma GCC visibility push(hidden)

enum vunwind_flow {
	VUNWIND_FLOW_NEXT,
	VUNWIND_FLOW_BRANCH,	/* to the target, or to the next instruction */
	VUNWIND_FLOW_CALL,	/* of the target, or of something unknown if that is 0 */
	VUNWIND_FLOW_JUMP,	/* to the target */
	VUNWIND_FLOW_SWITCH,	/* to a case of this function */
	VUNWIND_FLOW_RETURN,	/* and then the caller's sp is higher by the offset */
	VUNWIND_FLOW_TAIL,	/* to another function, which returns in place of this one */
	VUNWIND_FLOW_INDIRECT,	/* a switch or a tail call */
	VUNWIND_FLOW_STOP,	/* it traps, or is no instruction */
};

enum vunwind_move {
	VUNWIND_MOVE_NONE,
	VUNWIND_MOVE_SET,	/* reg = base + offset */
	VUNWIND_MOVE_LOAD,	/* reg = *(base + offset) */
	VUNWIND_MOVE_STORE,	/* *(base + offset) = reg */
};

/* In place of a register: a value that is not known. */
#define VUNWIND_NO_REG		VUNWIND_NR_REGS

/* The registers that a function has at its return as it had at its entry. */
#define VUNWIND_PRESERVED	(VUNWIND_CALLEE_SAVED | \
				 (VUNWIND_HAS_LINK ? VUNWIND_REG(VUNWIND_RA) : 0))

/**
 * struct vunwind_insn - one instruction; it reads all its registers before it writes any
 * @next: the address after it
 * @target: see @flow
 * @clobbers: VUNWIND_REG() of those but sp that get a value which is not known
 * @offset: see @move and @flow
 * @sp_offset: sp becomes @sp_base plus this, unless @move loads it. A call leaves it alone.
 * @sp_base: a register
 * @flow: an enum vunwind_flow
 * @move: an enum vunwind_move
 * @reg: see @move
 * @base: likewise
 * @system_call: it is one
 * @padding: it is one that fills the gap between two functions
 * @pair: with VUNWIND_MOVES_PAIRS, 1 + the register that moves with the next word; or 0
 */
struct vunwind_insn {
	u64 next;
	u64 target;
	u64 clobbers;
	s32 offset;
	s32 sp_offset;
	u8 sp_base;
	u8 flow;
	u8 move;
	u8 reg;
	u8 base;
	bool system_call;
	bool padding;
	u8 pair;
};

static __always_inline bool vunwind_insn_moves_sp(const struct vunwind_insn *insn)
{
	return insn->sp_base != VUNWIND_SP || insn->sp_offset;
}

/* Describes the instruction at @pc. It reads nothing outside @text, and makes progress. */
void vunwind_decode(const struct vunwind_range *text, u64 pc, struct vunwind_insn *insn);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_INSN_H */
