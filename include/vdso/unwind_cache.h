/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The layout of a slot's cache of rules, from low addresses to high:
 *
 *	head, 16 KiB | calls, 32 or 64 KiB | sets | rows
 *
 * The head starts with struct vunwind_cache. The rest of it is the walker's notes
 * on mappings and tables, which nothing here depends on.
 *
 * The calls are a table from a return address to its rule, with two places for
 * each; a hit also says that the address is ordinary code. The sets hold rules
 * for ranges of code. They serve interrupted addresses, which seldom repeat
 * exactly, and refill the calls. A range is filed under a block of code: under
 * the wide one where it can be, since one entry then serves most of a function.
 *
 * An entry of the sets may stand for an outline: all the rows of a function in its
 * block, with only what the fast loop needs. So one miss teaches the whole function.
 * Outlines are added until their part is full, and stay until the cache is emptied.
 *
 * The kernel follows the same rules: see kernel/events/upcall_rules.h.
 *
 * A walk can be abandoned between any two stores, so an entry is voided first
 * and published last. The program can also write anything here. That may spoil
 * its stacks, but no value from the cache may be an unchecked index, the address
 * of a store or the only bound on a loop.
 */
#ifndef __VDSO_UNWIND_CACHE_H
#define __VDSO_UNWIND_CACHE_H

#include <linux/compiler.h>
#include <linux/stddef.h>
#include <linux/types.h>

#define VUNWIND_CACHE_HEAD	(16 << 10)
#define VUNWIND_DIRTY_WORDS	64

/**
 * struct vunwind_cache - the start of the head
 * @generation: for which all of the cache holds
 * @stack_start: the start of the stack that was walked last, plus a red zone
 * @stack_end: its end, or 0
 * @nr_rows: how many rows the outlines take
 * @dirty: a bit for each equal part of the calls and sets that is in use
 */
struct vunwind_cache {
	u64 generation;
	u64 stack_start;
	u64 stack_end;
	u64 nr_rows;
	u64 dirty[VUNWIND_DIRTY_WORDS];
};

enum vunwind_kind {
	VUNWIND_KIND_NONE,	/* not cached: it takes a whole row */
	VUNWIND_KIND_SP,	/* the return address is at sp + locals */
	VUNWIND_KIND_FP,	/* it is at fp + 8, and the caller's fp at fp */
	VUNWIND_KIND_ROOT,
	VUNWIND_KIND_OUTLINE,	/* only in the sets */
	VUNWIND_KIND_NO_TABLE,
	VUNWIND_KIND_BAD_TABLE,
	VUNWIND_KIND_DERIVED,	/* from the code: it is at an offset from some register */
	VUNWIND_KIND_LEAF,	/* it is in the link register */
};

/* The locals of the kinds that have no caller: too many for the fast loop's bound. */
#define VUNWIND_NOT_SP		0xffffffffU

#define VUNWIND_SAVES_IN_ROW	0x8000	/* they do not fit */
#define VUNWIND_SAVES_LOST	0xffff	/* the table does not say */

/**
 * union vunwind_packed_rule - a common row in one word
 * @locals: where the return address and the CFA are, in the architecture's own code
 * @fp: where the caller's fp is, in words from the end of the return address, or from a
 *	leaf's CFA; 0 if it is unchanged
 * @kind: an enum vunwind_kind
 * @saves: where the other callee-saved registers are, in that code too
 * @outline: the same bits, for that kind
 * @outline.not_sp: VUNWIND_NOT_SP
 * @outline.nr: how many rows it has
 * @outline.kind: as @kind
 * @outline.first: the index of the first
 * @word: all of them
 */
union vunwind_packed_rule {
	struct {
		u32 locals;
		s8 fp;
		u8 kind;
		u16 saves;
	};
	struct {
		u32 not_sp;
		u8 nr;
		u8 kind;
		u16 first;
	} outline;
	u64 word;
};

/* The key of a call is its return address; of a range, start << 16 | length. */
struct vunwind_entry {
	u64 key;
	union vunwind_packed_rule rule;
};

#define VUNWIND_WAYS		4
#define VUNWIND_LENGTH_BITS	16

