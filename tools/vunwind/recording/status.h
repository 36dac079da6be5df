/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is known of a user stack: the kernel's UNWIND_UPCALL_MISC_* bits, and
 * the markers that stand for them in a merged recording.
 */
#ifndef VUNWIND_STATUS_H
#define VUNWIND_STATUS_H

#include <linux/unwind_upcall.h>

#include "base/base.h"

/* All bits of header.misc between the CPU's mode and the flags of a sample. */
#define STATUS_MASK	(0x3ff << UNWIND_UPCALL_MISC_REASON_SHIFT)

/* Beyond the kernel's reasons: the stack never came, lacks inner frames, or did without tables. */
enum {
	REASON_UNDELIVERED = UNWIND_UPCALL_MAX_REASONS,
	REASON_GAP,
	REASON_GUESSED,
	REASON_DERIVED,
	NR_REASONS
};

/* A marker's address is this plus its reason. It is not canonical, so no code is there. */
#define MARKER_BASE	0x7ffffffffffe0000ULL
#define MARKER_PREFIX	"__vdso_unwind_cut_"

/* For a status with UNWIND_UPCALL_MISC_GUESSED. */
static inline unsigned int kind_of_guess(u16 status)
{
	return status & UNWIND_UPCALL_MISC_DERIVED ? REASON_DERIVED : REASON_GUESSED;
}

/* An unknown one is named by its number. */
const char *reason_name(unsigned int reason);

#endif /* VUNWIND_STATUS_H */
