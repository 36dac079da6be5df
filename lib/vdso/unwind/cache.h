/* SPDX-License-Identifier: GPL-2.0 */
/* The cache of rules, as one walk uses it. Its layout is in <vdso/unwind_cache.h>. */
#ifndef _VDSO_UNWIND_CACHE_H
#define _VDSO_UNWIND_CACHE_H

#include "packed.h"
#include "state.h"

#pragma GCC visibility push(hidden)

/* Gives @walk the cache of its slot, which is @size bytes long. */
static __always_inline void vunwind_cache_open(struct vunwind_walk *walk, u32 size)
{
	walk->cache = vunwind_cache_of(walk->slot);
	if (likely(size == VUNWIND_DEFAULT_CACHE))
		walk->parts = vunwind_parts_of((u64)walk->cache, VUNWIND_DEFAULT_CACHE);
	else
		walk->parts = vunwind_parts_of((u64)walk->cache, size);
	/* A part is a whole number of sets. */
	walk->part_shift = 32 - __builtin_clz((size - 1) / (VUNWIND_DIRTY_WORDS * 64) |
					      (sizeof(struct vunwind_set) - 1));
}

/* Forgets every rule. */
void vunwind_cache_reset(struct vunwind_walk *walk);

/* Forgets the rules for @gone, which is whole pages. */
void vunwind_cache_forget(struct vunwind_walk *walk, struct vunwind_range gone);

/* Puts @ret, which is in ordinary code, among the calls if the sets have its rule. */
union vunwind_packed_rule vunwind_cache_refill(struct vunwind_walk *walk, u64 ret);

/* Keeps as much as fits of @packed, which the mapping @code has for the frame at @pc. */
void vunwind_cache_keep(struct vunwind_walk *walk, struct vunwind_range code,
			u64 pc, bool exact, const struct vunwind_packed_row *packed);

/*
 * Narrows outline->code to the block around @addr that has room for it, and points
 * outline->rows into the cache unless that is full. Returns the block's order.
 */
unsigned int vunwind_cache_reserve(struct vunwind_walk *walk, u64 addr,
				   struct vunwind_outline *outline);

/* Keeps @outline, which was made as reserved. Returns its rule for the frame at @pc. */
union vunwind_packed_rule vunwind_cache_keep_outline(struct vunwind_walk *walk, u64 pc, bool exact,
						     unsigned int order,
						     const struct vunwind_outline *outline);

static __always_inline const struct vunwind_entry *vunwind_cached_call(struct vunwind_walk *walk,
								       u64 ret)
{
	return vunwind_find_call(walk->cache, walk->parts.call_mask, ret);
}

/* The rule for the interrupted address @pc, or one of VUNWIND_KIND_NONE. */
union vunwind_packed_rule vunwind_cached_range(struct vunwind_walk *walk, u64 pc);

/* The same for any frame in ordinary code. */
static __always_inline union vunwind_packed_rule vunwind_cached_rule(struct vunwind_walk *walk,
								     u64 pc, bool exact)
{
	const struct vunwind_entry *entry;

	if (exact)
		return vunwind_cached_range(walk, pc);
	entry = vunwind_cached_call(walk, pc);
	if (entry)
		return (union vunwind_packed_rule){ .word = READ_ONCE(entry->rule.word) };
	return vunwind_cache_refill(walk, pc);
}

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_CACHE_H */
