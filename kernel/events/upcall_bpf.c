// SPDX-License-Identifier: GPL-2.0
/*
 * User stacks for BPF's helpers, with kernel.perf_event_upcall=3.
 *
 * A helper needs its answer at once. It gets what the cache gives, and frame
 * pointers from there on. If the cache fell short the thread takes a lesson: an
 * upcall that writes no record, and only leaves its rules for the next time.
 */
#include <linux/hash.h>

#include "upcall.h"

/* Lessons in one second that may find a stack which is not whole. */
#define UPCALL_MAX_FAILURES	16

/*
 * Some stacks never replay: they pass through a signal frame, say, or a JIT. So a
 * thread takes one lesson a second for each address at which it is @stuck, if known.
 */
static bool upcall_lesson_is_due(struct upcall_lessons *lessons, unsigned long stuck)
{
	unsigned long *taken = &lessons->taken[hash_long(stuck, UPCALL_LESSONS_ORDER)];

	if (jiffies - lessons->since > HZ)
		*lessons = (struct upcall_lessons) { .since = jiffies };
	if (lessons->failures >= UPCALL_MAX_FAILURES || (stuck && *taken == stuck))
		return false;

	*taken = stuck ?: *taken;
	lessons->failures += current->upcall.status != upcall_status(UNWIND_UPCALL_ROOT);
	return true;
}

static void upcall_ask_for_lesson(struct pt_regs *regs, unsigned long stuck, u32 depth)
{
	struct upcall_flight *flight = READ_ONCE(current->upcall.flight);

	/* After an answer, a probe on the way to user mode would ask for ever. */
	if (READ_ONCE(current->upcall.cookie) || READ_ONCE(current->upcall.answered))
		return;
	if (!flight || upcall_lesson_is_due(&flight->lessons, stuck))
		upcall_request_lesson(regs, min_t(u32, depth, UNWIND_UPCALL_MAX_DEPTH));
}

/**
 * __perf_upcall_bpf_callchain - the current thread's user stack, for a BPF helper
 * @ctx: an empty callchain
 * @regs: the registers that the program was given
 *
 * Context: any, NMI included.
 * Return: false if the caller should follow frame pointers as it always did.
 */
bool __perf_upcall_bpf_callchain(struct perf_callchain_entry_ctx *ctx, struct pt_regs *regs)
{
	struct perf_callchain_entry *entry = ctx->entry;
	struct pt_regs frame, *user;
	bool done;
	u32 nr;

	if (READ_ONCE(sysctl_perf_event_upcall) != UPCALL_FOR_BPF || !current->mm ||
	    (current->flags & PF_KTHREAD) || entry->nr || !ctx->max_stack)
		return false;

	guard(preempt)();

	user = upcall_replay_regs(regs);
	if (!user || upcall_task_obstacle() ||
	    upcall_thread_obstacle(READ_ONCE(current->mm->upcall)) || !upcall_replay_allowed(user))
		return false;

	frame = *user;
	nr = upcall_replay_part(&frame, entry->ip, ctx->max_stack, &done);
	if (!done)
		upcall_ask_for_lesson(regs, nr ? instruction_pointer(&frame) : 0, ctx->max_stack);
	if (!done && nr < 2)
		return false;

	/* BPF's callers are plain return addresses. */
	for (u32 i = 1; i < nr; i++)
		entry->ip[i]++;

	/* A walk by frame pointer starts with the frame that it is given. */
	entry->nr = done ? nr : nr - 1;
	ctx->nr = entry->nr;
	if (!done) {
		perf_callchain_user(ctx, &frame);
		upcall_undo_uretprobes(entry);
	}
	return true;
}
