/* SPDX-License-Identifier: GPL-2.0 */
/* What stands in for arm64's exception handlers while an upcall is in flight. */
#ifndef __ASM_PERF_UPCALL_TRAP_H
#define __ASM_PERF_UPCALL_TRAP_H

#include <linux/bits.h>
#include <linux/sched.h>
#include <linux/thread_info.h>

struct pt_regs;

/* perf_upcall_in_flight(), for code that may not be instrumented. */
static __always_inline bool arm64_upcall_in_flight(void)
{
	return IS_ENABLED(CONFIG_PERF_UPCALL) && unlikely(read_thread_flags() & BIT(TIF_IN_UPCALL));
}

void do_el0_upcall(unsigned long far, unsigned long esr, struct pt_regs *regs);

/*
 * In hw_breakpoint.c. Has the current thread's breakpoints off if @types has
 * HW_BREAKPOINT_X, and its watchpoints if it has HW_BREAKPOINT_RW. Returns the
 * types that were off.
 */
unsigned int hw_breakpoint_suspend_user(unsigned int types);

/*
 * A breakpoint of perf's stays off until the thread has stepped over it. An upcall comes
 * before that step, so a tracer can easily stop the thread in between, and must not cancel
 * it. Returns whether @task owes such a step, and notes whether its tracer wants one too.
 */
static __always_inline bool hw_breakpoint_share_step(struct task_struct *task, bool traced)
{
#ifdef CONFIG_HAVE_HW_BREAKPOINT
	struct debug_info *info = &task->thread.debug;

	if (info->bps_disabled || info->wps_disabled) {
		info->suspended_step = traced;
		return true;
	}
#endif
	return false;
}

#endif /* __ASM_PERF_UPCALL_TRAP_H */
