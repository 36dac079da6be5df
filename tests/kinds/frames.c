// SPDX-License-Identifier: GPL-2.0
/* Frames of unusual shape, signals, stack switches and code without tables. */
#include <alloca.h>
#include <err.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "frames.h"
#include "kinds.h"

#define STACK_SIZE	(1 << 16)
#define SA_RESTORER	0x04000000

#define keep(pointer) ({ asm volatile("" : : "r"(pointer) : "memory"); })

#define STEPPED(name, call)		\
static FRAME void name(void)		\
{					\
	toggle_stepping();		\
	call;				\
	toggle_stepping();		\
}

static char *map(int prot)
{
	char *start = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE | prot,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED)
		err(1, "mmap");
	return start;
}

static FRAME void realigned(size_t size)
{
	char aligned[64] __attribute__((aligned(64)));

	keep(aligned);
	keep(alloca(size));
	leaf();
}

/* -fstack-clash-protection gives this a loop with the CFA in r11. */
static FRAME void probed(void)
{
	char pages[40000];

	keep(pages);
	leaf();
}

static FRAME void forks(void)
{
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): it is the subject */
	if (!vfork())
		_exit(0);
}

STEPPED(step_rbx, cfa_in_rbx(leaf))
STEPPED(step_expression, cfa_by_expression(leaf))
STEPPED(step_register, return_in_register(leaf))
STEPPED(step_moved, return_moved(leaf))
STEPPED(step_realigned, realigned(100))
STEPPED(step_probed, probed())
STEPPED(step_vfork, forks())

static FRAME void entry_point(void)
{
	outermost(probe);
}

static FRAME void last_words(void)
{
	probe();
	_exit(0);
}

static FRAME void no_return(void)
{
	ends_in_call(last_words);
}

static FRAME __attribute__((cold)) void rarely(void)
{
	probe();
}

static FRAME void split(int rare)
{
	char local[100];

	keep(local);
	if (rare)
		rarely();
	leaf();
}

static FRAME void cold_part(void)
{
	split(1);
}

static FRAME void huge_frame(void)
{
	char local[1 << 20];

	keep(local);
	probe();
}

static FRAME void recurse(int levels)
{
	if (levels)
		recurse(levels - 1);
	else
		probe();
}

static FRAME void recursion(void)
{
	recurse(5000);
}

static FRAME void middle(void)
{
	probe();
}

static FRAME void under_uretprobe(void)
{
	middle();
}

/* Signals */

