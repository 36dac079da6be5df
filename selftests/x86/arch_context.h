/* SPDX-License-Identifier: GPL-2.0 */
/* What a signal handler reads in its context. */
#ifndef SELFTESTS_UNWIND_UPCALL_ARCH_CONTEXT_H
#define SELFTESTS_UNWIND_UPCALL_ARCH_CONTEXT_H

#include <stdbool.h>
#include <ucontext.h>

#define PF_WRITE_USER	6
#define TRAP_PF		14

#define context_pc(uc)	((uc)->uc_mcontext.gregs[REG_RIP])
#define context_sp(uc)	((uc)->uc_mcontext.gregs[REG_RSP])

/* In the vDSO's. Here the C library has its own. */
static inline bool context_is_in_restorer(const ucontext_t *uc)
{
	return false;
}

static inline bool context_is_write_fault(const ucontext_t *uc, const void *addr)
{
	const greg_t *regs = uc->uc_mcontext.gregs;

	return regs[REG_CR2] == (greg_t)addr && regs[REG_TRAPNO] == TRAP_PF &&
	       (regs[REG_ERR] & ~1) == PF_WRITE_USER;
}

#endif
