/* SPDX-License-Identifier: MIT */
/*
 * Reads A64 code for the addresses that it uses. Not for callbacks.
 *
 * An address takes several instructions to make, which the compiler spreads among
 * others. So this follows what is known of each register, in the order of the
 * text. It takes no branch, which suits the short paths that it is used on.
 */
#ifndef VUNWIND_TRACK_H
#define VUNWIND_TRACK_H

#include "../scan.h"

#define TRACK_LR		30
#define TRACK_SP		31
#define TRACK_NONE		32

/**
 * struct value - what a register holds
 * @base: what @number is added to. ON_STACK is the stack pointer at the first instruction.
 * @number: see there
 */
struct value {
	enum { UNKNOWN, ON_ZERO, ON_THREAD, ON_STACK } base;
	uint64_t number;
};

/* Loads and stores are those of whole general registers. */
enum insn_kind {
	INSN_OTHER,
	INSN_ADD,
	INSN_MOVE,
	INSN_LOAD,
	INSN_STORE,
	INSN_JUMP,
	INSN_CALL,
	INSN_INDIRECT_JUMP,
	INSN_INDIRECT_CALL,
	INSN_RETURN,
};

/**
 * struct track - a place in some code, after an instruction
 * @object: loads from it are followed
 * @code: what is still to be read
 * @regs: x0 to x30, and sp
 * @kind: that of the instruction
 * @operands: the registers that it has written, loaded or stored; or TRACK_NONE
 * @value: its result, the address of its first operand, its target, or a call's x0
 */
struct track {
	const struct object *object;
	struct span code;
	struct value regs[TRACK_NONE];
	enum insn_kind kind;
	unsigned int operands[2];
	struct value value;
};

/* Starts on no more than the first @max_insns of @code. */
void track_start(struct track *track, const struct object *object, struct span code,
		 unsigned int max_insns);

/* Takes one instruction. Returns false at the end. */
bool track_next(struct track *track);

/* Goes on to the next instruction of this @kind. Returns false if there is none. */
bool track_to(struct track *track, enum insn_kind kind);

/* Goes on to the next load or store, by @kind, of @reg in the stack; and gives its @offset. */
bool track_to_slot(struct track *track, enum insn_kind kind, unsigned int reg, int64_t *offset);

static inline uint64_t known_number(struct value value)
{
	return value.base == ON_ZERO ? value.number : 0;
}

#endif /* VUNWIND_TRACK_H */
