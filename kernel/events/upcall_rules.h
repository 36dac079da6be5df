/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows a cache of rules up a user stack. This is all of the kernel that reads
 * one, and it also builds as user code, to be fuzzed.
 *
 * The cache and the stack are the process's, and change at will. Whatever they hold:
 *
 * - the cache is read at masked offsets only;
 * - the stack is read from RULES_REACH below the first sp, up to its end;
 * - each step takes an entry of the result, until that is full, and all but a leaf's move sp up;
 * - a result with any frame that is no user address is void.
 *
 * The includer defines rules_load(variable, address, label), which goes to the
 * label if the load faults, and RULES_ASM_FIXUP(from, to) for the same in assembly.
 */
#ifndef _KERNEL_EVENTS_UPCALL_RULES_H
#define _KERNEL_EVENTS_UPCALL_RULES_H

#include <asm/perf_upcall_rules.h>

#define RULES_REACH		1024

/* The most calls that one stack may take from the sets, which is slow. */
#define RULES_UNFILED_CALLS	4

/**
 * struct rules_frame - where a walk stands
 * @pc: the interrupted address, or a return address
 * @sp: its stack pointer
 * @fp: the frame pointer of the frame at @known
 * @out: its entry in the result
 * @known: an entry of the result
 * @lr: in its place until the walk starts: the link register, if the architecture has one
 * @derived: a rule on the way here was derived from the code
 */
struct rules_frame {
	u64 pc;
	u64 sp;
	u64 fp;
	u64 *out;
	union {
		u64 *known;
		u64 lr;
	};
	bool derived;
};

enum rules_end {
	RULES_ROOT,
	RULES_FULL,
	RULES_MISSED,
	RULES_VOID,
};

#define RULES_FIELD(entry, field)	((entry) + offsetof(struct vunwind_entry, field))

/* A lookup gives a rule, and this if it finds none. */
#define RULES_NONE			((union vunwind_packed_rule){ })

/* Beyond the end of any stack. */
#define RULES_NO_TOP			(~0ULL)

/* The entry whose range has @len bytes from @pc, in the block of @order. Or 0. */
static __always_inline u64 rules_find_range(const struct vunwind_parts *parts, u64 pc, u64 len,
					    unsigned int order)
{
	u64 way = vunwind_set_at(parts, pc, order), key, into;

#pragma GCC unroll 4
	for (unsigned int i = 0; i < VUNWIND_WAYS; i++, way += sizeof(struct vunwind_entry)) {
		rules_load(key, RULES_FIELD(way, key), fault);
		into = pc - (key >> VUNWIND_LENGTH_BITS);
		if (into < (u16)key)
			return into + len <= (u16)key ? way : 0;
	}
fault:
	return 0;
}

/* As vunwind_find_rule(), if one entry has @len bytes from @pc. */
static __always_inline union vunwind_packed_rule rules_find_code(const struct vunwind_parts *parts,
								 u64 pc, u64 len)
{
	u64 at = rules_find_range(parts, pc, len, VUNWIND_WIDE) ?:
		 rules_find_range(parts, pc, len, VUNWIND_NARROW);
	u32 after = vunwind_row_after(pc), row;
	union vunwind_packed_rule rule = RULES_NONE;

	if (!at)
		return RULES_NONE;
	rules_load(rule.word, RULES_FIELD(at, rule), fault);
	if (rule.kind != VUNWIND_KIND_OUTLINE)
		return rule;
	if ((u32)rule.outline.first + rule.outline.nr >= parts->nr_rows)
		return RULES_NONE;

	at = parts->rows + rule.outline.first * sizeof(row);
	for (u64 nr = rule.outline.nr; nr > 1; nr -= nr / 2) {
		rules_load(row, at + (nr / 2 - 1) * sizeof(row), fault);
		if (row < after)
			at += nr / 2 * sizeof(row);
	}
	rules_load(row, at, fault);
	return vunwind_row_rule(row);
fault:
	return RULES_NONE;
}

/*
 * The rule for the return address @ret: from the calls, or from the sets as long as
 * *@unfiled allows. With the byte before it in its range, @ret starts no trampoline.
 */
static __always_inline union vunwind_packed_rule rules_find_call(const struct vunwind_parts *parts,
								 u64 ret, unsigned int *unfiled)
{
	u64 entry = parts->calls + (ret & parts->call_mask) * 8, key;
	union vunwind_packed_rule rule = RULES_NONE;

	rules_load(key, RULES_FIELD(entry, key), elsewhere);
	if (unlikely(key != ret)) {
		entry = parts->calls + (vunwind_second(ret) & parts->call_mask) * 8;
		rules_load(key, RULES_FIELD(entry, key), elsewhere);
		if (key != ret)
			goto elsewhere;
	}
	rules_load(rule.word, RULES_FIELD(entry, rule), elsewhere);
	return rule;
elsewhere:
	if (!*unfiled)
		return RULES_NONE;
	--*unfiled;
	return rules_find_code(parts, ret - 1, 2);
}

/*
 * Brings @frame's fp up to date. The inner loop leaves it behind, since few
 * stacks need it. The last function to save it is seldom far.
 */
static __always_inline bool rules_find_fp(const struct vunwind_scope *scope,
					  struct rules_frame *frame)
{
	unsigned int unfiled = RULES_UNFILED_CALLS;
	u64 sp = frame->sp;

	if (frame->out <= frame->known)
		return true;

