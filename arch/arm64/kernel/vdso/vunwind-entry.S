/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where the kernel enters the unwinder and is called by it. The protocol is in
 * <vdso/unwind_upcall.h>. SYM_FUNC_START() gives each function a landing pad.
 *
 * The word just below the slot is the head of a chain of catches: the stack
 * pointer inside the innermost vunwind_try(), or 0.
 */
#include <linux/linkage.h>
#include <asm/assembler.h>
#include <vdso/unwind_upcall.h>

#define CATCH		-8
#define TRY_FRAME	112

.macro FUNC name
	.hidden	\name
SYM_FUNC_START(\name)
.endm

	.text

FUNC vunwind_entry
	stp	xzr, xzr, [sp, #-16]!		// CATCH
	bl	vunwind_main
.Ldone:
	mov	x0, #VUNWIND_SERVICE_DONE
	/* A program that has jumped here by itself comes back, to address 0. */
	mov	x30, xzr
	b	vunwind_service
SYM_FUNC_END(vunwind_entry)

FUNC vunwind_service
	mov	x8, #-1
	svc	#0
	.hidden	vunwind_service_done
SYM_INNER_LABEL(vunwind_service_done, SYM_L_GLOBAL)
	ret
SYM_FUNC_END(vunwind_service)

/* Goes back to the innermost catch, or else starts the walk again. */
FUNC vunwind_recover
	ldur	x2, [x0, #CATCH]
	/* A callback may have overwritten it: it has to be on this stack, and aligned. */
	sub	x3, x0, x2
	tst	x3, #~(UNWIND_UPCALL_MAX_STACK - 16)
	b.ne	1f
	mov	sp, x2
	mov	w0, w1
	b	.Lcaught
1:	stp	xzr, xzr, [sp, #-16]!
	bl	vunwind_restart
	b	.Ldone
SYM_FUNC_END(vunwind_recover)

FUNC vunwind_try
	stp	x29, x30, [sp, #-TRY_FRAME]!
	stp	x19, x20, [sp, #16]
	stp	x21, x22, [sp, #32]
	stp	x23, x24, [sp, #48]
	stp	x25, x26, [sp, #64]
	stp	x27, x28, [sp, #80]
	ldur	x3, [x0, #CATCH]
	stp	x0, x3, [sp, #96]
	mov	x29, sp
	stur	x29, [x0, #CATCH]
	mov	x0, x2
	blr	x1
	mov	w0, wzr
.Lcaught:
	ldp	x2, x3, [sp, #96]
	stur	x3, [x2, #CATCH]
	ldp	x27, x28, [sp, #80]
	ldp	x25, x26, [sp, #64]
	ldp	x23, x24, [sp, #48]
	ldp	x21, x22, [sp, #32]
	ldp	x19, x20, [sp, #16]
	ldp	x29, x30, [sp], #TRY_FRAME
	ret
SYM_FUNC_END(vunwind_try)

/* The state is already as the C ABI wants it. A "bti c" takes a jump only through x16 or x17. */
FUNC vunwind_call
	mov	x16, x1
	br	x16
SYM_FUNC_END(vunwind_call)

/* The compiler may call these two for a structure. */
FUNC memcpy
	mov	x3, x0
	b	2f
1:	ldp	x4, x5, [x1], #16
	stp	x4, x5, [x3], #16
2:	subs	x2, x2, #16
	b.hs	1b
	adds	x2, x2, #16
	b.eq	4f
3:	ldrb	w4, [x1], #1
	strb	w4, [x3], #1
	subs	x2, x2, #1
	b.ne	3b
4:	ret
SYM_FUNC_END(memcpy)

FUNC memset
	cbz	x2, 2f
1:	subs	x2, x2, #1
	strb	w1, [x0, x2]
	b.ne	1b
2:	ret
SYM_FUNC_END(memset)

/* The markers are never run. Each is a function so that any profiler names it. */
.macro MARKER reason, name
.if \reason > 1
	.org	vunwind_markers + \reason * VUNWIND_MARKER_SIZE
	.globl	__vdso_unwind_cut_\name
	.type	__vdso_unwind_cut_\name, %function
__vdso_unwind_cut_\name:
	.inst	0				// udf
	.size	__vdso_unwind_cut_\name, VUNWIND_MARKER_SIZE
.endif
.endm

#define REASON_MARKER(value, NAME, name, ...)	MARKER value, name;

	.globl	vunwind_markers
	.hidden	vunwind_markers
vunwind_markers:
	UNWIND_UPCALL_REASONS(REASON_MARKER)

emit_aarch64_feature_1_and
