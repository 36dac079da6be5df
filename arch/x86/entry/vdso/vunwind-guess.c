// SPDX-License-Identifier: GPL-2.0
/*
 * Stepping through code that no table covers.
 *
 * Some of it leaves no doubt: a PLT entry, the last instructions before a
 * return, the code that starts a process or a thread. The rest is guesswork,
 * chiefly by frame pointer. A guess stands only if it yields an address that a
 * call can have pushed, and the frame then says that it was guessed.
 */
#include "vunwind-step.h"

/* How many words a C library's start-up code may keep on the stack. */
#define MAX_START_WORDS		32
/* How far into a function without a frame we look for the interrupted address. */
#define MAX_LEAF_SIZE		512
/* How large we take a function to be at most, and through how many thunks it is called. */
#define MAX_FUNCTION_SIZE	(16 << 10)
#define MAX_THUNKS		4
/* Limits on a realigned frame. */
#define MIN_ALIGNMENT		32
#define MAX_ALIGNMENT		256
#define MAX_PUSHES		6

/* In place of a reason: try the next way. */
#define UNDECIDED		(-1)

bool vunwind_plausible(struct vunwind_walk *walk, u64 ret, u64 *target)
{
	const struct vunwind_code *code = vunwind_code_at(walk, ret);

	*target = 0;
	if (!code)
		return false;
	if (code->map.flags & VUNWIND_MAP_UPROBES)
		return ret == code->map.start;
	return vunwind_follows_call(code, ret, target) || vunwind_is_planted(code, ret) ||
	       vunwind_is_thread_start(code, ret);
}

static bool holds_return(struct vunwind_walk *walk, u64 addr, u64 *ret, u64 *target)
{
	/* Spare the kernel the question for a pointer into this very stack. */
	return vunwind_load(walk, addr, ret) &&
	       (*ret < walk->data_start || *ret >= walk->data_end) &&
	       vunwind_plausible(walk, *ret, target);
}

/* Makes @frame the caller whose return address, @ret, is at @addr. */
static int guessed(struct vunwind_frame *frame, u64 addr, u64 ret, u32 kept)
{
	frame->regs[VUNWIND_SP] = addr + 8;
	frame->regs[VUNWIND_PC] = ret;
	frame->valid = (frame->valid & kept) | VUNWIND_SP_PC;
	frame->exact = false;
	if (frame->guessed < 0xff)
		frame->guessed++;
	return 0;
}

/* The first word from @addr on, and below @end, that holds a return address. */
static u64 scan(struct vunwind_walk *walk, u64 addr, u64 end, u64 *ret)
{
	u64 target;

	for (; addr < end; addr += 8)
		if (holds_return(walk, addr, ret, &target))
			return addr;
	return 0;
}

/* Whether @sp is so near the process's first that it can only be start-up code's. */
static bool near_start(const struct vunwind_walk *walk, u64 sp)
{
	return walk->slot->start_stack + 16 - sp <= MAX_START_WORDS * 8ULL;
}

/* A frame is outermost if no return address is left above it. */
static bool is_root(struct vunwind_walk *walk, u64 pc, u64 sp)
{
	const struct vunwind_code *code;
	u64 ret;

	if (near_start(walk, sp))
		return !scan(walk, sp, walk->slot->start_stack, &ret);
	code = vunwind_code_at(walk, pc);
	return code && vunwind_is_thread_start(code, pc);
}

/* Returns UNDECIDED if the instructions ahead do not tell. */
static int by_trace(struct vunwind_walk *walk, struct vunwind_frame *frame,
		    const struct vunwind_code *code)
{
	struct vunwind_row row;
	enum vunwind_trace end = vunwind_trace(code, frame, &row);
	u64 ret = 0, target, cfa;
	bool called;
	int reason;

	if (end == VUNWIND_TRACE_LOST)
		return UNDECIDED;
	if (end == VUNWIND_TRACE_CHILD)
		return UNWIND_UPCALL_ROOT;
	/* Compiled code may return to an interpreter, which made no call. */
	called = holds_return(walk, frame->regs[VUNWIND_SP] + row.cfa.offset - 8, &ret, &target);
	if (!called && !vunwind_code_at(walk, ret))
		return UNDECIDED;

	reason = vunwind_apply(walk, frame, &row, &cfa);
	if (end == VUNWIND_TRACE_PROLOGUE || !called)
		frame->guessed = 1;
	return reason;
}

