// SPDX-License-Identifier: GPL-2.0
/*
 * The walk in a process that has registered runtimes.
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

#include "vunwind.h"

/* Frames that a runtime hides cost no depth, so the walk needs its own bound. */
#define MAX_VISITS		(4 * UNWIND_UPCALL_MAX_DEPTH)

/* In place of a reason: nobody has tried to step the frame yet. */
#define NOT_STEPPED		(-1)

#define SP_AND_PC		(VUNWIND_REG(VUNWIND_SP) | VUNWIND_REG(VUNWIND_PC))

#pragma GCC visibility push(hidden)
int vunwind_call(struct unwind_upcall_context *ctx, u64 callback);
#pragma GCC visibility pop

struct mixed_walk;

/**
 * struct runtime - one registration, during one walk
 * @ctx: what its callback sees; first, so that the helpers can find the rest
 * @mixed: the walk
 * @callback: 0 once it is not to be called again
 * @arg: its argument
 * @ranges: the address of its ranges
 * @nr_ranges: how many there are
 * @low: the start of the first
 * @high: the end of the last
 * @range: the range that was read last
 * @range_index: the index of that
 * @result: what the callback returned
 */
struct runtime {
	struct unwind_upcall_context ctx;
	struct mixed_walk *mixed;
	u64 callback;
	u64 arg;
	u64 ranges;
	u32 nr_ranges;
	u64 low;
	u64 high;
	struct unwind_upcall_range range;
	u32 range_index;
	int result;
};

/**
 * struct mixed_walk - one walk
 * @walk: the native walker's state
 * @visits: frames and anchors so far
 * @staged: frames that the running callback has emitted
 * @staged_gap: one of them is a marker
 * @staged_over: it has emitted more than there is room for
 * @full: the result lacks a frame for want of room
 * @owed_gap: a runtime was lost before there was a frame to put a marker after
 * @fpu_ready: the FPU is saved, and in the state that a function expects
 * @errno_offset: the operand for saving it
 * @nr: the length of @runtimes
 * @runtimes: in order of registration
 */
struct mixed_walk {
	struct vunwind_walk *walk;
	u32 visits;
	u32 staged;
	bool staged_gap;
	bool staged_over;
	bool full;
	bool owed_gap;
	bool fpu_ready;
	u64 errno_offset;
	u32 nr;
	struct runtime runtimes[UNWIND_UPCALL_MAX_RUNTIMES];
};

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

static void append(struct mixed_walk *mixed, u64 address)
{
	if (!vunwind_emit(mixed->walk, address))
		mixed->full = true;
}

static void append_gap(struct mixed_walk *mixed)
{
	mixed->walk->slot->status |= UNWIND_UPCALL_MISC_GAP;
	append(mixed, vunwind_marker(UNWIND_UPCALL_RUNTIME));
}

static int stage(struct mixed_walk *mixed, u64 address)
{
	struct vunwind_slot *slot = mixed->walk->slot;
	u64 index = (u64)READ_ONCE(slot->nr) + mixed->staged;

	if (index >= mixed->walk->max_frames) {
		mixed->staged_over = true;
		return -ENOSPC;
	}
	slot->frames[index] = address;
	mixed->staged++;
	return 0;
}

/* Puts @address before the staged frames, the last of which may have to go. */
static void stage_first(struct mixed_walk *mixed, u64 address)
{
	struct vunwind_slot *slot = mixed->walk->slot;
	u64 end = (u64)READ_ONCE(slot->nr) + mixed->staged;
	u64 i;

	for (i = end - mixed->staged; i < end && i < mixed->walk->max_frames; i++) {
		u64 next = slot->frames[i];

		slot->frames[i] = address;
		address = next;
	}
	stage(mixed, address);
}

static void commit_staged(const struct runtime *rt)
{
	struct mixed_walk *mixed = rt->mixed;
	struct vunwind_slot *slot = mixed->walk->slot;

	if (rt->ctx.flags & UNWIND_UPCALL_FRAME_GUESSED)
		slot->status |= UNWIND_UPCALL_MISC_GUESSED;
	if (mixed->staged_gap)
		slot->status |= UNWIND_UPCALL_MISC_GAP;
	mixed->full |= mixed->staged_over;
	/* The kernel takes nr frames from an abandoned walk. */
	barrier();
	WRITE_ONCE(slot->nr, slot->nr + mixed->staged);
}

