/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of an x86-64 instruction. */
#ifndef _VDSO_VUNWIND_PARSE_H
#define _VDSO_VUNWIND_PARSE_H

#include "../../../../lib/vdso/unwind/reader.h"

#pragma GCC visibility push(hidden)

#define X86_MAX_LENGTH	15

/* An opcode has its map in the second byte. */
#define X86_0F		0x100
#define X86_0F38	0x200
#define X86_0F3A	0x300

#define X86_OPSIZE	(1 << 0)	/* 66 */
#define X86_REP		(1 << 1)	/* f3 */
#define X86_REPNE	(1 << 2)	/* f2 */
#define X86_ADDRSIZE	(1 << 3)	/* 67 */
#define X86_FS		(1 << 4)
#define X86_GS		(1 << 5)
#define X86_NOTRACK	(1 << 6)	/* 3e */
#define X86_VEX		(1 << 7)	/* or EVEX, or XOP */

#define X86_REX_B	1
#define X86_REX_X	2
#define X86_REX_R	4
#define X86_REX_W	8
#define X86_REX		0x40

/* Registers, as an instruction numbers them. */
#define X86_RAX		0
#define X86_RSP		4
#define X86_RBP		5
#define X86_R11		11
#define X86_NR_GPRS	16
#define X86_RIP		16
#define X86_NO_BASE	17

/**
 * struct x86_insn - a parsed instruction
 * @imm: its immediate, with the sign extended, or 0
 * @disp: the displacement of its operand in memory
 * @op: its opcode
 * @length: in bytes
 * @prefixes: X86_OPSIZE and so on, those that VEX stands for included
 * @rex: its REX prefix or the same bits from VEX, or 0
 * @reg: the register in the middle of the ModRM byte. The low bits may extend the opcode.
 * @rm: the other operand's register, which in memory is its base
 * @vvvv: the register that VEX names
 * @memory: the other operand is in memory
 * @indexed: and has an index
 */
struct x86_insn {
	s64 imm;
	s32 disp;
	u16 op;
	u8 length;
	u8 prefixes;
	u8 rex;
	u8 reg;
	u8 rm;
	u8 vvvv;
	bool memory;
	bool indexed;
};

/* Returns false unless a whole instruction of 64-bit mode lies at @pc in @text. May fault. */
bool vunwind_parse(const struct vunwind_range *text, u64 pc, struct x86_insn *x);

#pragma GCC visibility pop

#endif /* _VDSO_VUNWIND_PARSE_H */
