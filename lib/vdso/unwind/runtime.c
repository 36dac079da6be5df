// SPDX-License-Identifier: GPL-2.0
/*
 * The part that registered runtimes have in a walk.
 *
 * Each native frame is offered to the runtime whose range holds its pc, then
 * stepped, then offered to those whose anchor it holds. What a callback emits
 * is staged behind the result and joins it only when the callback has returned,
 * so one that is abandoned leaves nothing half done.
 *
 * A callback runs under vunwind_try(), below these functions' own frames. It
 * can write all of their state, but so it can the rest of its process.
 */
#include <asm-generic/errno-base.h>

#include "recover.h"
#include "runtime.h"

/* In place of a reason: nobody has tried to step the frame yet. */
#define NOT_STEPPED		(-1)

/**
 * struct visit - the work on one native frame
 * @frame: its registers
 * @caller: its caller's, once @reason is 0
 * @cfa: its CFA, or 0
 * @shown: the address that stands for it in the result
 * @reason: how stepping it went, or NOT_STEPPED
 * @innermost: the thread was sampled in it
 * @placed: it is in the result, or something stands in its place
 */
struct visit {
	const struct vunwind_frame *frame;
	struct vunwind_frame caller;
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

static int stage(struct vunwind_runtimes *all, u64 address)
{
	struct vunwind_slot *slot = all->walk->slot;
	u64 index = (u64)READ_ONCE(slot->nr) + all->staged;

	if (index >= all->walk->max_frames) {
		all->staged_over = true;
		return -ENOSPC;
	}
	slot->frames[index] = address;
	all->staged++;
	return 0;
}

/* Puts @address before the staged frames, the last of which may have to go. */
static void stage_first(struct vunwind_runtimes *all, u64 address)
{
	struct vunwind_slot *slot = all->walk->slot;
	u64 end = (u64)READ_ONCE(slot->nr) + all->staged;
	u64 i;

	for (i = end - all->staged; i < end && i < all->walk->max_frames; i++) {
		u64 next = slot->frames[i];

		slot->frames[i] = address;
		address = next;
	}
	stage(all, address);
}

static void commit_staged(const struct vunwind_client *rt)
{
	struct vunwind_runtimes *all = rt->all;
	struct vunwind_slot *slot = all->walk->slot;

	if (rt->ctx.flags & UNWIND_UPCALL_FRAME_GUESSED)
		slot->status |= UNWIND_UPCALL_MISC_GUESSED;
	if (all->staged_gap)
		slot->status |= UNWIND_UPCALL_MISC_GAP;
	all->full |= all->staged_over;
	/* The kernel takes nr frames from an abandoned walk. */
	barrier();
	WRITE_ONCE(slot->nr, slot->nr + all->staged);
}

static int context_read(struct vunwind_client *rt, void *dst, u64 addr, u64 len)
{
	int reason = vunwind_try_read(rt->all->walk, dst, addr, len);

	/* The read's own recovery took a blow that was meant for the callback. */
	if (reason == UNWIND_UPCALL_TIMEOUT)
		__builtin_trap();
	return reason ? -EFAULT : 0;
}

static int context_emit(struct vunwind_client *rt, u64 address)
{
	if (rt->ctx.event == UNWIND_UPCALL_EVENT_BEGIN)
		return -EINVAL;
	return stage(rt->all, address);
}

static int context_gap(struct vunwind_client *rt, u32 reason)
{
	int err;

	if (reason != UNWIND_UPCALL_RUNTIME && reason != UNWIND_UPCALL_NAMES_FULL)
		return -EINVAL;
	err = context_emit(rt, vunwind_marker(reason));
	if (!err)
		rt->all->staged_gap = true;
	return err;
}

static void describe_frame(struct vunwind_client *rt, const struct vunwind_frame *frame, u64 cfa)
{
	struct unwind_upcall_context *ctx = &rt->ctx;
	unsigned int i;

	for (i = 0; i < VUNWIND_NR_REGS; i++)
		ctx->regs[i] = frame->regs[i];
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

	WRITE_ONCE(slot->runtime, rt - rt->all->each + 1);
	rt->result = vunwind_call(&rt->ctx, rt->callback);
	WRITE_ONCE(slot->runtime, 0);
}

static void touch_errno(void *arg)
{
	const struct vunwind_runtimes *all = arg;

	vunwind_touch_tls(all->errno_offset);
}

static bool prepare_fpu(struct vunwind_runtimes *all)
{
	if (all->fpu_ready)
		return true;
	/* The kernel saves errno too, but will not page it in. */
	if (all->errno_offset)
		vunwind_try(all->walk->slot, touch_errno, all);
	all->fpu_ready = !vunwind_service(VUNWIND_SERVICE_SAVE_FPU, all->errno_offset);
	return all->fpu_ready;
}

/* Returns the callback's result, and leaves its frames staged. */
static int call(struct vunwind_client *rt, u32 event)
{
	struct vunwind_runtimes *all = rt->all;
	struct vunwind_slot *slot = all->walk->slot;

	all->staged = 0;
	all->staged_gap = false;
	all->staged_over = false;
	if (!prepare_fpu(all))
		return UNWIND_UPCALL_FAILED;

	rt->ctx.event = event;
	rt->ctx.arg = rt->arg;
	if (!vunwind_try(slot, enter_callback, rt))
		return rt->result;

	WRITE_ONCE(slot->runtime, 0);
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
	if (!vunwind_try_read(rt->all->walk, &rt->range,
			      rt->ranges + (u64)index * sizeof(rt->range), sizeof(rt->range)))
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
	if (!rt->nr_ranges || !read_range(rt, 0))
		return;
	rt->low = rt->range.start;
	if (rt->nr_ranges == 1 || read_range(rt, rt->nr_ranges - 1))
		rt->high = rt->range.end;
}

static void load_runtime(struct vunwind_runtimes *all, struct vunwind_client *rt,
			 const struct vunwind_runtime *from)
{
	*rt = (struct vunwind_client) {
		.ctx.size	= sizeof(rt->ctx),
		.all		= all,
		.callback	= READ_ONCE(from->callback),
		.arg		= READ_ONCE(from->arg),
		.ranges		= READ_ONCE(from->ranges),
		.nr_ranges	= READ_ONCE(from->nr_ranges),
	};
	rt->ctx.read = (u64)context_read;
	rt->ctx.emit = (u64)context_emit;
	rt->ctx.gap = (u64)context_gap;
	if (!all->errno_offset)
		all->errno_offset = READ_ONCE(from->errno_offset);
	if (READ_ONCE(from->flags) & VUNWIND_RUNTIME_RETIRED) {
		silence(rt);
		all->owed_gap = true;
	}
	load_ranges(rt);
}

static void begin(struct vunwind_client *rt, const struct vunwind_frame *frame)
{
	if (!rt->callback)
		return;
	describe_frame(rt, frame, 0);
	rt->ctx.flags |= UNWIND_UPCALL_FRAME_INNERMOST;
	if (call(rt, UNWIND_UPCALL_EVENT_BEGIN) != UNWIND_UPCALL_DECLINED) {
		silence(rt);
		rt->all->owed_gap = true;
	}
}

/* Takes the caller's registers from a callback, if they make progress. */
static bool take_step(struct visit *visit, const struct unwind_upcall_context *ctx)
{
	const struct vunwind_frame *frame = visit->frame;
	struct vunwind_frame *caller = &visit->caller;
	unsigned int i;

	if ((ctx->valid & VUNWIND_SP_PC) != VUNWIND_SP_PC)
		return false;
	if (ctx->regs[VUNWIND_PC] == frame->regs[VUNWIND_PC] &&
	    ctx->regs[VUNWIND_SP] == frame->regs[VUNWIND_SP])
		return false;

	for (i = 0; i < VUNWIND_NR_REGS; i++)
		caller->regs[i] = ctx->regs[i];
	caller->valid = ctx->valid & VUNWIND_ALL_REGS;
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
	result = call(rt, event);
	if (result == UNWIND_UPCALL_STEPPED && !take_step(visit, &rt->ctx))
		result = UNWIND_UPCALL_FAILED;

	switch (result) {
	case UNWIND_UPCALL_DECLINED:
		return;
	case UNWIND_UPCALL_ADDED:
		if (!visit->placed)
			stage_first(all, visit->shown);
		break;
	case UNWIND_UPCALL_OUTERMOST:
		visit->reason = UNWIND_UPCALL_ROOT;
		break;
	case UNWIND_UPCALL_REPLACED:
	case UNWIND_UPCALL_STEPPED:
		break;
	default:
		silence(rt);
		place_native(all, visit);
		append_gap(all);
		return;
	}
	visit->placed = true;
	commit_staged(rt);
}

static void offer_by_code(struct vunwind_runtimes *all, struct visit *visit)
{
	u64 pc = vunwind_frame_address(visit->frame);
	struct vunwind_client *rt = all->each, *limit = rt + all->nr;

	while (rt < limit && !find_range(rt, pc))
		rt++;
	if (rt == limit)
		return;

	if (rt->range.frame)
		visit->shown = rt->range.frame;
	if (rt->range.sframe) {
		visit->reason = vunwind_try_sframe(all->walk, &visit->caller, rt->range.sframe,
						   rt->range.sframe_size, &visit->cfa);
		if (visit->reason == UNWIND_UPCALL_NO_TABLE)
			visit->reason = NOT_STEPPED;
	}
	if (visit->reason == NOT_STEPPED && rt->range.flags & UNWIND_UPCALL_RANGE_NATIVE)
		visit->reason = vunwind_try_step(all->walk, &visit->caller, &visit->cfa);

	if (rt->callback) {
		rt->ctx.range = rt->range_index;
		offer(rt, visit, UNWIND_UPCALL_EVENT_CODE);
	}
}

/* The runtime with the lowest anchor from @start up to @end, or NULL. */
static struct vunwind_client *next_anchored(struct vunwind_runtimes *all, u64 start, u64 end)
{
	struct vunwind_client *rt, *found = NULL;

