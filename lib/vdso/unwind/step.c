// SPDX-License-Identifier: GPL-2.0
/*
 * One step from a frame to its caller: find a rule, then apply it.
 *
 * The rule comes from the cache, else from the object's tables, else from the
 * code itself. A signal frame is known by its restorer, whose CFI is slow to
 * evaluate where there is any.
 */
#include "apply.h"
#include "cache.h"
#include "code.h"
#include "cross-check.h"
#include "guess.h"
#include "object.h"
#include "packed.h"
#include "step.h"
#include "stubs.h"

/* Stacks may be switched downwards, but a walk that keeps doing it is a loop. */
#define MAX_DESCENTS		1024

static int by_code(struct vunwind_walk *walk, struct vunwind_frame *frame, int reason,
		   struct vunwind_packed_row *packed, u64 *cfa)
{
	reason = vunwind_guess(walk, frame, reason, packed);
	if (!reason)
		*cfa = frame->regs[VUNWIND_SP];
	return reason;
}

/* The same where nothing can be cached. */
static int by_guess(struct vunwind_walk *walk, struct vunwind_frame *frame, int reason, u64 *cfa)
{
	struct vunwind_packed_row unused;

	return by_code(walk, frame, reason, &unused, cfa);
}

/* While a table is being found or indexed, a frame pointer is better than nothing. */
static int postpone(struct vunwind_walk *walk, struct vunwind_frame *frame, int reason, u64 *cfa)
{
	return reason == UNWIND_UPCALL_TIMEOUT ? by_guess(walk, frame, reason, cfa) : reason;
}

/* Steps by a row that a table has just given, and makes *@packed of it. */
static int by_row(struct vunwind_walk *walk, struct vunwind_frame *frame,
		  struct vunwind_code *code, struct vunwind_row *row,
		  struct vunwind_packed_row *packed, u64 *cfa)
{
	bool both = row->partial && code->sframe_first;
	struct vunwind_row eh;

	if (row->partial)
		walk->slot->sframe_lookups++;
	else
		walk->slot->eh_frame_lookups++;

	*packed = vunwind_pack_row(row);
	/* Until the two tables are seen to agree, a careful walk must ask them each time. */
	if (both)
		packed->rule.saves = VUNWIND_SAVES_IN_ROW;
	if (!walk->careful && vunwind_rule_has_caller(packed->rule))
		return vunwind_apply_packed(walk, frame, packed->rule, cfa);

	if (both && !vunwind_object_find_eh(walk, code, vunwind_frame_address(frame), &eh)) {
		if (!vunwind_row_complete(row, &eh))
			return vunwind_apply_better(walk, frame, row, &eh, cfa);
		*packed = vunwind_pack_row(row);
	}
	return vunwind_apply(walk, frame, row, cfa);
}

/* @known says that the cache has the rule, but for its saves. */
static noinline int by_tables(struct vunwind_walk *walk, struct vunwind_frame *frame,
			      bool known, u64 *cfa)
{
	u64 addr = vunwind_frame_address(frame), pc = frame->regs[VUNWIND_PC];
	struct vunwind_code *code = vunwind_code_at(walk, addr);
	struct vunwind_packed_row packed = { .code = { addr, addr + 1 } };
	struct vunwind_range bounds;
	bool exact = frame->exact;
	struct vunwind_row row;
	int reason;

	if (!code)
		return by_guess(walk, frame, UNWIND_UPCALL_BAD_PC, cfa);
	reason = vunwind_object_try_open(walk, code);
	if (reason)
		return postpone(walk, frame, reason, cfa);
	if (!(code->map.flags & VUNWIND_MAP_OBJECT))
		return by_guess(walk, frame, UNWIND_UPCALL_NO_TABLE, cfa);

	/* The step may look at other code, which can take this entry. */
	bounds = (struct vunwind_range){ code->map.start, code->map.end };
	walk->slot->misses++;
	reason = vunwind_object_find(walk, code, addr, &row);
	if (vunwind_is_passing(reason))
		return postpone(walk, frame, reason, cfa);
	if (reason) {
		packed.rule = vunwind_rule_of_kind(reason == UNWIND_UPCALL_NO_TABLE ?
						   VUNWIND_KIND_NO_TABLE : VUNWIND_KIND_BAD_TABLE);
		reason = by_code(walk, frame, reason, &packed, cfa);
	} else {
		reason = by_row(walk, frame, code, &row, &packed, cfa);
	}
	if (packed.rule.kind != VUNWIND_KIND_NONE &&
	    (!known || packed.rule.saves != VUNWIND_SAVES_IN_ROW))
		vunwind_cache_keep(walk, bounds, pc, exact, &packed);
	return reason;
}

static __always_inline int by_packed(struct vunwind_walk *walk, struct vunwind_frame *frame,
				     union vunwind_packed_rule rule, u64 *cfa)
{
	if (walk->careful && rule.saves == VUNWIND_SAVES_IN_ROW)
		return by_tables(walk, frame, true, cfa);
	return vunwind_apply_packed(walk, frame, rule, cfa);
}

