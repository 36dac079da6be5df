// SPDX-License-Identifier: GPL-2.0
/*
 * The stand-in: a task that takes one upcall in place of a thread that sleeps.
 *
 * A walk needs only an address space, registers and a thread pointer. The stand-in
 * borrows those, and runs the same vDSO and the same callbacks. It is in user mode
 * only while that upcall is in flight, so it can make no system call.
 *
 * It is a child of whoever asks, born without an address space. So it has that
 * one's cgroup, priority and credentials, which may attach to the thread in any case.
 */
#include <linux/kthread.h>
#include <linux/oom.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include <uapi/linux/wait.h>

#include "upcall.h"

/* Returns into the exit loop, which starts the upcall. */
static int upcall_stand_in_main(void *arg)
{
	struct upcall_flight *flight = arg;
	sigset_t all;

	set_task_comm(current, "upcall-stand-in");
	sigfillset(&all);
	set_current_blocked(&all);
	/* Whoever watches its parent has no right to see the thread. */
	perf_event_exit_task(current);
	/* The OOM killer would weigh it by the memory that it borrows, and kill the lender. */
	current->signal->oom_score_adj = OOM_SCORE_ADJ_MIN;

	upcall_count_attach(flight);
	current->upcall.flight = flight;
	kthread_use_mm(flight->ask->mm);
	arch_upcall_assume(&flight->arch, &flight->ask->thread);
	set_thread_flag(TIF_UPCALL);
	return 0;
}

bool perf_upcall_spawns_stand_in(const struct kernel_clone_args *args)
{
	return args->fn == upcall_stand_in_main;
}

bool perf_upcall_is_stand_in(void)
{
	return upcall_standing_in();
}

/* The upcall has ended, or could not start. Gives back all that was borrowed. */
void upcall_stand_in_leave(void)
{
	struct upcall_ask *ask = current->upcall.flight->ask;
	struct mm_struct *mm = ask->mm;

	/* exit_mm() would wait for the mmap lock. */
	kthread_unuse_mm(mm);
	mm_update_next_owner(mm);
	perf_upcall_exit();
	mmput_async(mm);
	upcall_ask_put(ask);
}

/*
 * Has a stand-in answer @ask, which has the thread's registers, and waits until it
 * has gone. The limits on an upcall see to that.
 */
int upcall_stand_in(struct upcall_ask *ask)
{
	struct upcall_flight *flight = upcall_flight_alloc(ask->mm->upcall, GFP_KERNEL_ACCOUNT);
	struct kernel_clone_args args = {
		.flags	= CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_UNTRACED,
		.fn	= upcall_stand_in_main,
		.fn_arg	= flight,
	};
	pid_t pid;

	if (!flight)
		return -ENOMEM;

	flight->ask = ask;
	flight->missed = instruction_pointer(&ask->thread.regs);
	refcount_inc(&ask->users);
	mmget(ask->mm);

	pid = kernel_clone(&args);
	if (pid < 0) {
		mmput(ask->mm);
		upcall_ask_put(ask);
		kfree(flight);
		return pid;
	}

	/* A signal that is not fatal must not leave the child behind. */
	while (kernel_wait4(pid, NULL, __WCLONE, NULL) == -ERESTARTSYS)
		if (schedule_timeout_killable(1))
			return -EINTR;
	return 0;
}
