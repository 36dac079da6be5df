// SPDX-License-Identifier: GPL-2.0
/*
 * Stepping through code that no table covers.
 *
 * Some of it leaves no doubt: a PLT entry, the last instructions before a
 * return, the code that starts a process or a thread. Most of the rest gives a
 * derived rule. What is left is guesswork, chiefly by frame pointer. A guess stands
 * only if it yields an address that a call can have pushed, and the frame then
 * says that it was guessed.
 */
#include "apply.h"
#include "callee.h"
#include "code.h"
#include "derive.h"
#include "frame-pointer.h"
#include "go.h"
#include "guess.h"
#include "stubs.h"

/* How many words a C library's start-up code may keep on the stack. */
#define MAX_START_WORDS		32
/* How far into a function without a frame we look for the interrupted address. */
#define MAX_LEAF_SIZE		512

/* In place of a reason: try the next way. */
#define UNDECIDED		(-1)

/* Whether @sp is so near the process's first that it can only be start-up code's. */
static bool near_start(const struct vunwind_walk *walk, u64 sp)
{
	return walk->slot->start_stack + 16 - sp <= MAX_START_WORDS * 8ULL;
}

/* A frame is outermost if no return address is left above it. */
static bool is_root(struct vunwind_walk *walk, const struct vunwind_frame *frame)
{
	u64 pc = frame->regs[VUNWIND_PC], sp = frame->regs[VUNWIND_SP], ret, target;
	const struct vunwind_code *code;

	if (vunwind_frame_has_link(frame) && frame->regs[VUNWIND_RA])
		return false;
	if (near_start(walk, sp)) {
		for (; near_start(walk, sp) && sp < walk->slot->start_stack; sp += 8)
			if (vunwind_holds_return(walk, sp, &ret, &target))
				return false;
		return true;
	}
	code = vunwind_code_at(walk, pc);
	return code && vunwind_is_thread_start(code, pc);
}

/*
 * A guess is sure of sp only if no code between the two frames has moved it, as a JIT's
 * adapters do. A row may then find a stale return address, but not the next frame pointer.
 */
static bool breaks_chain(struct vunwind_walk *walk, const struct vunwind_frame *frame,
			 const struct vunwind_row *row)
{
	u64 fp = frame->regs[VUNWIND_FP], cfa;
	struct vunwind_frame caller;

	if (!frame->guessed || !vunwind_has_chain(walk, frame))
		return false;
	caller = *frame;
	return vunwind_apply(walk, &caller, row, &cfa) || !vunwind_frame_has(&caller, VUNWIND_FP) ||
	       (caller.regs[VUNWIND_FP] != fp && caller.regs[VUNWIND_FP] != vunwind_u64(fp));
}

/* Without a rule it leaves @frame as it was. @packed is as for vunwind_guess(). */
static int by_derivation(struct vunwind_walk *walk, struct vunwind_frame *frame,
			 struct vunwind_packed_row *packed)
{
	struct vunwind_row row;
	enum vunwind_derivation result = vunwind_derive(walk, frame, false, &row);
	int reason;
	u64 cfa;

	if (result >= VUNWIND_DERIVE_UNCALLED && breaks_chain(walk, frame, &row)) {
		packed->rule = vunwind_rule_of_kind(VUNWIND_KIND_NONE);
		return UNWIND_UPCALL_NO_TABLE;
	}

	/*
	 * To fail again in each sample would cost too much. But after a guess it may be the
	 * frame that is wrong, so then give up only on code that has a frame pointer.
	 */
	if (result > VUNWIND_DERIVE_REFUTED ||
	    (result == VUNWIND_DERIVE_REFUTED && frame->guessed && !vunwind_has_chain(walk, frame)))
		packed->rule = vunwind_rule_of_kind(VUNWIND_KIND_NONE);
	if (result == VUNWIND_DERIVE_NO_REGISTER)
		return UNWIND_UPCALL_NO_REGISTER;
	if (result < VUNWIND_DERIVE_UNCALLED)
		return UNWIND_UPCALL_NO_TABLE;

	if (result != VUNWIND_DERIVE_UNCALLED && row.start != row.end) {
		packed->code = (struct vunwind_range){ row.start, row.end };
		packed->rule = result == VUNWIND_DERIVE_PLAIN ? vunwind_pack(&row) :
								vunwind_pack_derived(&row);
	}
	if (result == VUNWIND_DERIVE_FOUND)
		walk->slot->status |= UNWIND_UPCALL_MISC_DERIVED;
	reason = vunwind_apply(walk, frame, &row, &cfa);
	frame->guessed = result == VUNWIND_DERIVE_UNCALLED;
	return reason;
}

/* Returns UNDECIDED unless the frame is one in which Go has switched stacks. */
static int from_go(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	const struct vunwind_code *code = vunwind_code_at(walk, frame->regs[VUNWIND_PC]);
	struct vunwind_packed_row unused;
	struct vunwind_frame moved;

	if (!code || !(code->map.flags & VUNWIND_MAP_OBJECT))
		return UNDECIDED;
	moved = *frame;
	switch (vunwind_go_switch(walk, code, &moved)) {
	case VUNWIND_GO_NONE:
		return UNDECIDED;
	case VUNWIND_GO_ROOT:
		return UNWIND_UPCALL_ROOT;
	case VUNWIND_GO_BACK:
		if (by_derivation(walk, &moved, &unused))
			return UNDECIDED;
		walk->slot->status |= UNWIND_UPCALL_MISC_DERIVED;
		break;
	case VUNWIND_GO_CALLER:
		moved.guessed = 1;
	}
	*frame = moved;
	return 0;
}

