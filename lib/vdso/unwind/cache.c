// SPDX-License-Identifier: GPL-2.0
/* Filling and emptying the cache of rules. See <vdso/unwind_cache.h> for its layout. */
#include "cache.h"

_Static_assert(sizeof(struct vunwind_entry) == 16, "vunwind_call_at() scales by this");

/* A key of zero is void, but not in the first call, where address zero belongs. */
#define FIRST_VOID_KEY	(~0ULL)

/*
 * The dirty bits make forgetting cost as much as was put in, and leave alone the
 * pages that were never needed.
 */
static __always_inline void mark_dirty(struct vunwind_walk *walk, const void *entry)
{
	u64 part = ((u64)entry - (u64)walk->cache) >> walk->part_shift;

	walk->cache->dirty[part / 64] |= 1ULL << part % 64;
	barrier();
}

static __always_inline u64 end_of_sets(const struct vunwind_walk *walk)
{
	return walk->parts.sets + walk->parts.nr_sets * sizeof(struct vunwind_set) -
	       (u64)walk->cache;
}

/* Clears the parts for the set @bits of word @word. */
static noinline void clear_parts(const struct vunwind_walk *walk, u64 word, u64 bits)
{
	u64 limit = end_of_sets(walk), size = 1ULL << walk->part_shift;
	char *base = (char *)walk->cache;

	for (; bits; bits &= bits - 1) {
		u64 offset = (word * 64 + __builtin_ctzll(bits)) * size;
		u64 end = vunwind_min(offset + size, limit);

		if (offset < VUNWIND_CACHE_HEAD)
			continue;
		for (; offset < end; offset += sizeof(struct vunwind_set)) {
			struct vunwind_entry *way = (struct vunwind_entry *)(base + offset);
			unsigned int i;

#pragma GCC unroll 4
			for (i = 0; i < VUNWIND_WAYS; i++)
				WRITE_ONCE(way[i].key, 0);
		}
	}
}

void vunwind_cache_reset(struct vunwind_walk *walk)
{
	struct vunwind_cache *cache = walk->cache;
	unsigned int i;

	for (i = 0; i < VUNWIND_DIRTY_WORDS; i++) {
		if (cache->dirty[i]) {
			clear_parts(walk, i, cache->dirty[i]);
			WRITE_ONCE(cache->dirty[i], 0);
		}
	}
	vunwind_call_at(cache, 0, 0)->key = FIRST_VOID_KEY;
	cache->nr_rows = 0;
}

static void forget_in_part(const struct vunwind_walk *walk, u64 part, struct vunwind_range gone)
{
	u64 sets = walk->parts.sets - (u64)walk->cache;
	u64 offset = vunwind_max(part << walk->part_shift, VUNWIND_CACHE_HEAD);
	u64 end = vunwind_min((part + 1) << walk->part_shift, end_of_sets(walk));

	for (; offset < end; offset += sizeof(struct vunwind_entry)) {
		struct vunwind_entry *entry = (void *)((char *)walk->cache + offset);
		u64 addr = offset < sets ? entry->key - 1 : entry->key >> VUNWIND_LENGTH_BITS;

		if (addr - gone.start < gone.end - gone.start)
			WRITE_ONCE(entry->key, offset == VUNWIND_CACHE_HEAD ? FIRST_VOID_KEY : 0);
	}
}

void vunwind_cache_forget(struct vunwind_walk *walk, struct vunwind_range gone)
{
	u64 word, bits;

	for (word = 0; word < VUNWIND_DIRTY_WORDS; word++)
		for (bits = READ_ONCE(walk->cache->dirty[word]); bits; bits &= bits - 1)
			forget_in_part(walk, word * 64 + __builtin_ctzll(bits), gone);
}

static __always_inline void publish(struct vunwind_entry *entry, u64 void_key, u64 key, u64 word)
{
	WRITE_ONCE(entry->key, void_key);
	WRITE_ONCE(entry->rule.word, word);
	WRITE_ONCE(entry->key, key);
}

static __always_inline void put_call(struct vunwind_walk *walk, u64 place, u64 ret, u64 word)
{
	struct vunwind_entry *entry = vunwind_call_at(walk->cache, ~0ULL, place);

	mark_dirty(walk, entry);
	publish(entry, place ? 0 : FIRST_VOID_KEY, ret, word);
}

/* The first to come are the outer frames of most stacks, so they stay while they can. */
static __always_inline void add_call(struct vunwind_walk *walk, u64 ret,
				     union vunwind_packed_rule rule)
{
	u64 mask = walk->parts.call_mask, place = ret & mask;
	const struct vunwind_entry *old = vunwind_call_at(walk->cache, mask, ret);
	u64 key = READ_ONCE(old->key);

	if (key && key != ret) {
		u64 second = vunwind_call_at(walk->cache, mask, vunwind_second(ret))->key;

		if (!second || second == ret)
			place = vunwind_second(ret) & mask;
		else if ((key & mask) == place)
			put_call(walk, vunwind_second(key) & mask, key, old->rule.word);
	}
	put_call(walk, place, ret, rule.word);
}

static __always_inline void *part_at(const struct vunwind_walk *walk, u64 addr)
{
	return (char *)walk->cache + (addr - (u64)walk->cache);
}

static __always_inline struct vunwind_set *set_of(const struct vunwind_walk *walk, u64 addr,
						  unsigned int order)
{
	return part_at(walk, vunwind_set_at(&walk->parts, addr, order));
}

