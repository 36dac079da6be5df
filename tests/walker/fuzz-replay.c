// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's loop over cached rules, on a hostile cache and a hostile stack.
 *
 * The input is a list of stores to either. The stack, the cache and the result lie
 * between guard pages, since the sanitizer does not see into assembly. Each step is
 * also taken with the walker's own lookups, and the two must agree.
 */
#include <string.h>
#include <sys/mman.h>

#include "fuzz.h"
#include "unwind/packed.h"

#define PAGE		4096UL
#define STACK_SIZE	(2 * PAGE)
#define USER_MASK	((1ULL << 47) - 1)
#define CODE		0x7f0000400000ULL
#define MAX_FRAMES	64
#define MAX_STORES	256

static struct vunwind_scope scope;
static u64 cache, cache_size;
static unsigned int loads, faulty_load;

static bool may_load(u64 addr, u64 len)
{
	fuzz_assert(vunwind_within(addr, len, cache, cache + cache_size) ||
		    vunwind_within(addr, len, scope.stack_start - 1024, scope.stack_end));
	fuzz_assert(++loads < 1000 * MAX_FRAMES);
	return loads != faulty_load;
}

#define rules_load(x, address, label)					\
	do {								\
		if (!may_load(address, sizeof(x)))			\
			goto label;					\
		memcpy(&(x), (void *)(address), sizeof(x));		\
	} while (0)
#define RULES_ASM_FIXUP(from, to) ""
#include "../../kernel/events/upcall_rules.h"

_Static_assert(RULES_REG_SP == VUNWIND_SP && RULES_REG_FP == VUNWIND_FP, "as in the walker");

struct __packed store {
	u8 what;
	u8 place;
	u16 where;
	u16 small;
	s8 fp;
	u8 kind;
	u64 wild;
};