static bool by_prologue(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	const struct vunwind_code *code = vunwind_code_at(walk, frame->regs[VUNWIND_PC]);
	struct vunwind_frame caller = *frame;
	struct vunwind_row row;
	u64 cfa;

	if (!code || !vunwind_prologue_row(code, frame->regs[VUNWIND_PC], &row) ||
	    vunwind_apply(walk, &caller, &row, &cfa) ||
	    !vunwind_code_at(walk, caller.regs[VUNWIND_PC]))
		return false;
	*frame = caller;
	frame->guessed = 1;
	return true;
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
	if (target && !vunwind_may_lead_to(walk, target, pc))
		return false;
	vunwind_take_guess(frame, sp + VUNWIND_RA_SIZE, ret, VUNWIND_CALLEE_SAVED);
	return true;
}

/*
 * The same with a link register. That may be stale, but then it is what the record at fp
 * has too, or follows a call that this very function has made.
 */
static bool by_link(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	u64 ret = vunwind_strip(walk->slot, frame->regs[VUNWIND_RA]);
	u64 pc = frame->regs[VUNWIND_PC], saved, target;
	const struct vunwind_code *code;

	if (!vunwind_frame_has_link(frame) || !vunwind_can_be_return(walk, ret, &target))
		return false;
	if (vunwind_frame_has(frame, VUNWIND_FP) &&
	    vunwind_read_return(walk, frame->regs[VUNWIND_FP] + 8, &saved) && saved == ret)
		return false;
	code = vunwind_code_at(walk, pc);
	if (code && vunwind_within(ret, 1, code->map.start, code->map.end) &&
	    (pc - target >= MAX_LEAF_SIZE || !vunwind_may_lead_to(walk, target, pc)))
		return false;
	vunwind_take_guess(frame, frame->regs[VUNWIND_SP], ret, VUNWIND_CALLEE_SAVED);
	return true;
}

/* One rule serves all the entries of a PLT, and so one place in the cache. */
static int from_plt(struct vunwind_walk *walk, struct vunwind_frame *frame,
		    const struct vunwind_code *code, struct vunwind_packed_row *packed)
{
	struct vunwind_row row;
	u64 cfa;

	if (!(code->map.flags & VUNWIND_MAP_OBJECT) ||
	    !vunwind_plt_row(code, frame->regs[VUNWIND_PC], &row))
		return UNDECIDED;
	*packed = vunwind_pack_row(&row);
	return vunwind_apply(walk, frame, &row, &cfa);
}

/* Returns UNDECIDED unless the frame is the outermost, or is known by its code. */
static int by_sight(struct vunwind_walk *walk, struct vunwind_frame *frame,
		    struct vunwind_packed_row *packed)
{
	struct vunwind_packed_row unused;
	const struct vunwind_code *code;

	if (is_root(walk, frame)) {
		if (packed && !frame->exact && !frame->guessed)
			packed->rule = vunwind_rule_of_kind(VUNWIND_KIND_ROOT);
		return UNWIND_UPCALL_ROOT;
	}
	if (!frame->exact)
		return from_go(walk, frame);
	code = vunwind_code_at(walk, frame->regs[VUNWIND_PC]);
	if (code && (code->map.flags & VUNWIND_MAP_UPROBES))
		return vunwind_from_trampoline(walk, frame, code->map.start);
	if (!code || !vunwind_is_after_clone(code, frame->regs[VUNWIND_PC]))
		return !VUNWIND_PLT_HAS_TABLES && code && packed ?
		       from_plt(walk, frame, code, packed) : UNDECIDED;
	/* The two threads have different rules here, so neither may be cached. */
	return vunwind_is_new_thread(frame) ? UNWIND_UPCALL_ROOT :
					      by_derivation(walk, frame, &unused);
}

int vunwind_guess(struct vunwind_walk *walk, struct vunwind_frame *frame, int reason,
		  struct vunwind_packed_row *packed)
{
	int ret = by_sight(walk, frame, packed);

	if (ret != UNDECIDED)
		return ret;
	ret = packed ? by_derivation(walk, frame, packed) : UNWIND_UPCALL_NO_TABLE;
	if (ret != UNWIND_UPCALL_NO_TABLE)
		return ret;
	if (frame->exact && (by_prologue(walk, frame) ||
			     (VUNWIND_HAS_LINK ? by_link(walk, frame) : by_top(walk, frame))))
		return 0;

	/* By the ABI, a chain of frame pointers ends in zero. */
	if (frame->guessed > 1 && vunwind_frame_has(frame, VUNWIND_FP) &&
	    !frame->regs[VUNWIND_FP] && !near_start(walk, frame->regs[VUNWIND_SP]))
		return UNWIND_UPCALL_ROOT;
	return vunwind_by_frame_pointer(walk, frame) ? 0 : reason;
}
