/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A library with one function, which calls its argument. Builds that differ in
 * FRAME have their code at the same offsets, so that one's rule fits another's
 * address and gives a wrong stack.
 */
#include "macros.inc"

cfi_function through
	save	%rbp
#ifdef KEEP_FP
	mov	%rsp, %rbp
#else
	mov	JUNK, %ebp
#endif
	sub	$FRAME, %rsp
	.cfi_adjust_cfa_offset FRAME
	call	*%rdi
	add	$FRAME, %rsp
	.cfi_adjust_cfa_offset -FRAME
	restore	%rbp
	ret
cfi_end through

#ifdef DATA
	.section .rodata
	.skip	DATA
#endif
