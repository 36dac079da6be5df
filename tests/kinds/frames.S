/* SPDX-License-Identifier: GPL-2.0 */
/* Frames that no compiler writes. Each function calls its first argument. */
#include <sys/syscall.h>

#include "macros.inc"

cfi_function cfa_in_rbx
	save	%rbx
	mov	%rsp, %rbx
	.cfi_def_cfa_register %rbx
	sub	$200, %rsp
	and	$-64, %rsp
	call	clobbers_rbx
	mov	%rbx, %rsp
	.cfi_def_cfa_register %rsp
	restore	%rbx
	ret
cfi_end cfa_in_rbx

cfi_function clobbers_rbx
	save	%rbx
	mov	JUNK, %ebx
	call	*%rdi
	restore	%rbx
	ret
cfi_end clobbers_rbx

/* As OpenSSL does it: a scratch register, and then a slot in the frame. */
cfi_function cfa_by_expression
	mov	%rsp, %r11
	.cfi_def_cfa_register %r11
	sub	$300, %rsp
	and	$-64, %rsp
	mov	%r11, 24(%rsp)
	/* CFA = *(rsp + 24) + 8 */
	.cfi_escape 0x0f, 5, 0x77, 24, 0x06, 0x23, 8
	call	*%rdi
	mov	24(%rsp), %r9
	.cfi_def_cfa %r9, 8
	lea	(%r9), %rsp
	.cfi_def_cfa_register %rsp
	ret
cfi_end cfa_by_expression

/* As vfork() does it. */
cfi_function return_in_register
	pop	%rsi
	.cfi_adjust_cfa_offset -8
	.cfi_register %rip, %rsi
	push	JUNK
	.cfi_adjust_cfa_offset 8
	pop	%rax
	.cfi_adjust_cfa_offset -8
	push	%rsi
	.cfi_adjust_cfa_offset 8
	.cfi_restore %rip
	mov	JUNK, %esi
	sub	$8, %rsp
	.cfi_adjust_cfa_offset 8
	call	*%rdi
	add	$8, %rsp
	.cfi_adjust_cfa_offset -8
	ret
cfi_end return_in_register

/* The usual slot holds a decoy: a good return address, into the wrong function. */
cfi_function return_moved
	push	(%rsp)
	.cfi_adjust_cfa_offset 8
	.cfi_offset %rip, -16
	lea	.Ldecoy(%rip), %rax
	mov	%rax, 8(%rsp)
	call	*%rdi
	mov	(%rsp), %rax
	mov	%rax, 8(%rsp)
	.cfi_offset %rip, -8
	pop	%rax
	.cfi_adjust_cfa_offset -8
	ret
cfi_end return_moved

cfi_function decoy
	call	*%rdi
.Ldecoy:
	ret
cfi_end decoy

/* A thread's entry point says that it has no caller. */
cfi_function outermost
	.cfi_undefined %rip
	sub	$8, %rsp
	.cfi_adjust_cfa_offset 8
	call	*%rdi
	add	$8, %rsp
	.cfi_adjust_cfa_offset -8
	ret
cfi_end outermost

/* Calls on the stack that ends at the second argument. */
cfi_function call_on_stack
	save	%rbp
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov	%rsi, %rsp
	call	*%rdi
	mov	%rbp, %rsp
	.cfi_def_cfa_register %rsp
	restore	%rbp
	ret
cfi_end call_on_stack

/* Looked up as a return address, the next function would get this one's last row. */
cfi_function neighbour
	sub	$40, %rsp
	.cfi_adjust_cfa_offset 40
	hlt
cfi_end neighbour

cfi_function traps_at_once
	ud2
	ret
cfi_end traps_at_once

/* The return address of this call is the first byte of another function. */
cfi_function ends_in_call
	sub	$24, %rsp
	.cfi_adjust_cfa_offset 24
	call	*%rdi
cfi_end ends_in_call

cfi_function follower
	ret
cfi_end follower

/* From here on there is no CFI. */

function bare_restorer
	mov	$15, %rax
	syscall
end bare_restorer

/* These four are also copied, to stand for a JIT's code. */
function bare_with_fp
	push	%rbp
	mov	%rsp, %rbp
	sub	$48, %rsp
	call	*%rdi
	leave
	ret
end bare_with_fp

/* Puts its second argument in the frame pointer. */
function bare_without_fp
	push	%rbp
	mov	%rsi, %rbp
	call	*%rdi
	pop	%rbp
	ret
end bare_without_fp

/* Both again, with a way out that says nothing of the frame. */
function opaque_with_fp
	push	%rbp
	mov	%rsp, %rbp
	call	*%rdi
	xchg	%rbp, %rsp
	pop	%rbp
	ret
end opaque_with_fp

function opaque_without_fp
	push	%rbp
	mov	%rsi, %rbp
	call	*%rdi
	xor	%ecx, %ecx
	add	%rcx, %rsp
	pop	%rbp
	ret
end opaque_without_fp

/* As call_on_stack. */
function bare_on_stack
	push	%rbp
	mov	%rsp, %rbp
	mov	%rsi, %rsp
	call	*%rdi
	leave
	ret
end bare_on_stack

/* Takes a sample with an unwritten word on top, where an earlier call has left its address. */
function bare_with_room
	push	%rbp
	sub	$8, %rsp
	mov	JUNK, %ebp
	mov	$SYS_getpgid, %eax
	xor	%edi, %edi
	syscall
	mov	$9, %edi
1:	imul	%rbp, %rbp
	mov	%ebp, -8(%rsp)
	dec	%rdi
	jnz	1b
	add	$8, %rsp
	pop	%rbp
	ret
end bare_with_room

/* Each calls its argument, and has CFI that forgets part of the frame. */
.macro forgetful name, told
cfi_function \name
	push	%rbp
.if \told
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
.endif
	mov	%rsp, %rbp
	push	JUNK
	push	JUNK
	call	*%rdi
	leave
	ret
cfi_end \name
.endm

forgetful forgets_all, 0
forgetful forgets_locals, 1
