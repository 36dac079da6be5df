/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The little that the unwinder needs of its surroundings. It is built into the
 * vDSO, and as ordinary user code for tests and tools.
 */
#ifndef _VDSO_VUNWIND_ENV_H
#define _VDSO_VUNWIND_ENV_H

#include <linux/compiler.h>
#include <linux/stddef.h>
#include <linux/types.h>

/*
 * Loads from an address of any alignment, which the caller has vetted. Another
 * thread may be writing there, so the compiler must not repeat them.
 */
#define vunwind_u8(addr)	READ_ONCE(*(const u8 *)(addr))
#define vunwind_u16(addr)	READ_ONCE(*(const u16 *)(addr))
#define vunwind_u32(addr)	READ_ONCE(*(const u32 *)(addr))
#define vunwind_u64(addr)	READ_ONCE(*(const u64 *)(addr))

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

#endif /* _VDSO_VUNWIND_ENV_H */
