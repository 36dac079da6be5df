// SPDX-License-Identifier: GPL-2.0
/* x86-64's part of tracee.h. */
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "tracee.h"

/* As this program's only thread-local variable, it is where Go keeps the current goroutine. */
static __thread volatile u64 last_of_tls;

enum tracee_insn tracee_classify(u64 bytes)
{
	if (process_is_system_call((const u8 *)&bytes))
		return TRACEE_SYSTEM_CALL;
	return process_is_call((const u8 *)&bytes) ? TRACEE_CALL : TRACEE_OTHER;
}

bool tracee_get_regs(pid_t tid, struct vunwind_slot *slot)
{
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGS, tid, 0, &r))
		return false;
	last_of_tls = ptrace(PTRACE_PEEKDATA, tid, r.fs_base - 8, 0);
	memcpy(slot->regs, (u64[VUNWIND_NR_REGS]) {
		r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11,
		r.r12, r.r13, r.r14, r.r15, r.rip
	}, sizeof(slot->regs));
	return true;
}
