// SPDX-License-Identifier: GPL-2.0
/*
 * The walk: from the registers in a slot to the frames in it.
 *
 * It has three gears.
 *
 * The sprint follows cached rules within one vetted stack, and knows only sp,
 * bp and pc. A warm walk is nothing else. Where it lacks the rule of ordinary
 * code, that is put in the cache and it goes on.
 *
 * Where it still stops, the stride takes one step by any means, and hands back
 * to the sprint.
 *
 * Neither tracks the other registers or expects a fault. If a rule needs such a
 * register, or a load does fault, the walk starts again as a crawl, which does
 * both. So it does if SFrame has led it astray, for a crawl checks such steps
 * against .eh_frame. A process with runtimes has a crawl of its own.
 *
 * See vunwind.h for the context in which this runs.
 */
#include "vunwind-sprint.h"
#include "vunwind-step.h"

static __always_inline u32 cache_size_of(const struct vunwind_slot *slot)
{
	return vunwind_min(vunwind_max(READ_ONCE(slot->cache_size), UNWIND_UPCALL_MIN_CACHE),
			   UNWIND_UPCALL_MAX_CACHE);
}

static __always_inline u32 max_frames_of(const struct vunwind_slot *slot)
{
	return vunwind_min(READ_ONCE(slot->max_frames), UNWIND_UPCALL_MAX_DEPTH);
}

/* Whether the sprint may start at @sp. If so, *@end is as far as it may go. */
static __always_inline bool sprint_allowed(const struct vunwind_cache *cache, u64 sp, u64 *end)
{
	/* Bounds like these keep every sum in the sprint from wrapping. */
	*end = READ_ONCE(cache->stack.end) & (VUNWIND_USER_END - 1);
	return likely(sp >= (cache->stack.start | 32)) && likely(sp < *end);
}

/* The same, but makes @sp's mapping the sprint's if it is not. */
static __always_inline bool vet_stack(struct vunwind_walk *walk, u64 sp, u64 *end)
{
	struct vunwind_cache *cache = walk->cache;

	if (sprint_allowed(cache, sp, end))
		return true;
	if (!vunwind_readable(walk, sp, 1))
		return false;
	WRITE_ONCE(cache->stack.end, 0);
	WRITE_ONCE(cache->stack.start, walk->data_start + VUNWIND_RED_ZONE);
	WRITE_ONCE(cache->stack.end, walk->data_end);
	return sprint_allowed(cache, sp, end);
}

static __always_inline void frame_from_sprint(struct vunwind_frame *frame, const struct sprint *s)
{
	frame->regs[VUNWIND_PC] = s->pc;
	frame->regs[VUNWIND_SP] = s->sp;
	frame->regs[VUNWIND_BP] = s->bp;
	frame->valid = VUNWIND_SP_PC | VUNWIND_REG(VUNWIND_BP);
	frame->exact = false;
	frame->guessed = 0;
}

/* Sprints from @from as far as it can learn the rules. True at the root. */
static noinline bool sprint_on(struct vunwind_walk *walk, struct sprint *from, u64 end)
{
	struct vunwind_slot *slot = walk->slot;
	const u64 *last = &slot->frames[walk->max_frames - 1], *learnt = NULL;
	struct sprint s = *from;
	enum sprint_end how;

	for (;;) {
		how = sprint(&s, walk->cache, walk->call_mask, last, end,
			     sprint_limit(&s, last, end));
		barrier();
		WRITE_ONCE(slot->nr, s.out - slot->frames + (how == SPRINT_ROOT));
		if (how == SPRINT_ROOT)
			return true;
		/* The program can void what was just learnt, so each frame has one try. */
		if (how == SPRINT_STUCK || s.out == learnt || !vunwind_learn_call(walk, s.pc))
			break;
		learnt = s.out;
	}

	*from = s;
	return false;
}