/* Where the function at @addr ends by its table, or 0 if it has none. */
static u64 function_end(struct vunwind_walk *walk, struct vunwind_code *code, u64 addr)
{
	struct vunwind_row row;

	if (vunwind_object_try_open(walk, code) || !(code->map.flags & VUNWIND_MAP_OBJECT) ||
	    vunwind_object_find(walk, code, addr, &row))
		return 0;
	return row.function_end;
}

/* Whether a call of @target can have come to @pc, which no table covers. */
static bool may_lead_to(struct vunwind_walk *walk, u64 target, u64 pc)
{
	struct vunwind_range here = { pc - vunwind_min(pc, MAX_FUNCTION_SIZE), pc + 1 };
	unsigned int i;

	for (i = 0; i <= MAX_THUNKS; i++) {
		struct vunwind_code *code = vunwind_code_at(walk, target);
		u64 end, next;

		if (!code)
			break;
		end = function_end(walk, code, target);
		if (!end && pc - target < MAX_FUNCTION_SIZE)
			return true;
		next = vunwind_thunk_target(walk, code, target);
		if (!next) {
			/* Only a tail call is left, or a jump to a cold part. */
			end = end ? vunwind_min(end, target + MAX_FUNCTION_SIZE) :
				    target + MAX_LEAF_SIZE;
			return vunwind_may_jump(code, (struct vunwind_range){ target, end }, here);
		}
		target = next;
	}
	return false;
}

/*
 * An interrupted function may have pushed nothing, and then bp is still its
 * caller's. The top of the stack holds a return address, and either it is
 * aligned as the ABI wants it on entry, or that call was to just before here.
 * But it may be one that an earlier call left, in room that is not yet written.
 */
static bool by_top(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	u64 sp = frame->regs[VUNWIND_SP], pc = frame->regs[VUNWIND_PC], ret, target;

	if (!holds_return(walk, sp, &ret, &target))
		return false;
	if (sp % 16 != 8 && (!target || pc - target >= MAX_LEAF_SIZE))
		return false;
	if (target && !may_lead_to(walk, target, pc))
		return false;
	return !guessed(frame, sp, ret, VUNWIND_CALLEE_SAVED);
}

/*
 * Where the return address @ret of the frame at @bp really is. Having realigned
 * the stack, gcc pushes a copy of it, then bp, and soon after that the CFA. gas
 * writes no SFrame for such a function before version 3.
 */
static u64 return_slot(struct vunwind_walk *walk, u64 sp, u64 bp, u64 ret)
{
	u64 at, cfa, original;

	if ((bp + 16) % MIN_ALIGNMENT)
		return bp + 8;
	for (at = bp - 8; at >= sp && bp - at <= MAX_PUSHES * 8ULL; at -= 8)
		if (vunwind_load(walk, at, &cfa) && cfa - (bp + 24) < MAX_ALIGNMENT &&
		    vunwind_load(walk, cfa - 8, &original) && original == ret)
			return cfa - 8;
	return bp + 8;
}

/* Whether the frame at @bp has a caller's frame above it, as far as a glance tells. */
static bool is_linked(struct vunwind_walk *walk, u64 bp)
{
	u64 next = vunwind_u64(bp), ret;

	return next > bp && !(next % 8) && vunwind_load(walk, next + 8, &ret) &&
	       vunwind_code_at(walk, ret);
}

/*
 * One sign that bp is a frame pointer is a call before the return address, and
 * one that it lies further up this stack. A chain makes up for the lack of either:
 * an interpreter pushes a return address and jumps, and Go switches stacks.
 */
