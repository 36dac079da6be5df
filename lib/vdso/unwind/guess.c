// SPDX-License-Identifier: GPL-2.0
/*
 * Stepping through code that no table covers.
 *
 * Some of it leaves no doubt: a PLT entry, the last instructions before a
 * return, the code that starts a process or a thread. The rest is guesswork,
 * chiefly by frame pointer. A guess stands only if it yields an address that a
 * call can have pushed, and the frame then says that it was guessed.
 */
#include "apply.h"
#include "code.h"
#include "frame-pointer.h"
#include "guess.h"
#include "object.h"
#include "trace.h"

/* How many words a C library's start-up code may keep on the stack. */
#define MAX_START_WORDS		32
/* How far into a function without a frame we look for the interrupted address. */
#define MAX_LEAF_SIZE		512
/* How large we take a function to be at most, and through how many thunks it is called. */
#define MAX_FUNCTION_SIZE	(16 << 10)
#define MAX_THUNKS		4

/* In place of a reason: try the next way. */
#define UNDECIDED		(-1)

/* The first word from @addr on, and below @end, that holds a return address. */
static u64 scan(struct vunwind_walk *walk, u64 addr, u64 end, u64 *ret)
{
	u64 target;

	for (; addr < end; addr += 8)
		if (vunwind_holds_return(walk, addr, ret, &target))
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
	u64 sp = frame->regs[VUNWIND_SP], ret = 0, target, cfa;
	bool called;
	int reason;

	if (end == VUNWIND_TRACE_LOST)
		return UNDECIDED;
	if (end == VUNWIND_TRACE_CHILD)
		return UNWIND_UPCALL_ROOT;
	/* Compiled code may return to an interpreter, which made no call. */
	called = vunwind_holds_return(walk, sp + row.cfa.offset - VUNWIND_RA_SIZE, &ret, &target);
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
 * An interrupted function may have pushed nothing, and then fp is still its
 * caller's. The top of the stack holds a return address, and either it is
 * aligned as the ABI wants it on entry, or that call was to just before here.
 * But it may be one that an earlier call left, in room that is not yet written.
 */
static bool by_top(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	u64 sp = frame->regs[VUNWIND_SP], pc = frame->regs[VUNWIND_PC], ret, target;

	if (!vunwind_holds_return(walk, sp, &ret, &target))
		return false;
	if ((sp + VUNWIND_RA_SIZE) % VUNWIND_STACK_ALIGN &&
	    (!target || pc - target >= MAX_LEAF_SIZE))
		return false;
	if (target && !may_lead_to(walk, target, pc))
		return false;
	vunwind_take_guess(frame, sp + VUNWIND_RA_SIZE, ret, VUNWIND_CALLEE_SAVED);
	return true;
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
	if (!addr || !is_root(walk, ret, addr + 8))
		return false;
	vunwind_take_guess(frame, addr + 8, ret, 0);
	return true;
}

/* Returns UNDECIDED unless the frame's being interrupted makes a difference. */
static int from_interrupted(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	const struct vunwind_code *code = vunwind_code_at(walk, frame->regs[VUNWIND_PC]);
	int ret = UNDECIDED;

	if (code && (code->map.flags & VUNWIND_MAP_UPROBES))
		return vunwind_from_trampoline(walk, frame, code->map.start);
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
	if (frame->guessed > 1 && vunwind_frame_has(frame, VUNWIND_FP) &&
	    !frame->regs[VUNWIND_FP] && !near_start(walk, sp))
		return UNWIND_UPCALL_ROOT;
	return vunwind_by_frame_pointer(walk, frame) || by_root(walk, frame) ? 0 : reason;
}
