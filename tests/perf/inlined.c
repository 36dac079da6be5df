// SPDX-License-Identifier: GPL-2.0
/*
 * One sample, below inlined functions in both the leaf and its caller. It is C
 * and C++. The caller's return address belongs to another inlined function.
 */
#include <sys/syscall.h>

#ifdef __cplusplus
#define INLINED inline __attribute__((always_inline))
namespace space {
#else
#define INLINED static inline __attribute__((always_inline))
#endif

INLINED void inner(void)
{
	long nr = SYS_getpgid;

	asm volatile("syscall; nop" : "+a"(nr) : "D"(0) : "rcx", "r11", "memory");
}

INLINED void outer(void)
{
	inner();	/* call of inner */
}

__attribute__((noinline)) void leaf(void)
{
	outer();	/* call of outer */
}

INLINED void before(void)
{
	leaf();		/* call of leaf */
}

INLINED void after(void)
{
	asm volatile("nop");
}

#ifdef __cplusplus
}
using namespace space;
#endif

int main(void)
{
	before();	/* call of before */
	after();
	return 0;
}
