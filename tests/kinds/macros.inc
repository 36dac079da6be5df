/* SPDX-License-Identifier: GPL-2.0 */
/* Assembler macros for the programs with known stacks. */

.macro	function name
	.globl	\name
	.type	\name, @function
\name:
.endm

.macro	end name
	.size	\name, . - \name
.endm

.macro	cfi_function name
	function \name
	.cfi_startproc
.endm

.macro	cfi_end name
	.cfi_endproc
	end	\name
.endm

.macro	save reg
	push	\reg
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset \reg, 0
.endm

.macro	restore reg
	pop	\reg
	.cfi_adjust_cfa_offset -8
	.cfi_restore \reg
.endm

/* Neither a frame pointer nor the zero that ends a chain of them. */
#define JUNK $0x1234

	.section .note.GNU-stack, "", @progbits
	.text
