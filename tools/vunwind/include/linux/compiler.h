/* SPDX-License-Identifier: GPL-2.0 */
/* What the vDSO's unwinder takes from the kernel, for builds of it as user code. */
#ifndef VUNWIND_LINUX_COMPILER_H
#define VUNWIND_LINUX_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/cdefs.h>		/* __always_inline */

#include <linux/types.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;

#define __packed		__attribute__((__packed__))
#define noinline		__attribute__((__noinline__))
#define fallthrough		__attribute__((__fallthrough__))
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define barrier()		__atomic_signal_fence(__ATOMIC_SEQ_CST)

/* Any alignment will do on x86; the packed structure tells UBSan so. */
#define __ONCE(x)		(((volatile struct __packed { __typeof__(x) v; } *)&(x))->v)
#define READ_ONCE(x)		((__typeof__(x))__ONCE(x))
#define WRITE_ONCE(x, val)	(__ONCE(x) = (val))

#endif /* VUNWIND_LINUX_COMPILER_H */
