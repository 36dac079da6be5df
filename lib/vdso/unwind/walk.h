/* SPDX-License-Identifier: GPL-2.0 */
/* The walk, for an architecture's entry to call. It leaves its result in the slot. */
#ifndef _VDSO_UNWIND_WALK_H
#define _VDSO_UNWIND_WALK_H

#include "fast.h"

#pragma GCC visibility push(hidden)

/* What the architecture's assembly calls for an upcall. */
void vunwind_main(struct vunwind_slot *slot);

/* What it calls next if that faulted outside any vunwind_try(). */
void vunwind_restart(struct vunwind_slot *slot);

/* @missed says that the cache is known to lack the first rule. */
void vunwind_walk_from_start(struct vunwind_slot *slot, bool missed);

/* Goes on where the fast loop stopped. The arguments spare a warm walk a stack frame. */
void vunwind_walk_from(struct vunwind_slot *slot, u64 pc, u64 sp, u64 fp, u64 *out, u64 end);

/* A warm walk ends here. Any other goes on in one of the two functions above. */
static __always_inline void vunwind_walk(struct vunwind_slot *slot)
{
	struct vunwind_cache *cache = vunwind_cache_of(slot);
	const u64 *last = &slot->frames[vunwind_max_frames(slot)] - 1;
	const u32 cache_size = VUNWIND_DEFAULT_CACHE, mask = vunwind_call_mask(cache_size);
	const struct vunwind_parts parts = vunwind_parts_of((u64)cache, cache_size);
	union vunwind_packed_rule rule;
	struct vunwind_fast s;
	u64 end, limit;

	vunwind_fast_init(&s, slot);

	/* A cache of another size costs a slower start, and this path fewer sums. */
	if (unlikely(cache->generation != slot->generation || slot->nr_runtimes || slot->missed ||
		     slot->cache_size != cache_size || !vunwind_fast_allowed(cache, s.sp, &end)))
		return vunwind_walk_from_start(slot, false);
	rule = vunwind_find_rule(&parts, s.pc);
	if (unlikely(rule.kind == VUNWIND_KIND_NONE))
		return vunwind_walk_from_start(slot, true);
	limit = vunwind_fast_limit(&s, last, end);
	*s.out = s.pc;
	if (unlikely(!vunwind_fast_first(slot, &s, rule, limit)))
		return vunwind_walk_from_start(slot, false);
	if (VUNWIND_HAS_LINK)
		limit = vunwind_fast_limit(&s, last, end);

	if (unlikely(vunwind_fast_run(&s, cache, mask, last, end, limit,
				      vunwind_code_mask(slot)) != VUNWIND_FAST_ROOT))
		return vunwind_walk_from(slot, s.pc, s.sp, s.fp, s.out, end);
	barrier();
	WRITE_ONCE(slot->nr, s.out - slot->frames + 1);
	slot->status = UNWIND_UPCALL_ROOT << UNWIND_UPCALL_MISC_REASON_SHIFT;
}

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_WALK_H */
