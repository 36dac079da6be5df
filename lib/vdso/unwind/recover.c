// SPDX-License-Identifier: GPL-2.0
/* See recover.h. */
#include "apply.h"
#include "derive.h"
#include "frame-pointer.h"
#include "map.h"
#include "recover.h"
#include "sframe.h"
#include "step.h"
#include "stubs.h"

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

	if (len == 4) {
		WRITE_ONCE(*(u32 *)dst, vunwind_u32(addr));
		return;
	}
	if (len < 8) {
		for (; done < len; done++)
			dst[done] = vunwind_u8(addr + done);
		return;
	}
	/* The last word may overlap the one before, and goes first so as not to tear that. */
	WRITE_ONCE(*(u64 *)(dst + len - 8), vunwind_u64(addr + len - 8));
	for (; done < len - 8; done += 8)
		WRITE_ONCE(*(u64 *)(dst + done), vunwind_u64(addr + done));
}

int vunwind_try_copy(struct vunwind_walk *walk, void *dst, u64 addr, u64 len)
{
	struct read read = { .dst = dst, .addr = addr, .len = len };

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

static void step_by_code(void *arg)
{
	struct step *step = arg;
	struct vunwind_row row;

	step->reason = UNWIND_UPCALL_NO_TABLE;
	if (vunwind_derive(step->walk, &step->frame, true, &row) >= VUNWIND_DERIVE_FOUND)
		step->reason = vunwind_apply(step->walk, &step->frame, &row, &step->cfa) ?:
			       vunwind_check_return(step->walk, &step->frame);
}

static void step_by_chain(void *arg)
{
	struct step *step = arg;
	struct vunwind_frame *frame = &step->frame;

	step->reason = UNWIND_UPCALL_NO_TABLE;
	if (vunwind_has_chain(step->walk, frame) && vunwind_by_frame_pointer(step->walk, frame))
		step->reason = vunwind_check_return(step->walk, frame);
}

/* Steps a copy of @frame, in step->frame. */
static __always_inline int attempt(struct step *step, void (*fn)(void *),
				   const struct vunwind_frame *frame, u64 *cfa)
{
	int reason;

	step->frame = *frame;
	step->cfa = 0;
	reason = vunwind_attempt(step->walk, fn, step) ?: step->reason;
	*cfa = step->cfa;
	return reason;
}

static int step_copy(struct step *step, void (*fn)(void *), struct vunwind_frame *frame, u64 *cfa)
{
	int reason = attempt(step, fn, frame, cfa);

	if (!reason)
		*frame = step->frame;
	return reason;
}

/* The rule for @frame has led to a dead end for @reason, or else to a doubtful step->frame. */
static noinline int mend(const struct step *step, struct vunwind_frame *frame, int reason, u64 *cfa)
{
	struct step other;
	u64 unknown;

	other.walk = step->walk;
	if (!step_copy(&other, step_by_code, frame, &unknown)) {
		/* However plain the code is, a table says otherwise. */
		step->walk->slot->status |= UNWIND_UPCALL_MISC_DERIVED;
	} else if (!reason) {
		*frame = step->frame;
		return 0;
	} else if (step_copy(&other, step_by_chain, frame, &unknown)) {
		return reason;
	}
	*cfa = frame->regs[VUNWIND_SP];
	return 0;
}

int vunwind_try_step(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 anchor, u64 *cfa)
{
	struct step step;
	int reason;

	step.walk = walk;
	reason = attempt(&step, step_native, frame, cfa);
	if (reason == UNWIND_UPCALL_BAD_PC && anchor && anchor == *cfa - sizeof(u64))
		return reason;
	if (reason ? vunwind_is_dead_end(reason) : step.frame.uncalled)
		return mend(&step, frame, reason, cfa);
	if (!reason)
		*frame = step.frame;
	return reason;
}

static void check_thunk(void *arg)
{
	struct step *step = arg;
	u64 ret = step->frame.regs[VUNWIND_PC];
	const struct vunwind_code *code = vunwind_code_at(step->walk, ret);

	step->reason = !code || !vunwind_is_own_thunk(code, ret, step->walk->slot->frames[0]);
}

bool vunwind_try_own_thunk(struct vunwind_walk *walk, const struct vunwind_frame *frame)
{
	struct step step;
	u64 cfa;

	step.walk = walk;
	return !frame->exact && !attempt(&step, check_thunk, frame, &cfa);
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
