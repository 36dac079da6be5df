// SPDX-License-Identifier: GPL-2.0
/* See learn.h. */
#include "cache.h"
#include "code.h"
#include "cross-check.h"
#include "learn.h"
#include "object.h"

#define NO_RULE		vunwind_rule_of_kind(VUNWIND_KIND_NONE)

/* Returns a reason. *@rule is of VUNWIND_KIND_NONE if the row does not fit. */
static noinline int learn_from_sframe(struct vunwind_walk *walk, struct vunwind_code *code,
				      u64 pc, bool exact, union vunwind_packed_rule *rule)
{
	struct vunwind_packed_row packed;
	struct vunwind_row row;
	int reason = vunwind_object_find_sframe(code, pc - !exact, &row);

	*rule = NO_RULE;
	if (reason)
		return reason;
	packed = vunwind_pack_row(&row);
	if (packed.rule.kind == VUNWIND_KIND_NONE)
		return 0;
	if (code->sframe_first)
		packed.rule.saves = VUNWIND_SAVES_IN_ROW;

	walk->slot->misses++;
	walk->slot->sframe_lookups++;
	vunwind_cache_keep(walk, (struct vunwind_range){ code->map.start, code->map.end },
			   pc, exact, &packed);
	*rule = packed.rule;
	return 0;
}

static __always_inline union vunwind_packed_rule
learn_from_eh_frame(struct vunwind_walk *walk, struct vunwind_code *code, u64 pc, bool exact)
{
	u32 spare[VUNWIND_MAX_ROWS];
	struct vunwind_outline outline = { .rows = spare };
	struct vunwind_range function;
	struct vunwind_cursor insns;
	u64 addr = pc - !exact;
	unsigned int order;

	if (!code->eh.end || !vunwind_eh_find_quick(&code->eh, addr, &function, &insns))
		return NO_RULE;

	/* A mapping is whole blocks, so the next one's code is never taken in. */
	outline.code = function;
	order = vunwind_cache_reserve(walk, addr, &outline);
	if (!vunwind_outline_cfi(insns, function.start, addr, &outline))
		return NO_RULE;

	walk->slot->misses++;
	walk->slot->eh_frame_lookups++;
	return vunwind_cache_keep_outline(walk, pc, exact, order, &outline);
}

static noinline union vunwind_packed_rule learn(struct vunwind_walk *walk,
						struct vunwind_code *code, u64 pc, bool exact)
{
	union vunwind_packed_rule rule;

	if (!vunwind_object_open(walk, code) || code->corrupt)
		return NO_RULE;
	if (unlikely(code->sframe) && (code->sframe_first || !code->eh.end) &&
	    learn_from_sframe(walk, code, pc, exact, &rule) != UNWIND_UPCALL_NO_TABLE)
		return rule;
	return learn_from_eh_frame(walk, code, pc, exact);
}

/* The object that has @pc, or NULL. */
static __always_inline struct vunwind_code *object_at(struct vunwind_walk *walk, u64 pc)
{
	struct vunwind_code *code = vunwind_code_at(walk, pc);
	const u64 kinds = VUNWIND_MAP_OBJECT | VUNWIND_MAP_UPROBES;

	return code && (code->map.flags & kinds) == VUNWIND_MAP_OBJECT ? code : NULL;
}

bool vunwind_learn_call(struct vunwind_walk *walk, u64 ret)
{
	struct vunwind_code *code = object_at(walk, ret);

	if (!code || ret == code->map.start || vunwind_is_planted(code, ret) ||
	    vunwind_is_doubtful(walk, ret))
		return false;
	return vunwind_cache_refill(walk, ret).kind != VUNWIND_KIND_NONE ||
	       learn(walk, code, ret, false).kind != VUNWIND_KIND_NONE;
}

union vunwind_packed_rule vunwind_learn_interrupted(struct vunwind_walk *walk, u64 pc)
{
	struct vunwind_code *code = object_at(walk, pc);

	if (!code || vunwind_is_restorer(code, pc) || vunwind_is_coroutine_start(code, pc))
		return NO_RULE;
	return learn(walk, code, pc, true);
}
