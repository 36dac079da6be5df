/* SPDX-License-Identifier: GPL-2.0 */
/* Reading x86-64 machine code, only ever inside the mapping that is given. */
#ifndef _VDSO_VUNWIND_INSN_H
#define _VDSO_VUNWIND_INSN_H

#include "../../../../lib/vdso/unwind/map.h"

#pragma GCC visibility push(hidden)

/* Up to eight bytes of code as vunwind_peek() returns them. */
#define BYTES2(a, b)			((u64)(a) | (u64)(b) << 8)
#define BYTES3(a, b, c)			(BYTES2(a, b) | (u64)(c) << 16)
#define BYTES4(a, b, c, d)		(BYTES2(a, b) | BYTES2(c, d) << 16)

#define ENDBR64				BYTES4(0xf3, 0x0f, 0x1e, 0xfa)
#define SYSCALL				BYTES2(0x0f, 0x05)
#define MOV_15_EAX			BYTES2(0xb8, 0x0f)		/* 5 bytes */
#define MOV_15_RAX			BYTES4(0x48, 0xc7, 0xc0, 0x0f)	/* 7 bytes */
#define MOV_RBX_RSP			BYTES3(0x48, 0x89, 0xdc)
#define MOV_TOP_RDI			BYTES4(0x48, 0x8b, 0x3c, 0x24)
#define MOV_RSP_RBP			BYTES3(0x48, 0x89, 0xe5)
#define LOAD_RSP_RBP			BYTES3(0x48, 0x8b, 0xec)	/* the same */
#define ADD_IMM8_RBP			BYTES3(0x48, 0x83, 0xc5)
#define ADD_IMM32_RBP			BYTES3(0x48, 0x81, 0xc5)
#define MOV_IMM_R11D			BYTES2(0x41, 0xbb)
#define MOVB_IMM_GLOBAL			BYTES2(0xc6, 0x05)		/* 7 bytes */
#define XOR_EBP_EBP			BYTES2(0x31, 0xed)
#define ADD_IMM8_RSP			BYTES3(0x48, 0x83, 0xc4)
#define CALL_R9				BYTES3(0x41, 0xff, 0xd1)
#define CALL_R12			BYTES3(0x41, 0xff, 0xd4)
#define MOV_111_EDI			BYTES2(0xbf, 111)		/* 5 bytes */
#define TEST_EAX			BYTES2(0x85, 0xc0)
#define PUSH_GOT			BYTES2(0xff, 0x35)
#define JMP_GOT				BYTES2(0xff, 0x25)
#define CMP_R11_RSP			BYTES3(0x4c, 0x39, 0xdc)
#define PAUSE_LFENCE			BYTES4(0xf3, 0x90, 0x0f, 0xae)
#define MOV_RAX_TOP			BYTES4(0x48, 0x89, 0x04, 0x24)
#define ADD_RAX_RAX			BYTES3(0x48, 0x01, 0xc0)

#define OP_PUSH		0x50
#define OP_PUSH_RBP	0x55
#define OP_POP		0x58
#define OP_POP_RBP	0x5d
#define OP_POP_RDI	0x5f
#define OP_JE8		0x74
#define OP_JNE8		0x75
#define OP_JL8		0x7c
#define OP_NOP		0x90
#define OP_RET		0xc3
#define OP_CALL		0xe8
#define OP_JMP32	0xe9
#define OP_JMP8		0xeb
#define OP_BND		0xf2
#define OP_GROUP5	0xff

/* The 8 bytes at @addr, with zero for any that cannot be read from @code. */
u64 vunwind_peek(const struct vunwind_code *code, u64 addr);
u64 vunwind_peek_at_edge(const struct vunwind_code *code, u64 addr);

/* The same, where a call would cost too much. */
static __always_inline u64 peek(const struct vunwind_code *code, u64 addr)
{
	if (!(code->map.flags & VUNWIND_MAP_READ))
		return 0;
	if (likely(vunwind_within(addr, 8, code->map.start, code->map.end)))
		return vunwind_u64(addr);
	return vunwind_peek_at_edge(code, addr);
}

static __always_inline bool starts(u64 bytes, u64 pattern, unsigned int len)
{
	return bytes << (64 - 8 * len) == pattern << (64 - 8 * len);
}

/* The length of the ModRM byte that starts @bytes, with its SIB byte and displacement. */
static inline unsigned int operand_length(u64 bytes)
{
	u8 mod = bytes >> 6 & 3, rm = bytes & 7, base = bytes >> 8 & 7;
	unsigned int len = rm == 4 ? 2 : 1;

	if (mod == 3)
		return 1;
	if (mod == 1)
		return len + 1;
	return mod == 2 || rm == 5 || (rm == 4 && base == 5) ? len + 4 : len;
}

#pragma GCC visibility pop

#endif /* _VDSO_VUNWIND_INSN_H */