static __always_inline int by_cache(struct vunwind_walk *walk, struct vunwind_frame *frame,
				    u64 *cfa)
{
	union vunwind_packed_rule rule = vunwind_cached_rule(walk, frame->regs[VUNWIND_PC],
							     frame->exact);

	if (VUNWIND_HAS_LINK && rule.kind == VUNWIND_KIND_LEAF)
		return by_packed(walk, frame, rule, cfa);

	switch (rule.kind) {
	case VUNWIND_KIND_DERIVED:
		walk->slot->status |= UNWIND_UPCALL_MISC_DERIVED;
		fallthrough;
	case VUNWIND_KIND_SP:
	case VUNWIND_KIND_FP:
		return by_packed(walk, frame, rule, cfa);
	case VUNWIND_KIND_ROOT:
		return UNWIND_UPCALL_ROOT;
	case VUNWIND_KIND_NO_TABLE:
		return by_code(walk, frame, UNWIND_UPCALL_NO_TABLE, NULL, cfa);
	case VUNWIND_KIND_BAD_TABLE:
		return by_code(walk, frame, UNWIND_UPCALL_BAD_TABLE, NULL, cfa);
	}
	return by_tables(walk, frame, false, cfa);
}

static __always_inline int step(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 *cfa)
{
	u64 pc = frame->regs[VUNWIND_PC];
	const struct vunwind_code *code = frame->exact ? vunwind_code_at(walk, pc) : NULL;

	/* These come before the cache, where a wrong row may cover them. */
	if (code && vunwind_is_restorer(code, pc))
		return vunwind_from_signal(walk, frame, cfa);
	if (code && vunwind_is_coroutine_start(code, pc))
		return UNWIND_UPCALL_ROOT;
	/* A new thread has its parent's link register, and a table may say to follow it. */
	if (code && vunwind_frame_has_link(frame) && vunwind_is_new_thread(frame) &&
	    vunwind_is_after_clone(code, pc))
		return UNWIND_UPCALL_ROOT;
	return by_cache(walk, frame, cfa);
}

int vunwind_step(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 *cfa)
{
	u64 sp = frame->regs[VUNWIND_SP], pc = frame->regs[VUNWIND_PC];
	int reason = step(walk, frame, cfa);

	if (reason || likely(frame->regs[VUNWIND_SP] > sp))
		return reason;
	if ((frame->regs[VUNWIND_SP] == sp && frame->regs[VUNWIND_PC] == pc) ||
	    ++walk->descents > MAX_DESCENTS)
		return UNWIND_UPCALL_BAD_STACK;
	return 0;
}

static bool in_ranges(struct vunwind_walk *walk, u64 ranges, u32 nr, u64 addr)
{
	const u64 size = sizeof(struct unwind_upcall_range);
	u32 first = 0;

	if (!nr || !vunwind_readable(walk, ranges, nr * size))
		return false;
	while (first < nr) {
		u32 middle = first + (nr - first) / 2;
		u64 range = ranges + middle * size;

		if (addr < vunwind_field(range, struct unwind_upcall_range, start))
			nr = middle;
		else if (addr >= vunwind_field(range, struct unwind_upcall_range, end))
			first = middle + 1;
		else
			return true;
	}
	return false;
}

/* A JIT's code need not be executable while it writes more, so its word counts too. */
static noinline bool is_claimed(struct vunwind_walk *walk, u64 addr)
{
	u32 nr = vunwind_min(READ_ONCE(walk->slot->nr_runtimes), UNWIND_UPCALL_MAX_RUNTIMES);
	const struct vunwind_runtime *rt;

	for (rt = walk->slot->runtimes; nr--; rt++)
		if (in_ranges(walk, READ_ONCE(rt->ranges), READ_ONCE(rt->nr_ranges), addr))
			return true;
	return false;
}

int vunwind_check_return(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	u64 *pc = &frame->regs[VUNWIND_PC];
	const struct vunwind_code *code;

	frame->uncalled = false;
	if (frame->exact || vunwind_cached_call(walk, *pc))
		return 0;

	code = vunwind_code_at(walk, *pc);
	if (code && (code->map.flags & VUNWIND_MAP_UPROBES)) {
		*pc = vunwind_service(VUNWIND_SERVICE_URETPROBE,
				      frame->regs[VUNWIND_SP] - VUNWIND_RA_SIZE);
		*pc = vunwind_strip(walk->slot, *pc);
		code = vunwind_code_at(walk, *pc);
	}
	if (code && !vunwind_is_ordinary_return(code, *pc)) {
		frame->exact = vunwind_is_planted(code, *pc);
		if (frame->exact)
			return 0;
		frame->uncalled = (code->map.flags & VUNWIND_MAP_OBJECT) && !frame->guessed &&
				  !vunwind_is_thread_start(code, *pc);
	}
	/* A call can be the last instruction of a mapping, but cannot end at its first. */
	if (code && *pc > code->map.start)
		return 0;
	if (!code && is_claimed(walk, *pc - 1))
		return 0;
	return vunwind_code_at(walk, *pc - 1) ? 0 : UNWIND_UPCALL_BAD_PC;
}