static u64 map_guarded(u64 size)
{
	char *base = mmap(NULL, size + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	fuzz_assert(base != MAP_FAILED && !mprotect(base + PAGE, size, PROT_READ | PROT_WRITE));
	return (u64)base + PAGE;
}

/* Mostly one of a few addresses in code or in the stack, so that they meet. */
static u64 value_of(const struct store *store)
{
	if (store->what & 0x80)
		return store->wild;
	if (store->what & 0x40)
		return scope.stack_end - store->small % STACK_SIZE;
	return CODE + 6ULL * store->place;
}

/* Those of a small frame on sp or fp, with its return address at the top or not yet saved. */
static u32 derived_locals(u16 bits)
{
	struct vunwind_row row;

	vunwind_row_init(&row, bits & 0x100 ? VUNWIND_SP : VUNWIND_FP, bits % 16 * 8);
	if (bits & 0x200)
		vunwind_row_set(&row, VUNWIND_RA, vunwind_rule(VUNWIND_RULE_SAVED, 0, -8));
	return vunwind_pack_derived(&row).locals;
}

/* Returns where it has written, two words at the most. */
static u64 *apply(const struct store *store)
{
	union vunwind_packed_rule rule = {
		.locals = store->what & 0x20 ? store->wild : store->small % 128U,
		.fp = store->fp,
		.kind = store->kind % (VUNWIND_KIND_LEAF + 1),
	};
	u64 key = value_of(store), set, *at;

	if (rule.kind == VUNWIND_KIND_OUTLINE)
		rule.outline.first = store->small;
	if (rule.kind == VUNWIND_KIND_DERIVED && !(store->what & 0x20))
		rule.locals = derived_locals(store->small);

	switch (store->what % 4) {
	case 0:
		at = (u64 *)(scope.stack_end - 16 - store->where % (STACK_SIZE - 15) / 8 * 8);
		at[store->where & 1] = key;
		return at;
	case 1:
		set = store->where & 1 ? vunwind_second(key) : key;
		at = (u64 *)(scope.parts.calls + (set & scope.parts.call_mask) * 8);
		break;
	case 2:
		set = vunwind_set_at(&scope.parts, key,
				     store->where & 4 ? VUNWIND_WIDE : VUNWIND_NARROW);
		at = (u64 *)set + store->where % VUNWIND_WAYS * 2UL;
		key = key << VUNWIND_LENGTH_BITS | store->where >> 3;
		break;
	default:
		set = store->what & 4 ? scope.parts.rows : scope.parts.calls;
		at = (u64 *)(set + store->where * 16ULL % (cache + cache_size - set));
	}
	at[0] = key;
	at[1] = rule.word;
	return at;
}

/* Where the return address ends, or the frame of a leaf. */
static u64 top_of(const struct rules_frame *at, union vunwind_packed_rule rule)
{
	if (vunwind_rule_is_leaf(rule))
		return at->sp + vunwind_rule_above(rule);
	if (rule.kind == VUNWIND_KIND_DERIVED)
		return (VUNWIND_DERIVED_REG(rule.locals) == VUNWIND_SP ? at->sp : at->fp) +
		       VUNWIND_DERIVED_OFFSET(rule.locals);
	return rule.kind == VUNWIND_KIND_SP ? at->sp + vunwind_rule_locals(rule) + 8 : at->fp + 16;
}

/* Checks each step that the walk took, by the walker's own lookups. */
static void check_steps(struct rules_frame at, const u64 *frames, const struct rules_frame *end)
{
	struct vunwind_cache *head = (void *)cache;
	u64 mask = scope.parts.call_mask;

	fuzz_assert(frames[0] == at.pc);
	for (const u64 *out = frames; out < end->out; out++) {
		const struct vunwind_entry *call = vunwind_find_call(head, mask, at.pc);
		union vunwind_packed_rule rule;
		bool leaf;
		u64 top;

		if (out > frames && call)
			rule = call->rule;
		else
			rule = vunwind_find_rule(&scope.parts, at.pc - (out > frames));

		/* The inner loop goes by the locals alone, which here belie the kind. */
		if (rule.kind != VUNWIND_KIND_SP && vunwind_rule_locals(rule) < STACK_SIZE)
			return;
		leaf = vunwind_rule_is_leaf(rule);
		fuzz_assert(!leaf || out == frames);
		fuzz_assert(rule.kind != VUNWIND_KIND_DERIVED || end->derived);
		top = top_of(&at, rule);
		at.sp = leaf ? top : top + vunwind_rule_above(rule);
		fuzz_assert(at.sp <= scope.stack_end);
		if (rule.fp < 0)
			at.fp = vunwind_u64(top + rule.fp * 8LL);
		at.pc = (leaf ? at.lr : vunwind_u64(top - 8)) & arch_rules_code_mask(&scope);
		fuzz_assert(out[1] == at.pc - 1);
	}
	fuzz_assert(at.pc == end->pc && at.sp == end->sp);
}

static void walk(const struct store *start, u64 *last)
{
	u64 *frames = last - start->kind % MAX_FRAMES;
	struct rules_frame first = {
		.pc = value_of(start),
		.sp = scope.stack_end - 1 - start->where % (scope.stack_end - scope.stack_start),
		.fp = start->what & 0x20 ? start->wild : scope.stack_end - start->small,
		.lr = start->what & 0x08 ? start->wild : CODE + 6ULL * (u8)start->small,
		.out = frames,
	}, frame = first;
	enum rules_end end;

	loads = 0;
	faulty_load = start->what & 0x10 ? start->fp : 0;
	end = rules_walk(&scope, &frame, last, RULES_UNFILED_CALLS);
	fuzz_assert(frame.out >= frames && frame.out <= last);
	if (end == RULES_VOID)
		return;

	fuzz_assert(end != RULES_FULL || frame.out == last);
	for (const u64 *out = frames; out <= frame.out; out++)
		fuzz_assert(!(*out & ~USER_MASK));
	if (!faulty_load)
		check_steps(first, frames, &frame);
	rules_find_fp(&scope, &frame);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	size_t nr = vunwind_min(size / sizeof(struct store), MAX_STORES);
	const struct store *stores = (const void *)data;
	static u64 cache_end, result_end;
	u64 *written[MAX_STORES];

	if (!cache_end) {
		cache_end = map_guarded(VUNWIND_DEFAULT_CACHE) + VUNWIND_DEFAULT_CACHE;
		result_end = map_guarded(PAGE) + PAGE;
		scope.stack_end = map_guarded(STACK_SIZE) + STACK_SIZE;
		scope.stack_start = scope.stack_end - STACK_SIZE + RULES_REACH;
		scope.user_mask = USER_MASK;
	}
	if (!nr)
		return 0;

	cache_size = stores->what & 1 ? UNWIND_UPCALL_MIN_CACHE : VUNWIND_DEFAULT_CACHE;
	cache = cache_end - cache_size;
	scope.parts = vunwind_parts_of(cache, cache_size);

	for (size_t i = 1; i < nr; i++)
		written[i] = apply(&stores[i]);
	walk(stores, (u64 *)result_end - 1);
	for (size_t i = 1; i < nr; i++)
		memset(written[i], 0, 2 * sizeof(u64));
	return 0;
}
