/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a callback's context offers it: reads that cannot fault, and room for frames.
 *
 * What a callback emits is staged behind the result and joins it only when the
 * callback has returned, so one that is abandoned leaves nothing half done.
 */
#ifndef _VDSO_UNWIND_CONTEXT_H
#define _VDSO_UNWIND_CONTEXT_H

#include "client.h"
#include "map.h"

#pragma GCC visibility push(hidden)

/**
 * struct vunwind_note - what a callback has left for later walks, in the head of the cache
 * @generation: in which it holds
 * @callback: whose it is
 * @arg: the argument of that
 * @kept: for its context
 * @promises: those that outlast a walk
 *
 * A child of fork starts with an empty cache.
 */
struct vunwind_note {
	u64 generation;
	u64 callback;
	u64 arg;
	u64 kept;
	u64 promises;
};

#define VUNWIND_NR_SHORTCUTS	64

/**
 * struct vunwind_notes - all that walks with runtimes add to the head of the cache
 * @each: by the runtime's index
 * @shortcuts: by some bits of an address, the two entries of &vunwind_maps.data that
 *	had it last. A callback goes back and forth among many mappings.
 */
struct vunwind_notes {
	struct vunwind_note each[UNWIND_UPCALL_MAX_RUNTIMES];
	u8 shortcuts[VUNWIND_NR_SHORTCUTS][2];
};

_Static_assert(sizeof(struct vunwind_cache) + sizeof(struct vunwind_notes) <=
	       VUNWIND_MAPS_OFFSET, "the notes on runtimes do not fit");

static __always_inline struct vunwind_notes *vunwind_notes_of(const struct vunwind_walk *walk)
{
	return (struct vunwind_notes *)(walk->cache + 1);
}

void vunwind_open_context(struct unwind_upcall_context *ctx);

/* The context's read(). Returns 0 or -EFAULT. */
int vunwind_context_read(struct vunwind_client *rt, void *dst, u64 addr, u64 len);

/* Takes back the native frame that was staged ahead of the callback's. */
void vunwind_unstage_native(struct vunwind_client *rt);

/* Puts @address before the staged frames, the last of which may have to go. */
void vunwind_stage_first(struct vunwind_client *rt, u64 address);

static __always_inline void vunwind_commit_staged(const struct vunwind_client *rt)
{
	struct vunwind_runtimes *all = rt->all;
	struct vunwind_slot *slot = all->walk->slot;

	if (rt->ctx.flags & UNWIND_UPCALL_FRAME_GUESSED)
		slot->status |= UNWIND_UPCALL_MISC_GUESSED;
	if (all->staged_gap)
		slot->status |= UNWIND_UPCALL_MISC_GAP;
	all->full |= all->staged_over;
	/* The kernel takes nr frames from an abandoned walk. */
	barrier();
	WRITE_ONCE(slot->nr, rt->next - slot->frames);
}

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_CONTEXT_H */
