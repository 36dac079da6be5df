/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The little that the unwinder needs of its surroundings. It is built into the
 * vDSO, and as ordinary user code for tests and tools.
 */
#ifndef _VDSO_VUNWIND_ENV_H
#define _VDSO_VUNWIND_ENV_H

#include <linux/types.h>

#ifdef __KERNEL__

#include <linux/compiler.h>
#include <linux/stddef.h>

#else /* !__KERNEL__ */

#include <stdbool.h>
#include <stddef.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;

#ifndef __always_inline
#define __always_inline		inline __attribute__((__always_inline__))
#endif
#define __packed		__attribute__((__packed__))
#define noinline		__attribute__((__noinline__))
#define fallthrough		__attribute__((__fallthrough__))
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define barrier()		__asm__ __volatile__("" : : : "memory")
#define READ_ONCE(x)		(*(const volatile __typeof__(x) *)&(x))
#define WRITE_ONCE(x, val)	(*(volatile __typeof__(x) *)&(x) = (val))

#endif /* __KERNEL__ */

union vunwind_unaligned {
	u8 b;
	u16 w;
	u32 l;
	u64 q;
} __packed;

/*
 * Loads from an address of any alignment, which the caller has vetted. Another
 * thread may be writing there, so the compiler must not repeat them.
 */
#define vunwind_at(addr)	((const volatile union vunwind_unaligned *)(addr))
#define vunwind_u8(addr)	(vunwind_at(addr)->b)
#define vunwind_u16(addr)	(vunwind_at(addr)->w)
#define vunwind_u32(addr)	(vunwind_at(addr)->l)
#define vunwind_u64(addr)	(vunwind_at(addr)->q)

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
