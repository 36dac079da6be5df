/* SPDX-License-Identifier: GPL-2.0 */
/* The registers of one frame, as far as they are known. */
#ifndef _VDSO_UNWIND_FRAME_H
#define _VDSO_UNWIND_FRAME_H

#include "base.h"

#define VUNWIND_REG(reg)	(1ULL << (reg))
#define VUNWIND_ALL_REGS	(VUNWIND_REG(VUNWIND_NR_REGS) - 1)
#define VUNWIND_SP_PC		(VUNWIND_REG(VUNWIND_SP) | VUNWIND_REG(VUNWIND_PC))

/* Whether a call leaves its return address in a register, and pushes nothing. */
#define VUNWIND_HAS_LINK	(VUNWIND_RA != VUNWIND_PC)

/**
 * struct vunwind_frame - the registers of one frame
 * @regs: by DWARF number
 * @valid: VUNWIND_REG() of those that are known; always sp and pc. A step
 *	keeps a scratch register that no rule mentions, because assembly code
 *	holds its CFA in one across local calls. Trust those only if @exact.
 * @exact: no call precedes pc: it was interrupted, or is a signal's restorer
 * @uncalled: from vunwind_check_return(): a rule has led to an address that follows no call
 * @guessed: how many steps in a row, up to this frame, were guesses. Whoever
 *	accepts such a frame sets UNWIND_UPCALL_MISC_GUESSED.
 */
struct vunwind_frame {
	u64 regs[VUNWIND_NR_REGS];
	u64 valid;
	bool exact;
	bool uncalled;
	u8 guessed;
};

/*
 * The address that stands for @frame, in a table and in the result. A return
 * address can belong to the next line or function, so take a byte of its call.
 */
static inline u64 vunwind_frame_address(const struct vunwind_frame *frame)
{
	return frame->regs[VUNWIND_PC] - !frame->exact;
}

static __always_inline bool vunwind_frame_has(const struct vunwind_frame *frame, unsigned int reg)
{
	return reg < VUNWIND_NR_REGS && (frame->valid & VUNWIND_REG(reg));
}

/* Whether @frame has a link register. A call has overwritten that of any but an exact one. */
static __always_inline bool vunwind_frame_has_link(const struct vunwind_frame *frame)
{
	return VUNWIND_HAS_LINK && frame->exact && vunwind_frame_has(frame, VUNWIND_RA);
}

#endif /* _VDSO_UNWIND_FRAME_H */
