// SPDX-License-Identifier: GPL-2.0
/* See learn.h. */
#include "cache.h"
#include "code.h"
#include "learn.h"
#include "object.h"

/* Returns a reason. The rule is of VUNWIND_KIND_NONE if the row does not fit. */
static noinline int find_in_sframe(struct vunwind_code *code, u64 pc,
				   struct vunwind_packed_row *packed)
{
	struct vunwind_row row;
	int reason = vunwind_object_find_sframe(code, pc, &row);

	if (reason)
		return reason;
	*packed = vunwind_pack_row(&row);
	if (code->sframe_first)
		packed->rule.saves = VUNWIND_SAVES_IN_ROW;
	return 0;
}

bool vunwind_find_packed(struct vunwind_walk *walk, struct vunwind_code *code, u64 pc,
			 struct vunwind_packed_row *packed)
{
	if (code->corrupt)
		return false;
	if (unlikely(code->sframe) && (code->sframe_first || !code->eh.end)) {
		int reason = find_in_sframe(code, pc, packed);

		if (!reason && packed->rule.kind != VUNWIND_KIND_NONE) {
			walk->slot->sframe_lookups++;
			return true;
		}
		if (reason != UNWIND_UPCALL_NO_TABLE)
			return false;
	}
	if (!code->eh.end || !vunwind_eh_find_packed(&code->eh, pc, packed))
		return false;
	walk->slot->eh_frame_lookups++;
	return true;
}

/* The object that has @pc, or NULL. */
static __always_inline struct vunwind_code *object_at(struct vunwind_walk *walk, u64 pc)
{
	struct vunwind_code *code = vunwind_code_at(walk, pc);
	const u64 kinds = VUNWIND_MAP_OBJECT | VUNWIND_MAP_UPROBES;

	return code && (code->map.flags & kinds) == VUNWIND_MAP_OBJECT ? code : NULL;
}

static __always_inline bool learn(struct vunwind_walk *walk, struct vunwind_code *code,
				  u64 pc, bool exact, struct vunwind_packed_row *packed)
{
	if (!vunwind_object_open(walk, code) ||
	    !vunwind_find_packed(walk, code, pc - !exact, packed))
		return false;
	walk->slot->misses++;
	vunwind_cache_keep(walk, (struct vunwind_range){ code->map.start, code->map.end },
			   pc, exact, packed);
	return true;
}

bool vunwind_learn_call(struct vunwind_walk *walk, u64 ret)
{
	struct vunwind_code *code = object_at(walk, ret);
	struct vunwind_packed_row packed;

	if (!code || ret == code->map.start || !vunwind_is_ordinary_return(code, ret))
		return false;
	return vunwind_cache_refill(walk, ret).kind != VUNWIND_KIND_NONE ||
	       learn(walk, code, ret, false, &packed);
}

union vunwind_packed_rule vunwind_learn_interrupted(struct vunwind_walk *walk, u64 pc)
{
	struct vunwind_code *code = object_at(walk, pc);
	struct vunwind_packed_row packed;

	if (!code || vunwind_is_restorer(code, pc) || vunwind_is_coroutine_start(code, pc) ||
	    !learn(walk, code, pc, true, &packed))
		return vunwind_rule_of_kind(VUNWIND_KIND_NONE);
	return packed.rule;
}
