/* SPDX-License-Identifier: GPL-2.0 */
/* What a signal handler reads in its context. */
#ifndef SELFTESTS_UNWIND_UPCALL_ARCH_CONTEXT_H
#define SELFTESTS_UNWIND_UPCALL_ARCH_CONTEXT_H

#include <signal.h>
#include <ucontext.h>

#include "helpers.h"

#define ESR_CLASS(esr)		((esr) >> 26 & 0x3f)
#define ESR_DATA_ABORT		0x24
#define ESR_WRITE		(1 << 6)

#define context_pc(uc)		((uc)->uc_mcontext.pc)
#define context_sp(uc)		((uc)->uc_mcontext.sp)

/* In the vDSO's, which has two instructions. */
static inline bool context_is_in_restorer(const ucontext_t *uc)
{
	return context_pc(uc) - vdso_symbol("__kernel_rt_sigreturn") <= 8;
}

static inline bool context_is_write_fault(const ucontext_t *uc, const void *addr)
{
	const struct esr_context *record = (const void *)uc->uc_mcontext.__reserved;

	while (record->head.magic && record->head.magic != ESR_MAGIC)
		record = (const void *)record + record->head.size;

	return uc->uc_mcontext.fault_address == (__u64)addr && record->head.magic &&
	       ESR_CLASS(record->esr) == ESR_DATA_ABORT && (record->esr & ESR_WRITE);
}

#endif
