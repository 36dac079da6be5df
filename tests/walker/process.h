/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's part of an upcall, played by an ordinary process for itself. */
#ifndef WALKER_PROCESS_H
#define WALKER_PROCESS_H

#include <ucontext.h>

#include "unwind/walk.h"

/* From glibc: the first stack pointer, or nearly. */
extern void *__libc_stack_end;

/* Returns a slot between guard pages, and starts to catch the walker's faults. */
struct vunwind_slot *process_slot(u32 cache_size);

/* Maps the object at @path as a loader would, but for reading only. Returns its bias. */
u64 process_load(const char *path);

/* Reads the mappings again. Returns the generation. Safe in a signal handler. */
u64 process_refresh(void);

/* To walk another process: its list of mappings, and what makes an address readable here. */
extern const char *process_maps;
extern bool (*process_on_fault)(u64 addr);

/* How many lookups and watches the walker has asked for, and how often it has faulted. */
extern unsigned long process_lookups, process_watches, process_faults;

/* The mapping at @addr, or NULL. */
const struct vunwind_map *process_mapping(u64 addr);

/* For the oracles, which may not ask the walker. */
static inline bool process_is_call(const u8 *insn)
{
	while ((*insn & 0xf0) == 0x40 || (*insn & 0xfc) == 0x64 || *insn == 0x3e || *insn == 0xf2)
		insn++;
	return *insn == 0xe8 || (*insn == 0xff && (insn[1] >> 3 & 7) == 2);
}

static inline bool process_is_system_call(const u8 *insn)
{
	return insn[0] == 0x0f && insn[1] == 0x05;
}

/* Walks from slot->regs, in slot->generation, and returns the reason. */
int process_walk(struct vunwind_slot *slot);

/* The same as a careful walk, which tracks every register. */
int process_walk_carefully(struct vunwind_slot *slot);

/* Puts the registers of the caller, as they are at this point, in the slot. */
static __always_inline void process_capture(struct vunwind_slot *slot)
{
	__asm__ __volatile__("mov %%rbx, 8*3(%0); mov %%rbp, 8*6(%0); mov %%rsp, 8*7(%0)\n\t"
			     "mov %%r12, 8*12(%0); mov %%r13, 8*13(%0)\n\t"
			     "mov %%r14, 8*14(%0); mov %%r15, 8*15(%0)\n\t"
			     "lea 0(%%rip), %%rax; mov %%rax, 8*16(%0)"
			     : : "D" (slot->regs) : "rax", "memory");
}

#endif /* WALKER_PROCESS_H */
