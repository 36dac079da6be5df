/* SPDX-License-Identifier: GPL-2.0 */
/* The x86-64 part of <vdso/unwind_upcall.h>. */
#ifndef _ASM_X86_VDSO_UNWIND_UPCALL_H
#define _ASM_X86_VDSO_UNWIND_UPCALL_H

#define VUNWIND_MARKER_SIZE		2

/* By DWARF number: rax rdx rcx rbx rsi rdi rbp rsp r8-r15 rip. */
#define VUNWIND_NR_REGS			17
#define VUNWIND_PC_REG			16
#define VUNWIND_SLOT_REGS		VUNWIND_NR_REGS

#endif /* _ASM_X86_VDSO_UNWIND_UPCALL_H */
