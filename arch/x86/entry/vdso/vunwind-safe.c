// SPDX-License-Identifier: GPL-2.0
/*
 * Reads and steps that recover from their own faults, for walks that must keep
 * their place: those with runtimes, and the second try of one that faulted.
 * vunwind.h describes them.
 */
#include "vunwind-step.h"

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

/* Returns 0 if @fn ran to its end, and @reason if it faulted. */
static int attempt(struct vunwind_walk *walk, void (*fn)(void *), void *arg, int reason)
{
	int cause = vunwind_try(walk->slot, fn, arg);

	if (!cause)
		return 0;
	if (cause == VUNWIND_CAUSE_NOT_RESIDENT)
		return UNWIND_UPCALL_NOT_RESIDENT;
	/* The time that ran out was that of the callback on whose behalf we read. */
	if (cause == VUNWIND_CAUSE_TIMEOUT)
		return UNWIND_UPCALL_TIMEOUT;
	vunwind_forget_hints(walk);
	return reason;
}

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

int vunwind_read(struct vunwind_walk *walk, void *dst, u64 addr, u64 len)
{
	struct read read = { .dst = dst, .addr = addr, .len = len };

	if (!len)
		return 0;
	if (!vunwind_readable(walk, addr, len))
		return UNWIND_UPCALL_BAD_STACK;
	return attempt(walk, copy, &read, UNWIND_UPCALL_BAD_STACK);
}

static void step_native(void *arg)
{
	struct step *step = arg;

	/* A runtime may have made this frame, so it may not be settled. */
	step->reason = vunwind_settle(step->walk, &step->frame) ?:
		       vunwind_advance(step->walk, &step->frame, true, &step->cfa) ?:
		       vunwind_settle(step->walk, &step->frame);
}

static void step_sframe(void *arg)
{
	struct step *step = arg;
	struct vunwind_row row;

	step->reason = vunwind_sframe_find(step->table, step->size,
					   vunwind_frame_address(&step->frame), &row) ?:
		       vunwind_apply(step->walk, &step->frame, &row, &step->cfa) ?:
		       vunwind_settle(step->walk, &step->frame);
}

static int step_copy(struct step *step, void (*fn)(void *), struct vunwind_frame *frame, u64 *cfa)
{
	int reason;

	step->frame = *frame;
	step->cfa = 0;
	reason = attempt(step->walk, fn, step, UNWIND_UPCALL_BAD_STACK) ?: step->reason;
	if (!reason)
		*frame = step->frame;
	*cfa = step->cfa;
	return reason;
}

int vunwind_step(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 *cfa)
{
	struct step step;

	step.walk = walk;
	return step_copy(&step, step_native, frame, cfa);
}

int vunwind_step_sframe(struct vunwind_walk *walk, struct vunwind_frame *frame,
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
