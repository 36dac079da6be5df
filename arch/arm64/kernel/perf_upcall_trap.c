// SPDX-License-Identifier: GPL-2.0
/*
 * Every synchronous exception of an upcall in flight comes here, in place of its
 * usual handler. So ptrace, seccomp, audit, uprobes and perf see none of them.
 *
 * A request for a service is no system call either. One would leave streaming mode
 * and discard the SVE registers, which still hold the program's values.
 */
#include <linux/hw_breakpoint.h>
#include <linux/mm.h>
#include <linux/perf_upcall.h>

#include <asm/esr.h>
#include <asm/exception.h>
#include <asm/fpsimd.h>
#include <asm/perf_upcall.h>
#include <asm/perf_upcall_trap.h>

/* Could a page mend this abort? */
static bool wants_page(unsigned long esr)
{
	if (esr_fsc_is_permission_fault(esr))
		return !(ESR_ELx_ISS2(esr) & (ESR_ELx_Overlay | ESR_ELx_GCS));
	return esr_fsc_is_translation_fault(esr) || esr_fsc_is_access_flag_fault(esr);
}

static unsigned int fault_flags(unsigned long esr)
{
	if (ESR_ELx_EC(esr) == ESR_ELx_EC_IABT_LOW)
		return FAULT_FLAG_INSTRUCTION;
	/* Cache maintenance says that it writes, and needs only to read. */
	return (esr & (ESR_ELx_WNR | ESR_ELx_CM)) == ESR_ELx_WNR ? FAULT_FLAG_WRITE : 0;
}

/*
 * Breakpoints and watchpoints are for the program. Stepping over each would cost
 * two exceptions, so all stay off until the walk ends.
 */
static bool mute_breakpoints(struct arch_upcall *saved)
{
	if (!IS_ENABLED(CONFIG_HAVE_HW_BREAKPOINT) || saved->muted)
		return false;

	saved->suspended = hw_breakpoint_suspend_user(HW_BREAKPOINT_X | HW_BREAKPOINT_RW);
	saved->muted = true;
	return true;
}

/* Interrupts are on. */
void do_el0_upcall(unsigned long far, unsigned long esr, struct pt_regs *regs)
{
	switch (ESR_ELx_EC(esr)) {
	case ESR_ELx_EC_SVC64:
		perf_upcall_syscall(regs);
		return;
	case ESR_ELx_EC_DABT_LOW:
	case ESR_ELx_EC_IABT_LOW:
		if (!wants_page(esr))
			break;
		perf_upcall_page_fault(regs, untagged_addr(far), fault_flags(esr));
		return;
	case ESR_ELx_EC_SVE:
		/* A callback may call libc's string functions. It gets no SME this way. */
		if (!system_supports_sve() || !perf_upcall_saved()->extra_saved)
			break;
		do_sve_acc(esr, regs);
		return;
	case ESR_ELx_EC_MOPS:
		do_el0_mops(regs, esr);
		return;
	case ESR_ELx_EC_BREAKPT_LOW:
	case ESR_ELx_EC_WATCHPT_LOW:
		if (mute_breakpoints(perf_upcall_saved()))
			return;
		break;
	}
	perf_upcall_catch_trap(regs);
}
