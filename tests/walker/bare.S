/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Code without tables, for test-derive.c. Nothing here is run. Each "at" is a case: a frame
 * at that address, how many words lie between sp and its return address, and the outcome.
 */
#include "bare.h"

.macro at name, words, outcome, flags=0, caller=from_indirect
	.pushsection .rodata
8:	.asciz	"\name"
	.section .data.rel.ro
	.quad	8b, 9f, \caller, \words, \outcome, \flags
	.popsection
9:
.endm

/* Keeps one function from running on into the next. */
.macro function name
	.fill	64, 1, 0xcc
\name:
.endm

	.section .data.rel.ro
	.balign	8
	.globl	bare_cases, bare_decoy
bare_cases:
	.text

function root
	.cfi_startproc
	.cfi_undefined %rip
	call	*%rax
from_indirect:
	call	*%rbx
bare_decoy:
	call	has_cold_part
from_direct:
	.cfi_endproc

function returns
	ret

function traps
	push	%rax
	call	returns
	ud2

/* It runs on into a return that has sp where it was at the entry. */
function aborts
	push	%rax
	call	traps
	pop	%rax
	ret

function short_ways
	at "a loop of arithmetic", 2, PLAIN
1:	imul	%rbp, %rbp
	dec	%rdi
	jnz	1b
	add	$8, %rsp
	pop	%rbp
	ret
	at "operands that read as returns", 1, PLAIN
	movabs	$0xc3c3c3c3c3c3c3c3, %r9
	vpternlogd $0xc3, 0xc3(%rax, %rbx, 8), %zmm1, %zmm2{%k1}
	vperm2f128 $0xc3, %ymm1, %ymm2, %ymm3
	pop	%r12
	ret
	at "a write to ah", 0, PLAIN
	add	$1, %ah
	ret
	at "lea to rsp", 3, PLAIN
	lea	24(%rsp), %rsp
	ret
	at "a return thunk", 1, PLAIN
	pop	%rbx
	call	2f
1:	pause
	lfence
	jmp	1b
2:	lea	8(%rsp), %rsp
	ret
	at "a retpoline", 0, PLAIN
	call	2f
1:	pause
	lfence
	jmp	1b
2:	mov	%r11, (%rsp)
	at "a retpoline's return", 1, PLAIN
	ret

/* There are more stores than the dry run keeps, and one is over the return address. */
function many_stores
	at "a store that has been forgotten", 0, NONE
	mov	%eax, (%rsp)
	.set	below, 0
	.rept	40
	.set	below, below + 8
	mov	%eax, -below(%rsp)
	.endr
	ret

function no_telling
	at "a store over the return address", 0, NONE
	xor	%rax, (%rsp)
	ret
	at "a register added to rsp", 0, NONE
	add	%rax, %rsp
	ret
	at "mulx to rsp", 0, NONE
	mulx	%rax, %rsp, %rbx
	ret
	at "vmovq to rsp", 0, NONE
	vmovq	%xmm0, %rsp
	ret
	at "another context's rsp", 0, NONE
	mov	48(%rdi), %rsp
	ret
	at "a jump to a handler", 1, NONE
	pop	%rcx
	jmp	*%rcx
	at "an indirect jump from a frame that is unknown", 1, NONE
	jmp	*%rax

function calls
	push	%rbx
	sub	$16, %rsp
	call	returns
	at "a call that returns", 3, DERIVED, CALLED
	push	%rax
	push	%rax
	at "arguments on the stack", 5, DERIVED
	call	*%rbx
	add	$32, %rsp
	pop	%rbx
	ret

function keeps_rsp_in_rbx
	at "rsp kept in rbx", BARE_OTHERS + 1, DERIVED
	mov	%rbx, %rsp
	pop	%rbx
	ret

function tail_calls
	at "a tail call through a pointer", 1, DERIVED
	pop	%rbx
	jmp	*8(%rax)

function switches
	at "a switch", 3, DERIVED
	jmp	*%rax
	add	$24, %rsp
	ret

/* What follows the last call is another function's cold part, with another frame. */
function never_returns
	push	%rbx
	sub	$32, %rsp
	call	*%rax
	at "before a call that does not return", 5, DERIVED, CALLED
	call	aborts
	at "in a call that does not return", 5, DERIVED, CALLED
	add	$8, %rsp
	nop
	ret

function loops
	push	%rbp
	push	%rbx
	push	%rax
1:	call	returns
	at "a loop without end", 3, DERIVED, CALLED
	jmp	1b

function cold_part
	at "a cold part, by its caller", 7, DERIVED, 0, from_direct
	at "the same with no caller to go by", 7, NONE
	call	aborts
	add	$8, %rsp
	ret

function clones
	.globl	bare_clone
bare_clone:
	syscall
	test	%rax, %rax
	jl	1f
	je	2f
1:	ret
2:	xor	%ebp, %ebp
	hlt

function has_cold_part
	sub	$56, %rsp
	test	%eax, %eax
	jz	cold_part
	add	$56, %rsp
	ret

	.section .data.rel.ro
	.quad	0
	.section .note.GNU-stack, "", @progbits
