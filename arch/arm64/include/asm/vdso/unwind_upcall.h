/* SPDX-License-Identifier: GPL-2.0 */
/* The arm64 part of <vdso/unwind_upcall.h>. */
#ifndef __ASM_VDSO_UNWIND_UPCALL_H
#define __ASM_VDSO_UNWIND_UPCALL_H

#define VUNWIND_MARKER_SIZE		4

/* By DWARF number: x0-x30 sp pc. */
#define VUNWIND_NR_REGS			33
#define VUNWIND_PC_REG			32

/* The length of an SVE vector in words, or 0. */
#define VUNWIND_ARM64_VG		33
/* The bits of a return address that pointer authentication leaves alone. */
#define VUNWIND_ARM64_CODE_MASK		34
#define VUNWIND_SLOT_REGS		35

#endif /* __ASM_VDSO_UNWIND_UPCALL_H */
