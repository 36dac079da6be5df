/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The saves of a packed rule on x86-64. There are three bits each for rbx and r12 to
 * r15: 0, or N if the register is saved at CFA - 8 - 8 * N.
 */
#ifndef _VDSO_VUNWIND_SAVES_H
#define _VDSO_VUNWIND_SAVES_H

#include <asm/vdso/unwind.h>

#define VUNWIND_SAVE_BITS	3
#define VUNWIND_SAVE_MASK	7

/* Where a rule's saves have @reg, which is callee-saved and not bp. */
static __always_inline unsigned int save_shift(unsigned int reg)
{
	return (reg == VUNWIND_X86_BX ? 0 : reg - VUNWIND_X86_R12 + 1) * VUNWIND_SAVE_BITS;
}

#endif /* _VDSO_VUNWIND_SAVES_H */
