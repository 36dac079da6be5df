// SPDX-License-Identifier: GPL-2.0
/* The innermost frames. Other languages link with this too. */
#include <sys/syscall.h>

#include "kinds.h"

FRAME void probe(void)
{
	long nr = SYS_getpgid;

	asm volatile("syscall" : "+a"(nr) : "D"(0) : "rcx", "r11", "memory");
#ifdef TWICE
	/* The first has filled the cache, so this one can be replayed. */
	nr = SYS_getpgid;
	asm volatile("syscall" : "+a"(nr) : "D"(0) : "rcx", "r11", "memory");
#endif
}

FRAME void leaf(void)
{
	asm volatile("");
}
