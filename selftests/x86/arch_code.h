/* SPDX-License-Identifier: GPL-2.0 */
/* Code for tests to copy into memory of their own, as a JIT or a loader would. */
#ifndef SELFTESTS_UNWIND_UPCALL_ARCH_CODE_H
#define SELFTESTS_UNWIND_UPCALL_ARCH_CODE_H

#include <linux/unwind_upcall.h>
#include <stddef.h>

/* A JIT's function that calls its argument. No table or frame pointer tells, nor its code. */
static const unsigned char jit_code[] = {
	0x55,				/* push rbp */
	0x31, 0xed,			/* xor ebp, ebp */
	0x48, 0x83, 0xec, 0x20,		/* sub rsp, 32 */
	0xff, 0xd7,			/* call rdi */
	0x48, 0x8d, 0x64, 0x2c, 0x20,	/* lea rsp, [rsp + rbp + 32] */
	0x5d, 0xc3,			/* pop rbp; ret */
};

#define JIT_RETURN	9
#define JIT_FRAME	48
#define JIT_TABLE	64

/* SFrame 2 for it, JIT_TABLE bytes further on: one row, for the time of the call. */
static const unsigned char jit_table[] = {
	0xe2, 0xde, 2, 1, 3, 0, -8, 0,  1, 0, 0, 0,  1, 0, 0, 0,  4, 0, 0, 0,
	0, 0, 0, 0,  20, 0, 0, 0,
	-JIT_TABLE, -1, -1, -1,  sizeof(jit_code), 0, 0, 0,  0, 0, 0, 0,  1, 0, 0, 0,  0, 0, 0, 0,
	7, 0x05, JIT_FRAME, -16,
};

/* A plug-in whose callback counts in *arg for as long as it is let. */
static const unsigned char plugin_code[] = {
	0x48, 0x8b, 0x47, offsetof(struct unwind_upcall_context, arg),	/* mov rax, ctx->arg */
	0xff, 0x00,							/* 1: incl (rax) */
	0xeb, 0xfc,							/* jmp 1b */
};

#endif
