// SPDX-License-Identifier: GPL-2.0
/*
 * The part that registered runtimes have in a walk.
 *
 * Each native frame is offered to the runtime whose range holds its pc, then
 * stepped, then offered to those whose anchor it holds.
 *
 * The walk is careful while a callback that may yet be called needs every
 * register. Otherwise it is hasty, and the fast loop takes it from one frame that
 * a runtime wants to the next. If that fails it starts again, and stays careful.
 *
 * A callback runs under vunwind_try(), below these functions' own frames. It
 * can write all of their state, but so it can the rest of its process.
 */
#include "context.h"
#include "fast.h"
#include "map.h"
#include "recover.h"
#include "runtime.h"

/* In place of a reason: nobody has tried to step the frame yet. */
#define NOT_STEPPED		(-1)

/* An anchor within so many bytes is likely in this frame or the next, so a visit is cheaper. */
#define NEAR_ANCHOR		192

#define FEW_REGS		(VUNWIND_SP_PC | VUNWIND_REG(VUNWIND_FP))
#define PROMISES		(UNWIND_UPCALL_PROMISE_FEW_REGS | \
				 UNWIND_UPCALL_PROMISE_GENERAL_ONLY)

/**
 * struct visit - the work on one native frame
 * @frame: its registers
 * @caller: where its caller's are, once @reason is 0
 * @cfa: its CFA, or 0
 * @shown: the address that stands for it in the result
 * @reason: how stepping it went, or NOT_STEPPED
 * @innermost: the thread was sampled in it
 * @placed: it is in the result, or something stands in its place
 */
struct visit {
	const struct vunwind_frame *frame;
	struct vunwind_frame *caller;
	u64 cfa;
	u64 shown;
	int reason;
	bool innermost;
	bool placed;
};

static void append(struct vunwind_runtimes *all, u64 address)
{
	if (!vunwind_emit(all->walk, address))
		all->full = true;
}

static void append_gap(struct vunwind_runtimes *all)
{
	all->walk->slot->status |= UNWIND_UPCALL_MISC_GAP;
	append(all, vunwind_marker(UNWIND_UPCALL_RUNTIME));
}

static __always_inline void copy_regs(u64 *to, const u64 *from, u64 valid)
{
	unsigned int i;

	if (!(valid & ~FEW_REGS)) {
		to[VUNWIND_PC] = from[VUNWIND_PC];
		to[VUNWIND_SP] = from[VUNWIND_SP];
		to[VUNWIND_FP] = from[VUNWIND_FP];
		return;
	}
#pragma GCC unroll 64
	for (i = 0; i < VUNWIND_NR_REGS; i++)
		to[i] = READ_ONCE(from[i]);
}

static __always_inline void describe_frame(struct vunwind_client *rt,
					   const struct vunwind_frame *frame, u64 cfa)
{
	struct unwind_upcall_context *ctx = &rt->ctx;

	copy_regs(ctx->regs, frame->regs, frame->valid);
	ctx->valid = frame->valid;
	if (!frame->exact)
		ctx->valid &= VUNWIND_CALLEE_SAVED | VUNWIND_SP_PC;
	ctx->flags = frame->exact ? UNWIND_UPCALL_FRAME_EXACT_PC : 0;
	ctx->cfa = cfa;
}

static void enter_callback(void *arg)
{
	struct vunwind_client *rt = arg;
	struct vunwind_slot *slot = rt->all->walk->slot;

	WRITE_ONCE(slot->runtime, rt->number);
	rt->result = vunwind_call(&rt->ctx, rt->callback);
	WRITE_ONCE(slot->runtime, 0);
}

static void touch_errno(void *arg)
{
	const struct vunwind_runtimes *all = arg;

	vunwind_touch_tls(all->errno_offset);
}

static noinline bool prepare_fpu(struct vunwind_runtimes *all)
{
	/* The kernel saves errno too, but will not page it in. */
	if (all->errno_offset)
		vunwind_try(all->walk->slot, touch_errno, all);
	all->fpu_ready = !vunwind_service(VUNWIND_SERVICE_SAVE_FPU, all->errno_offset);
	return all->fpu_ready;
}

/*
 * Returns the callback's result, and leaves its frames staged. If it is likely to add
 * them to a frame, @native points at that, which is then staged first if there is room.
 */