/* The same from @frame, which is not yet emitted. */
static bool resume_sprint(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	struct vunwind_slot *slot = walk->slot;
	u32 nr = READ_ONCE(slot->nr);
	struct sprint s;
	u64 end;

	if (frame->exact || !(frame->valid & VUNWIND_REG(VUNWIND_BP)) || nr >= walk->max_frames)
		return false;
	s.pc = frame->regs[VUNWIND_PC];
	s.sp = frame->regs[VUNWIND_SP];
	s.bp = frame->regs[VUNWIND_BP];
	s.out = &slot->frames[nr];
	if (!vet_stack(walk, s.sp, &end))
		return false;

	*s.out = s.pc - 1;
	if (sprint_on(walk, &s, end))
		return true;
	if (s.out != &slot->frames[nr])
		frame_from_sprint(frame, &s);
	return false;
}

static __always_inline void note_guess(struct vunwind_walk *walk, const struct vunwind_frame *frame)
{
	if (frame->guessed)
		walk->slot->status |= UNWIND_UPCALL_MISC_GUESSED;
}

/* Walks on from @frame, which is not yet emitted. */
static int stride(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	u32 left = walk->max_frames;
	int reason;
	u64 cfa;

	do {
		reason = vunwind_settle(walk, frame);
		if (reason)
			return reason;
		if (!frame->exact && !frame->guessed &&
		    vunwind_is_doubtful(walk, frame->regs[VUNWIND_PC]))
			return UNWIND_UPCALL_BAD_PC;
		if (!vunwind_emit(walk, vunwind_frame_address(frame)))
			break;
		reason = vunwind_advance(walk, frame, false, &cfa);
		if (reason)
			return reason;
		note_guess(walk, frame);
		if (resume_sprint(walk, frame))
			return UNWIND_UPCALL_ROOT;
	} while (left--);
	return UNWIND_UPCALL_DEPTH;
}

static int crawl(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	u32 left = walk->max_frames;
	int reason = 0;
	u64 cfa;

	while (!reason && left-- && vunwind_emit(walk, vunwind_frame_address(frame))) {
		reason = vunwind_step(walk, frame, &cfa);
		note_guess(walk, frame);
	}
	return reason ?: UNWIND_UPCALL_DEPTH;
}

static __always_inline void open_walk(struct vunwind_walk *walk, struct vunwind_slot *slot)
{
	u64 generation = READ_ONCE(slot->generation);

	walk->slot = slot;
	vunwind_cache_open(walk, cache_size_of(slot));
	walk->max_frames = vunwind_max(max_frames_of(slot), 1);
	walk->descents = 0;
	walk->budget = VUNWIND_BUDGET;
	if (walk->cache->generation != generation)
		vunwind_cache_reset(walk, generation);
	walk->data_start = walk->cache->stack.start;
	walk->data_end = walk->cache->stack.end;
}

