// SPDX-License-Identifier: GPL-2.0
/* The fast loop where the cache lacks something. See fast.h. */
#include "cache.h"
#include "fast.h"
#include "learn.h"
#include "map.h"

/* As vunwind_fast_allowed(), but makes @sp's mapping the loop's stack if it is not. */
static __always_inline bool choose_stack(struct vunwind_walk *walk, u64 sp, u64 *end)
{
	struct vunwind_cache *cache = walk->cache;

	if (vunwind_fast_allowed(cache, sp, end))
		return true;
	if (!vunwind_readable(walk, sp, 1))
		return false;
	WRITE_ONCE(cache->stack_end, 0);
	WRITE_ONCE(cache->stack_start, walk->data_start + VUNWIND_RED_ZONE);
	WRITE_ONCE(cache->stack_end, walk->data_end);
	return vunwind_fast_allowed(cache, sp, end);
}

static __always_inline void frame_from_fast(struct vunwind_frame *frame,
					    const struct vunwind_fast *s)
{
	frame->regs[VUNWIND_PC] = s->pc;
	frame->regs[VUNWIND_SP] = s->sp;
	frame->regs[VUNWIND_FP] = s->fp;
	frame->valid = VUNWIND_SP_PC | VUNWIND_REG(VUNWIND_FP);
	frame->exact = false;
	frame->guessed = 0;
}

/* Runs the loop from @from as far as it can learn the rules. True at the root. */
static noinline bool run_and_learn(struct vunwind_walk *walk, struct vunwind_fast *from, u64 end)
{
	struct vunwind_slot *slot = walk->slot;
	const u64 *last = &slot->frames[walk->max_frames - 1], *learnt = NULL;
	struct vunwind_fast s = *from;
	enum vunwind_fast_end how;

	for (;;) {
		how = vunwind_fast_run(&s, walk->cache, walk->parts.call_mask, last, end,
				       vunwind_fast_limit(&s, last, end), vunwind_code_mask(slot));
		barrier();
		WRITE_ONCE(slot->nr, s.out - slot->frames + (how == VUNWIND_FAST_ROOT));
		if (how == VUNWIND_FAST_ROOT)
			return true;
		/* The program can void what was just learnt, so each frame has one try. */
		if (how == VUNWIND_FAST_STUCK || s.out == learnt || !vunwind_learn_call(walk, s.pc))
			break;
		learnt = s.out;
	}

	*from = s;
	return false;
}

bool vunwind_fast_start(struct vunwind_walk *walk, struct vunwind_fast *s, u64 *end, bool missed)
{
	union vunwind_packed_rule rule = vunwind_rule_of_kind(VUNWIND_KIND_NONE);

	vunwind_fast_init(s, walk->slot);
	if (!choose_stack(walk, s->sp, end))
		return false;
	if (!missed)
		rule = vunwind_cached_range(walk, s->pc);
	if (rule.kind == VUNWIND_KIND_NONE)
		rule = vunwind_learn_interrupted(walk, s->pc);
	*s->out = s->pc;
	return vunwind_fast_first(walk->slot, s, rule,
				  vunwind_fast_limit(s, &s->out[walk->max_frames - 1], *end));
}

bool vunwind_fast_continue(struct vunwind_walk *walk, struct vunwind_fast *s, u64 end,
			   struct vunwind_frame *frame)
{
	barrier();
	WRITE_ONCE(walk->slot->nr, s->out - walk->slot->frames);
	if (run_and_learn(walk, s, end))
		return true;
	frame_from_fast(frame, s);
	return false;
}

static __always_inline bool resume(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 stop)
{
	struct vunwind_slot *slot = walk->slot;
	u32 nr = READ_ONCE(slot->nr);
	struct vunwind_fast s;
	u64 end;

	if (frame->exact || !vunwind_frame_has(frame, VUNWIND_FP) || nr >= walk->max_frames)
		return false;
	s.pc = frame->regs[VUNWIND_PC];
	s.sp = frame->regs[VUNWIND_SP];
	s.fp = frame->regs[VUNWIND_FP];
	s.out = &slot->frames[nr];
	if (!choose_stack(walk, s.sp, &end))
		return false;

	*s.out = s.pc - 1;
	if (run_and_learn(walk, &s, vunwind_min(end, stop)))
		return true;
	if (s.out != &slot->frames[nr])
		frame_from_fast(frame, &s);
	return false;
}

bool vunwind_fast_resume(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	return resume(walk, frame, ~0ULL);
}

bool vunwind_fast_until(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 stop)
{
	return resume(walk, frame, stop);
}

bool vunwind_fast_step(struct vunwind_walk *walk, const struct vunwind_frame *frame,
		       struct vunwind_frame *caller)
{
	union vunwind_packed_rule rule;
	u64 unused[2], end;
	struct vunwind_fast s = {
		.pc	= frame->regs[VUNWIND_PC],
		.sp	= frame->regs[VUNWIND_SP],
		.fp	= frame->regs[VUNWIND_FP],
		.out	= unused,
	};

	if (!vunwind_frame_has(frame, VUNWIND_FP) || !choose_stack(walk, s.sp, &end))
		return false;
	if (frame->exact) {
		/* Only the kernel's frame is sure not to be one that was planted. */
		if (walk->visits > 1)
			return false;
		rule = vunwind_find_rule(&walk->parts, s.pc);
		if (rule.kind == VUNWIND_KIND_NONE)
			rule = vunwind_learn_interrupted(walk, s.pc);
	} else {
		const struct vunwind_entry *entry = vunwind_cached_call(walk, s.pc);

		if (!entry)
			return false;
		rule.word = READ_ONCE(entry->rule.word);
	}
	if (vunwind_frame_has_link(frame) ? !vunwind_fast_first(walk->slot, &s, rule, end) :
					    !vunwind_fast_once(walk->slot, &s, rule, end))
		return false;
	frame_from_fast(caller, &s);
	return true;
}
