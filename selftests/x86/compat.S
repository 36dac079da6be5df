/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A 32-bit program that needs no C library. It takes a page fault two
 * calls deep with frame pointers, then exits with the errno of our prctl.
 */
#include <asm/unistd_32.h>

	.text
	.globl	_start
_start:
	xor	%ebp, %ebp
	call	outer
	mov	$__NR_prctl, %eax
	mov	$0x554e5744, %ebx	/* PR_UNWIND_UPCALL */
	mov	$2, %ecx		/* opt out */
	xor	%edx, %edx
	xor	%esi, %esi
	xor	%edi, %edi
	int	$0x80
	neg	%eax
	mov	%eax, %ebx
	mov	$__NR_exit_group, %eax
	int	$0x80

outer:
	push	%ebp
	mov	%esp, %ebp
	call	inner
	leave
	ret

inner:
	push	%ebp
	mov	%esp, %ebp
	movl	$1, untouched
	leave
	ret

	.bss
	.balign	4096
untouched:
	.space	4096

	.section .note.GNU-stack, "", @progbits
