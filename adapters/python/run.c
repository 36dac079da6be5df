// SPDX-License-Identifier: MIT
/*
 * Follows one thread state's frames, in the callback. They form a list, which
 * falls into runs: one for each activation of the eval loop. Up to 3.12 a run has
 * a _PyCFrame on the C stack, and ends where the next one's begins. Later it ends
 * in a shim frame on the C stack.
 *
 * throw() links the generators that it passes through into the list, with no
 * eval loop of their own. They go with the run that called it or, if C code
 * did and there is none, with the run that they lead to.
 */
#include "python.h"

/* The owners of shim frames: this one, and from 3.14 the next one too. */
#define FIRST_SHIM_OWNER	3
/* From 3.14, a reference in a frame carries a tag. */
#define REFERENCE_TAGS		3ULL
#define FRAME_COPY_SIZE		80
/* A thread state holds its first _PyCFrame, which has no run, within so many bytes. */
#define THREAD_SIZE		512
/* The list could be a cycle. No profiler asks for as many frames as this. */
#define MAX_FRAMES		(2 * UNWIND_UPCALL_MAX_DEPTH)

/**
 * struct frame - what matters of a _PyInterpreterFrame
 * @code: its code object, or 0 if it is CPython's own and not in a traceback
 * @previous: its caller
 * @is_shim: it is on the C stack
 */
struct frame {
	uint64_t code;
	uint64_t previous;
	bool is_shim;
};

static bool read_frame(struct unwind_upcall_context *ctx, struct frame *frame, uint64_t addr)
{
	const struct python_layout *layout = layout_of(ctx);
	uint8_t copy[FRAME_COPY_SIZE];
	uint64_t function;

	if (vunwind_read(ctx, copy, addr, layout->frame_owner + 1))
		return false;
	function = word_at(copy, layout->frame_function) & ~REFERENCE_TAGS;
	frame->code = word_at(copy, layout->frame_code) & ~REFERENCE_TAGS;
	frame->previous = word_at(copy, layout->frame_previous);
	frame->is_shim = layout->has_shim && copy[layout->frame_owner] >= FIRST_SHIM_OWNER;

	/* The frame that checks the result of an inlined __init__ has no function. */
	if (frame->is_shim || function == python_of(ctx)->none)
		frame->code = 0;
	return true;
}

/* Emits the frames from @addr up to, and without, @stop. */
static enum run_outcome emit_frames(struct unwind_upcall_context *ctx, uint64_t addr,
				    uint64_t stop)
{
	uint64_t named = 0;
	struct frame frame;
	struct name name;

	for (int i = 0; addr != stop; i++, addr = frame.previous) {
		if (i == MAX_FRAMES || !read_frame(ctx, &frame, addr))
			return RUN_BROKEN;
		if (!frame.code)
			continue;
		/* Recursion is where stacks get deep. */
		if (frame.code != named && !python_name(ctx, &name, frame.code))
			return RUN_BROKEN;
		named = frame.code;
		if (name_emit(ctx, python_of(ctx)->settings.names, &name))
			return RUN_NO_ROOM;
	}
	return RUN_WHOLE;
}

/* The run that starts at @addr, which is none if no shim follows. False if it is broken. */
static bool run_from_frame(struct unwind_upcall_context *ctx, struct run *run, uint64_t addr)
{
	uint64_t first = addr;
	struct frame frame;

	*run = (struct run) {};
	for (int i = 0; addr; i++, addr = frame.previous) {
		if (i == MAX_FRAMES || !read_frame(ctx, &frame, addr))
			return false;
		if (frame.is_shim) {
			*run = (struct run) { .anchor = addr, .frame = first };
			break;
		}
	}
	return true;
}

static struct run run_of_cframe(struct unwind_upcall_context *ctx, uint64_t cframe)
{
	return (struct run) {
		.anchor	= cframe,
		.frame	= peek(ctx, cframe + layout_of(ctx)->cframe_frame),
	};
}

/* The run outside @run. Returns false if it is broken. */
static bool outer_run(struct unwind_upcall_context *ctx, struct run *outer, const struct run *run)
{
	const struct python_layout *layout = layout_of(ctx);
	uint64_t cframe;

	if (!layout->has_cframe)
		return run_from_frame(ctx, outer, peek(ctx, run->anchor + layout->frame_previous));

	*outer = (struct run) {};
	cframe = peek(ctx, run->anchor + layout->cframe_previous);
	if (cframe && peek(ctx, cframe + layout->cframe_previous))
		*outer = run_of_cframe(ctx, cframe);
	return cframe;
}

bool python_first_run(struct unwind_upcall_context *ctx, struct run *run, uint64_t thread,
		      uint64_t top)
{
	if (!layout_of(ctx)->has_cframe)
		return run_from_frame(ctx, run, top);
	*run = top && top - thread >= THREAD_SIZE ? run_of_cframe(ctx, top) : (struct run) {};
	return true;
}

enum run_outcome python_emit_run(struct unwind_upcall_context *ctx, struct run *run)
{
	enum run_outcome outcome;
	struct run outer;

	if (outer_run(ctx, &outer, run))
		outcome = emit_frames(ctx, run->frame, outer.frame);
	else
		outcome = RUN_BROKEN;
	*run = outer;
	return outcome;
}

void python_check_new_run(struct unwind_upcall_context *ctx, struct run *run)
{
	uint64_t addr = run->frame;
	struct frame frame;
	struct run outer;

	if (!outer_run(ctx, &outer, run))
		return;
	/* It has one frame, and perhaps a shim. */
	for (int i = 0; i < 2 && addr != outer.frame && read_frame(ctx, &frame, addr); i++)
		addr = frame.previous;
	if (addr != outer.frame)
		run->frame = outer.frame;
}
