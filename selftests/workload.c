// SPDX-License-Identifier: GPL-2.0
/* Code whose stack is known frame by frame; see helpers.h. */
#include "helpers.h"

/* A page to itself: emulators slow down every access to a watched page. */
_Alignas(PAGE) __u64 trigger_page[PAGE / sizeof(__u64)];

OPAQUE long raw_syscall6(long nr, long a, long b, long c, long d, long e, long f)
{
	register long r10 asm("r10") = d;
	register long r8 asm("r8") = e;
	register long r9 asm("r9") = f;

	asm volatile("syscall"
		     : "+a" (nr)
		     : "D" (a), "S" (b), "d" (c), "r" (r10), "r" (r8), "r" (r9)
		     : "rcx", "r11", "memory");
	return nr;
}

/* rbp is zero below, so that a walk by frame pointers finds nothing. */
asm(".pushsection frame_from_root, \"ax\"\n"
"	.globl from_root\n"
"from_root:\n"
"	.cfi_startproc\n"
"	.cfi_undefined rip\n"
"	push %rbp\n"
"	xor %ebp, %ebp\n"
"	xchg %rdi, %rsi\n"
"	call *%rsi\n"
"	pop %rbp\n"
"	ret\n"
"	.cfi_endproc\n"
".popsection");

struct descent {
	int left;
	void (*fn)(void *arg);
	void *arg;
};

static void FRAME(descend)(void *arg)
{
	struct descent *d = arg;

	if (--d->left > 0)
		descend(d);
	else
		d->fn(d->arg);
	compiler_barrier();
}

void at_depth(int depth, void (*fn)(void *), void *arg)
{
	struct descent d = { depth, fn, arg };

	from_root(descend, &d);
}

bool stack_has_depth(const struct stack *stack, int depth)
{
	int first = frame_index(stack, descend), root = frame_index(stack, from_root);

	if (stack->reason != UNWIND_UPCALL_ROOT ||
	    (stack->misc & (UNWIND_UPCALL_MISC_GUESSED | UNWIND_UPCALL_MISC_MARKED)))
		return false;
	if (first < 0 || root != first + depth || root + 1 != (int)stack->nr)
		return false;
	for (int i = first; i < root; i++)
		if (stack->ips[i] < (__u64)__start_frame_descend ||
		    stack->ips[i] >= (__u64)__stop_frame_descend)
			return false;
	return true;
}

void FRAME(trigger)(void *unused)
{
	asm volatile("movq $1, %0" : "=m" (trigger_page[0]) : : "memory");
}

asm(".pushsection frame_trigger, \"ax\"\n"
"	.globl trigger_with_sp\n"
"trigger_with_sp:\n"
"	.cfi_startproc\n"
"	xchg %rdi, %rsp\n"
"	movq $1, trigger_page(%rip)\n"
"	xchg %rdi, %rsp\n"
"	ret\n"
"	.cfi_endproc\n"
".popsection");

void FRAME(call_getppid)(void *unused)
{
	raw_syscall(SYS_getppid);
	compiler_barrier();
}

void FRAME(spin)(void *unused)
{
	for (int i = 0; i < 20000; i++)
		compiler_barrier();
}
