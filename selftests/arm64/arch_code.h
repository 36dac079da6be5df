/* SPDX-License-Identifier: GPL-2.0 */
/* Code for tests to copy into memory of their own, as a JIT or a loader would. */
#ifndef SELFTESTS_UNWIND_UPCALL_ARCH_CODE_H
#define SELFTESTS_UNWIND_UPCALL_ARCH_CODE_H

#include <linux/unwind_upcall.h>
#include <stddef.h>

/* A JIT's function that calls its argument. No table or frame pointer tells, nor its code. */
static const __u32 jit_code[] = {
	0xa9bf7bfd,	/* stp x29, x30, [sp, #-16]! */
	0xd280001d,	/* mov x29, #0 */
	0xd10083ff,	/* sub sp, sp, #32 */
	0xd63f0000,	/* blr x0 */
	0x910083a1,	/* add x1, x29, #32 */
	0x8b2163ff,	/* add sp, sp, x1 */
	0xa8c17bfd,	/* ldp x29, x30, [sp], #16 */
	0xd65f03c0,	/* ret */
};

#define JIT_RETURN	16
#define JIT_FRAME	48
#define JIT_TABLE	64

/* SFrame 2 for it, JIT_TABLE bytes further on: one row, for the time of the call. */
static const unsigned char jit_table[] = {
	0xe2, 0xde, 2, 1, 2, 0, 0, 0,  1, 0, 0, 0,  1, 0, 0, 0,  5, 0, 0, 0,
	0, 0, 0, 0,  20, 0, 0, 0,
	-JIT_TABLE, -1, -1, -1,  sizeof(jit_code), 0, 0, 0,  0, 0, 0, 0,  1, 0, 0, 0,  0, 0, 0, 0,
	12, 0x07, JIT_FRAME, -8, -16,
};

/* A plug-in whose callback counts in *arg for as long as it is let. */
static const __u32 plugin_code[] = {
	0xf9400000 | offsetof(struct unwind_upcall_context, arg) / 8 << 10, /* ldr x0, ctx->arg */
	0xb9400001,	/* 1: ldr w1, [x0] */
	0x11000421,	/* add w1, w1, #1 */
	0xb9000001,	/* str w1, [x0] */
	0x17fffffd,	/* b 1b */
};

#endif