static __always_inline int call(struct vunwind_client *rt, u32 event, const u64 *native)
{
	struct vunwind_runtimes *all = rt->all;
	struct vunwind_slot *slot = all->walk->slot;
	u32 room = event == UNWIND_UPCALL_EVENT_BEGIN ? 0 : all->walk->max_frames;
	int cause;

	rt->next = &slot->frames[vunwind_min(READ_ONCE(slot->nr), room)];
	rt->limit = &slot->frames[room];
	all->staged_native = native && rt->next < rt->limit;
	if (all->staged_native)
		*rt->next++ = *native;
	all->staged = rt->next;
	all->staged_gap = false;
	all->staged_over = false;
	if (!(rt->promises & UNWIND_UPCALL_PROMISE_GENERAL_ONLY) && !all->fpu_ready &&
	    !prepare_fpu(all))
		return UNWIND_UPCALL_FAILED;

	rt->ctx.event = event;
	rt->ctx.arg = rt->arg;
	cause = vunwind_try(slot, enter_callback, rt);
	if (!cause)
		return rt->result;

	WRITE_ONCE(slot->runtime, 0);
	/* It may have loaded from a mapping that has gone. */
	if (cause == VUNWIND_CAUSE_FAULT)
		vunwind_forget_hints(all->walk);
	all->abandoned |= 1U << rt->number;
	all->fpu_ready = false;
	return UNWIND_UPCALL_FAILED;
}

/* Its marker is the caller's business. */
static void silence(struct vunwind_client *rt)
{
	rt->callback = 0;
	rt->ctx.anchor = 0;
}

static bool read_range(struct vunwind_client *rt, u32 index)
{
	rt->range_index = index;
	if (!vunwind_context_read(rt, &rt->range, rt->ranges + (u64)index * sizeof(rt->range),
				  sizeof(rt->range)))
		return true;

	rt->low = 0;
	rt->high = 0;
	rt->all->owed_gap = true;
	return false;
}

/* Looks for @pc in the runtime's ranges, and leaves a match in rt->range. */
static bool find_range(struct vunwind_client *rt, u64 pc)
{
	u32 first = 0, limit = rt->nr_ranges;

	if (pc < rt->low || pc >= rt->high)
		return false;

	while (pc < rt->range.start || pc >= rt->range.end) {
		if (pc < rt->range.start)
			limit = rt->range_index;
		else
			first = rt->range_index + 1;
		if (first >= limit || !read_range(rt, first + (limit - first) / 2))
			return false;
	}
	return !(rt->range.flags & ~UNWIND_UPCALL_RANGE_NATIVE);
}

static void load_ranges(struct vunwind_client *rt)
{
	rt->all->has_ranges = true;
	if (!read_range(rt, 0))
		return;
	rt->low = rt->range.start;
	if (rt->nr_ranges == 1 || read_range(rt, rt->nr_ranges - 1))
		rt->high = rt->range.end;
}

static void load_runtime(struct vunwind_runtimes *all, u32 index)
{
	const struct vunwind_runtime *from = &all->walk->slot->runtimes[index];
	struct vunwind_client *rt = &all->each[index];

	vunwind_open_context(&rt->ctx);
	rt->all = all;
	rt->number = index + 1;
	rt->callback = READ_ONCE(from->callback);
	rt->arg = READ_ONCE(from->arg);
	rt->ranges = READ_ONCE(from->ranges);
	rt->nr_ranges = READ_ONCE(from->nr_ranges);
	rt->low = 0;
	rt->high = 0;
	if (!all->errno_offset)
		all->errno_offset = READ_ONCE(from->errno_offset);
	/* One that was too slow for the hasty walk would take the rest of the time. */
	if ((READ_ONCE(from->flags) & VUNWIND_RUNTIME_RETIRED) ||
	    (all->abandoned & 1U << rt->number)) {
		silence(rt);
		all->owed_gap = true;
	}
	if (rt->nr_ranges)
		load_ranges(rt);
}

/* The runtime's note, which is emptied if it was another's or is too old. */
static struct vunwind_note *open_note(const struct vunwind_client *rt)
{
	const struct vunwind_cache *cache = rt->all->walk->cache;
	struct vunwind_note *note = &vunwind_notes_of(rt->all->walk)->each[rt->number - 1];

	if (likely(note->generation == cache->generation && note->callback == rt->callback &&
		   note->arg == rt->arg))
		return note;

