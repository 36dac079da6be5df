/* SPDX-License-Identifier: GPL-2.0 */
/* What a tracer reads in the registers of a stopped thread, and its watchpoints. */
#ifndef SELFTESTS_UNWIND_UPCALL_ARCH_PTRACE_H
#define SELFTESTS_UNWIND_UPCALL_ARCH_PTRACE_H

#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <asm/ptrace.h>

#include "helpers.h"

/* Enabled, at EL0, for loads, of eight bytes. */
#define WCR_LOAD_8_BYTES	(1 | 2 << 1 | 1 << 3 | 0xff << 5)

#define regs_pc(r)		((r)->pc)
#define regs_sp(r)		((r)->sp)
#define regs_call(r)		((int)(r)->regs[8])

/* For the time of the stop, x7 says which it is. */
static inline bool regs_enter(const struct user_regs_struct *regs)
{
	return regs->regs[7] == 0;
}

static inline bool regs_return(const struct user_regs_struct *regs, long result)
{
	return regs->regs[7] == 1 && (long)regs->regs[0] == result;
}

/* The thread stands at the first instruction of a function, which will push x30. */
static inline void watch_return_address(pid_t pid, const struct user_regs_struct *regs)
{
	struct user_hwdebug_state state = {
		.dbg_regs = { { regs->sp - 16, WCR_LOAD_8_BYTES },
			      { regs->sp - 8, WCR_LOAD_8_BYTES } },
	};
	struct iovec iov = { &state, offsetof(struct user_hwdebug_state, dbg_regs[2]) };

	CHECK(!trace(SETREGSET, pid, NT_ARM_HW_WATCH, &iov));
}

/* A hit would leave its SIGTRAP queued behind this stop. */
static inline void check_watch_unhit(pid_t pid)
{
	struct __ptrace_peeksiginfo_args first = { .nr = 1 };
	siginfo_t info;

	CHECK(!trace(PEEKSIGINFO, pid, &first, &info));
}

#endif
