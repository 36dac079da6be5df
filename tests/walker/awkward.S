/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Call frame information that compilers seldom write. Nothing here is run: it
 * is compared with readelf, and seeds the fuzzers.
 */
	.text

	.globl	other_registers
other_registers:
	.cfi_startproc
	nop
	.cfi_def_cfa %r11, 24
	nop
	.cfi_def_cfa_register %rbx
	.cfi_register %rbp, %r9
	nop
	.cfi_def_cfa %rsp, 0
	.cfi_register %rip, %rdi
	nop
	.cfi_def_cfa_offset 200000
	.cfi_offset %rip, -24
	.cfi_offset %rbp, -100000
	.skip	300
	.cfi_restore %rbp
	.skip	40
	.cfi_undefined %rip
	nop
	.cfi_endproc

nested_states:
	.cfi_startproc
	nop
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	.cfi_remember_state
	nop
	.cfi_def_cfa_offset 32
	.cfi_offset %r12, -24
	.cfi_remember_state
	nop
	.cfi_def_cfa %rbp, 16
	.cfi_restore %r12
	nop
	.cfi_restore_state
	nop
	.cfi_restore_state
	nop
	.cfi_remember_state
	.cfi_def_cfa_offset 8
	nop
	.cfi_endproc

rare_rules:
	.cfi_startproc
	nop
	.cfi_val_offset %r13, -32
	.cfi_offset %r14, 16
	.cfi_undefined %r15
	.cfi_offset %xmm6, -48
	nop
	.cfi_same_value %r13
	.cfi_escape 0x2e, 0x10			/* GNU_args_size 16 */
	.cfi_escape 0x12, 0x07, 0x7d		/* def_cfa_sf rsp, -3 */
	nop
	.cfi_escape 0x13, 0x7c			/* def_cfa_offset_sf -4 */
	.cfi_escape 0x05, 0x03, 0x02		/* offset_extended rbx, 2 */
	.cfi_escape 0x15, 0x0c, 0x7f		/* val_offset_sf r12, -1 */
	nop
	.cfi_escape 0x06, 0x03			/* restore_extended rbx */
	.cfi_escape 0x2f, 0x0d, 0x03		/* GNU_negative_offset_extended r13, 3 */
	.cfi_escape 0x04, 0x01, 0, 0, 0		/* advance_loc4 1 */
	.cfi_escape 0x07, 0x03			/* undefined rbx */
	nop
	nop
	.cfi_endproc

expressions:
	.cfi_startproc
	nop
	.cfi_escape 0x0f, 0x05, 0x77, 0x08, 0x06, 0x23, 0x08	/* CFA = *(rsp + 8) + 8 */
	.cfi_escape 0x10, 0x06, 0x02, 0x76, 0x00		/* rbp = *rbp */
	nop
	.cfi_escape 0x16, 0x03, 0x06, 0x31, 0x28, 0x01, 0x00, 0x1f, 0x96
	nop
	.cfi_def_cfa_register %rsp
	nop
	.cfi_endproc

empty:
	.cfi_startproc
	.cfi_endproc

signal_frame:
	.cfi_startproc simple
	.cfi_signal_frame
	.cfi_def_cfa %rsp, 160
	.cfi_offset %rip, -8
	nop
	.cfi_endproc

	.section .note.GNU-stack, "", @progbits
