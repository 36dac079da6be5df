/* SPDX-License-Identifier: GPL-2.0 */
/* What the records of .eh_frame tell the interpreter of their instructions. */
#ifndef _VDSO_VUNWIND_CFI_H
#define _VDSO_VUNWIND_CFI_H

#include "vunwind-cursor.h"
#include "vunwind-table.h"

#pragma GCC visibility push(hidden)

/**
 * struct vunwind_cie - what a group of FDEs has in common
 * @code_align: the factor for addresses
 * @data_align: the factor for offsets
 * @insns: the initial instructions
 * @encoding: how an FDE encodes addresses
 * @augmented: an FDE has a block of extra data
 * @signal: the FDEs describe signal frames
 * @usual: @insns only state what a call instruction does, and need not be run
 */
struct vunwind_cie {
	u64 code_align;
	u64 data_align;
	struct vunwind_cursor insns;
	u8 encoding;
	bool augmented;
	bool signal;
	bool usual;
};

/* Reads an address in a DW_EH_PE_* encoding. */
u64 vunwind_eh_address(struct vunwind_cursor *c, u8 encoding);

/*
 * Runs the CIE's instructions and then an FDE's @insns, up to @pc. @row comes
 * with its base and limit set, and with the extent of the whole FDE.
 */
int vunwind_cfi_run(const struct vunwind_cie *cie, struct vunwind_cursor insns,
		    u64 pc, struct vunwind_row *row);

#pragma GCC visibility pop

#endif /* _VDSO_VUNWIND_CFI_H */
