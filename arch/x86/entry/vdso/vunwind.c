// SPDX-License-Identifier: GPL-2.0
/*
 * The walk: from the registers in a slot to the frames in it.
 *
 * It has three gears.
 *
 * The sprint follows cached rules within one vetted stack, and knows only sp,
 * bp and pc. A warm walk is nothing else.
 *
 * Where the sprint stops, the stride takes one step by any means, fills the
 * cache, and hands back to the sprint.
 *
 * Neither tracks the other registers or expects a fault. If a rule needs such a
 * register, or a load does fault, the walk starts again as a crawl, which does
 * both. A process with runtimes has a crawl of its own.
 *
 * See vunwind.h for the context in which this runs.
 */
#include "vunwind-step.h"

/**
 * struct sprint - the registers of a frame, and where it goes in the result
 * @pc: a return address
 * @sp: its stack pointer
 * @bp: its frame pointer
 * @out: the entry for this frame, filled in but not yet counted
 */
struct sprint {
	u64 pc;
	u64 sp;
	u64 bp;
	u64 *out;
};

static __always_inline u32 cache_size_of(const struct vunwind_slot *slot)
{
	return vunwind_min(vunwind_max(READ_ONCE(slot->cache_size), UNWIND_UPCALL_MIN_CACHE),
			   UNWIND_UPCALL_MAX_CACHE);
}

static __always_inline u32 max_frames_of(const struct vunwind_slot *slot)
{
	return vunwind_min(READ_ONCE(slot->max_frames), UNWIND_UPCALL_MAX_DEPTH);
}

/* Moves to the caller whose sp is @cfa. */
static __always_inline void sprint_to(struct sprint *s, u64 cfa)
{
	s->sp = cfa;
	s->pc = vunwind_u64(cfa - 8);
	*++s->out = s->pc - 1;
}

static __always_inline bool sprint_by_sp(struct sprint *s, const struct vunwind_entry *entry,
					 u64 limit)
{
	u64 cfa = s->sp + entry->brief.locals + 8;
	s64 bp;

	if (unlikely(cfa > limit))
		return false;
	bp = entry->brief.bp;
	if (bp)
		s->bp = vunwind_u64(cfa + bp * 8);
	sprint_to(s, cfa);
	return true;
}

static __always_inline bool sprint_by_bp(struct sprint *s, const struct vunwind_entry *entry,
					 u64 limit)
{
	u64 bp = s->bp;

	if (unlikely(entry->brief.kind != VUNWIND_KIND_BP || bp < s->sp || bp > limit - 16))
		return false;
	s->bp = vunwind_u64(bp);
	sprint_to(s, bp + 16);
	return true;
}

/*
 * How far up the stack the sprint may go. Whatever the cache holds, a step adds
 * at least 8 to sp, so this one bound also keeps s->out at or below @last.
 */
static __always_inline u64 sprint_limit(const struct sprint *s, const u64 *last, u64 stack_end)
{
	return vunwind_min(stack_end, s->sp + ((u64)last - (u64)s->out));
}

/* Returns true at the root, and false where it takes a stride. */
static __always_inline bool sprint(struct sprint *s, struct vunwind_cache *cache, u64 mask,
				   const u64 *last, u64 stack_end, u64 limit)
{
	const struct vunwind_entry *entry = vunwind_call_at(cache, mask, s->pc);

	if (entry->key != s->pc)
		return false;
	for (;;) {
		while (sprint_by_sp(s, entry, limit)) {
			entry = vunwind_call_at(cache, mask, s->pc);
			if (unlikely(entry->key != s->pc))
				return false;
		}
		if (entry->brief.kind == VUNWIND_KIND_ROOT)
			return true;

		if (!sprint_by_bp(s, entry, limit)) {
			u64 further = sprint_limit(s, last, stack_end);

			if (further <= limit)
				return false;
			limit = further;
			continue;
		}
		do {
			entry = vunwind_call_at(cache, mask, s->pc);
			if (unlikely(entry->key != s->pc))
				return false;
		} while (sprint_by_bp(s, entry, limit));
	}
}

/* Returns the end of the stack if the sprint may start at @sp, or else 0. */
static __always_inline u64 sprint_bound(const struct vunwind_cache *cache, u64 sp)
{
	u64 end = READ_ONCE(cache->stack.end);

	/* With these bounds no sum in the sprint wraps. */
	if (unlikely(sp < cache->stack.start || sp >= end || end > VUNWIND_USER_END ||
		     sp < VUNWIND_PAGE_SIZE))
		return 0;
	return end;
}

