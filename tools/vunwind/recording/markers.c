// SPDX-License-Identifier: GPL-2.0
/*
 * An object that is never run. A merged recording maps it, so that any reader
 * has names for the markers. They lie a byte apart, from its second page on.
 */
#include "recording/status.h"

#define MARKER(reason, name)							\
	".globl " name "\n.type " name ", @function\n.size " name ", 1\n"	\
	".set " name ", .Lmarkers + " G_STRINGIFY(reason) "\n"

#define REASON_MARKER(value, NAME, name, ...)	MARKER(value, MARKER_PREFIX #name)

asm(".text\n.p2align 12\n.Lmarkers: .skip 4096\n"
	UNWIND_UPCALL_REASONS(REASON_MARKER)
	MARKER(UNWIND_UPCALL_MAX_REASONS, MARKER_PREFIX "undelivered")
	MARKER(UNWIND_UPCALL_MAX_REASONS + 1, MARKER_PREFIX "gap")
	MARKER(UNWIND_UPCALL_MAX_REASONS + 2, "__vdso_unwind_guessed")
	MARKER(UNWIND_UPCALL_MAX_REASONS + 3, "__vdso_unwind_derived"));

G_STATIC_ASSERT(REASON_GUESSED == UNWIND_UPCALL_MAX_REASONS + 2 && NR_REASONS == REASON_GUESSED + 2);