static int context_read(struct runtime *rt, void *dst, u64 addr, u64 len)
{
	int reason = vunwind_read(rt->mixed->walk, dst, addr, len);

	/* The read's own recovery took a blow that was meant for the callback. */
	if (reason == UNWIND_UPCALL_TIMEOUT)
		__builtin_trap();
	return reason ? -EFAULT : 0;
}

static int context_emit(struct runtime *rt, u64 address)
{
	if (rt->ctx.event == UNWIND_UPCALL_EVENT_BEGIN)
		return -EINVAL;
	return stage(rt->mixed, address);
}

static int context_gap(struct runtime *rt, u32 reason)
{
	int err;

	if (reason != UNWIND_UPCALL_RUNTIME && reason != UNWIND_UPCALL_NAMES_FULL)
		return -EINVAL;
	err = context_emit(rt, vunwind_marker(reason));
	if (!err)
		rt->mixed->staged_gap = true;
	return err;
}

static void describe_frame(struct runtime *rt, const struct vunwind_frame *frame, u64 cfa)
{
	struct unwind_upcall_context *ctx = &rt->ctx;
	unsigned int i;

	for (i = 0; i < VUNWIND_NR_REGS; i++)
		ctx->regs[i] = frame->regs[i];
	ctx->valid = frame->valid;
	if (!frame->exact)
		ctx->valid &= VUNWIND_CALLEE_SAVED | SP_AND_PC;
	ctx->flags = frame->exact ? UNWIND_UPCALL_FRAME_EXACT_PC : 0;
	ctx->cfa = cfa;
}

static void enter_callback(void *arg)
{
	struct runtime *rt = arg;
	struct vunwind_slot *slot = rt->mixed->walk->slot;

	WRITE_ONCE(slot->runtime, rt - rt->mixed->runtimes + 1);
	rt->result = vunwind_call(&rt->ctx, rt->callback);
	WRITE_ONCE(slot->runtime, 0);
}

static void touch_errno(void *offset)
{
	u32 value;

	asm volatile("movl %%fs:(%1), %0" : "=r" (value) : "r" (offset));
}

static bool prepare_fpu(struct mixed_walk *mixed)
{
	if (mixed->fpu_ready)
		return true;
	/* The kernel saves errno too, but will not page it in. */
	if (mixed->errno_offset)
		vunwind_try(mixed->walk->slot, touch_errno, (void *)mixed->errno_offset);
	mixed->fpu_ready = !vunwind_service(VUNWIND_SERVICE_SAVE_FPU, mixed->errno_offset);
	return mixed->fpu_ready;
}

/* Returns the callback's result, and leaves its frames staged. */
static int call(struct runtime *rt, u32 event)
{
	struct mixed_walk *mixed = rt->mixed;
	struct vunwind_slot *slot = mixed->walk->slot;

	mixed->staged = 0;
	mixed->staged_gap = false;
	mixed->staged_over = false;
	if (!prepare_fpu(mixed))
		return UNWIND_UPCALL_FAILED;

	rt->ctx.event = event;
	rt->ctx.arg = rt->arg;
	if (!vunwind_try(slot, enter_callback, rt))
		return rt->result;

	WRITE_ONCE(slot->runtime, 0);
	mixed->fpu_ready = false;
	return UNWIND_UPCALL_FAILED;
}

/* Its marker is the caller's business. */
static void silence(struct runtime *rt)
{
	rt->callback = 0;
	rt->ctx.anchor = 0;
}

static bool read_range(struct runtime *rt, u32 index)
{
	rt->range_index = index;
	if (!vunwind_read(rt->mixed->walk, &rt->range,
			  rt->ranges + (u64)index * sizeof(rt->range), sizeof(rt->range)))
		return true;

	rt->low = 0;
	rt->high = 0;
	rt->mixed->owed_gap = true;
	return false;
}

