// SPDX-License-Identifier: GPL-2.0
/*
 * The unwinder's entry on arm64, which vunwind-entry.S calls. The walker itself is in
 * lib/vdso/unwind/, and <asm/vdso/unwind.h> fits it to this architecture.
 */
#include "../../../../lib/vdso/unwind/walk.h"

_Static_assert(VUNWIND_FP == UNWIND_UPCALL_ARM64_FP && VUNWIND_RA == UNWIND_UPCALL_ARM64_LR &&
	       VUNWIND_SP == UNWIND_UPCALL_ARM64_SP && VUNWIND_PC == UNWIND_UPCALL_ARM64_PC,
	       "callbacks see the walker's registers");

void vunwind_main(struct vunwind_slot *slot)
{
	vunwind_walk(slot);
}
