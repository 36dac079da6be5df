// SPDX-License-Identifier: MIT
/* What can be learned only from inside the process. */
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>

#include "python.h"

static uint64_t first_thread;

uint64_t python_first_thread(void)
{
	return first_thread;
}

const char *python_own_version(uint64_t get_version)
{
	return ((const char *(*)(void))get_version)();
}

/* Before any object is noticed. A library that comes later may come in another thread. */
__attribute__((constructor(101))) static void note_first_thread(void)
{
	if (syscall(SYS_gettid) == getpid())
		first_thread = (uintptr_t)__builtin_thread_pointer();
}
