// SPDX-License-Identifier: GPL-2.0
/*
 * One sample, below inlined functions in both the leaf and its caller. It is C
 * and C++. The caller's return address belongs to another inlined function.
 */
#include <sys/syscall.h>

#define ALWAYS __attribute__((always_inline))

#ifdef __cplusplus
namespace space {
#endif

ALWAYS inline void inner(void)
{
	long nr = SYS_getpgid;

	asm volatile("syscall; nop" : "+a"(nr) : "D"(0) : "rcx", "r11", "memory");
}

ALWAYS inline void outer(void)
{
	inner();	/* call of inner */
}

__attribute__((noinline)) void leaf(void)
{
	outer();	/* call of outer */
}

ALWAYS inline void before(void)
{
	leaf();		/* call of leaf */
}

ALWAYS inline void after(void)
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
