/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For tests that play a hostile walker. They need the protocol between kernel
 * and vDSO, which is no ABI, so they take it from the kernel's own header.
 */
#ifndef SELFTESTS_UNWIND_UPCALL_VUNWIND_SLOT_H
#define SELFTESTS_UNWIND_UPCALL_VUNWIND_SLOT_H

#include <linux/unwind_upcall.h>

/* The exported copy, above, has another guard. */
#define _UAPI_LINUX_UNWIND_UPCALL_H
#include <vdso/unwind_upcall.h>

/* A callback's context is on the stack, below the slot. The area has default sizes. */
static inline struct vunwind_slot *slot_of(struct unwind_upcall_context *ctx)
{
	__u64 page = (__u64)ctx & -4096UL;
	struct vunwind_slot *slot;

	do {
		page += 4096;
		slot = (struct vunwind_slot *)page;
	} while (!slot->start_stack || slot->cache_size != VUNWIND_DEFAULT_CACHE);
	return slot;
}

/* A callback that never returns. It passes for the walker, which is never retired. */
static inline int loop_as_walker(struct unwind_upcall_context *ctx)
{
	__atomic_store_n(&slot_of(ctx)->runtime, 0, __ATOMIC_SEQ_CST);
	for (;;)
		asm volatile("");
	return UNWIND_UPCALL_DECLINED;
}

#endif
