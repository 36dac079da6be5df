// SPDX-License-Identifier: GPL-2.0
/*
 * UNWIND_UPCALL_THREAD_STACK: the stack of any thread, now, and without waking it.
 *
 * Two may answer. The thread gets TIF_UPCALL, so it walks its own stack before it
 * runs another instruction of its program. If it is in the kernel, a stand-in walks
 * from a copy of its registers meanwhile. The first answer counts, and is true: as
 * long as the thread has given none, its stack is as the registers say.
 */
#include <linux/ptrace.h>
#include <linux/sched/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <asm/irq_regs.h>

#include "upcall.h"

/* For how long to look for the thread in the kernel, or for its own answer. */
#define UPCALL_ASK_PATIENCE	HZ

void upcall_ask_put(struct upcall_ask *ask)
{
	if (refcount_dec_and_test(&ask->users))
		kvfree(ask);
}

static bool upcall_ask_is_for(const struct upcall_ask *ask, const struct upcall_flight *flight)
{
	return !completion_done((struct completion *)&ask->done) &&
	       (ask->task == current || (flight && flight->ask == ask));
}

/* Opens a request for the current thread, if somebody is waiting for its stack. */
void __upcall_ask_notice(struct upcall_mm *um)
{
	struct upcall_ask *ask;
	u32 depth = 0;

	scoped_guard(raw_spinlock, &um->ask_lock)
		list_for_each_entry(ask, &um->asks, link)
			if (upcall_ask_is_for(ask, current->upcall.flight))
				depth = max(depth, ask->depth);

	guard(preempt)();
	if (depth)
		upcall_request_lesson(NULL, depth);
}

static void upcall_ask_copy(struct upcall_ask *ask, const struct upcall_slot *slot, u32 nr)
{
	const u64 *from = slot->shared->frames;
	u32 left = UPCALL_FIRST_FRAMES;
	struct page **page = slot->head;

	for (u32 i = 0; i < nr; i++, left--) {
		if (!left) {
			from = page_address(READ_ONCE(*++page));
			left = UPCALL_PAGE_FRAMES;
		}
		ask->chain.ip[ask->chain.nr++] = READ_ONCE(*from++) & arch_upcall_address_mask();
	}
}

static void upcall_ask_fill(struct upcall_ask *ask, struct upcall_flight *flight, u16 status,
			    u32 nr)
{
	struct perf_callchain_entry_ctx ctx = { .entry = &ask->chain, .max_stack = ask->depth };
	u64 marker;

	if (nr > ask->depth) {
		nr = ask->depth;
		status = (status & ~UNWIND_UPCALL_MISC_REASON_MASK) |
			 upcall_status(UNWIND_UPCALL_DEPTH);
	}
	if (nr) {
		upcall_ask_copy(ask, flight->slot, nr);
	} else {
		perf_callchain_user(&ctx, task_pt_regs(current));
		upcall_undo_uretprobes(&ask->chain);
	}

	marker = upcall_marker(status);
	if (marker) {
		ask->chain.ip[ask->chain.nr++] = marker;
		status |= UNWIND_UPCALL_MISC_MARKED;
	}
	ask->status = status;
	ask->stood_in = ask->task != current;
	complete_all(&ask->done);
}

/* Passes on what upcall_answer() has been given. Preemption is off. */
void __upcall_ask_answer(struct upcall_mm *um, struct upcall_flight *flight, u16 status, u32 nr)
{
	struct upcall_ask *ask;

	raw_spin_lock(&um->ask_lock);
	list_for_each_entry(ask, &um->asks, link)
		if (upcall_ask_is_for(ask, flight))
			upcall_ask_fill(ask, flight, status, nr);
	raw_spin_unlock(&um->ask_lock);
}

/*
 * Copies the registers of @task, which is in the kernel and cannot leave it. Returns
 * 0, a reason why it has none, or -EAGAIN.
 */
static int upcall_ask_snapshot(struct task_struct *task, struct upcall_ask *ask)
{
	bool in_flight = test_task_in_upcall(task);

	if (task->flags & PF_EXITING)
		return UNWIND_UPCALL_EXIT;
	if (task->in_execve || task->mm != ask->mm)
		return UNWIND_UPCALL_EXEC;
	if (task->flags & PF_USER_WORKER)
		return UNWIND_UPCALL_WORKER;
#ifdef CONFIG_UPROBES
	if (task->utask && task->utask->active_uprobe)
		return -EAGAIN;
#endif
	/* Another's stand-in has no stack of its own. */
	if (task->upcall.flight && task->upcall.flight->ask)
		return UNWIND_UPCALL_WORKER;

	arch_upcall_snapshot(&ask->thread, task, in_flight ? &task->upcall.flight->arch : NULL);
	ask->cookie = task->upcall.awaited ? task->upcall.cookie : 0;
	return 0;
}

