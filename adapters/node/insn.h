/* SPDX-License-Identifier: MIT */
/* Splitting x86-64 code into instructions, of the kinds that V8 emits. For any context. */
#ifndef VUNWIND_NODE_INSN_H
#define VUNWIND_NODE_INSN_H

#include "../core/memory.h"

/* How many bytes v8_decode() may look at. */
#define INSN_WINDOW		24

/* Registers as instructions number them, and what else an address may start from. */
enum { X86_AX = 0, X86_SP = 4, X86_BP = 5, X86_DI = 7, X86_REGS = 16, X86_IP, X86_NONE };

enum {
	OP_ADD_TO	= 0x01,
	OP_ADD		= 0x03,
	OP_SUB		= 0x2b,
	OP_XOR_TO	= 0x31,
	OP_XOR		= 0x33,
	OP_PUSH		= 0x50,
	OP_POP		= 0x58,
	OP_MOVSXD	= 0x63,
	OP_PUSH_32	= 0x68,
	OP_PUSH_8	= 0x6a,
	OP_BRANCH_8	= 0x70,
	OP_ALU_32	= 0x81,
	OP_ALU_8	= 0x83,
	OP_STORE	= 0x89,
	OP_LOAD		= 0x8b,
	OP_LEA		= 0x8d,
	OP_POP_TO	= 0x8f,
	OP_SET		= 0xb8,
	OP_RET_POP	= 0xc2,
	OP_RET		= 0xc3,
	OP_LEAVE	= 0xc9,
	OP_INT3		= 0xcc,
	OP_CALL		= 0xe8,
	OP_JUMP_32	= 0xe9,
	OP_JUMP_8	= 0xeb,
	OP_INDIRECT	= 0xff,
	OP_UD2		= 0x10b,
	OP_HINT		= 0x11e,
	OP_BRANCH_32	= 0x180,
};

/* What the register field of OP_ALU_* and of OP_INDIRECT means. */
enum { ALU_ADD = 0, ALU_SUB = 5, ALU_CMP = 7 };
enum { INDIRECT_CALL = 2, INDIRECT_JUMP = 4, INDIRECT_PUSH = 6 };

/**
 * struct insn - an instruction
 * @next: the address after it
 * @op: its opcode, plus 0x100 times its map. One that holds a register or a
 *	condition counts as the first of its row.
 * @wide: its operands have 64 bits
 * @thread: it has the prefix for fs
 * @memory: its other operand is in memory, at @base + (@index << @scale) + @disp
 * @reg: its register
 * @base: the other operand's register
 * @index: see @memory
 * @scale: see @memory
 * @disp: see @memory
 * @imm: its constant, or how far it jumps
 */
struct insn {
	uint64_t next;
	uint32_t op;
	bool wide, thread, memory;
	uint8_t reg, base, index, scale;
	int64_t disp, imm;
};

/* Decodes @bytes, which are at @pc. Returns false for what V8 does not emit. */
bool v8_decode(struct insn *insn, const uint8_t *bytes, uint64_t pc);

static inline uint64_t insn_address(const struct insn *insn, const uint64_t *regs)
{
	uint64_t addr = insn->disp;

	if (insn->base == X86_IP)
		addr += insn->next;
	else if (insn->base != X86_NONE)
		addr += regs[insn->base];
	return insn->index == X86_NONE ? addr : addr + (regs[insn->index] << insn->scale);
}

#endif /* VUNWIND_NODE_INSN_H */
