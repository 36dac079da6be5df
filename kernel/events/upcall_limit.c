// SPDX-License-Identifier: GPL-2.0
/*
 * The sysctls, the time limit, and the back-off for a process whose walks are slow.
 *
 * A limit on each upcall is not enough: walks that all run up to it still
 * leave the program next to nothing. So a slow walk puts its process in debt
 * for several times as long as it took. The debt runs off with time, and while
 * it exceeds one upcall's limit, samples fall back to frame pointers.
 *
 * A slow walk that finishes has mostly filled the cache, and the next will be
 * quick. Such walks are held against a process only if they go on and on.
 */
#include <linux/hrtimer.h>
#include <linux/init.h>
#include <linux/sysctl.h>

#include "upcall.h"

/* A walk is slow from this fraction of the limit. */
#define UPCALL_SLOW_DIVISOR	8
/* Slow walks get one part in this many of a process's time. */
#define UPCALL_DEBT_FACTOR	4
/* The debt that is forgiven to walks that finish, in limits. */
#define UPCALL_GRACE		60
#define UPCALL_MAX_BACKOFF	(60 * HZ)

/* The limit is checked at ticks, against a start that is up to a tick old. */
#define UPCALL_MIN_US		(4 * USEC_PER_SEC / HZ)

int sysctl_perf_event_upcall __read_mostly = UPCALL_ON_REQUEST;
unsigned int sysctl_perf_event_upcall_max_us __read_mostly = 50 * USEC_PER_MSEC;

static_assert(UPCALL_MIN_US <= 50 * USEC_PER_MSEC);

static unsigned long upcall_allowance(void)
{
	return usecs_to_jiffies(READ_ONCE(sysctl_perf_event_upcall_max_us));
}

/* Adds @cost to *@debt, up to @most. Returns what is owed now. */
static unsigned long upcall_owe(unsigned long *debt, unsigned long cost, unsigned long most)
{
	unsigned long old = READ_ONCE(*debt), now = jiffies, owed;

	do {
		owed = old && time_after(old, now) ? old - now : 0;
		owed = min(owed + cost, most);
	} while (!try_cmpxchg(debt, &old, (now + owed) ?: 1));
	return owed;
}

/* An upcall has ended, after @used nanoseconds of CPU time. */
void upcall_charge(struct upcall_flight *flight, u64 used, bool timed_out)
{
	unsigned long grace = UPCALL_GRACE * upcall_allowance();
	unsigned long cost = jiffies - flight->start_time;

	/* One that merely met a tick is charged with all the time before it. */
	if (used <= max_t(u64, upcall_limit_ns() / UPCALL_SLOW_DIVISOR, 2 * TICK_NSEC))
		return;

	/* By the clock: a process with a small share of a CPU lost that long. */
	cost -= min(cost, nsecs_to_jiffies(flight->run.waited));
	cost *= UPCALL_DEBT_FACTOR;
	if (!timed_out) {
		/* No single walk uses up the grace, however long it was preempted. */
		cost = min(cost, UPCALL_DEBT_FACTOR * upcall_allowance());
		if (upcall_owe(&flight->um->slow_debt, cost, 2 * grace) <= grace)
			return;
	}
	upcall_owe(&flight->um->debt, cost, upcall_allowance() + UPCALL_MAX_BACKOFF);
}

static DEFINE_PER_CPU(struct hrtimer, upcall_watchdog);

static enum hrtimer_restart upcall_watchdog_fire(struct hrtimer *timer)
{
	perf_upcall_tick();
	return HRTIMER_NORESTART;
}

/*
 * Stands in for the tick on a CPU that may have stopped it. The timer is left to
 * run out, so many upcalls share one, and none has to interrupt its own CPU.
 */
void upcall_watch(const struct upcall_flight *flight)
{
	s64 left = upcall_limit_ns() / 2 - (upcall_cpu_time() - flight->start_cpu);
	ktime_t when = ktime_get() + max_t(s64, left, TICK_NSEC);
	struct hrtimer *timer;

	guard(preempt)();

	timer = this_cpu_ptr(&upcall_watchdog);
	if (tick_nohz_full_cpu(smp_processor_id()) &&
	    (!hrtimer_is_queued(timer) || hrtimer_get_expires(timer) > when + TICK_NSEC))
		hrtimer_start(timer, when, HRTIMER_MODE_ABS_PINNED_HARD);
}

/* Any context. */
bool __upcall_backed_off(struct upcall_mm *um)
{
	unsigned long debt = READ_ONCE(um->debt);

	if (!debt)
		return false;
	if (time_after(jiffies, debt)) {
		cmpxchg(&um->debt, debt, 0);
		return false;
	}
	return time_before(jiffies + upcall_allowance(), debt);
}

static int upcall_mode_handler(const struct ctl_table *table, int write, void *buffer,
			       size_t *length, loff_t *pos)
{
	int err = proc_dointvec_minmax(table, write, buffer, length, pos);

	/* In this mode there need be no event to switch the hooks on. */
	if (write && READ_ONCE(sysctl_perf_event_upcall) == UPCALL_FOR_BPF)
		upcall_enable();
	return err;
}

static unsigned int upcall_min_us = UPCALL_MIN_US;
static unsigned int upcall_max_us = 10 * USEC_PER_SEC;
static unsigned long upcall_min_kb = UPCALL_POOL_MIN_KB;
static unsigned long upcall_max_kb = LONG_MAX;

static const struct ctl_table upcall_sysctls[] = {
	{
		.procname	= "perf_event_upcall",
		.data		= &sysctl_perf_event_upcall,
		.maxlen		= sizeof(sysctl_perf_event_upcall),
		.mode		= 0644,
		.proc_handler	= upcall_mode_handler,
		.extra1		= SYSCTL_ZERO,
		.extra2		= SYSCTL_THREE,
	},
	{
		.procname	= "perf_event_upcall_max_us",
		.data		= &sysctl_perf_event_upcall_max_us,
		.maxlen		= sizeof(sysctl_perf_event_upcall_max_us),
		.mode		= 0644,
		.proc_handler	= proc_douintvec_minmax,
		.extra1		= &upcall_min_us,
		.extra2		= &upcall_max_us,
	},
	{
		.procname	= "perf_event_upcall_max_kb",
		.data		= &sysctl_perf_event_upcall_max_kb,
		.maxlen		= sizeof(sysctl_perf_event_upcall_max_kb),
		.mode		= 0644,
		.proc_handler	= proc_doulongvec_minmax,
		.extra1		= &upcall_min_kb,
		.extra2		= &upcall_max_kb,
	},
};

static int __init upcall_limit_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_setup(per_cpu_ptr(&upcall_watchdog, cpu), upcall_watchdog_fire,
			      CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
	register_sysctl_init("kernel", upcall_sysctls);
	return 0;
}
late_initcall(upcall_limit_init);
