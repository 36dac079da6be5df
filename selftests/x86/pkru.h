/* SPDX-License-Identifier: GPL-2.0 */
/* The thread's rights to protection keys. */
#ifndef SELFTESTS_UNWIND_UPCALL_PKRU_H
#define SELFTESTS_UNWIND_UPCALL_PKRU_H

#include <cpuid.h>
#include <linux/types.h>
#include <stdbool.h>

static inline bool has_pkru(void)
{
	unsigned int a, b, c, d;

	return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (c & bit_OSPKE);
}

static inline __u32 read_pkru(void)
{
	__u32 pkru = 0;

	if (has_pkru())
		asm volatile("rdpkru" : "=a" (pkru) : "c" (0) : "rdx");
	return pkru;
}

#endif
