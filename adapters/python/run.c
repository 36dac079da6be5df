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

/* A thread state holds its first _PyCFrame, which has no run, within so many bytes. */
#define THREAD_SIZE		512
#define CFRAME_SIZE		24

static bool can_load_frame(struct python_reader *reader, uint64_t addr)
{
	return can_load(reader->ctx, &reader->frames, addr, reader->python->layout.frame_owner + 1);
}

/* The run that starts at @addr, which is none if no shim follows. False if it is broken. */
static bool run_from_frame(struct python_reader *reader, struct run *run, uint64_t addr)
{
	const struct python_layout *layout = &reader->python->layout;
	uint64_t first = addr, owner = layout->frame_owner, previous = layout->frame_previous;
	int left = PYTHON_MAX_FRAMES;

	*run = (struct run) {};
	/* No window has address 0, so the inner loop need not look for the end. */
	for (;;) {
		while (in_window(&reader->frames, addr) && --left > 0 &&
		       load_byte(addr + owner) < FIRST_SHIM_OWNER)
			addr = load_word(addr + previous);
		if (!addr)
			return true;
		if (--left <= 0 || !can_load_frame(reader, addr))
			return false;
		if (load_byte(addr + owner) >= FIRST_SHIM_OWNER)
			break;
		addr = load_word(addr + previous);
	}

	if (!layout->has_base_frame || load_word(addr + previous))
		*run = (struct run) { .anchor = addr, .frame = first };
	return true;
}

/* The frame of such a run is looked up only when it is reached. Until then it has its state. */
static struct run run_of_cframe(uint64_t cframe, uint64_t thread)
{
	if (!cframe || cframe - thread < THREAD_SIZE)
		return (struct run) {};
	return (struct run) { .anchor = cframe, .frame = thread };
}

static bool can_load_cframe(struct python_reader *reader, uint64_t cframe)
{
	return can_load(reader->ctx, &reader->states, cframe, CFRAME_SIZE);
}

static bool take_cframe(struct python_reader *reader, struct run *run, struct python_frames *frames)
{
	const struct python_layout *layout = &reader->python->layout;
	uint64_t cframe = run->anchor, outer;

	/* A frame of the walk holds it, unless the walk has broken. */
	if (reader->ctx->event != UNWIND_UPCALL_EVENT_ANCHOR && !can_load_cframe(reader, cframe))
		return false;
	outer = load_word(cframe + layout->cframe_previous);
	*run = run_of_cframe(outer, run->frame);
	if (!outer || (run->anchor && !can_load_cframe(reader, outer)))
		return false;
	frames->first = load_word(cframe + layout->cframe_frame);
	frames->stop = run->anchor ? load_word(outer + layout->cframe_frame) : 0;
	return true;
}

bool python_first_run(struct python_reader *reader, struct run *run, uint64_t thread, uint64_t top)
{
	if (!reader->python->layout.cframe_previous)
		return run_from_frame(reader, run, top);
	*run = run_of_cframe(top, thread);
	return true;
}

bool python_take_run(struct python_reader *reader, struct run *run, struct python_frames *frames)
{
	const struct python_layout *layout = &reader->python->layout;
	uint64_t shim = run->anchor, outer;

	if (layout->cframe_previous)
		return take_cframe(reader, run, frames);

	/* The shim was found fit to load from when its run was made. */
	frames->first = run->frame;
	outer = load_word(shim + layout->frame_previous);
	if (!run_from_frame(reader, run, outer))
		return false;
	/* Frames beyond the last shim go with this run. */
	frames->stop = outer && !run->anchor ? 0 : shim;
	return true;
}

void python_check_new_run(struct python_reader *reader, struct python_frames *frames)
{
	uint64_t addr = frames->first;

	/* It has one frame, and perhaps a shim. What an earlier call left may be unmapped. */
	for (int i = 0; i < 2 && addr != frames->stop; i++) {
		if (vunwind_read(reader->ctx, &addr, addr + reader->python->layout.frame_previous,
				 sizeof(addr)))
			break;
	}
	if (addr != frames->stop)
		frames->first = frames->stop;
}
