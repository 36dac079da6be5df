/* SPDX-License-Identifier: GPL-2.0 */
/* What a tracer reads in the registers of a stopped thread, and its watchpoints. */
#ifndef SELFTESTS_UNWIND_UPCALL_ARCH_PTRACE_H
#define SELFTESTS_UNWIND_UPCALL_ARCH_PTRACE_H

#include <sys/ptrace.h>
#include <sys/user.h>

#include "helpers.h"

#define DEBUG_REG(n)		offsetof(struct user, u_debugreg[n])
#define DR7_ACCESS_8_BYTES	0xb0001

#define regs_pc(r)		((r)->rip)
#define regs_sp(r)		((r)->rsp)
#define regs_call(r)		((int)(r)->orig_rax)

/* What rax holds on entry is what a call that does not exist returns. */
static inline bool regs_enter(const struct user_regs_struct *regs)
{
	return (long)regs->rax == raw_syscall(-1);
}

static inline bool regs_return(const struct user_regs_struct *regs, long result)
{
	return (long)regs->rax == result;
}

/* The thread stands at the first instruction of a function. */
static inline void watch_return_address(pid_t pid, const struct user_regs_struct *regs)
{
	CHECK(!trace(POKEUSER, pid, DEBUG_REG(0), regs->rsp));
	CHECK(!trace(POKEUSER, pid, DEBUG_REG(7), DR7_ACCESS_8_BYTES));
}

/* A hit would also show in DR6. */
static inline void check_watch_unhit(pid_t pid)
{
	__u64 dr6;

	CHECK(!trace(PEEKUSER, pid, DEBUG_REG(6), &dr6) && !(dr6 & 1));
}

#endif
