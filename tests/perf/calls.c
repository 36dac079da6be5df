// SPDX-License-Identifier: GPL-2.0
/* calls COUNT DEPTH: calls getpgid() below DEPTH frames, and then stops for a tracer. */
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>

#define FRAME __attribute__((__noipa__))

static FRAME void probe(void)
{
	long nr = SYS_getpgid;

	asm volatile("syscall" : "+a"(nr) : "D"(0) : "rcx", "r11", "rbx", "memory");
}

static FRAME void descend(long depth)
{
	if (--depth)
		descend(depth);
	else
		probe();
}

static FRAME void probes(long count, long depth)
{
	while (count--)
		descend(depth);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	probes(strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10));
	return raise(SIGSTOP);
}
