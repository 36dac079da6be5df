// SPDX-License-Identifier: GPL-2.0
// The arm64 frames that compilers seldom write, for tests/walker/arm64. None of it runs.
	.arch	armv8.5-a+sve
	.text

.macro	func name
	.type	\name, %function
\name:
.endm

.macro	push_record size
	stp	x29, x30, [sp, #-\size]!
	.cfi_def_cfa_offset \size
	.cfi_offset x29, -\size
	.cfi_offset x30, -\size + 8
	mov	x29, sp
.endm

.macro	pop_record size
	ldp	x29, x30, [sp], #\size
	.cfi_restore x29
	.cfi_restore x30
	.cfi_def_cfa_offset 0
.endm

func root
	.cfi_startproc
	.cfi_undefined x30
	blr	x0
in_root:
	brk	#0
	.cfi_endproc

// Its record is 32 bytes up a frame of 80.
func caller
	.cfi_startproc
	sub	sp, sp, #80
	.cfi_def_cfa_offset 80
	stp	x29, x30, [sp, #32]
	.cfi_offset x29, -48
	.cfi_offset x30, -40
	add	x29, sp, #32
	blr	x0
in_caller:
	bl	spins
after_spins:
	bl	imported
	bl	imported_too
	ldp	x29, x30, [sp, #32]
	add	sp, sp, #80
	.cfi_restore x29
	.cfi_restore x30
	.cfi_def_cfa_offset 0
	ret
	.cfi_endproc

// As glibc's for lazy binding. A PLT has pushed 16 bytes, which its CFA leaves out.
func resolver
	.cfi_startproc
	.cfi_offset x30, 8
	sub	sp, sp, #32
	.cfi_def_cfa_offset 32
	blr	x0
in_resolver:
	brk	#0
	.cfi_endproc

func signed_with_b
	.cfi_startproc
	.cfi_b_key_frame
	pacibsp
	.cfi_negate_ra_state
	push_record 32
in_signed_with_b:
	blr	x0
	pop_record 32
before_authenticating:
	autibsp
	.cfi_negate_ra_state
	ret
	.cfi_endproc

// The CFA is sp + 16 + 16 * VG, and z8 is saved 8 * VG below it.
func keeps_vectors
	.cfi_startproc
	addvl	sp, sp, #-2
	sub	sp, sp, #16
	.cfi_escape 0x0f, 0x0c, 0x8f, 0x00, 0x92, 0x2e, 0x00, 0x40, 0x1e, 0x23, 0x10, 0x22, 0x96, 0x96
	.cfi_escape 0x10, 0x48, 0x06, 0x92, 0x2e, 0x00, 0x38, 0x1e, 0x1c
in_keeps_vectors:
	b	in_keeps_vectors
	.cfi_endproc

func returns_through_x15
	.cfi_startproc
	.cfi_return_column x15
in_returns_through_x15:
	ret	x15
	.cfi_endproc

func saves_only_lr
	.cfi_startproc
	str	x30, [sp, #-48]!
	.cfi_def_cfa_offset 48
	.cfi_offset x30, -48
	blr	x0
in_saves_only_lr:
	ldr	x30, [sp], #48
	.cfi_restore x30
	.cfi_def_cfa_offset 0
	ret
	.cfi_endproc

func clones
	.cfi_startproc
	mov	x8, #220
	svc	#0
after_clone:
	cmp	x0, #0
	b.eq	root
	ret
	.cfi_endproc

// The rest has no table.

	nop
func restorer
	mov	x8, #139
in_restorer:
	svc	#0

func starts_context
	nop
	mov	x0, x19
	cbnz	x0, restorer
	b	root

func spins
	add	x0, x0, #1
in_spins:
	cmp	x0, x1
	b	spins

// No way leads out of it, and nothing shows how large its frame is.
	brk	#0
	add	x29, sp, #0
func opaque
	blr	x0
in_opaque:
	brk	#0

func bare
	paciasp
	sub	sp, sp, #64
bare_before_saving:
	stp	x29, x30, [sp, #16]
	add	x29, sp, #16
	blr	x0
in_bare:
	ldp	x29, x30, [sp, #16]
bare_after_loading:
	add	sp, sp, #64
	autiasp
	ret
