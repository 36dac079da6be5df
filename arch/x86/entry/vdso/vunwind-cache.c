// SPDX-License-Identifier: GPL-2.0
/* Filling and emptying the cache of rules. See vunwind-cache.h for its layout. */
#include "vunwind-cache.h"

_Static_assert(sizeof(struct vunwind_slot) <= VUNWIND_SLOT_SIZE, "the slot is too big");
_Static_assert(sizeof(struct vunwind_cache) <= VUNWIND_CACHE_HEAD, "the head is too big");
_Static_assert(sizeof(struct vunwind_entry) == 16, "vunwind_call_at() scales by this");

/* A key of zero is void, but not in the first call, where address zero belongs. */
#define FIRST_VOID_KEY	(~0ULL)

/*
 * Every dlopen() empties the cache. The dirty bits make that cost as much as
 * was put in, and leave alone the pages that were never needed.
 */
static __always_inline void mark_dirty(struct vunwind_walk *walk, const void *entry)
{
	u64 part = ((u64)entry - (u64)walk->cache) >> walk->part_shift;

	walk->cache->dirty[part / 64] |= 1ULL << part % 64;
	barrier();
}

/* Clears the parts for the set @bits of word @word. */
static noinline void clear_parts(const struct vunwind_walk *walk, u64 word, u64 bits)
{
	u64 limit = walk->cache_size & -sizeof(struct vunwind_set), size = 1ULL << walk->part_shift;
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

void vunwind_cache_reset(struct vunwind_walk *walk, u64 generation)
{
	struct vunwind_cache *cache = walk->cache;
	unsigned int i;

	WRITE_ONCE(cache->generation, 0);
	for (i = 0; i < VUNWIND_DIRTY_WORDS; i++) {
		if (cache->dirty[i]) {
			clear_parts(walk, i, cache->dirty[i]);
			WRITE_ONCE(cache->dirty[i], 0);
		}
	}
	vunwind_call_at(cache, 0, 0)->key = FIRST_VOID_KEY;

	cache->stack.end = 0;
	cache->nr_data = 0;
	cache->nr_code = 0;
	if (cache->nr_indexes)
		for (i = 0; i < VUNWIND_NR_INDEXES; i++)
			cache->indexes[i].owner = 0;
	cache->nr_indexes = 0;

	barrier();
	WRITE_ONCE(cache->generation, generation);
}

static __always_inline void publish(struct vunwind_entry *entry, u64 void_key, u64 key, u64 word)
{
	WRITE_ONCE(entry->key, void_key);
	WRITE_ONCE(entry->brief.word, word);
	WRITE_ONCE(entry->key, key);
}

static __always_inline void put_call(struct vunwind_walk *walk, u64 place, u64 ret, u64 word)
{
	struct vunwind_entry *entry = vunwind_call_at(walk->cache, ~0ULL, place);

	mark_dirty(walk, entry);
	publish(entry, place ? 0 : FIRST_VOID_KEY, ret, word);
}

void vunwind_cache_call(struct vunwind_walk *walk, u64 ret, union vunwind_brief brief)
{
	u64 mask = walk->call_mask, place = ret & mask;
	const struct vunwind_entry *old = vunwind_call_at(walk->cache, mask, ret);
	u64 key = READ_ONCE(old->key);

	if (key && (key & mask) == place)
		put_call(walk, vunwind_second(key) & mask, key, old->brief.word);
	put_call(walk, place, ret, brief.word);
}

void vunwind_cache_range(struct vunwind_walk *walk, u64 pc, u64 start, u64 end,
			 union vunwind_brief brief)
{
	struct vunwind_entry *way = vunwind_set_of(walk, pc)->ways;
	u64 block = pc >> VUNWIND_BLOCK_SHIFT << VUNWIND_BLOCK_SHIFT;
	unsigned int i;

	start = vunwind_max(start, block);
	end = vunwind_min(end, block + (1 << VUNWIND_BLOCK_SHIFT));

	mark_dirty(walk, way);
	if (way->key) {
#pragma GCC unroll 4
		for (i = VUNWIND_WAYS - 1; i; i--)
			publish(&way[i], 0, way[i - 1].key, way[i - 1].brief.word);
	}
	publish(way, 0, start << 8 | (end - start), brief.word);
}

/* How many words below the CFA a register is saved, or 0. */
static __always_inline u32 words_below(struct vunwind_rule rule)
{
	if (rule.how != VUNWIND_RULE_SAVED || rule.offset >= 0 || rule.offset % 8)
		return 0;
	return -(rule.offset / 8);
}

static u16 abridge_saves(const struct vunwind_row *row)
{
	u32 regs = row->ruled & ~(VUNWIND_REG(VUNWIND_BP) | VUNWIND_REG(VUNWIND_PC));
	u16 saves = 0;

	if (row->partial)
		return VUNWIND_SAVES_LOST;
	if (regs & ~VUNWIND_CALLEE_SAVED)
		return VUNWIND_SAVES_IN_ROW;

	for (; regs; regs &= regs - 1) {
		unsigned int reg = __builtin_ctz(regs);
		unsigned int field = reg == VUNWIND_BX ? 0 : reg - VUNWIND_R12 + 1;
		u32 place = words_below(row->regs[reg]) - 1;

		if (place - 1 >= VUNWIND_SAVE_MASK)
			return VUNWIND_SAVES_IN_ROW;
		saves |= place << (field * VUNWIND_SAVE_BITS);
	}
	return saves;
}

union vunwind_brief vunwind_abridge(const struct vunwind_row *row)
{
	union vunwind_brief none = vunwind_brief_of(VUNWIND_KIND_NONE), brief = none;
	s64 offset = row->cfa.offset;
	u32 bp = 0;

	if (vunwind_row_is_root(row))
		return vunwind_brief_of(VUNWIND_KIND_ROOT);
	if (row->signal || row->cfa.how != VUNWIND_RULE_REG ||
	    (row->ruled & VUNWIND_REG(VUNWIND_SP)) || words_below(row->regs[VUNWIND_PC]) != 1)
		return none;

	if (row->ruled & VUNWIND_REG(VUNWIND_BP)) {
		/* An epilogue's rule outlives the pop, and points into the red zone. */
		bp = words_below(row->regs[VUNWIND_BP]);
		if (!bp || bp > 128 || bp * 8LL > offset + VUNWIND_RED_ZONE)
			return none;
	}

	if (row->cfa.reg == VUNWIND_SP && offset >= 8) {
		brief.kind = VUNWIND_KIND_SP;
		brief.locals = offset - 8;
	} else if (row->cfa.reg == VUNWIND_BP && offset == 16 && bp == 2) {
		brief.kind = VUNWIND_KIND_BP;
	} else {
		return none;
	}
	brief.bp = (s8)-bp;
	brief.saves = abridge_saves(row);
	return brief;
}
