/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A search for paths through machine code, within one mapping. It takes either side of a
 * branch, steps over calls, and finds the paths with the fewest calls first. All of it
 * may fault.
 */
#ifndef _VDSO_UNWIND_PATH_H
#define _VDSO_UNWIND_PATH_H

#include "insn.h"

#pragma GCC visibility push(hidden)

#define VUNWIND_PATH_BUCKETS	64
#define VUNWIND_MAX_FUNCTIONS	16
/* In place of a change of sp that is not a constant. */
#define VUNWIND_SP_LOST		1

/* The last few functions that were added. */
struct vunwind_functions {
	u64 count;
	u64 each[VUNWIND_MAX_FUNCTIONS];
};

static inline void vunwind_functions_add(struct vunwind_functions *set, u64 function)
{
	set->each[set->count++ % VUNWIND_MAX_FUNCTIONS] = function;
}

bool vunwind_functions_have(const struct vunwind_functions *set, u64 function);

/**
 * struct vunwind_block - instructions up to the next change of flow
 * @at: its address, less the search's origin
 * @sp: how far sp has moved on the way here, or VUNWIND_SP_LOST
 * @callee: the function that the block before it calls, less the origin; or 0
 * @parent: the block before it
 * @link: while it waits, the next to be searched. Then, the next on the path.
 * @chain: the next in its bucket
 *
 * Blocks are named by their index. The first is 0, which as a link means none.
 */
struct vunwind_block {
	s32 at;
	s32 sp;
	s32 callee;
	u16 parent;
	u16 link;
	u16 chain;
};

/**
 * struct vunwind_search - one search
 * @text: the code that it may read
 * @budget: how many more instructions it may decode
 * @blocks: room for those that it finds
 * @capacity: how many fit
 * @noreturn: functions whose calls end a path
 * @entry_sp: a value of @sp that is aligned as at the function's entry
 * @origin: where paths start
 * @goal: a byte of the instruction at which they end, or 0 if where they leave the function
 * @count: blocks so far
 * @first: the next to be searched
 * @last: the last to be searched
 * @fresh: block 0 is yet to be searched
 * @exhausted: some code was left out, for want of room or budget
 * @switches: it has met a switch, of cases or of stacks, and so may have missed some code
 * @leaves: it has met a jump to somewhere unknown, or outside @text
 * @end: the last block of the path that was found, or else the last that was searched
 * @sp: as a block's, at the end of that path
 * @exit: the instruction that ends it; one at the goal is not yet in @sp
 * @buckets: the blocks by address
 *
 * The user sets the fields up to @entry_sp.
 */
struct vunwind_search {
	struct vunwind_range text;
	s32 budget;
	struct vunwind_block *blocks;
	u16 capacity;
	const struct vunwind_functions *noreturn;
	s32 entry_sp;
	u64 origin;
	u64 goal;
	u16 count;
	u16 first;
	u16 last;
	bool fresh;
	bool exhausted;
	bool switches;
	bool leaves;
	u16 end;
	s32 sp;
	struct vunwind_insn exit;
	u16 buckets[VUNWIND_PATH_BUCKETS];
};

void vunwind_search_start(struct vunwind_search *search, u64 origin, u64 goal);

/* Finds another path, or returns false. */
bool vunwind_search_next(struct vunwind_search *search);

/* A place on the path that was found last. */
struct vunwind_path {
	const struct vunwind_search *search;
	u64 pc;
	u32 left;
	u16 block;
};

struct vunwind_path vunwind_path_start(struct vunwind_search *search);

/* Gives the next instruction, up to the exit or to just before the goal; or returns false. */
bool vunwind_path_next(struct vunwind_path *path, struct vunwind_insn *insn);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_PATH_H */
