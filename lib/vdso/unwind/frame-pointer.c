// SPDX-License-Identifier: GPL-2.0
/*
 * Stepping by the frame pointer, which points at a record of two words: the caller's
 * frame pointer, and the return address. Code without one may keep anything in that
 * register, so the step needs evidence, and is still a guess.
 */
#include "code.h"
#include "frame-pointer.h"

bool vunwind_can_be_return(struct vunwind_walk *walk, u64 ret, u64 *target)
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

bool vunwind_holds_return(struct vunwind_walk *walk, u64 addr, u64 *ret, u64 *target)
{
	/* Spare the kernel the question for a pointer into this very stack. */
	return vunwind_read_return(walk, addr, ret) &&
	       (*ret < walk->data_start || *ret >= walk->data_end) &&
	       vunwind_can_be_return(walk, *ret, target);
}

void vunwind_take_guess(struct vunwind_frame *frame, u64 sp, u64 ret, u64 kept)
{
	frame->regs[VUNWIND_SP] = sp;
	frame->regs[VUNWIND_PC] = ret;
	frame->valid = (frame->valid & kept) | VUNWIND_SP_PC;
	frame->exact = false;
	if (frame->guessed < 0xff)
		frame->guessed++;
}

/* Whether the frame at @fp has a caller's frame above it, as far as a glance tells. */
static bool is_linked(struct vunwind_walk *walk, u64 fp)
{
	u64 next = vunwind_u64(fp), ret;

	return next > fp && !(next % 8) && vunwind_read_return(walk, next + 8, &ret) &&
	       vunwind_code_at(walk, ret);
}

bool vunwind_has_chain(struct vunwind_walk *walk, const struct vunwind_frame *frame)
{
	u64 fp = vunwind_frame_has(frame, VUNWIND_FP) ? frame->regs[VUNWIND_FP] : 0;

	return fp && !(fp % 8) && vunwind_readable(walk, fp, 16) && is_linked(walk, fp);
}

/*
 * One sign that fp is a frame pointer is a call before the return address, and
 * one that it lies further up this stack. A chain makes up for the lack of either:
 * an interpreter pushes a return address and jumps, and Go switches stacks.
 */
bool vunwind_by_frame_pointer(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	u64 sp = frame->regs[VUNWIND_SP], fp = frame->regs[VUNWIND_FP], ret = 0, target;
	bool nearby, called;

	if (!vunwind_frame_has(frame, VUNWIND_FP) || !fp || fp % 8 ||
	    !vunwind_readable(walk, fp, 16))
		return false;
	/* What lies below sp on the same stack is left over from calls that have returned. */
	if (!frame->guessed && fp < sp && sp < walk->data_end)
		return false;
	nearby = frame->guessed ||
		 (fp >= sp && (sp >= walk->data_start || vunwind_readable(walk, sp, fp - sp)));
	called = vunwind_holds_return(walk, fp + 8, &ret, &target);
	if (!called && (!nearby || !vunwind_code_at(walk, ret)))
		return false;
	if (!(nearby && called) && frame->guessed < 2 && !is_linked(walk, fp))
		return false;

	frame->regs[VUNWIND_FP] = vunwind_u64(fp);
	vunwind_take_guess(frame, vunwind_cfa_by_record(walk, sp, fp, ret), ret,
			   VUNWIND_REG(VUNWIND_FP));
	return true;
}
