/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fast loop, which follows cached rules within one stack, and knows only sp, fp and
 * pc. A warm walk is nothing else. It expects no fault: one starts the walk again.
 *
 * Whatever the cache holds, a step adds at least 8 to sp. So one limit on sp
 * keeps the loads inside the stack and the stores inside the result. Only the step
 * out of a leaf may add nothing, and it needs a new limit after it.
 */
#ifndef _VDSO_UNWIND_FAST_H
#define _VDSO_UNWIND_FAST_H

#include "frame.h"
#include "reader.h"
#include "state.h"

#pragma GCC visibility push(hidden)

static __always_inline void vunwind_fast_init(struct vunwind_fast *s, struct vunwind_slot *slot)
{
	s->pc = slot->regs[VUNWIND_PC];
	s->sp = slot->regs[VUNWIND_SP];
	s->fp = slot->regs[VUNWIND_FP];
	s->out = slot->frames;
}

/* Whether the fast loop may start at @sp. If so, *@end is as far as it may go. */
static __always_inline bool vunwind_fast_allowed(const struct vunwind_cache *cache, u64 sp,
						 u64 *end)
{
	/* Bounds like these keep every sum in the fast loop from wrapping. */
	*end = READ_ONCE(cache->stack_end) & (VUNWIND_USER_END - 1);
	return likely(sp >= (cache->stack_start | 32)) && likely(sp < *end);
}

/* The highest sp that keeps s->out at or below @last. */
static __always_inline u64 vunwind_fast_limit(const struct vunwind_fast *s, const u64 *last,
					      u64 stack_end)
{
	return vunwind_min(stack_end, s->sp + ((u64)last - (u64)s->out));
}

/* Takes one step by @rule, if it is of a kind that allows that. */
static __always_inline bool vunwind_fast_once(const struct vunwind_slot *slot,
					      struct vunwind_fast *s,
					      union vunwind_packed_rule rule, u64 limit)
{
	u64 top = s->sp + vunwind_rule_locals(rule) + 8, above = vunwind_rule_above(rule);
	s64 fp = rule.fp;

	if (top + above > limit) {
		if (rule.kind != VUNWIND_KIND_FP || s->fp < s->sp || s->fp > limit - 16 ||
		    above > limit - 16 - s->fp)
			return false;
		top = s->fp + 16;
	}
	if (fp)
		s->fp = vunwind_u64(top + fp * 8);
	s->sp = top + above;
	s->pc = vunwind_strip(slot, vunwind_u64(top - 8));
	*++s->out = s->pc - 1;
	return true;
}

/* The same from the frame that the kernel interrupted, which may be a leaf. */
static __always_inline bool vunwind_fast_first(const struct vunwind_slot *slot,
					       struct vunwind_fast *s,
					       union vunwind_packed_rule rule, u64 limit)
{
	u64 cfa = s->sp + vunwind_rule_above(rule);

	if (!VUNWIND_HAS_LINK || rule.kind != VUNWIND_KIND_LEAF)
		return vunwind_fast_once(slot, s, rule, limit);
	if (cfa >= limit)
		return false;
	if (rule.fp)
		s->fp = vunwind_u64(cfa + rule.fp * 8LL);
	s->sp = cfa;
	s->pc = vunwind_strip(slot, slot->regs[VUNWIND_RA]);
	*++s->out = s->pc - 1;
	return true;
}

/*
 * Returns the fp of this frame, given that s->fp is that of the one at @known.
 * Goes back to the last function that saved it, which is seldom far.
 */
static __always_inline u64 vunwind_fast_find_fp(struct vunwind_cache *cache, u64 mask,
						const struct vunwind_fast *s, const u64 *known)
{
	const u64 *out = s->out;
	u64 sp = s->sp;

	while (out-- > known) {
		const struct vunwind_entry *entry = vunwind_find_call(cache, mask, *out + 1);
		union vunwind_packed_rule rule;

		if (!entry || sp < cache->stack_start)
			break;
		rule.word = READ_ONCE(entry->rule.word);
		if (vunwind_rule_above(rule) > sp - cache->stack_start)
			break;
		sp -= vunwind_rule_above(rule);
		if (rule.fp)
			return vunwind_u64(sp + rule.fp * 8LL);
		sp -= vunwind_min(vunwind_rule_locals(rule) + 8, sp);
	}
	return s->fp;
}

enum vunwind_fast_end {
	VUNWIND_FAST_ROOT,
	VUNWIND_FAST_MISSED,	/* the cache lacks the rule */
	VUNWIND_FAST_STUCK,	/* it has one that the fast loop cannot follow */
};

/* Unless it reaches the root, all of @s is up to date afterwards. */
static __always_inline enum vunwind_fast_end
vunwind_fast_run(struct vunwind_fast *s, struct vunwind_cache *cache, u64 mask, const u64 *last,
		 u64 stack_end, u64 limit, u64 code_mask)
{
	const u64 *calls = &vunwind_call_at(cache, 0, 0)->key, *known = s->out;
	enum vunwind_fast_end end = VUNWIND_FAST_MISSED;
	u64 index = s->pc & mask, further;

	for (;;) {
		const u64 *before = s->out;
		u8 kind;

		if (calls[index] != s->pc) {
			index = vunwind_second(s->pc) & mask;
			if (unlikely(calls[index] != s->pc))
				break;
		}
		kind = ((const struct vunwind_entry *)&calls[index])->rule.kind;
		if (kind == VUNWIND_KIND_ROOT)
			return VUNWIND_FAST_ROOT;

		if (kind == VUNWIND_KIND_SP) {
			index = vunwind_fast_by_sp(s, calls, index, mask, limit, code_mask);
		} else {
			if (known != s->out)
				s->fp = vunwind_fast_find_fp(cache, mask, s, known);
			index = vunwind_fast_by_fp(s, calls, index, mask, limit, code_mask);
			known = s->out;
		}
		if (likely(s->out != before))
			continue;

		/* Frames are larger than 8 bytes, so there may be room by now. */
		further = vunwind_fast_limit(s, last, stack_end);
		if (further <= limit) {
			end = VUNWIND_FAST_STUCK;
			break;
		}
		limit = further;
	}
	s->fp = vunwind_fast_find_fp(cache, mask, s, known);
	return end;
}

/*
 * Takes the first step of a walk, and learns its rule if need be. @missed says that the
 * cache is known to lack it. On success the loop may go on from @s as far as *@end.
 */
bool vunwind_fast_start(struct vunwind_walk *walk, struct vunwind_fast *s, u64 *end, bool missed);

/*
 * Runs the loop from @s, and learns the rules that it lacks. Returns true at the root.
 * Otherwise @frame is the one that it could not step, which is not yet emitted.
 */
bool vunwind_fast_continue(struct vunwind_walk *walk, struct vunwind_fast *s, u64 end,
			   struct vunwind_frame *frame);

/* The same from @frame, which is not yet emitted, if the loop can start there. */
bool vunwind_fast_resume(struct vunwind_walk *walk, struct vunwind_frame *frame);

/* The same, but it does not step the frame that holds @stop, which is not below @frame's sp. */
bool vunwind_fast_until(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 stop);

/* Takes one step as the loop would, if it can, and emits nothing. The caller's sp is the CFA. */
bool vunwind_fast_step(struct vunwind_walk *walk, const struct vunwind_frame *frame,
		       struct vunwind_frame *caller);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_FAST_H */
