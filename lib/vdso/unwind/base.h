/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The walker, which turns the registers in a slot into the frames in it. walk.c is
 * the top of it, and this file the bottom: what it needs of its surroundings. It is
 * built into the vDSO, and as ordinary user code for tests and tools.
 *
 * All of it runs in user mode on a slot's stack, with signals held, and can be
 * abandoned at any instruction. It has no globals, needs no relocation and leaves
 * the FPU alone. It writes only to the slot.
 *
 * A function that returns a reason gives 0 for success, and otherwise the
 * enum unwind_upcall_reason with which the walk would end there.
 */
#ifndef _VDSO_UNWIND_BASE_H
#define _VDSO_UNWIND_BASE_H

#include <linux/compiler.h>
#include <linux/stddef.h>
#include <linux/types.h>
#include <asm/vdso/unwind.h>
#include <vdso/unwind_upcall.h>

#pragma GCC visibility push(hidden)

/* The smallest page that any architecture has. */
#define VUNWIND_PAGE_SIZE	4096ULL

struct vunwind_range {
	u64 start;
	u64 end;
};

/* Whether @len bytes at @addr lie between @start and @end. */
static __always_inline bool vunwind_within(u64 addr, u64 len, u64 start, u64 end)
{
	return addr >= start && addr <= end && len <= end - addr;
}

static __always_inline u64 vunwind_min(u64 a, u64 b)
{
	return a < b ? a : b;
}

static __always_inline u64 vunwind_max(u64 a, u64 b)
{
	return a > b ? a : b;
}

/* A return address as a stack or a register has it, without its signature. */
static __always_inline u64 vunwind_strip(const struct vunwind_slot *slot, u64 ret)
{
	return ret & vunwind_code_mask(slot);
}

/* The rest is from the architecture's assembly, or from the program that hosts the walker. */

/* Asks for a VUNWIND_SERVICE_*. */
long vunwind_service(unsigned long service, u64 operand);

/*
 * Calls @fn(@arg) and returns 0, or the VUNWIND_CAUSE_* that cut it short.
 * Calls nest: the innermost one recovers.
 */
int vunwind_try(struct vunwind_slot *slot, void (*fn)(void *), void *arg);

/* Calls a runtime's @callback in the state that the C ABI promises. */
int vunwind_call(struct unwind_upcall_context *ctx, u64 callback);

extern const char vunwind_markers[];

/* The frame that stands for @reason. */
static inline u64 vunwind_marker(unsigned int reason)
{
	return (u64)vunwind_markers + (u64)reason * VUNWIND_MARKER_SIZE;
}

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_BASE_H */
