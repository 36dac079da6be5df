/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The steps from which a walk is made.
 *
 * All of this runs in user mode on a slot's stack, with signals held, and can
 * be abandoned at any instruction. It has no globals, needs no relocation and
 * leaves the FPU alone. It writes only to the slot.
 *
 * A function that returns a reason gives 0 for success, and otherwise the
 * enum unwind_upcall_reason with which the walk would end there.
 */
#ifndef _VDSO_VUNWIND_H
#define _VDSO_VUNWIND_H

#include <vdso/unwind_upcall.h>

#include "vunwind-env.h"

#pragma GCC visibility push(hidden)

/* DWARF register numbers. */
#define VUNWIND_AX		0
#define VUNWIND_BX		3
#define VUNWIND_BP		6
#define VUNWIND_SP		7
#define VUNWIND_R12		12
#define VUNWIND_PC		16

#define VUNWIND_REG(reg)	(1U << (reg))
#define VUNWIND_ALL_REGS	(VUNWIND_REG(VUNWIND_NR_REGS) - 1)
#define VUNWIND_CALLEE_SAVED	(VUNWIND_REG(VUNWIND_BX) | VUNWIND_REG(VUNWIND_BP) | \
				 0xfU << VUNWIND_R12)

/* How many bytes below sp a function may use. */
#define VUNWIND_RED_ZONE	128

/**
 * struct vunwind_frame - the registers of one frame
 * @regs: by DWARF number
 * @valid: VUNWIND_REG() of those that are known; always sp and pc. A step
 *	keeps a scratch register that no rule mentions, because assembly code
 *	holds its CFA in one across local calls. Trust those only if @exact.
 * @exact: no call precedes pc: it was interrupted, or is a signal's restorer
 * @guessed: how many steps in a row, up to this frame, were guesses. Whoever
 *	accepts such a frame sets UNWIND_UPCALL_MISC_GUESSED.
 */
struct vunwind_frame {
	u64 regs[VUNWIND_NR_REGS];
	u32 valid;
	bool exact;
	u8 guessed;
};

/*
 * The address that stands for @frame, in a table and in the result. A return
 * address can belong to the next line or function, so take a byte of its call.
 */
static inline u64 vunwind_frame_address(const struct vunwind_frame *frame)
{
	return frame->regs[VUNWIND_PC] - !frame->exact;
}

/* Some five million instructions: a tenth of the default time limit at worst. */
#define VUNWIND_BUDGET		(64 << 10)
/* For a tool, which has no time limit. */
#define VUNWIND_NO_BUDGET	(1LL << 62)

struct vunwind_cache;

/**
 * struct vunwind_walk - one walk
 * @slot: its slot
 * @cache: the slot's cache
 * @cache_size: the size of that, within its limits
 * @call_mask: vunwind_call_mask() of that size
 * @part_shift: the order of the bytes for which one dirty bit stands
 * @max_frames: how many frames are wanted, within its limits
 * @descents: steps so far that did not move up the stack
 * @budget: how many more records it may scan where there is no sorted table
 * @data_start: the mapping that was read last
 * @data_end: where that ends
 */
struct vunwind_walk {
	struct vunwind_slot *slot;
	struct vunwind_cache *cache;
	u32 cache_size;
	u32 call_mask;
	u32 part_shift;
	u32 max_frames;
	u32 descents;
	s64 budget;
	u64 data_start;
	u64 data_end;
};

/* From vunwind-entry.S, or from the program that hosts the walker. */

/* Asks for a VUNWIND_SERVICE_*. */
long vunwind_service(unsigned long service, u64 operand);

/*
 * Calls @fn(@arg) and returns 0, or the VUNWIND_CAUSE_* that cut it short.
 * Calls nest: the innermost one recovers.
 */
int vunwind_try(struct vunwind_slot *slot, void (*fn)(void *), void *arg);

extern const char vunwind_markers[];

/* The frame that stands for @reason. */
static inline u64 vunwind_marker(unsigned int reason)
{
	return (u64)vunwind_markers + (u64)reason * VUNWIND_MARKER_SIZE;
}

/* The walk itself, which leaves its result in the slot. */
void vunwind_main(struct vunwind_slot *slot);

/* Takes over from a vunwind_main() that faulted outside any vunwind_try(). */
void vunwind_restart(struct vunwind_slot *slot);

/* Appends a frame to the result. Returns false if there is no room. */
static inline bool vunwind_emit(struct vunwind_walk *walk, u64 pc)
{
	struct vunwind_slot *slot = walk->slot;
	u32 nr = READ_ONCE(slot->nr);

	if (nr >= walk->max_frames)
		return false;
	slot->frames[nr] = pc;
	/* The kernel takes nr frames from an abandoned walk. */
	barrier();
	WRITE_ONCE(slot->nr, nr + 1);
	return true;
}

/* The next three recover from their own faults, and return a reason. */

/* Copies @len bytes, if they are ordinary readable memory. */
int vunwind_read(struct vunwind_walk *walk, void *dst, u64 addr, u64 len);

/*
 * Turns @frame into its caller, whose pc is then known to be in code. Without
 * one, @frame is left as it was, and the reason is UNWIND_UPCALL_ROOT if that
 * is as it should be. *@cfa becomes the CFA of the frame stepped from, or 0.
 */
int vunwind_step(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 *cfa);

/*
 * The same by the SFrame section of @size bytes at @table, and with no cache.
 * UNWIND_UPCALL_NO_TABLE means that it does not cover the frame.
 */
int vunwind_step_sframe(struct vunwind_walk *walk, struct vunwind_frame *frame,
			u64 table, u64 size, u64 *cfa);

/*
 * Walks from @frame, the interrupted one, in a process that has runtimes.
 * Emits every frame, that one included, and returns why the walk ended.
 */
int vunwind_runtime_walk(struct vunwind_walk *walk, struct vunwind_frame *frame);

#pragma GCC visibility pop

#endif /* _VDSO_VUNWIND_H */
