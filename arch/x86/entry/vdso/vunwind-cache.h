/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A slot's cache, from low addresses to high:
 *
 *	struct vunwind_cache | calls | sets
 *
 * The calls are a table from a return address to its rule, with two places for
 * each; a hit also says that the address is ordinary code. The sets hold rules
 * for ranges of code. They serve interrupted addresses, which seldom repeat
 * exactly, and refill the calls. A range is filed under a block of code: under
 * the wide one where it can be, since one entry then serves most of a function.
 *
 * A walk can be abandoned between any two stores, so an entry is voided first
 * and published last. The program can also write anything here. That may spoil
 * its stacks, but no value from the cache is an unchecked index, the address of
 * a store or the only bound on a loop.
 */
#ifndef _VDSO_VUNWIND_CACHE_H
#define _VDSO_VUNWIND_CACHE_H

#include "vunwind-map.h"

#pragma GCC visibility push(hidden)

/* The key of a call is its return address; of a range, start << 16 | length. */
struct vunwind_entry {
	u64 key;
	union vunwind_brief brief;
};

#define VUNWIND_WAYS		4
#define VUNWIND_LENGTH_BITS	16

/* The orders of the blocks. An entry's range stays inside one. */
#define VUNWIND_NARROW		7
#define VUNWIND_WIDE		12

struct vunwind_set {
	struct vunwind_entry ways[VUNWIND_WAYS];
};

#define VUNWIND_NR_BUCKETS	256

/* The offsets of a run of records; none while the end is 0. */
struct vunwind_run {
	u32 first;
	u32 end;
};

/**
 * struct vunwind_index - a coarse index for an .eh_frame without a sorted table
 * @owner: the start of the mapping that it is for, or 0
 * @scanned: how many bytes of records it takes in so far
 * @complete: it takes in all of them
 * @paused_pc: the address whose lookup ran out of budget last, or 0
 * @paused_at: the offset of the record that it was to read next
 * @buckets: for each equal part of the mapping, two runs that have all its FDEs
 */
struct vunwind_index {
	u64 owner;
	u32 scanned;
	u32 complete;
	u64 paused_pc;
	u64 paused_at;
	struct vunwind_run buckets[VUNWIND_NR_BUCKETS][2];
};

#define VUNWIND_NR_DATA		32
#define VUNWIND_NR_CODE		48
#define VUNWIND_NR_INDEXES	2
#define VUNWIND_DIRTY_WORDS	64
#define VUNWIND_CACHE_HEAD	(16 << 10)

/**
 * struct vunwind_cache - the head of the cache
 * @generation: for which all of it holds
 * @stack: where the sprint may find sp: a mapping, less a red zone at its start
 * @last_code: the entry of @code that was used last
 * @nr_code: how many entries have ever been put in @code
 * @nr_data: likewise for @data
 * @nr_indexes: likewise for @indexes
 * @two_tables: some rules came from SFrame where there is an .eh_frame too
 * @dirty: a bit for each equal part of the calls and sets that is in use
 * @data: readable mappings
 * @code: executable mappings
 * @indexes: for objects without .eh_frame_hdr
 */
struct vunwind_cache {
	u64 generation;
	struct vunwind_range stack;
	u32 last_code;
	u32 nr_code;
	u32 nr_data;
	u32 nr_indexes;
	bool two_tables;
	u64 dirty[VUNWIND_DIRTY_WORDS];
	struct vunwind_range data[VUNWIND_NR_DATA];
	struct vunwind_code code[VUNWIND_NR_CODE];
	struct vunwind_index indexes[VUNWIND_NR_INDEXES];
};

static __always_inline struct vunwind_cache *vunwind_cache_of(struct vunwind_slot *slot)
{
	return (struct vunwind_cache *)((char *)slot + VUNWIND_SLOT_SIZE);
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

static __always_inline struct vunwind_set *vunwind_set(struct vunwind_cache *cache,
						       u32 cache_size, u32 mask, u64 block)
{
	u32 first = VUNWIND_CACHE_HEAD + (mask + 2) * 8;
	u64 count = (cache_size - first) / sizeof(struct vunwind_set);
	u32 hash = (u32)block * 0x9e3779b1U;

	return (struct vunwind_set *)((char *)cache + first) + (hash * count >> 32);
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

/* The entry whose range has the interrupted address @pc, or NULL. */
static __always_inline const struct vunwind_entry *vunwind_find_range(struct vunwind_cache *cache,
								      u32 size, u32 mask, u64 pc)
{
	return vunwind_range_at(vunwind_set(cache, size, mask, pc >> VUNWIND_WIDE), pc) ?:
	       vunwind_range_at(vunwind_set(cache, size, mask, pc >> VUNWIND_NARROW), pc);
}

/* Gives @walk the cache of its slot, which is @size bytes long. */
static __always_inline void vunwind_cache_open(struct vunwind_walk *walk, u32 size)
{
	walk->cache = vunwind_cache_of(walk->slot);
	walk->cache_size = size;
	walk->call_mask = vunwind_call_mask(size);
	/* A part is a whole number of sets. */
	walk->part_shift = 32 - __builtin_clz((size - 1) / (VUNWIND_DIRTY_WORDS * 64) |
					      (sizeof(struct vunwind_set) - 1));
}

/* Empties the cache, and makes it that of @generation. */
void vunwind_cache_reset(struct vunwind_walk *walk, u64 generation);

/* Puts @ret, which is in ordinary code, among the calls if the sets have its rule. */
union vunwind_brief vunwind_cache_refill(struct vunwind_walk *walk, u64 ret);

/* Keeps as much as fits of @span, which the mapping @code has for the frame at @pc. */
void vunwind_cache_keep(struct vunwind_walk *walk, struct vunwind_range code,
			u64 pc, bool exact, const struct vunwind_span *span);

#pragma GCC visibility pop

#endif /* _VDSO_VUNWIND_CACHE_H */
