/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows a cache of rules up a user stack. This is all of the kernel that reads
 * one, and it also builds as user code, to be fuzzed.
 *
 * The cache and the stack are the process's, and change at will. Whatever they hold:
 *
 * - the cache is read at masked offsets only;
 * - a step moves sp up, and not past the end of the stack. It reads nothing above
 *   the new sp, and nothing more than RULES_REACH below the old one;
 * - a step takes an entry of the result, so the loop ends when that is full;
 * - each frame is masked to a user address.
 *
 * The includer defines rules_load(variable, address, label), which goes to the
 * label if the load faults.
 */
#ifndef _KERNEL_EVENTS_UPCALL_RULES_H
#define _KERNEL_EVENTS_UPCALL_RULES_H

#include <vdso/unwind_cache.h>

#define RULES_REACH		1024

/* Calls that one stack may take from the sets. With more, an upcall should file them. */
#define RULES_UNFILED_CALLS	3

/**
 * struct rules_scope - what may be read
 * @cache: the address of the cache
 * @size: its size
 * @call_mask: vunwind_call_mask() of that
 * @stack_end: the address after the stack
 * @user_mask: the bits that a user address can have set
 */
struct rules_scope {
	u64 cache;
	u32 size;
	u32 call_mask;
	u64 stack_end;
	u64 user_mask;
};

/**
 * struct rules_frame - where a walk stands
 * @pc: the interrupted address, or a return address
 * @sp: its stack pointer: from RULES_REACH, and below the end of the stack
 * @fp: its frame pointer
 * @out: its entry in the result
 */
struct rules_frame {
	u64 pc;
	u64 sp;
	u64 fp;
	u64 *out;
};

enum rules_end {
	RULES_ROOT,
	RULES_FULL,
	RULES_MISSED,
};

#define RULES_FIELD(entry, field)	((entry) + offsetof(struct vunwind_entry, field))

/* The entry whose range has @len bytes from @pc, in the block of @order. Or 0. */
static __always_inline u64 rules_find_range(const struct rules_scope *scope, u64 pc, u64 len,
					    unsigned int order)
{
	u64 way = scope->cache + vunwind_set_offset(scope->size, scope->call_mask, pc >> order);
	u64 key, into;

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

static __always_inline u64 rules_find_code(const struct rules_scope *scope, u64 pc, u64 len)
{
	return rules_find_range(scope, pc, len, VUNWIND_WIDE) ?:
	       rules_find_range(scope, pc, len, VUNWIND_NARROW);
}

/* The entry for the return address @ret, or 0. */
static __always_inline u64 rules_find_call(const struct rules_scope *scope, u64 ret,
					   unsigned int *unfiled)
{
	u64 entry = scope->cache + vunwind_call_offset(scope->call_mask, ret), key;

	rules_load(key, RULES_FIELD(entry, key), fault);
	if (likely(key == ret))
		return entry;

	entry = scope->cache + vunwind_call_offset(scope->call_mask, vunwind_second(ret));
	rules_load(key, RULES_FIELD(entry, key), fault);
	if (key == ret)
		return entry;

	/* With the byte before it in its row, this is no function that a signal returns to. */
	if ((*unfiled)++ < RULES_UNFILED_CALLS)
		return rules_find_code(scope, ret - 1, 2);
fault:
	return 0;
}

/* Walks from the interrupted @frame, and leaves it at the last that it puts up to @last. */
static __always_inline enum rules_end rules_walk(const struct rules_scope *scope,
						 struct rules_frame *frame, const u64 *last)
{
	u64 entry = rules_find_code(scope, frame->pc, 1), limit = 0;
	unsigned int unfiled = 0;

	*frame->out = frame->pc & scope->user_mask;

	while (entry) {
		u64 cfa, pc, fp = frame->fp;
		u32 locals;
		s8 saved;
		u8 kind;

		rules_load(locals, RULES_FIELD(entry, rule.locals), fault);
		cfa = frame->sp + locals + 8;

		/* Only a rule by sp can stay below the limit, and only if there is room. */
		if (unlikely(cfa > limit)) {
			rules_load(kind, RULES_FIELD(entry, rule.kind), fault);
			if (kind == VUNWIND_KIND_ROOT)
				return RULES_ROOT;
			if (frame->out == last)
				return RULES_FULL;
			/* The mask also bounds a load that the CPU makes ahead of the test. */
			if (kind == VUNWIND_KIND_FP && fp >= frame->sp)
				cfa = (fp & scope->user_mask) + 16;
			else if (kind != VUNWIND_KIND_SP)
				break;
			if (cfa > scope->stack_end || cfa <= frame->sp)
				break;
			limit = cfa + (last - frame->out - 1) * sizeof(u64);
			if (limit > scope->stack_end)
				limit = scope->stack_end;
		}

		rules_load(saved, RULES_FIELD(entry, rule.fp), fault);
		if (saved < 0)
			rules_load(fp, cfa + saved * 8LL, fault);
		rules_load(pc, cfa - 8, fault);

		frame->pc = pc;
		frame->sp = cfa;
		frame->fp = fp;
		*++frame->out = (pc - 1) & scope->user_mask;
		entry = rules_find_call(scope, pc, &unfiled);
	}
fault:
	return RULES_MISSED;
}

#endif /* _KERNEL_EVENTS_UPCALL_RULES_H */
