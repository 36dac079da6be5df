/* SPDX-License-Identifier: GPL-2.0 */
/* The A64 instructions that the unwinder knows by sight. */
#ifndef _VDSO_VUNWIND_INSN_H
#define _VDSO_VUNWIND_INSN_H

#include "../../../../lib/vdso/unwind/map.h"

#define A64_NOP			0xd503201f
#define A64_BTI_C		0xd503245f
#define A64_SVC			0xd4000001
#define A64_RET			0xd65f03c0
#define A64_BR_X17		0xd61f0220
#define A64_MOV_X8(nr)		(0xd2800008 | (nr) << 5)
/* stp x16, x30, [sp, #-16]!: the first instruction of a PLT's header, four before its jump. */
#define A64_PLT_PUSH		0xa9bf7bf0
#define A64_PLT_PUSH_TO_JUMP	16

#define A64_IS_B(insn)		(((insn) & 0xfc000000) == 0x14000000)
#define A64_IS_BL(insn)		(((insn) & 0xfc000000) == 0x94000000)
/* With or without authentication. */
#define A64_IS_BLR(insn)	(((insn) & 0xfefff000) == 0xd63f0000)

/* The @width bits of @insn from bit @low up. */
static __always_inline u32 a64_field(u32 insn, unsigned int low, unsigned int width)
{
	return insn >> low & ((1U << width) - 1);
}

static __always_inline s32 a64_signed(u32 insn, unsigned int low, unsigned int width)
{
	return (s32)vunwind_extend(insn >> low, width);
}

/* Where the B or BL at @pc goes. */
static __always_inline u64 a64_branch_target(u64 pc, u32 insn)
{
	return pc + a64_signed(insn, 0, 26) * 4LL;
}

/* The instruction at @pc. Without one that can be read, 0: it is undefined for good. */
static __always_inline u32 a64_fetch(u64 start, u64 end, u64 pc)
{
	return !(pc % 4) && vunwind_within(pc, 4, start, end) ? vunwind_u32(pc) : 0;
}

/* The same in a mapping, which may be execute-only. */
u32 vunwind_peek(const struct vunwind_code *code, u64 pc);

#endif /* _VDSO_VUNWIND_INSN_H */
