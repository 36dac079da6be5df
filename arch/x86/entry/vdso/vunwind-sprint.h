/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sprint: following cached rules within one vetted stack. This is all that
 * a warm walk does, so its two loops are in assembly. gcc spends a third more
 * instructions on them.
 *
 * Whatever the cache holds, a step adds at least 8 to sp. So one limit on sp
 * keeps the loads inside the stack and the stores inside the result.
 */
#ifndef _VDSO_VUNWIND_SPRINT_H
#define _VDSO_VUNWIND_SPRINT_H

#include "vunwind-cache.h"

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

/* The highest sp that keeps s->out at or below @last. */
static __always_inline u64 sprint_limit(const struct sprint *s, const u64 *last, u64 stack_end)
{
	return vunwind_min(stack_end, s->sp + ((u64)last - (u64)s->out));
}

/* Takes one step by @entry, if it is of a kind that allows that. */
static __always_inline bool sprint_once(struct sprint *s, const struct vunwind_entry *entry,
					u64 limit)
{
	u64 cfa = s->sp + READ_ONCE(entry->brief.locals) + 8;
	s64 bp = READ_ONCE(entry->brief.bp);

	if (cfa > limit) {
		if (entry->brief.kind != VUNWIND_KIND_BP || s->bp < s->sp || s->bp > limit - 16)
			return false;
		cfa = s->bp + 16;
	}
	if (bp)
		s->bp = vunwind_u64(cfa + bp * 8);
	s->sp = cfa;
	s->pc = vunwind_u64(cfa - 8);
	*++s->out = s->pc - 1;
	return true;
}

/* Emits pc at @at(out), finds its entry and compares the key. */
#define SPRINT_NEXT(at)							\
	"lea	-1(%[pc]), %[tmp]\n\t"					\
	"mov	%[tmp], " at "(%[out])\n\t"				\
	"mov	%k[pc], %k[index]\n\t"					\
	"and	%k[mask], %k[index]\n\t"				\
	"cmp	%[pc], (%[calls], %[index], 8)\n\t"

/* After that has failed: tries the second place, and goes to @found or on. */
#define SPRINT_SECOND(found)						\
	"imul	%[factor], %k[pc], %k[index]\n\t"			\
	"shr	%[shift], %k[index]\n\t"				\
	"and	%k[mask], %k[index]\n\t"				\
	"cmp	%[pc], (%[calls], %[index], 8)\n\t"			\
	"je	" found "\n\t"

#define SPRINT_BY_SP(from, to, stop)					\
	"mov	%c[locals](%[calls], %[index], 8), %k[tmp]\n\t"		\
	"lea	8(" from ", %[tmp]), " to "\n\t"			\
	"cmp	%[limit], " to "\n\t"					\
	"ja	" stop "\n\t"						\
	"mov	(" from ", %[tmp]), %[pc]\n\t"

#define SPRINT_STATE(s)							\
	[pc] "+&r" ((s)->pc), [sp] "+&r" ((s)->sp), [out] "+&r" ((s)->out)

/*
 * Each loop starts at the entry @index words into @calls, which is that for
 * s->pc. It returns the index at which it stops: that entry is another
 * address's, is of another kind, or leads beyond @limit.
 *
 * This one leaves bp behind, since most stacks never need it.
 */
static __always_inline u64 sprint_by_sp(struct sprint *s, const u64 *calls, u64 index,
					u64 mask, u64 limit)
{
	u64 tmp, odd;

	__asm__ __volatile__("1:\t"	SPRINT_BY_SP("%[sp]", "%[odd]", "5f")
					SPRINT_NEXT("8")
					"jne	3f\n"
			     "2:\t"	SPRINT_BY_SP("%[odd]", "%[sp]", "4f")
					"add	$16, %[out]\n\t"
					SPRINT_NEXT("")
					"je	1b\n\t"
					SPRINT_SECOND("1b")
					"jmp	5f\n"
			     "3:\t"	SPRINT_SECOND("2b")
			     "4:	mov	%[odd], %[sp]\n\t"
					"add	$8, %[out]\n"
			     "5:"
		: SPRINT_STATE(s), [index] "+&r" (index), [tmp] "=&r" (tmp), [odd] "=&r" (odd)
		: [calls] "r" (calls), [mask] "ri" (mask), [limit] "r" (limit),
		  [locals] "i" (offsetof(struct vunwind_entry, brief.locals)),
		  [factor] "i" (VUNWIND_SECOND_FACTOR), [shift] "i" (VUNWIND_SECOND_SHIFT)
		: "cc", "memory");
	return index;
}