	WRITE_ONCE(note->kept, 0);
	WRITE_ONCE(note->promises, 0);
	WRITE_ONCE(note->callback, rt->callback);
	WRITE_ONCE(note->arg, rt->arg);
	WRITE_ONCE(note->generation, cache->generation);
	return note;
}

static void begin(struct vunwind_client *rt, const struct vunwind_frame *frame)
{
	struct vunwind_note *note = open_note(rt);

	rt->promises = READ_ONCE(note->promises);
	rt->ctx.kept = READ_ONCE(note->kept);
	describe_frame(rt, frame, 0);
	rt->ctx.flags |= UNWIND_UPCALL_FRAME_INNERMOST;
	if (call(rt, UNWIND_UPCALL_EVENT_BEGIN, NULL) != UNWIND_UPCALL_DECLINED) {
		silence(rt);
		rt->all->owed_gap = true;
		return;
	}
	rt->promises = rt->ctx.flags & PROMISES;
	WRITE_ONCE(note->promises, rt->promises & UNWIND_UPCALL_PROMISE_GENERAL_ONLY);
	WRITE_ONCE(note->kept, rt->ctx.kept);
}

/* Takes the caller's registers from a callback, if they make progress. */
static bool take_step(const struct vunwind_slot *slot, struct visit *visit,
		      const struct unwind_upcall_context *ctx)
{
	const struct vunwind_frame *frame = visit->frame;
	struct vunwind_frame *caller = visit->caller;

	if ((ctx->valid & VUNWIND_SP_PC) != VUNWIND_SP_PC)
		return false;
	if (ctx->regs[VUNWIND_PC] == frame->regs[VUNWIND_PC] &&
	    ctx->regs[VUNWIND_SP] == frame->regs[VUNWIND_SP])
		return false;

	caller->valid = ctx->valid & VUNWIND_ALL_REGS;
	copy_regs(caller->regs, ctx->regs, caller->valid);
	caller->regs[VUNWIND_PC] = vunwind_strip(slot, caller->regs[VUNWIND_PC]);
	caller->exact = ctx->flags & UNWIND_UPCALL_FRAME_STEP_EXACT;
	caller->guessed = 0;
	visit->cfa = caller->regs[VUNWIND_SP];
	visit->reason = 0;
	return true;
}

static void place_native(struct vunwind_runtimes *all, struct visit *visit)
{
	if (!visit->placed)
		append(all, visit->shown);
	visit->placed = true;
}

/* Calls the runtime about the frame, and does what it says. */
static void offer(struct vunwind_client *rt, struct visit *visit, u32 event)
{
	struct vunwind_runtimes *all = rt->all;
	int result;

	describe_frame(rt, visit->frame, visit->cfa);
	if (visit->innermost)
		rt->ctx.flags |= UNWIND_UPCALL_FRAME_INNERMOST;
	result = call(rt, event,
		      event == UNWIND_UPCALL_EVENT_ANCHOR && !visit->placed ? &visit->shown : NULL);
	if (result == UNWIND_UPCALL_STEPPED && !take_step(all->walk->slot, visit, &rt->ctx))
		result = UNWIND_UPCALL_FAILED;

	switch (result) {
	case UNWIND_UPCALL_DECLINED:
		return;
	case UNWIND_UPCALL_ADDED:
		if (!visit->placed && !all->staged_native)
			vunwind_stage_first(rt, visit->shown);
		break;
	case UNWIND_UPCALL_OUTERMOST:
		visit->reason = UNWIND_UPCALL_ROOT;
		fallthrough;
	case UNWIND_UPCALL_REPLACED:
	case UNWIND_UPCALL_STEPPED:
		if (all->staged_native)
			vunwind_unstage_native(rt);
		break;
	default:
		silence(rt);
		place_native(all, visit);
		append_gap(all);
		return;
	}
	visit->placed = true;
	vunwind_commit_staged(rt);
}

/* The runtime that has @pc in a range, which is then its rt->range; or NULL. */
static struct vunwind_client *owner_of(struct vunwind_runtimes *all, u64 pc)
{
	struct vunwind_client *rt;

	for (rt = all->each; rt < all->limit; rt++)
		if (find_range(rt, pc))
			return rt;
	return NULL;
}

/* The runtime with the lowest anchor from @start up to @end, or NULL. */
static struct vunwind_client *next_anchored(struct vunwind_runtimes *all, u64 start, u64 end)
{
	struct vunwind_client *rt, *found = NULL;

