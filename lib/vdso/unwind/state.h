/* SPDX-License-Identifier: GPL-2.0 */
/* The state of one walk, and its result. */
#ifndef _VDSO_UNWIND_STATE_H
#define _VDSO_UNWIND_STATE_H

#include "base.h"

/* Some five million instructions: a tenth of the default time limit at worst. */
#define VUNWIND_BUDGET		(64 << 10)
/* For a tool, which has no time limit. */
#define VUNWIND_NO_BUDGET	(1LL << 62)

/* Frames that a runtime hides cost no depth, so a walk needs a bound of its own. */
#define VUNWIND_MAX_VISITS	(4 * UNWIND_UPCALL_MAX_DEPTH)

/* Where the walker's notes are in the head of the cache. */
#define VUNWIND_MAPS_OFFSET	(1 << 10)
#define VUNWIND_INDEXES_OFFSET	(15 << 9)

/**
 * struct vunwind_walk - one walk
 * @slot: its slot
 * @cache: the slot's cache
 * @parts: those of the cache
 * @part_shift: the order of the bytes for which one dirty bit stands
 * @max_frames: how many frames are wanted, within its limits
 * @visits: frames so far in the general walk, and runtimes' anchors
 * @descents: steps so far that did not move up the stack
 * @careful: it tracks every register. Otherwise it may lose any but sp, fp and pc.
 * @budget: how many more records it may scan where there is no sorted table
 * @data_start: the mapping that was read last
 * @data_end: where that ends
 */
struct vunwind_walk {
	struct vunwind_slot *slot;
	struct vunwind_cache *cache;
	struct vunwind_parts parts;
	u32 part_shift;
	u32 max_frames;
	u32 visits;
	u32 descents;
	bool careful;
	s64 budget;
	u64 data_start;
	u64 data_end;
};

static __always_inline struct vunwind_cache *vunwind_cache_of(struct vunwind_slot *slot)
{
	return (struct vunwind_cache *)((char *)slot + VUNWIND_SLOT_SIZE);
}

static __always_inline u32 vunwind_max_frames(const struct vunwind_slot *slot)
{
	return vunwind_min(READ_ONCE(slot->max_frames), UNWIND_UPCALL_MAX_DEPTH);
}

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

#endif /* _VDSO_UNWIND_STATE_H */