	for (u64 *out = frame->out; out > frame->known; out--) {
		union vunwind_packed_rule rule;
		u64 above;

		rule = rules_find_call(&scope->parts, out[-1] + 1, &unfiled);
		above = vunwind_rule_above(rule);
		if (rule.kind == VUNWIND_KIND_NONE || (above && above > sp - scope->stack_start))
			return false;
		sp -= above;
		if (rule.fp < 0) {
			rules_load(frame->fp, sp + rule.fp * 8LL, fault);
			break;
		}
		if (vunwind_rule_locals(rule) + 8 > sp - scope->stack_start)
			return false;
		sp = (sp - vunwind_rule_locals(rule) - 8) & scope->user_mask;
	}
	frame->known = frame->out;
	return true;
fault:
	return false;
}

/* Where the return address ends by a @rule of any kind but VUNWIND_KIND_SP, or RULES_NO_TOP. */
static __always_inline u64 rules_other_top(const struct vunwind_scope *scope,
					   struct rules_frame *frame,
					   union vunwind_packed_rule rule)
{
	u32 reg = RULES_REG_FP, offset = 16;

	if (unlikely(rule.kind != VUNWIND_KIND_FP)) {
		reg = VUNWIND_DERIVED_REG(rule.locals);
		offset = VUNWIND_DERIVED_OFFSET(rule.locals);
		if (rule.kind != VUNWIND_KIND_DERIVED || offset < 8)
			return RULES_NO_TOP;
		frame->derived = true;
	}
	/* A later search for fp could not pass this frame. */
	if (!rules_find_fp(scope, frame))
		return RULES_NO_TOP;
	frame->known = frame->out + 1;

	if (reg == RULES_REG_SP)
		return frame->sp + offset;
	if (reg != RULES_REG_FP || frame->fp < frame->sp || frame->fp >= scope->stack_end)
		return RULES_NO_TOP;
	/* The mask also bounds the loads that a CPU makes ahead of the tests. */
	return (frame->fp & scope->user_mask) + offset;
}

/* Takes one step by @rule, into an entry that there is room for. */
static __always_inline bool rules_step(const struct vunwind_scope *scope,
				       struct rules_frame *frame, union vunwind_packed_rule rule)
{
	u64 top = frame->sp + vunwind_rule_locals(rule) + 8, above = vunwind_rule_above(rule);
	u64 pc, fp;

	if (rule.kind != VUNWIND_KIND_SP)
		top = rules_other_top(scope, frame, rule);
	if (top > scope->stack_end || above > scope->stack_end - top)
		return false;

	rules_load(pc, top - 8, fault);
	pc &= arch_rules_code_mask(scope);
	if (rule.fp < 0) {
		rules_load(fp, top + rule.fp * 8LL, fault);
		frame->fp = fp;
		frame->known = frame->out + 1;
	}
	frame->pc = pc;
	frame->sp = top + above;
	*++frame->out = pc - 1;
	return true;
fault:
	return false;
}

/* The same from the interrupted @frame, by the @rule of a leaf. */
static __always_inline bool rules_leave_leaf(const struct vunwind_scope *scope,
					     struct rules_frame *frame,
					     union vunwind_packed_rule rule, u64 lr)
{
	u64 cfa = frame->sp + vunwind_rule_above(rule);

	if (cfa > scope->stack_end)
		return false;
	if (rule.fp < 0)
		rules_load(frame->fp, cfa + rule.fp * 8LL, fault);
	frame->derived = rule.kind == VUNWIND_KIND_DERIVED;
	frame->pc = lr & arch_rules_code_mask(scope);
	frame->sp = cfa;
	*++frame->out = frame->pc - 1;
	return true;
fault:
	return false;
}

/*
 * Walks from the interrupted @frame, whose sp is in the stack, and fills the result
 * as far as @last. Callers are put at their return address minus one. Unless it is
 * void, @frame is left at the last that was put. @unfiled calls may come from the sets.
 */
static __always_inline enum rules_end rules_walk(const struct vunwind_scope *scope,
						 struct rules_frame *frame, const u64 *last,
						 unsigned int unfiled)
{
	union vunwind_packed_rule rule = rules_find_code(&scope->parts, frame->pc, 1);
	enum rules_end end = RULES_MISSED;
	u64 seen = frame->pc, lr = frame->lr, limit;

	*frame->out = frame->pc;
	/* The first step is taken here, and leaves fp up to date. */
	frame->known = frame->out + 1;
	if (vunwind_rule_is_leaf(rule) && frame->out != last &&
	    rules_leave_leaf(scope, frame, rule, lr)) {
		seen |= frame->pc - 1;
		rule = rules_find_call(&scope->parts, frame->pc, &unfiled);
	}

	while (rule.kind != VUNWIND_KIND_NONE) {
		if (rule.kind == VUNWIND_KIND_ROOT || frame->out == last) {
			end = rule.kind == VUNWIND_KIND_ROOT ? RULES_ROOT : RULES_FULL;
			break;
		}
		if (!rules_step(scope, frame, rule))
			break;
		seen |= frame->pc - 1;

		/* A step adds 8 to sp at the least, so one limit keeps it in the result too. */
		limit = frame->sp + (last - frame->out) * sizeof(u64);
		arch_rules_follow_sp(&frame->pc, &frame->sp, &frame->out, &seen,
				     scope->parts.calls, scope->parts.call_mask,
				     limit < scope->stack_end ? limit : scope->stack_end,
				     arch_rules_code_mask(scope));
		if (unlikely(seen & ~scope->user_mask))
			break;
		rule = rules_find_call(&scope->parts, frame->pc, &unfiled);
	}
	return unlikely(seen & ~scope->user_mask) ? RULES_VOID : end;
}

#endif /* _KERNEL_EVENTS_UPCALL_RULES_H */
