// SPDX-License-Identifier: GPL-2.0
/*
 * Waits with a time limit. An upcall holds up a thread that never asked for it,
 * so whatever it waits for, it waits for here.
 *
 * The mmap lock has no timed wait, and polling it starves under contention. So
 * each wait is an interruptible one, and a timer interrupts it.
 */
#include <linux/completion.h>
#include <linux/hrtimer.h>
#include <linux/sched/signal.h>

#include "upcall.h"

/* How long an upcall may wait in all, once a signal is waiting for it. */
#define UPCALL_SIGNAL_PATIENCE	(2 * TICK_NSEC)
/* After a wait for the lock in vain, nobody waits for this many times as long. */
#define UPCALL_IMPATIENCE	4

struct upcall_alarm {
	struct hrtimer		timer;
	struct task_struct	*task;
};

static void upcall_interrupt(struct task_struct *task)
{
	/* A writer spins while the lock's owner runs, and heeds only this flag. */
	if (task_is_running(task))
		set_tsk_need_resched(task);
	set_notify_signal(task);
}

static enum hrtimer_restart upcall_alarm_ring(struct hrtimer *timer)
{
	upcall_interrupt(container_of(timer, struct upcall_alarm, timer)->task);

	/* A task that was preempted may lose the flag before it starts to spin. */
	hrtimer_forward_now(timer, TICK_NSEC);
	return HRTIMER_RESTART;
}

/*
 * Calls @wait, and interrupts it after @ns. With no time at all, it is a trylock.
 * TIF_NOTIFY_SIGNAL may be set afterwards.
 */
static int upcall_timed(int (*wait)(void *), void *arg, s64 ns)
{
	struct upcall_alarm alarm = { .task = current };
	int err;

	hrtimer_setup_on_stack(&alarm.timer, upcall_alarm_ring, CLOCK_MONOTONIC,
			       HRTIMER_MODE_REL);
	if (ns <= 0)
		upcall_interrupt(current);
	hrtimer_start(&alarm.timer, ns > 0 ? ns : TICK_NSEC, HRTIMER_MODE_REL);

	err = wait(arg);

	hrtimer_cancel(&alarm.timer);
	destroy_hrtimer_on_stack(&alarm.timer);
	preempt_fold_need_resched();
	return err;
}

/* How much longer the upcall in flight may wait. A tick is left for waking up. */
static s64 upcall_patience(const struct upcall_flight *flight)
{
	u64 allowed = upcall_limit_ns() - TICK_NSEC;

	if (flight->run.held & _TIF_SIGPENDING)
		allowed = UPCALL_SIGNAL_PATIENCE;
	return allowed - flight->run.waited;
}

/* Returns 0, -ETIME, or -EINTR if the thread is being killed. */
static int upcall_wait(struct upcall_flight *flight, int (*wait)(void *), void *arg,
		       bool patient)
{
	for (;;) {
		u64 start = ktime_get_ns();
		s64 left;
		int err;

		if (!upcall_hold_work(flight))
			return -EINTR;

		left = patient ? upcall_patience(flight) : 0;
		err = upcall_timed(wait, arg, left);
		flight->run.waited += ktime_get_ns() - start;
		if (!err)
			return 0;
		if (!patient || upcall_patience(flight) <= 0)
			return -ETIME;
	}
}

static int wait_done(void *done)
{
	return wait_for_completion_interruptible(done);
}

static int wait_room(void *nr_pages)
{
	return upcall_pool_await_room(*(unsigned long *)nr_pages);
}

static int wait_read_lock(void *mm)
{
	return mmap_read_lock_interruptible(mm);
}

static int wait_write_lock(void *mm)
{
	return mmap_write_lock_interruptible(mm);
}

/* Whether @done was completed in the time that the upcall in flight has. */
bool upcall_wait_for(struct upcall_flight *flight, struct completion *done)
{
	return !upcall_wait(flight, wait_done, done, true);
}

/* The same for room in the pool. Another thread may yet be first to take it. */
bool upcall_wait_for_room(struct upcall_flight *flight, unsigned long nr_pages)
{
	return !upcall_wait(flight, wait_room, &nr_pages, true);
}

/* Sample after sample would wait out a long hold, and the thread hardly run. */
static unsigned int upcall_lock(struct upcall_flight *flight, int (*lock)(void *))
{
	unsigned long until = READ_ONCE(flight->um->impatient);
	bool patient = !until || time_after(jiffies, until);
	u64 before = flight->run.waited;
	int err = upcall_wait(flight, lock, current->mm, patient);

	if (err == -ETIME && patient)
		WRITE_ONCE(flight->um->impatient, (jiffies + UPCALL_IMPATIENCE *
			   nsecs_to_jiffies(flight->run.waited - before)) ?: 1);
	if (!err)
		return 0;
	return err == -ETIME ? UNWIND_UPCALL_LOCKED : UNWIND_UPCALL_EXIT;
}

/* These two take the mmap lock for the upcall in flight, or return a reason. */
unsigned int upcall_read_lock(struct upcall_flight *flight)
{
	return mmap_read_trylock(current->mm) ? 0 : upcall_lock(flight, wait_read_lock);
}

unsigned int upcall_write_lock(struct upcall_flight *flight)
{
	return upcall_lock(flight, wait_write_lock);
}

/*
 * Takes @mm's lock for writing, in a worker, within @ns. A writer that waits
 * holds up every reader that comes after it.
 */
bool upcall_worker_lock(struct mm_struct *mm, u64 ns)
{
	int err = upcall_timed(wait_write_lock, mm, ns);

	clear_notify_signal();
	return !err;
}
