// SPDX-License-Identifier: GPL-2.0
/*
 * The sysctls, and the back-off for a process whose walks are slow.
 *
 * A limit on each upcall is not enough: walks that all run up to it still
 * leave the program next to nothing. So a slow walk puts its process in debt
 * for several times as long as it took. The debt runs off with time, and while
 * it exceeds one upcall's limit, samples fall back to frame pointers.
 */
#include <linux/init.h>
#include <linux/sysctl.h>

#include "upcall.h"

/* A walk is slow from this fraction of the limit. */
#define UPCALL_SLOW_DIVISOR	8
/* Slow walks get one part in this many of a process's time. */
#define UPCALL_DEBT_FACTOR	4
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

/* An upcall has ended, after @used nanoseconds of CPU time. */
void upcall_charge(struct upcall_flight *flight, u64 used)
{
	unsigned long old = READ_ONCE(flight->um->debt);
	unsigned long now = jiffies;
	unsigned long owed, cost;

	/* One that merely met a tick is charged with all the time before it. */
	if (used <= max_t(u64, upcall_limit_ns() / UPCALL_SLOW_DIVISOR, 2 * TICK_NSEC))
		return;

	/* By the clock: a process with a small share of a CPU lost that long. */
	cost = UPCALL_DEBT_FACTOR * (now - flight->start_time);
	do {
		owed = old && time_after(old, now) ? old - now : 0;
		owed = min(owed + cost, upcall_allowance() + UPCALL_MAX_BACKOFF);
	} while (!try_cmpxchg(&flight->um->debt, &old, (now + owed) ?: 1));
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

static unsigned int upcall_min_us = UPCALL_MIN_US;
static unsigned int upcall_max_us = 10 * USEC_PER_SEC;

static const struct ctl_table upcall_sysctls[] = {
	{
		.procname	= "perf_event_upcall",
		.data		= &sysctl_perf_event_upcall,
		.maxlen		= sizeof(sysctl_perf_event_upcall),
		.mode		= 0644,
		.proc_handler	= proc_dointvec_minmax,
		.extra1		= SYSCTL_ZERO,
		.extra2		= SYSCTL_TWO,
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
};

static int __init upcall_sysctl_init(void)
{
	register_sysctl_init("kernel", upcall_sysctls);
	return 0;
}
late_initcall(upcall_sysctl_init);
