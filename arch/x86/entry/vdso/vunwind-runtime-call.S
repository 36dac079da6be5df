/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The vDSO keeps its stack aligned to 8 bytes, as the kernel does. A runtime's
 * callback is ordinary user code and expects 16.
 */
#include <linux/linkage.h>

	.text

/* int vunwind_call(struct unwind_upcall_context *ctx, u64 callback) */
	.hidden	vunwind_call
SYM_FUNC_START(vunwind_call)
	.cfi_startproc
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	and	$-16, %rsp
	call	*%rsi
	cld
	leave
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
SYM_FUNC_END(vunwind_call)
