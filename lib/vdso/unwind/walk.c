// SPDX-License-Identifier: GPL-2.0
/*
 * The general walk, and how it shares the work with the fast loop.
 *
 * It takes one step at a time, by any means. At first it is hasty: after each step it
 * lets the fast loop go as far as it can, it tracks only sp, fp and pc, and it expects
 * no fault. If a load does fault, or it comes to a dead end, it starts again as a careful
 * walk. That tracks every register, and keeps its place when a step fails, so it can ask
 * the other table, the code or the frame pointer. With runtimes the loop is in runtime.c.
 */
#include "cache.h"
#include "eh-index.h"
#include "learn.h"
#include "map.h"
#include "recover.h"
#include "runtime.h"
#include "step.h"
#include "walk.h"

_Static_assert(sizeof(struct vunwind_slot) <= VUNWIND_SLOT_SIZE, "the slot is too big");

/* Emits @frame and turns it into its caller. */
static int visit(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	u64 cfa;

	if (!walk->careful) {
		int reason = vunwind_check_hastily(walk, frame);

		if (reason)
			return reason;
	} else if (walk->visits == 2 && vunwind_try_own_thunk(walk, frame)) {
		return vunwind_try_step(walk, frame, 0, &cfa);
	}
	if (!vunwind_emit(walk, vunwind_frame_address(frame)))
		return UNWIND_UPCALL_DEPTH;
	if (walk->careful)
		return vunwind_try_step(walk, frame, 0, &cfa);
	return vunwind_step(walk, frame, &cfa);
}

/* Walks on from @frame, which is not yet emitted, and returns why it ended. */
static int walk_on(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	while (walk->visits++ < VUNWIND_MAX_VISITS) {
		int reason = visit(walk, frame);

		if (reason)
			return reason;
		if (frame->guessed)
			walk->slot->status |= UNWIND_UPCALL_MISC_GUESSED;
		if (!walk->careful && vunwind_fast_resume(walk, frame))
			return UNWIND_UPCALL_ROOT;
	}
	return UNWIND_UPCALL_DEPTH;
}

/* Forgets what may have changed since the cache's generation. */
static noinline void start_generation(struct vunwind_walk *walk, u64 generation)
{
	u64 old = READ_ONCE(walk->cache->generation);
	const struct vunwind_map *map = &walk->slot->map;

	WRITE_ONCE(walk->cache->generation, 0);
	barrier();
	if (!old || vunwind_service(VUNWIND_SERVICE_GONE, old)) {
		vunwind_cache_reset(walk);
		vunwind_maps_reset(walk);
		vunwind_index_reset(walk);
	} else {
		struct vunwind_range gone = { READ_ONCE(map->start), READ_ONCE(map->end) };

		vunwind_forget_hints(walk);
		if (gone.start != gone.end) {
			vunwind_cache_forget(walk, gone);
			vunwind_maps_forget(walk, gone);
			vunwind_index_reset(walk);
		}
	}
	barrier();
	WRITE_ONCE(walk->cache->generation, generation);
}

static __always_inline void open_walk(struct vunwind_walk *walk, struct vunwind_slot *slot)
{
	u32 cache_size = vunwind_max(READ_ONCE(slot->cache_size), UNWIND_UPCALL_MIN_CACHE);
	u64 generation = READ_ONCE(slot->generation);

	walk->slot = slot;
	vunwind_cache_open(walk, vunwind_min(cache_size, UNWIND_UPCALL_MAX_CACHE));
	walk->max_frames = vunwind_max(vunwind_max_frames(slot), 1);
	walk->visits = 0;
	walk->descents = 0;
	walk->careful = false;
	walk->budget = VUNWIND_BUDGET;
	if (walk->cache->generation != generation)
		start_generation(walk, generation);
	walk->data_start = walk->cache->stack_start;
	walk->data_end = walk->cache->stack_end;
}

/* Goes back to the interrupted frame, with nothing emitted. */
static void rewind_walk(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	struct vunwind_slot *slot = walk->slot;
	unsigned int reg;

	WRITE_ONCE(slot->nr, 0);
	slot->status = 0;
	walk->visits = 0;
	walk->descents = 0;
#pragma GCC unroll 64
	for (reg = 0; reg < VUNWIND_NR_REGS; reg++)
		frame->regs[reg] = READ_ONCE(slot->regs[reg]);
	frame->valid = VUNWIND_ALL_REGS;
	frame->exact = true;
	frame->guessed = 0;
}

static __always_inline void close_walk(struct vunwind_slot *slot, int reason)
{
	slot->status |= reason << UNWIND_UPCALL_MISC_REASON_SHIFT;
}

static noinline int walk_carefully(struct vunwind_walk *walk)
{
	struct vunwind_frame frame;

	rewind_walk(walk, &frame);
	walk->careful = true;
	return walk_on(walk, &frame);
}

static int walk_hastily(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	int reason = walk_on(walk, frame);

	return vunwind_is_dead_end(reason) ? walk_carefully(walk) : reason;
}

static noinline int walk_with_runtimes(struct vunwind_walk *walk)
{
	struct vunwind_runtimes runtimes;
	struct vunwind_frame frame;
	int reason;

	vunwind_runtimes_init(&runtimes, walk);
	do {
		rewind_walk(walk, &frame);
		reason = vunwind_runtimes_walk(&runtimes, &frame);
	} while (!reason);
	return reason;
}

static __always_inline int walk_from_fast(struct vunwind_walk *walk, struct vunwind_fast *s,
					  u64 end)
{
	struct vunwind_frame frame;

	if (vunwind_fast_continue(walk, s, end, &frame))
		return UNWIND_UPCALL_ROOT;
	return walk_hastily(walk, &frame);
}

void vunwind_walk_from_start(struct vunwind_slot *slot, bool missed)
{
	struct vunwind_frame frame;
	struct vunwind_walk walk;
	struct vunwind_fast s;
	u64 end;

	open_walk(&walk, slot);
	if (slot->nr_runtimes)
		return close_walk(slot, walk_with_runtimes(&walk));
	if (unlikely(slot->missed) &&
	    vunwind_cached_range(&walk, slot->missed).kind == VUNWIND_KIND_NONE)
		vunwind_learn_interrupted(&walk, READ_ONCE(slot->missed));
	if (vunwind_fast_start(&walk, &s, &end, missed))
		return close_walk(slot, walk_from_fast(&walk, &s, end));
	rewind_walk(&walk, &frame);
	close_walk(slot, walk_hastily(&walk, &frame));
}

void vunwind_walk_from(struct vunwind_slot *slot, u64 pc, u64 sp, u64 fp, u64 *out, u64 end)
{
	struct vunwind_fast s = { .pc = pc, .sp = sp, .fp = fp, .out = out };
	struct vunwind_walk walk;

	open_walk(&walk, slot);
	/* The limit has been read again, and the program may have lowered it. */
	if (out >= &slot->frames[walk.max_frames])
		return vunwind_walk_from_start(slot, false);
	close_walk(slot, walk_from_fast(&walk, &s, end));
}

void vunwind_restart(struct vunwind_slot *slot)
{
	struct vunwind_walk walk;

	open_walk(&walk, slot);
	vunwind_forget_hints(&walk);
	close_walk(slot, walk_carefully(&walk));
}
