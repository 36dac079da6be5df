// SPDX-License-Identifier: GPL-2.0
/* See recover.h. */
#include "apply.h"
#include "frame-pointer.h"
#include "map.h"
#include "recover.h"
#include "sframe.h"
#include "step.h"

struct read {
	u8 *dst;
	u64 addr;
	u64 len;
};

struct step {
	struct vunwind_walk *walk;
	struct vunwind_frame frame;
	u64 table;
	u64 size;
	u64 cfa;
	int reason;
};

static void copy(void *arg)
{
	const struct read *read = arg;
	u64 addr = read->addr, len = read->len, done = 0;
	u8 *dst = read->dst;

	for (; len - done >= 8; done += 8)
		WRITE_ONCE(*(u64 *)(dst + done), vunwind_u64(addr + done));
	for (; done < len; done++)
		dst[done] = vunwind_u8(addr + done);
}

int vunwind_try_read(struct vunwind_walk *walk, void *dst, u64 addr, u64 len)
{
	struct read read = { .dst = dst, .addr = addr, .len = len };

	if (!len)
		return 0;
	if (!vunwind_readable(walk, addr, len))
		return UNWIND_UPCALL_BAD_STACK;
	return vunwind_attempt(walk, copy, &read);
}

static void step_native(void *arg)
{
	struct step *step = arg;

	/* A runtime may have made this frame, so it may not be checked. */
	step->reason = vunwind_check_return(step->walk, &step->frame) ?:
		       vunwind_step(step->walk, &step->frame, &step->cfa) ?:
		       vunwind_check_return(step->walk, &step->frame);
}

static void step_sframe(void *arg)
{
	struct step *step = arg;
	struct vunwind_row row;

	step->reason = vunwind_sframe_find(step->table, step->size,
					   vunwind_frame_address(&step->frame), &row) ?:
		       vunwind_apply(step->walk, &step->frame, &row, &step->cfa) ?:
		       vunwind_check_return(step->walk, &step->frame);
}

static void step_by_chain(void *arg)
{
	struct step *step = arg;
	struct vunwind_frame *frame = &step->frame;

	step->reason = UNWIND_UPCALL_NO_TABLE;
	if (vunwind_frame_has(frame, VUNWIND_FP) &&
	    vunwind_is_chain(step->walk, frame->regs[VUNWIND_FP]) &&
	    vunwind_by_frame_pointer(step->walk, frame))
		step->reason = vunwind_check_return(step->walk, frame);
}

static int step_copy(struct step *step, void (*fn)(void *), struct vunwind_frame *frame, u64 *cfa)
{
	int reason;

	step->frame = *frame;
	step->cfa = 0;
	reason = vunwind_attempt(step->walk, fn, step) ?: step->reason;
	if (!reason)
		*frame = step->frame;
	*cfa = step->cfa;
	return reason;
}

int vunwind_try_step(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 *cfa)
{
	struct step step;
	u64 unknown;
	int reason;

	step.walk = walk;
	reason = step_copy(&step, step_native, frame, cfa);
	if (!vunwind_is_dead_end(reason) || step_copy(&step, step_by_chain, frame, &unknown))
		return reason;
	*cfa = frame->regs[VUNWIND_SP];
	return 0;
}

int vunwind_try_sframe(struct vunwind_walk *walk, struct vunwind_frame *frame,
		       u64 table, u64 size, u64 *cfa)
{
	struct step step;

	*cfa = 0;
	if (!vunwind_readable(walk, table, size))
		return UNWIND_UPCALL_BAD_TABLE;
	step.walk = walk;
	step.table = table;
	step.size = size;
	return step_copy(&step, step_sframe, frame, cfa);
}
