/* SPDX-License-Identifier: GPL-2.0 */
/* What stands in for x86's exception handlers while an upcall is in flight. */
#ifndef _ASM_X86_PERF_UPCALL_TRAP_H
#define _ASM_X86_PERF_UPCALL_TRAP_H

#include <linux/perf_upcall.h>

#include <asm/debugreg.h>
#include <asm/trap_pf.h>

/* Returns true if the fault was an upcall's. Interrupts are off, before and after. */
static __always_inline bool x86_upcall_page_fault(struct pt_regs *regs, unsigned long error_code,
						  unsigned long address)
{
	unsigned int flags = 0;

	if (!perf_upcall_in_flight() || !user_mode(regs))
		return false;

	/* No page would mend these. */
	if (error_code & ~(X86_PF_PROT | X86_PF_WRITE | X86_PF_USER | X86_PF_INSTR) ||
	    !(error_code & X86_PF_USER))
		return perf_upcall_catch_trap(regs);

	if (error_code & X86_PF_WRITE)
		flags = FAULT_FLAG_WRITE;
	else if (error_code & X86_PF_INSTR)
		flags = FAULT_FLAG_INSTRUCTION;

	local_irq_enable();
	perf_upcall_page_fault(regs, address, flags);
	local_irq_disable();
	return true;
}

/*
 * Returns true if the debug exception was an upcall's. Breakpoints and watchpoints
 * are for the program: step over them unseen. Only a callback can cause the rest.
 */
static inline bool x86_upcall_debug_trap(struct pt_regs *regs, unsigned long dr6)
{
	if (!perf_upcall_in_flight())
		return false;

	if (!dr6 || (dr6 & DR_STEP))
		return perf_upcall_catch_trap(regs);
	regs->flags |= X86_EFLAGS_RF;
	return true;
}

#endif /* _ASM_X86_PERF_UPCALL_TRAP_H */
