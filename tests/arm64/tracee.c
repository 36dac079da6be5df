// SPDX-License-Identifier: GPL-2.0
/* arm64's part of tests/walker/tracee.h. */
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "tracee.h"

#define BR_X30		0xd61f03c0
#define SVC		0xd4000001

enum tracee_insn tracee_classify(u64 bytes)
{
	u32 insn = bytes;

	if (insn >> 26 == 0x25 || (insn & 0xfefff000) == 0xd63f0000)
		return TRACEE_CALL;
	if (insn >> 12 == 0xd65f0 || insn == BR_X30)
		return TRACEE_LINK_RETURN;
	return insn == SVC ? TRACEE_SYSTEM_CALL : TRACEE_OTHER;
}

/* The kernel has x0 to x30, sp and pc in the slot's order. Reading VG would take longer. */
bool tracee_get_regs(pid_t tid, struct vunwind_slot *slot)
{
	struct iovec regs = { slot->regs, VUNWIND_NR_REGS * sizeof(u64) };

	slot->regs[VUNWIND_ARM64_CODE_MASK] = (1ULL << 48) - 1;
	return !ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &regs);
}