/* Files @packed in @set, which is that of the block of @order that has @addr. */
static __always_inline void add_range(struct vunwind_walk *walk, struct vunwind_set *set, u64 addr,
				      unsigned int order, const struct vunwind_packed_row *packed)
{
	struct vunwind_entry *way = set->ways;
	u64 block = addr >> order << order;
	u64 start = vunwind_max(packed->code.start, block);
	u64 end = vunwind_min(packed->code.end, block + (1ULL << order));
	unsigned int i;

	/* Code lies this high only with five levels of page tables, and if it asks to. */
	if (addr >> (64 - VUNWIND_LENGTH_BITS))
		return;

	mark_dirty(walk, way);
	if (way->key) {
#pragma GCC unroll 4
		for (i = VUNWIND_WAYS - 1; i; i--)
			publish(&way[i], 0, way[i - 1].key, way[i - 1].rule.word);
	}
	publish(way, 0, start << VUNWIND_LENGTH_BITS | (end - start), packed->rule.word);
}

union vunwind_packed_rule vunwind_cached_range(struct vunwind_walk *walk, u64 pc)
{
	union vunwind_packed_rule rule = vunwind_find_rule(&walk->parts, pc);
	const struct vunwind_entry *entry;

	if (likely(!walk->careful) || rule.saves != VUNWIND_SAVES_IN_ROW)
		return rule;

	/* A wide outline may hide the row that a careful walk has kept, with its saves. */
	entry = vunwind_find_range(&walk->parts, pc, VUNWIND_NARROW);
	if (entry && entry->rule.kind == rule.kind)
		rule.word = READ_ONCE(entry->rule.word);
	return rule;
}

union vunwind_packed_rule vunwind_cache_refill(struct vunwind_walk *walk, u64 ret)
{
	union vunwind_packed_rule rule = vunwind_find_rule(&walk->parts, ret - 1);

	if (rule.kind != VUNWIND_KIND_NONE)
		add_call(walk, ret, rule);
	return rule;
}

void vunwind_cache_keep(struct vunwind_walk *walk, struct vunwind_range code,
			u64 pc, bool exact, const struct vunwind_packed_row *packed)
{
	u64 addr = pc - !exact;
	struct vunwind_set *wide = set_of(walk, addr, VUNWIND_WIDE);
	/* The next mapping may be another object's, whatever this table claims. */
	struct vunwind_packed_row part = {
		.code.start	= vunwind_max(packed->code.start, vunwind_min(code.start, addr)),
		.code.end	= vunwind_min(packed->code.end, vunwind_max(code.end, addr + 1)),
		.rule.word	= packed->rule.word,
	};
	bool is_short = !((part.code.start ^ (part.code.end - 1)) >> VUNWIND_NARROW);
	bool is_full = wide->ways[VUNWIND_WAYS - 1].key;

	/* A wide block can have more hot rows than ways: only a call's long row evicts there. */
	if (exact && (is_short || is_full))
		add_range(walk, set_of(walk, addr, VUNWIND_NARROW), addr, VUNWIND_NARROW, &part);
	else if (!is_short || !is_full)
		add_range(walk, wide, addr, VUNWIND_WIDE, &part);
	if (!exact)
		add_call(walk, pc, part.rule);
}

unsigned int vunwind_cache_reserve(struct vunwind_walk *walk, u64 addr,
				   struct vunwind_outline *outline)
{
	struct vunwind_range *code = &outline->code;
	u64 used = READ_ONCE(walk->cache->nr_rows), block;
	unsigned int order = VUNWIND_WIDE;

	if (!((code->start ^ (code->end - 1)) >> VUNWIND_NARROW) ||
	    set_of(walk, addr, VUNWIND_WIDE)->ways[VUNWIND_WAYS - 1].key)
		order = VUNWIND_NARROW;

	block = addr >> order << order;
	code->start = vunwind_max(code->start, block);
	code->end = vunwind_min(code->end, block + (1ULL << order));
	if (used < walk->parts.nr_rows - VUNWIND_MAX_ROWS)
		outline->rows = (u32 *)part_at(walk, walk->parts.rows) + used;
	return order;
}

union vunwind_packed_rule vunwind_cache_keep_outline(struct vunwind_walk *walk, u64 pc, bool exact,
						     unsigned int order,
						     const struct vunwind_outline *outline)
{
	u64 addr = pc - !exact, first = ((u64)outline->rows - walk->parts.rows) / sizeof(u32);
	const u32 *row = vunwind_row_at(outline->rows, outline->nr, addr);
	union vunwind_packed_rule rule = vunwind_row_rule(READ_ONCE(*row));
	struct vunwind_packed_row packed = { outline->code, rule };

	if (outline->nr > 1 && first < walk->parts.nr_rows) {
		WRITE_ONCE(walk->cache->nr_rows, first + outline->nr);
		packed.rule = vunwind_rule_of_kind(VUNWIND_KIND_OUTLINE);
		packed.rule.outline.nr = outline->nr;
		packed.rule.outline.first = first;
	} else if (outline->nr > 1) {
		/* With no room for more, keep the one row. */
		if (row > outline->rows)
			packed.code.start = vunwind_row_end(row[-1], addr);
		packed.code.end = vunwind_row_end(*row, addr);
		vunwind_cache_keep(walk, outline->code, pc, exact, &packed);
		return rule;
	}

	add_range(walk, set_of(walk, addr, order), addr, order, &packed);
	if (!exact)
		add_call(walk, pc, rule);
	return rule;
}