/* The orders of the blocks. An entry's range stays inside one. */
#define VUNWIND_NARROW		7
#define VUNWIND_WIDE		12

struct vunwind_set {
	struct vunwind_entry ways[VUNWIND_WAYS];
};

/* A row of an outline is 32 bits. At the top is the offset in the wide block at which it ends. */
#define VUNWIND_ROW_END_SHIFT	19
#define VUNWIND_MAX_ROWS	255

/*
 * An architecture says what the rest of a row means, and the locals of a rule:
 *
 * vunwind_row_rule(row)	 The row as a rule, with VUNWIND_SAVES_IN_ROW.
 * vunwind_rule_locals(rule)	 The bytes between sp and the return address. Unless the
 *				 kind is VUNWIND_KIND_SP, too many for the fast loop's bound.
 * vunwind_rule_above(rule)	 The bytes between the return address and the CFA. For a
 *				 leaf, that is all of its frame.
 * vunwind_rule_is_leaf(rule)	 It is of VUNWIND_KIND_LEAF, or derived and like one.
 * VUNWIND_DERIVED_REG(locals)	 The base of a derived rule, and how far from that its
 * VUNWIND_DERIVED_OFFSET(locals) return address ends.
 */
#include <asm/vdso/unwind_cache.h>

static __always_inline u64 vunwind_outline_base(u64 pc)
{
	return pc >> VUNWIND_WIDE << VUNWIND_WIDE;
}

/* The address after @row, which is in the outline for @pc. */
static __always_inline u64 vunwind_row_end(u32 row, u64 pc)
{
	return vunwind_outline_base(pc) + (row >> VUNWIND_ROW_END_SHIFT);
}

/* The least row that ends after @pc. */
static __always_inline u32 vunwind_row_after(u64 pc)
{
	return (pc - vunwind_outline_base(pc) + 1) << VUNWIND_ROW_END_SHIFT;
}

/* The first of @nr rows that ends after @pc, or else the last. */
static __always_inline const u32 *vunwind_row_at(const u32 *rows, u32 nr, u64 pc)
{
	u32 after = vunwind_row_after(pc);

	for (; nr > 1; nr -= nr / 2)
		if (READ_ONCE(rows[nr / 2 - 1]) < after)
			rows += nr / 2;
	return rows;
}

/*
 * A call is at least two bytes long, so all but the lowest bit of its return
 * address pick its first place. That takes one instruction and a scaled index.
 */
static __always_inline u64 vunwind_call_mask(u32 cache_size)
{
	return (cache_size >= (128 << 10) ? 64 << 10 : 32 << 10) / 8 - 2;
}

static __always_inline struct vunwind_entry *vunwind_call_at(struct vunwind_cache *cache,
							     u64 mask, u64 ret)
{
	return (struct vunwind_entry *)((char *)cache + VUNWIND_CACHE_HEAD + (ret & mask) * 8);
}

#define VUNWIND_SECOND_FACTOR	0x61c88647
#define VUNWIND_SECOND_SHIFT	18

/* What to mask for the second place, where an entry goes if its first is taken. */
static __always_inline u64 vunwind_second(u64 ret)
{
	return (u32)ret * VUNWIND_SECOND_FACTOR >> VUNWIND_SECOND_SHIFT;
}

/* The entry for @ret, or NULL. */
static __always_inline const struct vunwind_entry *vunwind_find_call(struct vunwind_cache *cache,
								     u64 mask, u64 ret)
{
	const struct vunwind_entry *call = vunwind_call_at(cache, mask, ret);

	if (call->key != ret)
		call = vunwind_call_at(cache, mask, vunwind_second(ret));
	return call->key == ret ? call : NULL;
}

/* Where the sets start in a cache whose calls have @mask. */
static __always_inline u32 vunwind_sets_offset(u32 mask)
{
	return VUNWIND_CACHE_HEAD + (mask + 2) * 8;
}

/* The rows have half of what is left, if an entry can point that far. */
static __always_inline u32 vunwind_rows_offset(u32 cache_size, u32 mask)
{
	u32 half = (cache_size - vunwind_sets_offset(mask)) / 2;

	return cache_size - (half < (4 << 16) ? half : 4 << 16);
}