/* Goes back to the interrupted frame, with nothing emitted. */
static void rewind_walk(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	struct vunwind_slot *slot = walk->slot;
	unsigned int reg;

	WRITE_ONCE(slot->nr, 0);
	slot->status = 0;
	walk->descents = 0;
#pragma GCC unroll 17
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

static void finish_striding(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	int reason = stride(walk, frame);

	if (reason == UNWIND_UPCALL_NO_REGISTER || (walk->cache->two_tables &&
	    (reason == UNWIND_UPCALL_BAD_PC || reason == UNWIND_UPCALL_BAD_STACK))) {
		rewind_walk(walk, frame);
		reason = crawl(walk, frame);
	}
	close_walk(walk->slot, reason);
}

static __always_inline void sprint_from_slot(struct sprint *s, struct vunwind_slot *slot)
{
	s->pc = slot->regs[VUNWIND_PC];
	s->sp = slot->regs[VUNWIND_SP];
	s->bp = slot->regs[VUNWIND_BP];
	s->out = slot->frames;
}

/* Walks on from @s, which may sprint as far as @end. */
static __always_inline void finish_sprinting(struct vunwind_walk *walk, struct sprint *s, u64 end)
{
	struct vunwind_frame frame;

	barrier();
	WRITE_ONCE(walk->slot->nr, s->out - walk->slot->frames);
	if (sprint_on(walk, s, end))
		return close_walk(walk->slot, UNWIND_UPCALL_ROOT);

	frame_from_sprint(&frame, s);
	finish_striding(walk, &frame);
}

/* @missed says that the cache is known to lack the first rule. */
static noinline void walk_from_start(struct vunwind_slot *slot, bool missed)
{
	const struct vunwind_entry *known;
	struct vunwind_entry entry;
	struct vunwind_frame frame;
	struct vunwind_walk walk;
	struct sprint s;
	u64 end;

	open_walk(&walk, slot);
	sprint_from_slot(&s, slot);
	if (!slot->nr_runtimes && vet_stack(&walk, s.sp, &end)) {
		known = missed ? NULL : vunwind_cached_range(&walk, s.pc);
		entry.brief = known ? known->brief : vunwind_learn_interrupted(&walk, s.pc);
		*s.out = s.pc;
		if (sprint_once(&s, &entry, sprint_limit(&s, &s.out[walk.max_frames - 1], end)))
			return finish_sprinting(&walk, &s, end);
	}

	rewind_walk(&walk, &frame);
	if (slot->nr_runtimes)
		close_walk(slot, vunwind_runtime_walk(&walk, &frame));
	else
		finish_striding(&walk, &frame);
}

static noinline void walk_from_sprint(struct vunwind_slot *slot, u64 pc, u64 sp, u64 bp, u64 *out,
				      u64 end)
{
	struct sprint s = { .pc = pc, .sp = sp, .bp = bp, .out = out };
	struct vunwind_walk walk;

	open_walk(&walk, slot);
	/* The limit has been read again, and the program may have lowered it. */
	if (out >= &slot->frames[walk.max_frames])
		return walk_from_start(slot, false);
	finish_sprinting(&walk, &s, end);
}

void vunwind_restart(struct vunwind_slot *slot)
{
	struct vunwind_frame frame;
	struct vunwind_walk walk;

	open_walk(&walk, slot);
	vunwind_forget_hints(&walk);
	rewind_walk(&walk, &frame);
	close_walk(slot, crawl(&walk, &frame));
}

void vunwind_main(struct vunwind_slot *slot)
{
	struct vunwind_cache *cache = vunwind_cache_of(slot);
	const u64 *last = &slot->frames[max_frames_of(slot)] - 1;
	const u32 cache_size = VUNWIND_DEFAULT_CACHE, mask = vunwind_call_mask(cache_size);
	const struct vunwind_entry *entry;
	struct sprint s;
	u64 end, limit;

	sprint_from_slot(&s, slot);

	/* A cache of another size costs a slower start, and this path fewer sums. */
	if (unlikely(cache->generation != slot->generation || slot->nr_runtimes ||
		     slot->cache_size != cache_size || !sprint_allowed(cache, s.sp, &end)))
		return walk_from_start(slot, false);
	entry = vunwind_find_range(cache, cache_size, mask, s.pc);
	if (unlikely(!entry))
		return walk_from_start(slot, true);
	limit = sprint_limit(&s, last, end);
	*s.out = s.pc;
	if (unlikely(!sprint_once(&s, entry, limit)))
		return walk_from_start(slot, false);

	if (unlikely(sprint(&s, cache, mask, last, end, limit) != SPRINT_ROOT))
		return walk_from_sprint(slot, s.pc, s.sp, s.bp, s.out, end);
	barrier();
	WRITE_ONCE(slot->nr, s.out - slot->frames + 1);
	slot->status = UNWIND_UPCALL_ROOT << UNWIND_UPCALL_MISC_REASON_SHIFT;
}