static __always_inline u64 sprint_by_bp(struct sprint *s, const u64 *calls, u64 index,
					u64 mask, u64 limit)
{
	u64 tmp;

	__asm__ __volatile__("1:	cmpb	%[wanted], %c[kind](%[calls], %[index], 8)\n\t"
					"jne	2f\n\t"
					"cmp	%[sp], %[bp]\n\t"
					"jb	2f\n\t"
					"cmp	%[limit], %[bp]\n\t"
					"ja	2f\n\t"
					"lea	16(%[bp]), %[sp]\n\t"
					"mov	8(%[bp]), %[pc]\n\t"
					"mov	(%[bp]), %[bp]\n\t"
					"add	$8, %[out]\n\t"
					SPRINT_NEXT("")
					"je	1b\n"
			     "2:"
		: SPRINT_STATE(s), [bp] "+&r" (s->bp), [index] "+&r" (index), [tmp] "=&r" (tmp)
		: [calls] "r" (calls), [mask] "ri" (mask), [limit] "r" (limit - 16),
		  [kind] "i" (offsetof(struct vunwind_entry, brief.kind)),
		  [wanted] "i" (VUNWIND_KIND_BP)
		: "cc", "memory");
	return index;
}

/*
 * Returns the bp of this frame, given that s->bp is that of the one at @known.
 * Goes back to the last function that saved it, which is seldom far.
 */
static __always_inline u64 sprint_find_bp(struct vunwind_cache *cache, u64 mask,
					  const struct sprint *s, const u64 *known)
{
	const u64 *out = s->out;
	u64 sp = s->sp;

	while (out-- > known) {
		const struct vunwind_entry *entry = vunwind_find_call(cache, mask, *out + 1);
		union vunwind_brief brief;

		if (!entry || sp < cache->stack.start)
			break;
		brief.word = READ_ONCE(entry->brief.word);
		if (brief.bp)
			return vunwind_u64(sp + brief.bp * 8LL);
		sp -= vunwind_min(brief.locals + 8ULL, sp);
	}
	return s->bp;
}

enum sprint_end {
	SPRINT_ROOT,
	SPRINT_MISSED,	/* the cache lacks the rule */
	SPRINT_STUCK,	/* it has one that the sprint cannot follow */
};

/* Unless it reaches the root, all of @s is up to date afterwards. */
static __always_inline enum sprint_end sprint(struct sprint *s, struct vunwind_cache *cache,
					      u64 mask, const u64 *last, u64 stack_end, u64 limit)
{
	const u64 *calls = &vunwind_call_at(cache, 0, 0)->key, *known = s->out;
	enum sprint_end end = SPRINT_MISSED;
	u64 index = s->pc & mask, further;

	for (;;) {
		const u64 *before = s->out;
		u8 kind;

		if (calls[index] != s->pc) {
			index = vunwind_second(s->pc) & mask;
			if (unlikely(calls[index] != s->pc))
				break;
		}
		kind = ((const struct vunwind_entry *)&calls[index])->brief.kind;
		if (kind == VUNWIND_KIND_ROOT)
			return SPRINT_ROOT;

		if (kind == VUNWIND_KIND_SP) {
			index = sprint_by_sp(s, calls, index, mask, limit);
		} else {
			if (known != s->out)
				s->bp = sprint_find_bp(cache, mask, s, known);
			index = sprint_by_bp(s, calls, index, mask, limit);
			known = s->out;
		}
		if (likely(s->out != before))
			continue;

		/* Frames are larger than 8 bytes, so there may be room by now. */
		further = sprint_limit(s, last, stack_end);
		if (further <= limit) {
			end = SPRINT_STUCK;
			break;
		}
		limit = further;
	}
	s->bp = sprint_find_bp(cache, mask, s, known);
	return end;
}

#endif /* _VDSO_VUNWIND_SPRINT_H */