static int upcall_ask_pinned(struct task_struct *task, void *ask)
{
	return task_curr(task) && task != current ? -EBUSY : upcall_ask_snapshot(task, ask);
}

/* A thread that this finds in user mode goes on to answer for itself. */
static void upcall_ask_interrupt(void *arg)
{
	struct pt_regs *regs = get_irq_regs();
	struct upcall_ask *ask = arg;

	if (current == ask->task && regs && !user_mode(regs) && !current->upcall.unsettled)
		ask->caught = upcall_ask_snapshot(current, ask);
}

/* Returns 0 once @ask has its answer, else a reason why it can have none or an error. */
static int upcall_ask_pursue(struct upcall_ask *ask)
{
	unsigned long end = jiffies + UPCALL_ASK_PATIENCE;
	int ret;

	do {
		ret = task_call_func(ask->task, upcall_ask_pinned, ask);
		if (ret == -EBUSY) {
			ask->caught = -EAGAIN;
			smp_call_function_single(task_cpu(ask->task), upcall_ask_interrupt, ask, 1);
			ret = ask->caught;
		}
		if (ret != -EAGAIN)
			return ret ?: completion_done(&ask->done) ? 0 : upcall_stand_in(ask);

		ret = wait_for_completion_killable_timeout(&ask->done, 1);
	} while (!ret && time_before(jiffies, end));

	return ret > 0 ? 0 : ret ? -EINTR : -ETIMEDOUT;
}

static int upcall_ask_thread(struct upcall_ask *ask)
{
	struct upcall_mm *um = upcall_mm_get(ask->mm, UPCALL_GFP);
	int ret;

	if (!um)
		return -ENOMEM;

	upcall_pool_hold();
	scoped_guard(raw_spinlock, &um->ask_lock)
		list_add(&ask->link, &um->asks);
	/* Pairs with the exit loop, which clears the flag and then looks at the list. */
	smp_mb();
	set_tsk_thread_flag(ask->task, TIF_UPCALL);

	ret = upcall_ask_pursue(ask);

	scoped_guard(raw_spinlock, &um->ask_lock)
		list_del(&ask->link);
	upcall_pool_release();

	if (completion_done(&ask->done))
		return 0;
	if (ret <= 0)
		return ret ?: -EINTR;
	ask->status = upcall_status(ret);
	return 0;
}

/* A reference to the address space of @task, which may be NULL, for one who may attach. */
struct mm_struct *upcall_access(struct task_struct *task)
{
	return (task ? mm_access(task, PTRACE_MODE_ATTACH_REALCREDS) : NULL) ?: ERR_PTR(-ESRCH);
}

/* Fills in the results of @stack, whose arguments are checked, and writes its frames. */
int upcall_thread_stack(struct unwind_upcall_stack *stack)
{
	struct task_struct *task __free(put_task) = find_get_task_by_vpid(stack->tid);
	struct upcall_ask *ask;
	struct mm_struct *mm;
	int err = -ENOMEM;

	if (READ_ONCE(sysctl_perf_event_upcall) == UPCALL_NEVER)
		return -EOPNOTSUPP;
	mm = upcall_access(task);
	if (IS_ERR(mm))
		return PTR_ERR(mm);

	upcall_enable();
	ask = kvmalloc(sizeof(*ask) + stack->max_frames * sizeof(u64), GFP_KERNEL_ACCOUNT);
	if (!ask)
		goto out;

	memset(ask, 0, sizeof(*ask));
	refcount_set(&ask->users, 1);
	init_completion(&ask->done);
	ask->task = task;
	ask->mm = mm;
	ask->depth = stack->max_frames - 1;

	err = upcall_ask_thread(ask);
	stack->nr = ask->chain.nr;
	stack->status = ask->status;
	stack->state = ask->stood_in ? UNWIND_UPCALL_STACK_STOOD_IN : 0;
	stack->cookie = ask->stood_in ? ask->cookie : 0;
	if (!err && copy_to_user(u64_to_user_ptr(stack->frames), ask->chain.ip,
				 stack->nr * sizeof(u64)))
		err = -EFAULT;
	upcall_ask_put(ask);
out:
	/* The last reference would tear the process down, on the caller's time. */
	mmput_async(mm);
	return err;
}