	for (rt = all->each; rt < all->each + all->nr; rt++) {
		u64 anchor = rt->ctx.anchor;

		if (rt->callback && anchor && anchor >= start && anchor < end) {
			found = rt;
			end = anchor;
		}
	}
	return found;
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

int vunwind_runtimes_visit(struct vunwind_runtimes *all, struct vunwind_frame *frame)
{
	struct visit visit = {
		.frame	= frame,
		.caller	= *frame,
		.shown	= vunwind_frame_address(frame),
		.reason	= NOT_STEPPED,
		.innermost = all->walk->visits == 1,
	};

	offer_by_code(all, &visit);
	if (visit.reason == NOT_STEPPED)
		visit.reason = vunwind_try_step(all->walk, &visit.caller, &visit.cfa);
	offer_by_anchor(all, &visit);
	place_native(all, &visit);
	if (all->owed_gap)
		append_gap(all);
	all->owed_gap = false;

	if (all->full)
		return UNWIND_UPCALL_DEPTH;
	if (visit.reason)
		return visit.reason;
	*frame = visit.caller;
	return 0;
}

/* Lets a runtime add the frames that a broken walk did not get to. */
static void end(struct vunwind_client *rt, int reason)
{
	struct vunwind_runtimes *all = rt->all;

	rt->ctx.valid = 0;
	rt->ctx.flags = 0;
	rt->ctx.cfa = 0;
	if (call(rt, UNWIND_UPCALL_EVENT_END) != UNWIND_UPCALL_ADDED || !all->staged)
		return;
	stage_first(all, vunwind_marker(reason));
	all->staged_gap = true;
	commit_staged(rt);
}

int vunwind_runtimes_end(struct vunwind_runtimes *all, int reason)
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

void vunwind_runtimes_begin(struct vunwind_runtimes *all, struct vunwind_walk *walk,
			    const struct vunwind_frame *frame)
{
	u32 i;

	/* The runtimes are most of it, and most of them are not in use. */
	__builtin_memset(all, 0, offsetof(struct vunwind_runtimes, each));
	all->walk = walk;
	all->nr = vunwind_min(READ_ONCE(walk->slot->nr_runtimes), UNWIND_UPCALL_MAX_RUNTIMES);

	for (i = 0; i < all->nr; i++)
		load_runtime(all, &all->each[i], &walk->slot->runtimes[i]);
	for (i = 0; i < all->nr; i++)
		begin(&all->each[i], frame);
}