/* Looks for @pc in the runtime's ranges, and leaves a match in rt->range. */
static bool find_range(struct runtime *rt, u64 pc)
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

static void load_ranges(struct runtime *rt)
{
	if (!rt->nr_ranges || !read_range(rt, 0))
		return;
	rt->low = rt->range.start;
	if (rt->nr_ranges == 1 || read_range(rt, rt->nr_ranges - 1))
		rt->high = rt->range.end;
}

static void load_runtime(struct mixed_walk *mixed, struct runtime *rt,
			 const struct vunwind_runtime *from)
{
	*rt = (struct runtime) {
		.ctx.size	= sizeof(rt->ctx),
		.mixed		= mixed,
		.callback	= READ_ONCE(from->callback),
		.arg		= READ_ONCE(from->arg),
		.ranges		= READ_ONCE(from->ranges),
		.nr_ranges	= READ_ONCE(from->nr_ranges),
	};
	rt->ctx.read = (u64)context_read;
	rt->ctx.emit = (u64)context_emit;
	rt->ctx.gap = (u64)context_gap;
	if (!mixed->errno_offset)
		mixed->errno_offset = READ_ONCE(from->errno_offset);
	if (READ_ONCE(from->flags) & VUNWIND_RUNTIME_RETIRED) {
		silence(rt);
		mixed->owed_gap = true;
	}
	load_ranges(rt);
}

static void begin(struct runtime *rt, const struct vunwind_frame *frame)
{
	if (!rt->callback)
		return;
	describe_frame(rt, frame, 0);
	rt->ctx.flags |= UNWIND_UPCALL_FRAME_INNERMOST;
	if (call(rt, UNWIND_UPCALL_EVENT_BEGIN) != UNWIND_UPCALL_DECLINED) {
		silence(rt);
		rt->mixed->owed_gap = true;
	}
}

/* Takes the caller's registers from a callback, if they make progress. */
static bool take_step(struct visit *visit, const struct unwind_upcall_context *ctx)
{
	const struct vunwind_frame *frame = visit->frame;
	struct vunwind_frame *caller = &visit->caller;
	unsigned int i;

	if ((ctx->valid & SP_AND_PC) != SP_AND_PC)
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

static void place_native(struct mixed_walk *mixed, struct visit *visit)
{
	if (!visit->placed)
		append(mixed, visit->shown);
	visit->placed = true;
}

/* Calls the runtime about the frame, and does what it says. */
static void offer(struct runtime *rt, struct visit *visit, u32 event)
{
	struct mixed_walk *mixed = rt->mixed;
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
			stage_first(mixed, visit->shown);
		break;
	case UNWIND_UPCALL_OUTERMOST:
		visit->reason = UNWIND_UPCALL_ROOT;
		break;
	case UNWIND_UPCALL_REPLACED:
	case UNWIND_UPCALL_STEPPED:
		break;
	default:
		silence(rt);
		place_native(mixed, visit);
		append_gap(mixed);
		return;
	}
	visit->placed = true;
	commit_staged(rt);
}

static void offer_by_code(struct mixed_walk *mixed, struct visit *visit)
{
	u64 pc = vunwind_frame_address(visit->frame);
	struct runtime *rt = mixed->runtimes, *limit = rt + mixed->nr;

	while (rt < limit && !find_range(rt, pc))
		rt++;
	if (rt == limit)
		return;

	if (rt->range.frame)
		visit->shown = rt->range.frame;
	if (rt->range.sframe) {
		visit->reason = vunwind_step_sframe(mixed->walk, &visit->caller, rt->range.sframe,
						    rt->range.sframe_size, &visit->cfa);
		if (visit->reason == UNWIND_UPCALL_NO_TABLE)
			visit->reason = NOT_STEPPED;
	}
	if (visit->reason == NOT_STEPPED && rt->range.flags & UNWIND_UPCALL_RANGE_NATIVE)
		visit->reason = vunwind_step(mixed->walk, &visit->caller, &visit->cfa);

	if (rt->callback) {
		rt->ctx.range = rt->range_index;
		offer(rt, visit, UNWIND_UPCALL_EVENT_CODE);
	}
}

