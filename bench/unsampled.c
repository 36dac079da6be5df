// SPDX-License-Identifier: GPL-2.0
/*
 * What a process that is never sampled pays: prints the nanoseconds of a null
 * system call, a context switch and a fork plus exec. With the argument "cpu",
 * those of a null system call, an IRET and a simple instruction instead, from
 * which a sample's real cost is estimated. Each is the best of several batches.
 */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"

#define BATCHES	9

static int ping[2], pong[2];
static char *self;

static void null_syscall(void)
{
	long nr = SYS_getppid;

	asm volatile("syscall" : "+a"(nr) : : "rcx", "r11", "memory");
}

static void two_switches(void)
{
	char byte = 0;

	if (write(ping[1], &byte, 1) != 1 || read(pong[0], &byte, 1) != 1)
		err(1, "pipe");
}

static void fork_exec(void)
{
	pid_t child = fork();
	int status;

	if (!child) {
		execl(self, self, "exit", NULL);
		_exit(1);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0 || status)
		errx(1, "cannot run %s", self);
}

/*
 * Within user mode: the nearest that a program can time on its own. Not for a
 * guest: QEMU 7.2 takes its stack reads for the kernel's, and SMAP objects.
 */
static void iret(void)
{
	asm volatile("mov %%rsp, %%rax\n\t"
		     "sub $128, %%rsp\n\t"
		     "mov %%ss, %%ecx; push %%rcx\n\t"
		     "push %%rax\n\t"
		     "pushfq\n\t"
		     "mov %%cs, %%ecx; push %%rcx\n\t"
		     "lea 1f(%%rip), %%rcx; push %%rcx\n\t"
		     "iretq\n"
		     "1:" : : : "rax", "rcx", "memory");
}

/* Each waits for the last, so that it takes one cycle. */
static void thousand_instructions(void)
{
	long value = 1;

	asm volatile(".rept 1000; add %0, %0; .endr" : "+r"(value));
}

static double best(void (*operation)(void), unsigned int batch)
{
	uint64_t least = UINT64_MAX;

	for (unsigned int i = 0; i < BATCHES; i++) {
		uint64_t elapsed = clock_ns();

		for (unsigned int j = 0; j < batch; j++)
			operation();
		elapsed = clock_ns() - elapsed;
		if (elapsed < least)
			least = elapsed;
	}
	return (double)least / batch;
}

static void start_echo(void)
{
	cpu_set_t cpus;
	char byte;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) || pipe(ping) || pipe(pong))
		err(1, "cannot set up the context switches");
	if (fork())
		return;

	close(ping[1]);
	while (read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1)
		;
	_exit(0);
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "cpu"))
		printf("%.2f %.2f %.4f\n", best(null_syscall, 5000), best(iret, 5000),
		       best(thousand_instructions, 500) / 1000);
	if (argc > 1)
		return 0;

	self = argv[0];
	start_echo();
	printf("%.2f ", best(null_syscall, 5000));
	printf("%.2f ", best(two_switches, 200) / 2);
	printf("%.2f\n", best(fork_exec, 20));
	return 0;
}
