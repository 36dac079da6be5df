/* SPDX-License-Identifier: GPL-2.0 */
/* The architecture that the tool is built for. One file beside this defines it. */
#ifndef VUNWIND_TOOL_MACHINE_H
#define VUNWIND_TOOL_MACHINE_H

#include <stddef.h>
#include <linux/types.h>

#define MACHINE_MAX_REGISTERS	32

/**
 * struct machine - its numbers and names
 * @name: for people
 * @elf: its EM_*
 * @compat: the EM_* of its 32-bit programs
 * @jump_slot: the relocation of a stub's slot
 * @glob_dat: the other one that a stub may use
 * @registers: perf's numbers for the general registers, in the order of DWARF's
 * @nr_registers: how many there are
 * @sp: perf's number for the stack pointer
 * @ip: and for the instruction pointer
 * @sp_name: the stack pointer, to an assembler
 * @fp_name: the frame pointer
 */
struct machine {
	const char *name;
	__u16 elf;
	__u16 compat;
	__u32 jump_slot;
	__u32 glob_dat;
	__u8 registers[MACHINE_MAX_REGISTERS];
	__u8 nr_registers;
	__u8 sp;
	__u8 ip;
	const char *sp_name;
	const char *fp_name;
};

extern const struct machine machine;

/*
 * Reads the linker's stub at @address, from the @left bytes at @code, in a section whose
 * sh_entsize is @entry_size. Returns its size, or 0 at the end. Sets the @slot that it
 * jumps through, or 0.
 */
size_t machine_read_stub(const void *code, size_t left, __u64 address, __u64 entry_size,
			 __u64 *slot);

#endif /* VUNWIND_TOOL_MACHINE_H */
