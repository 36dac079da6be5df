/* SPDX-License-Identifier: GPL-2.0 */
/* What the records of .eh_frame tell the interpreter of their instructions. */
#ifndef _VDSO_UNWIND_CFI_H
#define _VDSO_UNWIND_CFI_H

#include "reader.h"
#include "row.h"

#pragma GCC visibility push(hidden)

/* These three keep an operand in their low six bits. */
#define DW_CFA_advance_loc			0x40
#define DW_CFA_offset				0x80
#define DW_CFA_restore				0xc0
#define DW_CFA_OPERAND				0x3f

#define DW_CFA_nop				0x00
#define DW_CFA_set_loc				0x01
#define DW_CFA_advance_loc1			0x02
#define DW_CFA_advance_loc2			0x03
#define DW_CFA_advance_loc4			0x04
#define DW_CFA_offset_extended			0x05
#define DW_CFA_restore_extended			0x06
#define DW_CFA_undefined			0x07
#define DW_CFA_same_value			0x08
#define DW_CFA_register				0x09
#define DW_CFA_remember_state			0x0a
#define DW_CFA_restore_state			0x0b
#define DW_CFA_def_cfa				0x0c
#define DW_CFA_def_cfa_register			0x0d
#define DW_CFA_def_cfa_offset			0x0e
#define DW_CFA_def_cfa_expression		0x0f
#define DW_CFA_expression			0x10
#define DW_CFA_offset_extended_sf		0x11
#define DW_CFA_def_cfa_sf			0x12
#define DW_CFA_def_cfa_offset_sf		0x13
#define DW_CFA_val_offset			0x14
#define DW_CFA_val_offset_sf			0x15
#define DW_CFA_val_expression			0x16
#define DW_CFA_GNU_args_size			0x2e
#define DW_CFA_GNU_negative_offset_extended	0x2f

/**
 * struct vunwind_cie - what a group of FDEs has in common
 * @code_align: the factor for addresses
 * @data_align: the factor for offsets
 * @insns: the initial instructions
 * @column: the register that has the return address, if there is a link register
 * @encoding: how an FDE encodes addresses
 * @augmented: an FDE has a block of extra data
 * @signal: the FDEs describe signal frames
 * @usual: @insns only state what a call instruction does, and need not be run
 */
struct vunwind_cie {
	u64 code_align;
	u64 data_align;
	struct vunwind_cursor insns;
	u8 column;
	u8 encoding;
	bool augmented;
	bool signal;
	bool usual;
};

/*
 * Runs the CIE's instructions and then an FDE's @insns, up to @pc. @row comes
 * with its base and limit set, and with the extent of the whole FDE.
 */
int vunwind_cfi_run(const struct vunwind_cie *cie, struct vunwind_cursor insns,
		    u64 pc, struct vunwind_row *row);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_CFI_H */