	for (rt = all->each; rt < all->limit; rt++) {
		u64 anchor = rt->ctx.anchor;

		if (!anchor || anchor >= end)
			continue;
		if (likely(anchor >= start) && likely(rt->callback)) {
			found = rt;
			end = anchor;
		}
	}
	return found;
}

/* The next anchor from @frame outwards, or the end of memory. */
static __always_inline u64 next_anchor(struct vunwind_runtimes *all,
				       const struct vunwind_frame *frame)
{
	const struct vunwind_client *rt = next_anchored(all, frame->regs[VUNWIND_SP], ~0ULL);

	return rt ? rt->ctx.anchor : ~0ULL;
}

/* Steps the frame by its own tables or code. */
static void step_native(struct vunwind_runtimes *all, struct visit *visit)
{
	struct vunwind_frame *caller = visit->caller;
	struct vunwind_walk *walk = all->walk;

	if (!walk->careful && vunwind_fast_step(walk, visit->frame, caller)) {
		visit->cfa = caller->regs[VUNWIND_SP];
		visit->reason = 0;
		return;
	}
	*caller = *visit->frame;
	if (walk->careful)
		visit->reason = vunwind_try_step(walk, caller, next_anchor(all, caller),
						 &visit->cfa);
	else
		visit->reason = vunwind_check_hastily(walk, caller) ?:
				vunwind_step(walk, caller, &visit->cfa);
}

static void offer_by_code(struct vunwind_runtimes *all, struct visit *visit)
{
	struct vunwind_client *rt = owner_of(all, visit->shown);

	if (!rt)
		return;

	if (rt->range.frame)
		visit->shown = rt->range.frame;
	if (rt->range.sframe) {
		*visit->caller = *visit->frame;
		visit->reason = vunwind_try_sframe(all->walk, visit->caller, rt->range.sframe,
						   rt->range.sframe_size, &visit->cfa);
		if (visit->reason == UNWIND_UPCALL_NO_TABLE)
			visit->reason = NOT_STEPPED;
	}
	if (visit->reason == NOT_STEPPED && rt->range.flags & UNWIND_UPCALL_RANGE_NATIVE)
		step_native(all, visit);

	if (rt->callback) {
		rt->ctx.range = rt->range_index;
		offer(rt, visit, UNWIND_UPCALL_EVENT_CODE);
	}
}

static void offer_by_anchor(struct vunwind_runtimes *all, struct visit *visit)
{
	struct vunwind_client *rt;

	while ((rt = next_anchored(all, visit->frame->regs[VUNWIND_SP], visit->cfa))) {
		all->full |= all->walk->visits++ >= VUNWIND_MAX_VISITS;
		if (all->full)
			return;
		rt->ctx.anchor = 0;
		offer(rt, visit, UNWIND_UPCALL_EVENT_ANCHOR);
	}
}

/* Emits all that stands for @frame, and finds its @caller or returns a reason. */
static int visit_frame(struct vunwind_runtimes *all, const struct vunwind_frame *frame,
		       struct vunwind_frame *caller)
{
	struct visit visit = {
		.frame	= frame,
		.caller	= caller,
		.shown	= vunwind_frame_address(frame),
		.reason	= NOT_STEPPED,
		.innermost = all->walk->visits == 1,
	};

	if (all->has_ranges)
		offer_by_code(all, &visit);
	if (visit.reason == NOT_STEPPED)
		step_native(all, &visit);
	offer_by_anchor(all, &visit);
	place_native(all, &visit);
	if (unlikely(all->owed_gap)) {
		append_gap(all);
		all->owed_gap = false;
	}
	return all->full ? UNWIND_UPCALL_DEPTH : visit.reason;
}

/* The fast loop knows no ranges. It stops at generated code, but a range may be an object's. */
static noinline bool run_past_ranges(struct vunwind_runtimes *all, struct vunwind_frame *frame,
				     u64 stop)
{
	struct vunwind_slot *slot = all->walk->slot;
	u32 first = READ_ONCE(slot->nr), end, i;
	struct vunwind_frame before = *frame;
	bool root = vunwind_fast_until(all->walk, frame, stop);

	end = vunwind_min(READ_ONCE(slot->nr), all->walk->max_frames);
	for (i = first; i < end; i++) {
		if (owner_of(all, slot->frames[i])) {
			WRITE_ONCE(slot->nr, first);
			*frame = before;
			all->overran = true;
			return false;
		}
	}
	return root;
}