static FRAME void on_illegal(int sig, siginfo_t *info, void *context)
{
	probe();
	((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += 2;
}

static FRAME void on_outer(int sig, siginfo_t *info, void *context)
{
	traps_at_once();
}

static void handle(int sig, void (*handler)(int, siginfo_t *, void *), char *stack)
{
	stack_t aside = { .ss_sp = stack, .ss_size = STACK_SIZE };
	struct sigaction action = {
		.sa_sigaction = handler,
		.sa_flags = SA_SIGINFO | (stack ? SA_ONSTACK : 0),
	};

	if ((stack && sigaltstack(&aside, NULL)) || sigaction(sig, &action, NULL))
		err(1, "signal %d", sig);
}

static FRAME void first_instruction(void)
{
	handle(SIGILL, on_illegal, NULL);
	traps_at_once();
}

static FRAME void nested_signals(void)
{
	handle(SIGILL, on_illegal, NULL);
	handle(SIGUSR1, on_outer, NULL);
	kill(getpid(), SIGUSR1);
}

static FRAME void altstack_below(void)
{
	handle(SIGILL, on_illegal, map(0));
	traps_at_once();
}

static FRAME void altstack_above(void)
{
	char stack[STACK_SIZE];

	handle(SIGILL, on_illegal, stack);
	cfa_in_rbx(traps_at_once);
}

static FRAME void own_restorer(void)
{
	const void *action[] = {
		on_illegal, (void *)(SA_SIGINFO | SA_RESTORER), bare_restorer, NULL
	};

	if (syscall(SYS_rt_sigaction, SIGILL, action, NULL, 8))
		err(1, "rt_sigaction");
	traps_at_once();
}

/* Stack switches */

STEPPED(step_down, call_on_stack(leaf, kind_args[0]))

static FRAME void switch_down(void)
{
	kind_args[0] = map(0) + STACK_SIZE;
	step_down();
}

static FRAME void climb(void)
{
	call_on_stack(probe, kind_args[0]);
}

static FRAME void switch_up(void)
{
	char stack[STACK_SIZE] __attribute__((aligned(16)));

	kind_args[0] = stack + STACK_SIZE;
	call_on_stack(climb, map(0) + STACK_SIZE);
}

#ifdef __GLIBC__
static ucontext_t caller, callee;

static FRAME void coroutine_body(void)
{
	probe();
	swapcontext(&callee, &caller);
	probe();
}

static FRAME void coroutine(void)
{
	getcontext(&callee);
	callee.uc_stack = (stack_t) { .ss_sp = map(0), .ss_size = STACK_SIZE };
	callee.uc_link = &caller;
	makecontext(&callee, coroutine_body, 0);
	swapcontext(&caller, &callee);
	probe();
	swapcontext(&caller, &callee);
}
#endif

static jmp_buf landing;

static FRAME void jumper(void)
{
	longjmp(landing, 1);
}

STEPPED(step_longjmp, setjmp(landing) ? (void)0 : jumper())

/* Code without tables */

static FRAME void bare_fp(void)
{
	bare_with_fp(probe);
}

static FRAME void bare_junk(void)
{
	bare_without_fp(probe, (void *)0x1234);
}

static FRAME void earlier(void)
{
	leaf();
}

static FRAME void stale_slot(void)
{
	earlier();
	bare_with_room();
}

static FRAME void wrong_cfi(void)
{
	forgets_all(probe);
	forgets_locals(probe);
}

static FRAME void bare_switch(void)
{
	bare_on_stack(probe, map(0) + STACK_SIZE);
}

#define COMPILED(function) ((typeof(&function))memcpy(map(PROT_EXEC), function, 32))

static FRAME void jit_stub(void)
{
	COMPILED(bare_without_fp)(probe, (void *)0x1234);
}

static FRAME void jit_fp(void)
{
	COMPILED(opaque_with_fp)(probe);
}

static FRAME void jit_junk(void)
{
	COMPILED(opaque_without_fp)(probe, (void *)0x1234);
}

/* It looks like a frame, but its return address follows no call. */
static FRAME void jit_decoy(void)
{
	const void *frame[] = { NULL, (char *)traps_at_once + 2 };

	COMPILED(opaque_without_fp)(probe, frame);
}

/* gcc's table for a function with such a thunk is wrong from there to its end. */
static FRAME __attribute__((indirect_branch("thunk-inline"))) void dispatch(void (*fn)(void))
{
	char local[40];

	keep(local);
	fn();
}

STEPPED(step_retpoline, dispatch(leaf))

const struct kind kinds[] = {
	KIND(step_rbx), KIND(step_expression), KIND(step_register), KIND(step_moved),
	KIND(step_realigned), KIND(step_probed), KIND(step_vfork), KIND(entry_point),
	KIND(no_return), KIND(cold_part), KIND(huge_frame), KIND(recursion),
	KIND(under_uretprobe), KIND(first_instruction), KIND(nested_signals),
	KIND(altstack_below), KIND(altstack_above), KIND(own_restorer), KIND(switch_down),
	KIND(switch_up), KIND(step_longjmp), KIND(bare_fp), KIND(bare_junk),
	KIND(jit_stub), KIND(jit_decoy), KIND(jit_fp), KIND(jit_junk), KIND(stale_slot),
	KIND(step_retpoline), KIND(wrong_cfi), KIND(bare_switch),
#ifdef __GLIBC__
	KIND(coroutine),
#endif
	{}
};