static bool by_frame_pointer(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	u64 sp = frame->regs[VUNWIND_SP], bp = frame->regs[VUNWIND_BP], ret = 0, target;
	bool nearby, called;

	if (!(frame->valid & VUNWIND_REG(VUNWIND_BP)) || !bp || bp % 8 ||
	    !vunwind_readable(walk, bp, 16))
		return false;
	/* What lies below sp on the same stack is left over from calls that have returned. */
	if (!frame->guessed && bp < sp && sp < walk->data_end)
		return false;
	nearby = frame->guessed ||
		 (bp >= sp && (sp >= walk->data_start || vunwind_readable(walk, sp, bp - sp)));
	called = holds_return(walk, bp + 8, &ret, &target);
	if (!called && (!nearby || !vunwind_code_at(walk, ret)))
		return false;
	if (!(nearby && called) && frame->guessed < 2 && !is_linked(walk, bp))
		return false;

	frame->regs[VUNWIND_BP] = vunwind_u64(bp);
	return !guessed(frame, return_slot(walk, sp, bp, ret), ret, VUNWIND_REG(VUNWIND_BP));
}

/*
 * musl calls main(), and a thread's function, from code with neither tables nor
 * a frame pointer. Its caller is the root, and the first return address above.
 */
static bool by_root(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	u64 sp = frame->regs[VUNWIND_SP], end = sp + MAX_START_WORDS * 8ULL, ret, addr;

	if (!vunwind_readable(walk, sp, 8))
		return false;
	addr = scan(walk, sp, vunwind_min(end, walk->data_end), &ret);
	return addr && is_root(walk, ret, addr + 8) && !guessed(frame, addr, ret, 0);
}

/*
 * A uretprobe returns to a trampoline that pushes three registers, makes a
 * system call, which puts the return address in place of the first, pops the
 * other two and returns. It cannot be read, so go by the offset.
 */
static int from_trampoline(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 start)
{
	u64 offset = frame->regs[VUNWIND_PC] - start;
	u64 pushed = offset < 4 ? offset : offset < 15 ? 3 : 17 - offset;

	if (offset > 16)
		return UNWIND_UPCALL_NO_TABLE;
	frame->regs[VUNWIND_SP] += 8 * pushed;
	frame->regs[VUNWIND_PC] = start;
	frame->valid &= VUNWIND_CALLEE_SAVED | VUNWIND_SP_PC;
	frame->exact = false;
	if (offset >= 13 &&
	    !vunwind_load(walk, frame->regs[VUNWIND_SP] - 8, &frame->regs[VUNWIND_PC]))
		return UNWIND_UPCALL_BAD_STACK;
	return 0;
}

/* Returns UNDECIDED unless the frame's being interrupted makes a difference. */
static int from_interrupted(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	const struct vunwind_code *code = vunwind_code_at(walk, frame->regs[VUNWIND_PC]);
	int ret = UNDECIDED;

	if (code && (code->map.flags & VUNWIND_MAP_UPROBES))
		return from_trampoline(walk, frame, code->map.start);
	if (code)
		ret = by_trace(walk, frame, code);
	return ret == UNDECIDED && by_top(walk, frame) ? 0 : ret;
}

/* Returns UNDECIDED unless the caller is a stub whose frame we know. */
static int from_stub(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	const struct vunwind_code *code = vunwind_code_at(walk, frame->regs[VUNWIND_PC]);

	if (!code || !(code->map.flags & VUNWIND_MAP_OBJECT) ||
	    !vunwind_is_crt_tail(code, frame->regs[VUNWIND_PC]))
		return UNDECIDED;
	return by_trace(walk, frame, code);
}

int vunwind_guess(struct vunwind_walk *walk, struct vunwind_frame *frame, int reason)
{
	u64 sp = frame->regs[VUNWIND_SP];
	int ret;

	if (is_root(walk, frame->regs[VUNWIND_PC], sp))
		return UNWIND_UPCALL_ROOT;
	ret = frame->exact ? from_interrupted(walk, frame) : from_stub(walk, frame);
	if (ret != UNDECIDED)
		return ret;

	/* By the ABI, a chain of frame pointers ends in zero. */
	if (frame->guessed > 1 && (frame->valid & VUNWIND_REG(VUNWIND_BP)) &&
	    !frame->regs[VUNWIND_BP] && !near_start(walk, sp))
		return UNWIND_UPCALL_ROOT;
	return by_frame_pointer(walk, frame) || by_root(walk, frame) ? 0 : reason;
}