static __always_inline u32 vunwind_nr_rows(u32 cache_size, u32 mask)
{
	return (cache_size - vunwind_rows_offset(cache_size, mask)) / sizeof(u32);
}

static __always_inline u32 vunwind_nr_sets(u32 cache_size, u32 mask)
{
	return (vunwind_rows_offset(cache_size, mask) - vunwind_sets_offset(mask)) /
	       sizeof(struct vunwind_set);
}

static __always_inline u64 vunwind_set_index(u64 nr_sets, u64 block)
{
	return ((u32)block * 0x9e3779b1U) * nr_sets >> 32;
}

/* The entry of @set whose range has @pc, or NULL. */
static __always_inline const struct vunwind_entry *vunwind_range_at(const struct vunwind_set *set,
								    u64 pc)
{
	const struct vunwind_entry *way = set->ways;
	unsigned int i;

#pragma GCC unroll 4
	for (i = 0; i < VUNWIND_WAYS; i++)
		if (pc - (way[i].key >> VUNWIND_LENGTH_BITS) < (u16)way[i].key)
			return &way[i];
	return NULL;
}

/**
 * struct vunwind_parts - where the parts of a cache are
 * @calls: the address of its calls
 * @sets: that of its sets
 * @rows: that of its rows
 * @call_mask: vunwind_call_mask() of its size
 * @nr_sets: how many sets it has
 * @nr_rows: for how many rows it has room
 */
struct vunwind_parts {
	u64 calls;
	u64 sets;
	u64 rows;
	u32 call_mask;
	u32 nr_sets;
	u32 nr_rows;
};

/* The parts of the cache of @size bytes at @cache. */
static __always_inline struct vunwind_parts vunwind_parts_of(u64 cache, u32 size)
{
	u32 mask = vunwind_call_mask(size);

	return (struct vunwind_parts){
		.calls		= cache + VUNWIND_CACHE_HEAD,
		.sets		= cache + vunwind_sets_offset(mask),
		.rows		= cache + vunwind_rows_offset(size, mask),
		.call_mask	= mask,
		.nr_sets	= vunwind_nr_sets(size, mask),
		.nr_rows	= vunwind_nr_rows(size, mask),
	};
}

/* The address of the set for the block of @order that has @pc. */
static __always_inline u64 vunwind_set_at(const struct vunwind_parts *parts, u64 pc,
					  unsigned int order)
{
	return parts->sets +
	       vunwind_set_index(parts->nr_sets, pc >> order) * sizeof(struct vunwind_set);
}

/* The entry whose range has @pc in the block of @order, or NULL. */
static __always_inline const struct vunwind_entry *
vunwind_find_range(const struct vunwind_parts *parts, u64 pc, unsigned int order)
{
	return vunwind_range_at((struct vunwind_set *)vunwind_set_at(parts, pc, order), pc);
}

/* The rule that the sets have for @pc, or one of VUNWIND_KIND_NONE. Never an outline. */
static __always_inline union vunwind_packed_rule
vunwind_find_rule(const struct vunwind_parts *parts, u64 pc)
{
	const union vunwind_packed_rule none = { .locals = VUNWIND_NOT_SP };
	const struct vunwind_entry *entry = vunwind_find_range(parts, pc, VUNWIND_WIDE) ?:
					    vunwind_find_range(parts, pc, VUNWIND_NARROW);
	union vunwind_packed_rule rule;

	if (!entry)
		return none;
	rule.word = READ_ONCE(entry->rule.word);
	if (rule.kind != VUNWIND_KIND_OUTLINE)
		return rule;
	if ((u32)rule.outline.first + rule.outline.nr >= parts->nr_rows)
		return none;
	return vunwind_row_rule(READ_ONCE(*vunwind_row_at((u32 *)parts->rows + rule.outline.first,
							  rule.outline.nr, pc)));
}

/**
 * struct vunwind_scope - what the kernel may read to follow a cache
 * @parts: the cache
 * @stack_start: the least sp in the stack
 * @stack_end: the address after the stack
 * @user_mask: the bits that a user address can have set
 */
struct vunwind_scope {
	struct vunwind_parts parts;
	u64 stack_start;
	u64 stack_end;
	u64 user_mask;
};

#endif /* __VDSO_UNWIND_CACHE_H */