/* The runtime with the lowest anchor from @start up to @end, or NULL. */
static struct runtime *next_anchored(struct mixed_walk *mixed, u64 start, u64 end)
{
	struct runtime *rt, *found = NULL;

	for (rt = mixed->runtimes; rt < mixed->runtimes + mixed->nr; rt++) {
		u64 anchor = rt->ctx.anchor;

		if (rt->callback && anchor && anchor >= start && anchor < end) {
			found = rt;
			end = anchor;
		}
	}
	return found;
}

static bool exhausted(struct mixed_walk *mixed)
{
	if (++mixed->visits > MAX_VISITS)
		mixed->full = true;
	return mixed->full;
}

static void offer_by_anchor(struct mixed_walk *mixed, struct visit *visit)
{
	struct runtime *rt;

	while ((rt = next_anchored(mixed, visit->frame->regs[VUNWIND_SP], visit->cfa))) {
		if (exhausted(mixed))
			return;
		rt->ctx.anchor = 0;
		offer(rt, visit, UNWIND_UPCALL_EVENT_ANCHOR);
	}
}

/* Emits all that stands for @frame, and turns it into its caller. */
static int visit_frame(struct mixed_walk *mixed, struct vunwind_frame *frame, bool innermost)
{
	struct visit visit = {
		.frame	= frame,
		.caller	= *frame,
		.shown	= vunwind_frame_address(frame),
		.reason	= NOT_STEPPED,
		.innermost = innermost,
	};

	offer_by_code(mixed, &visit);
	if (visit.reason == NOT_STEPPED)
		visit.reason = vunwind_step(mixed->walk, &visit.caller, &visit.cfa);
	offer_by_anchor(mixed, &visit);
	place_native(mixed, &visit);
	if (mixed->owed_gap)
		append_gap(mixed);
	mixed->owed_gap = false;

	if (exhausted(mixed))
		return UNWIND_UPCALL_DEPTH;
	if (visit.reason)
		return visit.reason;
	if (visit.caller.guessed)
		mixed->walk->slot->status |= UNWIND_UPCALL_MISC_GUESSED;
	*frame = visit.caller;
	return 0;
}

/* Lets a runtime add the frames that a broken walk did not get to. */
static void end(struct runtime *rt, int reason)
{
	struct mixed_walk *mixed = rt->mixed;

	rt->ctx.valid = 0;
	rt->ctx.flags = 0;
	rt->ctx.cfa = 0;
	if (call(rt, UNWIND_UPCALL_EVENT_END) != UNWIND_UPCALL_ADDED || !mixed->staged)
		return;
	stage_first(mixed, vunwind_marker(reason));
	mixed->staged_gap = true;
	commit_staged(rt);
}

/* Deals with anchors that the walk never came to. */
static int finish(struct mixed_walk *mixed, int reason)
{
	struct runtime *rt;

	while (!mixed->full && (rt = next_anchored(mixed, 0, ~0ULL))) {
		if (reason == UNWIND_UPCALL_ROOT)
			append_gap(mixed);
		else
			end(rt, reason);
		silence(rt);
	}
	return mixed->full ? UNWIND_UPCALL_DEPTH : reason;
}

int vunwind_runtime_walk(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	struct mixed_walk mixed;
	int reason;
	u32 i;

	/* The runtimes are most of it, and most of them are not in use. */
	__builtin_memset(&mixed, 0, offsetof(struct mixed_walk, runtimes));
	mixed.walk = walk;
	mixed.nr = vunwind_min(READ_ONCE(walk->slot->nr_runtimes), UNWIND_UPCALL_MAX_RUNTIMES);

	for (i = 0; i < mixed.nr; i++)
		load_runtime(&mixed, &mixed.runtimes[i], &walk->slot->runtimes[i]);
	for (i = 0; i < mixed.nr; i++)
		begin(&mixed.runtimes[i], frame);

	reason = visit_frame(&mixed, frame, true);
	while (!reason)
		reason = visit_frame(&mixed, frame, false);
	return finish(&mixed, reason);
}