/* The same, but makes @sp's mapping the sprint's if it is not. */
static u64 vet_stack(struct vunwind_walk *walk, u64 sp)
{
	struct vunwind_cache *cache = walk->cache;
	u64 end = sprint_bound(cache, sp);

	if (end || !vunwind_readable(walk, sp, 1))
		return end;
	WRITE_ONCE(cache->stack.end, 0);
	WRITE_ONCE(cache->stack.start, walk->data_start + VUNWIND_RED_ZONE);
	WRITE_ONCE(cache->stack.end, walk->data_end);
	return sprint_bound(cache, sp);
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

/* Sprints from @frame, which is not yet emitted, if it can. True at the root. */
static bool resume_sprint(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	struct vunwind_slot *slot = walk->slot;
	const u64 *last = &slot->frames[walk->max_frames - 1];
	u32 nr = READ_ONCE(slot->nr);
	struct sprint s;
	bool root;
	u64 end;

	if (frame->exact || !(frame->valid & VUNWIND_REG(VUNWIND_BP)) || nr >= walk->max_frames)
		return false;
	s.pc = frame->regs[VUNWIND_PC];
	s.sp = frame->regs[VUNWIND_SP];
	s.bp = frame->regs[VUNWIND_BP];
	s.out = &slot->frames[nr];
	end = vet_stack(walk, s.sp);
	if (!end)
		return false;

	*s.out = s.pc - 1;
	root = sprint(&s, walk->cache, vunwind_call_mask(walk->cache_size), last, end,
		      sprint_limit(&s, last, end));
	barrier();
	WRITE_ONCE(slot->nr, s.out - slot->frames + root);
	if (s.out != &slot->frames[nr])
		frame_from_sprint(frame, &s);
	return root;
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

static void open_walk(struct vunwind_walk *walk, struct vunwind_slot *slot)
{
	u64 generation = READ_ONCE(slot->generation);

	walk->slot = slot;
	walk->cache = vunwind_cache_of(slot);
	walk->cache_size = cache_size_of(slot);
	walk->max_frames = vunwind_max(max_frames_of(slot), 1);
	walk->descents = 0;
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

	if (reason == UNWIND_UPCALL_NO_REGISTER) {
		rewind_walk(walk, frame);
		reason = crawl(walk, frame);
	}
	close_walk(walk->slot, reason);
}

static noinline void walk_from_start(struct vunwind_slot *slot)
{
	struct vunwind_frame frame;
	struct vunwind_walk walk;

	open_walk(&walk, slot);
	rewind_walk(&walk, &frame);
	if (slot->nr_runtimes)
		close_walk(slot, vunwind_runtime_walk(&walk, &frame));
	else
		finish_striding(&walk, &frame);
}

static noinline void walk_from_sprint(struct vunwind_slot *slot, u64 pc, u64 sp, u64 bp, u64 *out)
{
	struct sprint s = { .pc = pc, .sp = sp, .bp = bp };
	struct vunwind_frame frame;
	struct vunwind_walk walk;

	WRITE_ONCE(slot->nr, out - slot->frames);
	open_walk(&walk, slot);
	frame_from_sprint(&frame, &s);
	finish_striding(&walk, &frame);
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
	u32 cache_size = READ_ONCE(slot->cache_size);
	const struct vunwind_entry *entry;
	struct sprint s;
	u64 end, limit;

	s.pc = slot->regs[VUNWIND_PC];
	s.sp = slot->regs[VUNWIND_SP];
	s.bp = slot->regs[VUNWIND_BP];
	s.out = slot->frames;

	/* A fault from here on is survived, so cache_size needs no check to read by. */
	end = sprint_bound(cache, s.sp);
	if (unlikely(cache->generation != slot->generation || slot->nr_runtimes || !end))
		return walk_from_start(slot);
	entry = vunwind_range_at(cache, cache_size, s.pc);
	limit = sprint_limit(&s, last, end);
	*s.out = s.pc;
	if (unlikely(!entry || !(sprint_by_sp(&s, entry, limit) || sprint_by_bp(&s, entry, limit))))
		return walk_from_start(slot);

	if (unlikely(!sprint(&s, cache, vunwind_call_mask(cache_size), last, end, limit)))
		return walk_from_sprint(slot, s.pc, s.sp, s.bp, s.out);
	barrier();
	WRITE_ONCE(slot->nr, s.out - slot->frames + 1);
	slot->status = UNWIND_UPCALL_ROOT << UNWIND_UPCALL_MISC_REASON_SHIFT;
}
