// SPDX-License-Identifier: GPL-2.0
/* A 32-bit program. Its system calls have no tracepoint, so a trap takes the sample. */
#include <signal.h>

#include "kinds.h"

static void on_trap(int sig)
{
}

static FRAME void inner(void)
{
	asm volatile("int3");
}

static FRAME void outer(void)
{
	inner();
}

int main(void)
{
	signal(SIGTRAP, on_trap);
	outer();
	return 0;
}
