// SPDX-License-Identifier: GPL-2.0
/* Code whose stack is known frame by frame; see helpers.h. */
#include "helpers.h"

/* A page to itself: emulators slow down every access to a watched page. */
_Alignas(PAGE) __u64 trigger_page[PAGE / sizeof(__u64)];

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

/* Its frame must hold an address, for an anchor, even where a call pushes none. */
void FRAME(trigger)(void *unused)
{
	char room;

	asm volatile("" : : "r" (&room));
	poke(trigger_page[0]);
}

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

OPAQUE char read_byte(const void *addr)
{
	return load(*(const char *)addr);
}
