// SPDX-License-Identifier: GPL-2.0
/* See context.h. */
#include <asm-generic/errno-base.h>

#include "context.h"
#include "recover.h"

#define SHORTCUT_SHIFT		16

void vunwind_unstage_native(struct vunwind_client *rt)
{
	u64 *frame;

	rt->all->staged_native = false;
	for (frame = --rt->all->staged, rt->next--; frame < rt->next; frame++)
		frame[0] = frame[1];
}

static noinline int stage_at_limit(struct vunwind_client *rt, u64 address)
{
	if (rt->ctx.event == UNWIND_UPCALL_EVENT_BEGIN)
		return -EINVAL;
	if (!rt->all->staged_native) {
		rt->all->staged_over = true;
		return -ENOSPC;
	}
	/* The callback may be about to replace that frame. */
	vunwind_unstage_native(rt);
	*rt->next++ = address;
	return 0;
}

static __always_inline int stage(struct vunwind_client *rt, u64 address)
{
	if (unlikely(rt->next >= rt->limit))
		return stage_at_limit(rt, address);
	*rt->next++ = address;
	return 0;
}

void vunwind_stage_first(struct vunwind_client *rt, u64 address)
{
	u64 *frame;

	for (frame = rt->all->staged; frame < rt->next; frame++) {
		u64 next = *frame;

		*frame = address;
		address = next;
	}
	stage(rt, address);
}

static __always_inline u8 *shortcut_for(const struct vunwind_walk *walk, u64 addr)
{
	return vunwind_notes_of(walk)->shortcuts[(addr >> SHORTCUT_SHIFT) % VUNWIND_NR_SHORTCUTS];
}

/* Whether a shortcut leads to a mapping that has the bytes. If so, that is *@found. */
static __always_inline bool take_shortcut(const struct vunwind_walk *walk, unsigned int way,
					  u64 addr, u64 len, struct vunwind_range *found)
{
	const struct vunwind_maps *maps = vunwind_maps_of(walk);
	u64 i = shortcut_for(walk, addr)[way] % VUNWIND_NR_DATA;

	*found = maps->data[i];
	return likely(i < maps->nr_data && vunwind_within(addr, len, found->start, found->end));
}

/* After the first shortcut has failed: sets @bounds as a context's readable() does. */
static noinline int search_bounds(struct vunwind_walk *walk, u64 addr, u64 len, u64 *bounds)
{
	const struct vunwind_maps *maps = vunwind_maps_of(walk);
	u8 *ways = shortcut_for(walk, addr);
	struct vunwind_range found;
	u32 i;

	if (!take_shortcut(walk, 1, addr, len, &found)) {
		if (!vunwind_find_readable(walk, addr, len))
			return -EFAULT;
		/* The bytes may run through several mappings, and then this is the last. */
		found.start = vunwind_min(walk->data_start, addr);
		found.end = walk->data_end;
		for (i = 0; i < VUNWIND_NR_DATA - 1; i++)
			if (maps->data[i].start == found.start && maps->data[i].end == found.end)
				break;
		ways[1] = ways[0];
		ways[0] = i;
	}
	bounds[0] = found.start;
	bounds[1] = found.end;
	return 0;
}

static __always_inline int find_bounds(struct vunwind_walk *walk, u64 addr, u64 len, u64 *bounds)
{
	struct vunwind_range found;

	if (!take_shortcut(walk, 0, addr, len, &found))
		return search_bounds(walk, addr, len, bounds);
	bounds[0] = found.start;
	bounds[1] = found.end;
	return 0;
}

int vunwind_context_read(struct vunwind_client *rt, void *dst, u64 addr, u64 len)
{
	struct vunwind_walk *walk = rt->all->walk;
	u64 unused[2];
	int reason;

	if (!len)
		return 0;
	if (find_bounds(walk, addr, len, unused))
		return -EFAULT;
	reason = vunwind_try_copy(walk, dst, addr, len);
	/* The read's own recovery took a blow that was meant for the callback. */
	if (reason == UNWIND_UPCALL_TIMEOUT)
		__builtin_trap();
	return reason ? -EFAULT : 0;
}

static int context_readable(struct vunwind_client *rt, u64 addr, u64 len, u64 *bounds)
{
	return find_bounds(rt->all->walk, addr, len, bounds);
}

static int context_emit(struct vunwind_client *rt, u64 address)
{
	return stage(rt, address);
}

static int context_emit_many(struct vunwind_client *rt, const u64 *addresses, u64 nr)
{
	u64 *next = rt->next, i;
	int err = 0;

	if (likely(nr <= (u64)(rt->limit - next))) {
#pragma GCC unroll 4
		for (i = 0; i < nr; i++)
			WRITE_ONCE(next[i], addresses[i]);
		rt->next = next + nr;
		return 0;
	}
	for (i = 0; i < nr && !err; i++)
		err = stage(rt, addresses[i]);
	return err;
}

static int context_gap(struct vunwind_client *rt, u32 reason)
{
	int err;

	if (reason != UNWIND_UPCALL_RUNTIME && reason != UNWIND_UPCALL_NAMES_FULL)
		return -EINVAL;
	err = context_emit(rt, vunwind_marker(reason));
	if (!err)
		rt->all->staged_gap = true;
	return err;
}

/* Most of a context is registers, which count only once they are valid. */
void vunwind_open_context(struct unwind_upcall_context *ctx)
{
	unsigned int i;

	ctx->size = sizeof(*ctx);
	ctx->range = 0;
	ctx->anchor = 0;
#pragma GCC unroll 64
	for (i = 0; i < UNWIND_UPCALL_SCRATCH_WORDS; i++)
		WRITE_ONCE(ctx->scratch[i], 0);
	ctx->read = (u64)vunwind_context_read;
	ctx->emit = (u64)context_emit;
	ctx->gap = (u64)context_gap;
	ctx->emit_many = (u64)context_emit_many;
	ctx->readable = (u64)context_readable;
}
