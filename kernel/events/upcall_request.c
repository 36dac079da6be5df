// SPDX-License-Identifier: GPL-2.0
/*
 * A sample's side of an upcall: it opens a request or joins the open one, and
 * is answered at once if it can do neither. All of this runs in any context.
 */
#include <linux/irq_work.h>
#include <linux/sched/task_stack.h>

#include "upcall.h"

static void upcall_kicked(struct irq_work *work)
{
	/* The interrupt's own way out runs the exit loop. */
}

static DEFINE_PER_CPU(struct irq_work, upcall_kick) = IRQ_WORK_INIT_HARD(upcall_kicked);
static DEFINE_PER_CPU(u64, upcall_sequence);

/* Has an interrupt wait for user mode, which must not run on and change the stack. */
void perf_upcall_kick(void)
{
	irq_work_queue(this_cpu_ptr(&upcall_kick));
}

/* Never 0, and too small to be taken for a context marker. */
static u64 upcall_new_cookie(void)
{
	u64 sequence = this_cpu_inc_return(upcall_sequence) & GENMASK_ULL(46, 0);

	return BIT_ULL(62) | sequence << 15 | smp_processor_id();
}

/*
 * Could the thread get to user mode without the exit loop, after a sample with
 * @regs? Those may be NULL.
 */
static __always_inline bool upcall_needs_kick(struct pt_regs *regs)
{
	if (likely(!in_nmi()))
		return READ_ONCE(current->upcall.leaving);
	if (!regs)
		return true;

	/* perf_upcall_nmi_return() sees to an NMI from user mode. */
	return user_mode(regs) ? regs != task_pt_regs(current) : regs_irqs_disabled(regs);
}

/* Opens a request under @cookie, unless an interrupt just opened another. */
static __always_inline u64 upcall_open(u64 cookie, struct pt_regs *regs)
{
	cookie = cmpxchg_local(&current->upcall.cookie, 0, cookie) ?: cookie;
	set_thread_flag(TIF_UPCALL);
	barrier();
	if (unlikely(upcall_needs_kick(regs)))
		perf_upcall_kick();
	return cookie;
}

/* A sample that wants @depth frames is to carry the cookie of the open request. */
static __always_inline void upcall_join(u16 depth)
{
	struct perf_upcall_task *task = &current->upcall;

	WRITE_ONCE(task->depth, max(READ_ONCE(task->depth), depth));
	WRITE_ONCE(task->awaited, true);
}

/**
 * upcall_request - ask for the current thread's user stack
 * @event: the event that is being sampled
 * @regs: the sample's registers
 *
 * Context: any, NMI included, with preemption off.
 * Return: the cookie. If no request is open under it afterwards, then
 * __perf_upcall_sample_written() answers it.
 */
u64 upcall_request(struct perf_event *event, struct pt_regs *regs)
{
	struct perf_upcall_task *task = &current->upcall;
	u64 cookie = READ_ONCE(task->cookie);

	event = event->parent ?: event;

	if (cookie) {
		upcall_join(event->upcall.depth);
		return cookie;
	}
	if (unlikely(READ_ONCE(task->answered)))
		return task->last_cookie;

	cookie = unwind_deferred_pending_cookie() ?: upcall_new_cookie();
	if (unlikely(!upcall_wanted(event) || upcall_obstacle(event)))
		return cookie;

	upcall_join(event->upcall.depth);
	return upcall_open(cookie, regs);
}

/* Asks for an upcall that writes no record, unless a sample joins it. Any context. */
void upcall_request_lesson(struct pt_regs *regs, u16 depth)
{
	struct perf_upcall_task *task = &current->upcall;

	WRITE_ONCE(task->depth, max(READ_ONCE(task->depth), depth));
	upcall_open(unwind_deferred_pending_cookie() ?: upcall_new_cookie(), regs);
}

/* Writes the last answer again. Fails if its slot was used since. */
static bool upcall_repeat(u32 depth)
{
	struct perf_upcall_task *task = &current->upcall;
	struct upcall_flight *flight = task->flight;
	struct upcall_slot *slot;
	bool nested;

	if (!flight || !flight->nr) {
		upcall_record_fallback(task->last_cookie, task->status, depth);
		return true;
	}

	slot = flight->slot;
	nested = READ_ONCE(slot->owner) == current && slot->cookie == task->last_cookie;
	if (!nested && !upcall_slot_retake(slot, task->last_cookie))
		return false;

	upcall_record_slot(slot, flight->nr, task->last_cookie, task->status);
	if (!nested)
		upcall_slot_release(slot);
	return true;
}

/* Answers a sample that no open request will answer, right behind it. */
static noinline void upcall_answer_sample(struct perf_event *event, u64 cookie)
{
	struct perf_upcall_task *task = &current->upcall;
	u16 depth = event->upcall.depth;
	unsigned int reason = 0;
	u16 status = 0;

	if (READ_ONCE(task->answered) && cookie == task->last_cookie &&
	    !READ_ONCE(task->cookie) && upcall_repeat(depth))
		return;

	if (upcall_wanted(event)) {
		reason = upcall_obstacle(event);
		if (!reason && upcall_open(cookie, NULL) == cookie) {
			upcall_join(depth);
			return;
		}
		status = upcall_status(reason ?: UNWIND_UPCALL_NO_SLOT) |
			 UNWIND_UPCALL_MISC_GUESSED;
	}
	upcall_count_fallback(status);
	upcall_record_fallback(cookie, status, depth);
}

void __perf_upcall_sample_written(struct perf_event *event, struct perf_sample_data *data)
{
	const u64 *ip = data->callchain->ip;
	u64 nr = data->callchain->nr;

	if (nr < 2 || ip[nr - 2] != PERF_CONTEXT_USER_DEFERRED ||
	    likely(ip[nr - 1] == READ_ONCE(current->upcall.cookie)))
		return;

	/* A fallback reuses the chain's buffer, and @data may be written out again. */
	data->sample_flags &= ~PERF_SAMPLE_CALLCHAIN;
	data->dyn_size -= (1 + nr) * sizeof(u64);
	upcall_answer_sample(event->parent ?: event, ip[nr - 1]);
}