/* Takes a hasty walk to the next frame that needs a visit. Returns a reason. */
static int hurry(struct vunwind_runtimes *all, struct vunwind_frame *frame)
{
	bool root = false;
	u64 stop;

	if (all->has_ranges && owner_of(all, vunwind_frame_address(frame)))
		return 0;

	stop = next_anchor(all, frame);
	if (stop - frame->regs[VUNWIND_SP] < NEAR_ANCHOR)
		return 0;
	if (!all->has_ranges)
		root = vunwind_fast_until(all->walk, frame, stop);
	else if (!all->overran)
		root = run_past_ranges(all, frame, stop);
	return root ? UNWIND_UPCALL_ROOT : vunwind_check_hastily(all->walk, frame);
}

/* A callback with neither an anchor nor a range is not called again. */
static bool must_be_careful(const struct vunwind_runtimes *all)
{
	const struct vunwind_client *rt;

	for (rt = all->each; rt < all->limit; rt++)
		if (rt->callback && !(rt->promises & UNWIND_UPCALL_PROMISE_FEW_REGS) &&
		    (rt->ctx.anchor || rt->nr_ranges))
			return true;
	return all->wary;
}

static int walk_on(struct vunwind_runtimes *all, struct vunwind_frame *frame)
{
	struct vunwind_frame spare, *caller = &spare;
	struct vunwind_walk *walk = all->walk;

	walk->careful = must_be_careful(all);
	while (walk->visits++ < VUNWIND_MAX_VISITS) {
		struct vunwind_frame *callee = frame;
		int reason = visit_frame(all, frame, caller);

		if (reason)
			return reason;
		frame = caller;
		caller = callee;
		if (frame->guessed)
			walk->slot->status |= UNWIND_UPCALL_MISC_GUESSED;
		walk->careful = walk->careful && must_be_careful(all);
		reason = walk->careful ? 0 : hurry(all, frame);
		if (reason)
			return reason;
	}
	return UNWIND_UPCALL_DEPTH;
}

static void enter_walk(void *arg)
{
	struct vunwind_runtimes *all = arg;

	all->reason = walk_on(all, all->frame);
}

/* Lets a runtime add the frames that a broken walk did not get to. */
static void end(struct vunwind_client *rt, int reason)
{
	struct vunwind_runtimes *all = rt->all;

	rt->ctx.valid = 0;
	rt->ctx.flags = 0;
	rt->ctx.cfa = 0;
	if (call(rt, UNWIND_UPCALL_EVENT_END, NULL) != UNWIND_UPCALL_ADDED ||
	    rt->next == all->staged)
		return;
	vunwind_stage_first(rt, vunwind_marker(reason));
	all->staged_gap = true;
	vunwind_commit_staged(rt);
}

/* Deals with anchors that the walk never came to. Takes why it ended, and may change that. */
static int end_all(struct vunwind_runtimes *all, int reason)
{
	struct vunwind_client *rt;

	all->full |= reason == UNWIND_UPCALL_DEPTH;
	while (!all->full && (rt = next_anchored(all, 0, ~0ULL))) {
		if (reason == UNWIND_UPCALL_ROOT)
			append_gap(all);
		else
			end(rt, reason);
		silence(rt);
	}
	return all->full ? UNWIND_UPCALL_DEPTH : reason;
}

static void begin_all(struct vunwind_runtimes *all, const struct vunwind_frame *frame)
{
	u32 nr = vunwind_min(READ_ONCE(all->walk->slot->nr_runtimes), UNWIND_UPCALL_MAX_RUNTIMES);
	struct vunwind_client *rt;
	u32 i;

	all->full = false;
	all->owed_gap = false;
	all->has_ranges = false;
	all->overran = false;
	all->errno_offset = 0;
	all->limit = &all->each[nr];

	for (i = 0; i < nr; i++)
		load_runtime(all, i);
	for (rt = all->each; rt < all->limit; rt++)
		if (rt->callback)
			begin(rt, frame);
}

int vunwind_runtimes_walk(struct vunwind_runtimes *all, struct vunwind_frame *frame)
{
	struct vunwind_walk *walk = all->walk;
	int fault;

	begin_all(all, frame);
	all->frame = frame;
	fault = vunwind_attempt(walk, enter_walk, all);
	if (!walk->careful && (fault || vunwind_is_dead_end(all->reason))) {
		all->wary = true;
		return 0;
	}
	return end_all(all, fault ?: all->reason);
}
