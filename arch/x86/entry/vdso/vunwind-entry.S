/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where the kernel enters the unwinder and is called by it. The protocol is in
 * <vdso/unwind_upcall.h>.
 *
 * The word just below the slot is the head of a chain of catches: the stack
 * pointer inside the innermost vunwind_try(), or 0.
 */
#include <linux/linkage.h>
#include <asm/dwarf2.h>
#include <vdso/unwind_upcall.h>

#define CATCH	-8

.macro FUNC name
	.hidden \name
	SYM_FUNC_START(\name)
	CFI_STARTPROC
.endm

.macro END_FUNC name
	CFI_ENDPROC
	SYM_FUNC_END(\name)
.endm

.macro SAVE reg
	push	\reg
	CFI_ADJUST_CFA_OFFSET 8
	CFI_REL_OFFSET \reg, 0
.endm

.macro LOAD reg
	pop	\reg
	CFI_ADJUST_CFA_OFFSET -8
	CFI_RESTORE \reg
.endm

	.text

FUNC vunwind_entry
	CFI_UNDEFINED %rip
	push	$0			/* CATCH */
	push	$0			/* Align the stack. */
	call	vunwind_main
.Ldone:
	mov	$VUNWIND_SERVICE_DONE, %edi
	/*
	 * A call that never returns would unbalance the return predictor. A
	 * program that has jumped here by itself comes back, to address 0.
	 */
	jmp	vunwind_service
END_FUNC vunwind_entry

FUNC vunwind_service
	mov	$-1, %rax
	syscall
	.hidden vunwind_service_done
SYM_INNER_LABEL(vunwind_service_done, SYM_L_GLOBAL)
	ret
END_FUNC vunwind_service

/* Goes back to the innermost catch, or else starts the walk again. */
FUNC vunwind_recover
	CFI_UNDEFINED %rip
	cld
	mov	CATCH(%rdi), %rdx
	/* A callback may have overwritten it: it has to be on this stack. */
	lea	CATCH(%rdi), %rcx
	sub	%rdx, %rcx
	cmp	$UNWIND_UPCALL_MAX_STACK, %rcx
	jae	1f
	mov	%rdx, %rsp
	mov	%esi, %eax
	jmp	.Lcaught
1:	push	$0
	push	$0
	call	vunwind_restart
	jmp	.Ldone
END_FUNC vunwind_recover

FUNC vunwind_try
	SAVE	%rbp
	SAVE	%rbx
	SAVE	%r12
	SAVE	%r13
	SAVE	%r14
	SAVE	%r15
	push	%rdi			/* Align the stack. */
	push	%rdi
	push	CATCH(%rdi)
	CFI_ADJUST_CFA_OFFSET 24
	mov	%rsp, CATCH(%rdi)
	mov	%rdx, %rdi
	call	*%rsi
	xor	%eax, %eax
.Lcaught:
	pop	%rdx
	pop	%rdi
	pop	%rdi
	CFI_ADJUST_CFA_OFFSET -24
	mov	%rdx, CATCH(%rdi)
	LOAD	%r15
	LOAD	%r14
	LOAD	%r13
	LOAD	%r12
	LOAD	%rbx
	LOAD	%rbp
	ret
END_FUNC vunwind_try

/* The compiler may call these two for a structure. */
FUNC memcpy
	mov	%rdi, %rax
	mov	%rdx, %rcx
	rep movsb
	ret
END_FUNC memcpy

FUNC memset
	mov	%rdi, %r8
	mov	%esi, %eax
	mov	%rdx, %rcx
	rep stosb
	mov	%r8, %rax
	ret
END_FUNC memset

/* The markers are never run. Each is a function so that any profiler names it. */
.macro MARKER reason, name
.if \reason > 1
	.org	vunwind_markers + \reason * VUNWIND_MARKER_SIZE, 0xcc
	.globl	__vdso_unwind_cut_\name
	.type	__vdso_unwind_cut_\name, @function
__vdso_unwind_cut_\name:
	ud2
	.size	__vdso_unwind_cut_\name, VUNWIND_MARKER_SIZE
.endif
.endm

#define REASON_MARKER(value, NAME, name, ...)	MARKER value, name;

	.globl	vunwind_markers
	.hidden	vunwind_markers
vunwind_markers:
	UNWIND_UPCALL_REASONS(REASON_MARKER)
