/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The upcall state that other structures embed. Nearly every file includes
 * this one, so it holds only what a sample needs in NMI context.
 */
#ifndef _LINUX_PERF_UPCALL_TYPES_H
#define _LINUX_PERF_UPCALL_TYPES_H

#include <linux/jump_label.h>
#include <linux/types.h>

struct upcall_flight;

/**
 * struct perf_upcall_task - a thread's request for its user stack
 * @cookie: names the open request, or is 0
 * @last_cookie: names the request that was last answered
 * @flight: what an upcall must keep; allocated for the thread's first
 * @secure_execs: how often this thread or its ancestors gained privileges
 * @depth: the most frames that a sample of the open request wants
 * @status: UNWIND_UPCALL_MISC_* of the last answer
 * @awaited: a sample carries @cookie. Otherwise the upcall only fills the cache.
 * @answered: user mode has not run since the last answer, which so still holds
 * @unsettled: the exit loop has begun work that rewrites the user registers
 * @leaving: the exit loop has looked for work for the last time
 * @until_user: those three, which the return to user mode clears
 *
 * Only the thread itself touches this, and the interrupts that it takes.
 */
struct perf_upcall_task {
	u64			cookie;
	u64			last_cookie;
	struct upcall_flight	*flight;
	u32			secure_execs;
	u16			depth;
	u16			status;
	bool			awaited;
	union {
		struct {
			bool	answered;
			bool	unsettled;
			bool	leaving;
		};
		u32		until_user;
	};
};

/**
 * struct perf_upcall_event - what an event may ask for; unused in its children
 * @secure_execs: the target's count when the event was opened
 * @depth: how many user frames it wants
 * @permitted: its owner may cause upcalls in the target
 * @privileged: and may go on doing so after the target gains privileges
 */
struct perf_upcall_event {
	u32			secure_execs;
	u16			depth;
	bool			permitted;
	bool			privileged;
};

#ifdef CONFIG_PERF_UPCALL
/* Until somebody asks for an upcall or uses the prctl, every hook is a no-op. */
DECLARE_STATIC_KEY_FALSE(perf_upcall_key);
#define perf_upcall_in_use()		static_branch_unlikely(&perf_upcall_key)

void perf_upcall_kick(void);

/* Comes after the exit loop. A request that has missed it needs an interrupt. */
#define perf_upcall_leave_loop()					\
	do {								\
		if (perf_upcall_in_use()) {				\
			WRITE_ONCE(current->upcall.leaving, true);	\
			barrier();					\
			if (unlikely(test_thread_flag(TIF_UPCALL)))	\
				perf_upcall_kick();			\
		}							\
	} while (0)

/* Comes after the last tracepoint on the way to user mode. */
#define perf_upcall_leave_kernel()					\
	do {								\
		if (perf_upcall_in_use())				\
			WRITE_ONCE(current->upcall.until_user, 0);	\
	} while (0)
#else
#define perf_upcall_leave_loop()	do { } while (0)
#define perf_upcall_leave_kernel()	do { } while (0)
#endif

#endif /* _LINUX_PERF_UPCALL_TYPES_H */
