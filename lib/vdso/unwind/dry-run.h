/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A dry run of instructions. It reads no data, but keeps each value in terms of the
 * registers at its start, so what it finds holds for every sample at that address.
 */
#ifndef _VDSO_UNWIND_DRY_RUN_H
#define _VDSO_UNWIND_DRY_RUN_H

#include "insn.h"
#include "row.h"

#pragma GCC visibility push(hidden)

#define VUNWIND_MAX_LOADS	2
#define VUNWIND_MAX_STORES	24

/**
 * struct vunwind_value - a register's first value plus an offset, loaded through and so on
 * @base: the register; VUNWIND_NO_REG if the value is not known. Each higher number stands
 *	for a value that sp was given, which is not known but can be told from others.
 * @loads: how often it is loaded through
 * @offsets: what is added at first, and after each load; the rest are 0
 */
struct vunwind_value {
	u16 base;
	u16 loads;
	s32 offsets[VUNWIND_MAX_LOADS + 1];
};

/**
 * struct vunwind_dry_run - the state after some instructions
 * @regs: by DWARF number, and then one that is never known
 * @stores: what has been written to the stack, as far as there was room
 * @nr_stores: the length of @stores
 * @forgotten: the lowest and the highest offset of the stores for which there was none
 * @fp_above: how far the first fp is above the first sp, or -1 if they are not close
 * @last_base: the highest base in use
 * @calls: how many calls it has stepped over
 * @gap_sp: the highest sp at a call or a switch, less the first sp
 * @misaligned: if it began at a function's entry, a call has broken the ABI
 * @called: the last instruction was a call
 * @adrift: it has passed a switch, or padding after a call
 * @popped: the last change of sp took something off the stack, and no call came after
 */
struct vunwind_dry_run {
	struct vunwind_value regs[VUNWIND_NO_REG + 1];
	struct {
		struct vunwind_value at;
		struct vunwind_value value;
	} stores[VUNWIND_MAX_STORES];
	u32 nr_stores;
	s32 forgotten[2];
	s32 fp_above;
	u16 last_base;
	u32 calls;
	s32 gap_sp;
	bool misaligned;
	bool called;
	bool adrift;
	bool popped;
};

/* The run starts in @frame, or at the entry of a function if that is NULL. */
void vunwind_dry_start(struct vunwind_dry_run *run, const struct vunwind_frame *frame);
void vunwind_dry_step(struct vunwind_dry_run *run, const struct vunwind_insn *insn);

/*
 * Gives @row the rules for the first instruction, if the run has come to a return that
 * takes @extra bytes more off the stack. Returns false if they cannot be told.
 */
bool vunwind_dry_row_before(const struct vunwind_dry_run *run, s32 extra, struct vunwind_row *row);

/* The same for the next instruction, if the run began at its function's entry. */
bool vunwind_dry_row_after(const struct vunwind_dry_run *run, struct vunwind_row *row);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_DRY_RUN_H */
