// SPDX-License-Identifier: GPL-2.0
/*
 * usage: frames SCENE
 *
 * Spins for a second of CPU time under one kind of frame. tests/arm64/walker builds it
 * with signed return addresses, and has the stacks.
 */
#include <arm_sve.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>

#define FRAME		__attribute__((noipa))
#define STACK_SIZE	(64 << 10)
#define TAG		(5UL << 56)

static volatile sig_atomic_t done;

static void finish(int sig)
{
	done = 1;
}

FRAME void leaf(void)
{
	while (!done)
		;
}

FRAME void middle(void)
{
	leaf();
}

FRAME void variable(int size)
{
	volatile char *bytes = __builtin_alloca(size);

	bytes[0] = 0;
	middle();
}

static void on_signal(int sig)
{
	middle();
}

/* A leaf, so that only the signal's frame has its return address. */
FRAME void interrupted(void)
{
	while (!done)
		;
}

FRAME void in_handler(void)
{
	static char stack[STACK_SIZE];
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };
	stack_t alternate = { .ss_sp = stack, .ss_size = sizeof(stack) };
	struct itimerval soon = { .it_value.tv_usec = 20000 };

	if (sigaltstack(&alternate, NULL) || sigaction(SIGVTALRM, &action, NULL) ||
	    setitimer(ITIMER_VIRTUAL, &soon, NULL))
		err(1, "cannot set a timer");
	interrupted();
}

/* Its CFA is an expression in the length of a vector. */
FRAME void vectors(void)
{
	svint64_t spilled = svdup_s64(1);

	while (!done)
		__asm__ __volatile__("" : : "r" (&spilled) : "memory");
}

FRAME void in_vdso(void)
{
	struct timespec now;

	while (!done)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

FRAME void on_own_stack(void)
{
	variable(100);
}

static void run_on(void *stack)
{
	ucontext_t back, context;

	getcontext(&context);
	context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_SIZE };
	context.uc_link = &back;
	makecontext(&context, on_own_stack, 0);
	swapcontext(&back, &context);
}

static char *map_stack(int prot)
{
	char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE | prot,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (stack == MAP_FAILED)
		err(1, "mmap");
	return stack;
}

FRAME void coroutine(void)
{
	run_on(map_stack(0));
}

/* Then sp and fp have a tag, and a load without it faults. */
FRAME void tagged(void)
{
	char *stack = map_stack(PROT_MTE) + TAG;

	if (prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE | PR_MTE_TCF_SYNC, 0, 0, 0))
		err(1, "no tag checks");
	for (char *at = stack; at < stack + STACK_SIZE; at += 16)
		__asm__ __volatile__("stg %0, [%0]" : : "r" (at) : "memory");
	run_on(stack);
}

static void *thread_main(void *arg)
{
	variable(100);
	return NULL;
}

FRAME void thread(void)
{
	pthread_t other;

	if (pthread_create(&other, NULL, thread_main, NULL) || pthread_join(other, NULL))
		errx(1, "pthread_create");
}

/* Whether a return address has a signature at all. */
static int can_sign(void)
{
	unsigned long changed = 0;

	for (unsigned long address = 4096; address < 4096 + 64; address += 4) {
		unsigned long copy = address;

		__asm__("paciza %0" : "+r" (copy));
		changed |= copy ^ address;
	}
	return changed != 0;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenes[] = {
		{ "leaf", middle }, { "handler", in_handler }, { "vectors", vectors },
		{ "vdso", in_vdso }, { "coroutine", coroutine }, { "tagged", tagged },
		{ "thread", thread },
	};

	if (!can_sign())
		errx(1, "no pointer authentication");
	signal(SIGPROF, finish);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = 1 }, NULL);
	for (size_t i = 0; argc == 2 && i < sizeof(scenes) / sizeof(scenes[0]); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].run();
			return 0;
		}
	}
	errx(2, "usage: frames SCENE");
}
