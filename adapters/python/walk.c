// SPDX-License-Identifier: MIT
/*
 * The callback. A thread's Python frames form one list, which falls into runs:
 * one for each activation of the eval loop. A run has something on the C stack
 * (its _PyCFrame up to 3.12, later its shim frame), and that is the anchor which
 * puts the run's frames after the right native frame.
 *
 * The thread may have been stopped anywhere, and needs no GIL, so every pointer
 * goes through a safe read.
 */
#include "python.h"

/* The owners of shim frames: this one, and from 3.14 the next one too. */
#define FIRST_SHIM_OWNER	3
/* From 3.14, a reference in a frame carries a tag. */
#define REFERENCE_TAGS		3ULL
#define FRAME_COPY_SIZE		80
/* The list could be a cycle. No profiler asks for as many frames as this. */
#define MAX_FRAMES		(2 * UNWIND_UPCALL_MAX_DEPTH)

/**
 * struct cursor - the place in the list, kept in the context's scratch
 * @frame: the first frame of the next run
 * @cframe: that run's _PyCFrame
 * @outer_cframe: the one before it
 */
struct __attribute__((may_alias)) cursor {
	uint64_t frame;
	uint64_t cframe;
	uint64_t outer_cframe;
};

/**
 * struct frame - what matters of a _PyInterpreterFrame
 * @code: its code object, or 0 if it is CPython's own and not in a traceback
 * @previous: its caller
 * @ends_run: it is the outermost of its run
 */
struct frame {
	uint64_t code;
	uint64_t previous;
	bool ends_run;
};

enum outcome { RUN_WHOLE, RUN_BROKEN, RUN_NO_ROOM };

static bool read_frame(struct unwind_upcall_context *ctx, struct frame *frame, uint64_t addr)
{
	const struct python_layout *layout = python_layout;
	uint8_t copy[FRAME_COPY_SIZE];
	uint64_t function;

	if (vunwind_read(ctx, copy, addr, layout->frame_entry + 1))
		return false;
	function = word_at(copy, layout->frame_function) & ~REFERENCE_TAGS;
	frame->code = word_at(copy, layout->frame_code) & ~REFERENCE_TAGS;
	frame->previous = word_at(copy, layout->frame_previous);
	frame->ends_run = copy[layout->frame_entry] >= (layout->has_shim ? FIRST_SHIM_OWNER : 1);

	/* The frame that checks the result of an inlined __init__ has no function. */
	if (layout->has_shim && (frame->ends_run || function == (uintptr_t)_Py_NoneStruct))
		frame->code = 0;
	return true;
}

/* Emits the run that starts at *@next, and leaves there the frame after it. */
static enum outcome emit_run(struct unwind_upcall_context *ctx, uint64_t *next)
{
	uint64_t named = 0;
	struct frame frame;
	struct name name;

	for (int i = 0; i < MAX_FRAMES && read_frame(ctx, &frame, *next); i++) {
		if (frame.code) {
			/* Recursion is where stacks get deep. */
			if (frame.code != named && !python_name(ctx, &name, frame.code))
				break;
			named = frame.code;
			if (vunwind_emit_name(ctx, python_names, name.text, name.len))
				return RUN_NO_ROOM;
		}
		*next = frame.previous;
		if (frame.ends_run)
			return RUN_WHOLE;
	}
	return RUN_BROKEN;
}

/* The last frame of the run that starts at @addr, or 0; its caller in @after. */
static uint64_t end_of_run(struct unwind_upcall_context *ctx, uint64_t addr, uint64_t *after)
{
	struct frame frame;

	for (int i = 0; i < MAX_FRAMES && read_frame(ctx, &frame, addr); i++) {
		*after = frame.previous;
		if (frame.ends_run)
			return addr;
		addr = frame.previous;
	}
	return 0;
}

/* Moves to the run of @cframe. A thread's first _PyCFrame has none. */
static void seek_cframe(struct unwind_upcall_context *ctx, struct cursor *cursor, uint64_t cframe)
{
	cursor->cframe = cframe;
	cursor->frame = peek(ctx, cframe + python_layout->cframe_frame);
	cursor->outer_cframe = peek(ctx, cframe + python_layout->cframe_previous);
	ctx->anchor = cursor->outer_cframe ? cframe : 0;
}

/* Moves to the run that starts at @frame. Returns false if that has no end. */
static bool seek_frame(struct unwind_upcall_context *ctx, struct cursor *cursor, uint64_t frame)
{
	uint64_t after;

	cursor->frame = frame;
	ctx->anchor = frame ? end_of_run(ctx, frame, &after) : 0;
	return ctx->anchor || !frame;
}

/*
 * The eval loop publishes its _PyCFrame a few instructions before it stores the
 * first frame there. Until then the run does not join up with the next.
 */
static bool run_has_started(struct unwind_upcall_context *ctx, const struct cursor *cursor)
{
	uint64_t after;

	return end_of_run(ctx, cursor->frame, &after) &&
	       after == peek(ctx, cursor->outer_cframe + python_layout->cframe_frame);
}

static int begin(struct unwind_upcall_context *ctx, struct cursor *cursor)
{
	uint64_t thread = (uintptr_t)PyGILState_GetThisThreadState();
	uint64_t top = thread ? peek(ctx, thread + python_layout->thread_top) : 0;

	if (!top)
		return UNWIND_UPCALL_DECLINED;
	if (python_layout->has_cframe)
		seek_cframe(ctx, cursor, top);
	else if (!seek_frame(ctx, cursor, top))
		return UNWIND_UPCALL_FAILED;
	return UNWIND_UPCALL_DECLINED;
}

/* Emits the run at the cursor, and anchors the next if there is one to come. */
static void advance(struct unwind_upcall_context *ctx, struct cursor *cursor)
{
	uint64_t next = cursor->frame;
	enum outcome outcome = emit_run(ctx, &next);

	ctx->anchor = 0;
	if (outcome == RUN_NO_ROOM)
		return;
	if (python_layout->has_cframe)
		seek_cframe(ctx, cursor, cursor->outer_cframe);
	else if (outcome == RUN_WHOLE && !seek_frame(ctx, cursor, next))
		outcome = RUN_BROKEN;
	if (outcome == RUN_BROKEN && vunwind_emit_gap(ctx))
		ctx->anchor = 0;
}

int python_callback(struct unwind_upcall_context *ctx)
{
	struct cursor *cursor = (struct cursor *)ctx->scratch;

	switch (ctx->event) {
	case UNWIND_UPCALL_EVENT_BEGIN:
		return begin(ctx, cursor);
	case UNWIND_UPCALL_EVENT_ANCHOR:
		if (python_layout->has_cframe && ctx->flags & UNWIND_UPCALL_FRAME_EXACT_PC &&
		    !run_has_started(ctx, cursor))
			seek_cframe(ctx, cursor, cursor->outer_cframe);
		else
			advance(ctx, cursor);
		return UNWIND_UPCALL_ADDED;
	case UNWIND_UPCALL_EVENT_END:
		for (int i = 0; i < MAX_FRAMES && ctx->anchor; i++)
			advance(ctx, cursor);
		return UNWIND_UPCALL_ADDED;
	default:
		return UNWIND_UPCALL_DECLINED;
	}
}
