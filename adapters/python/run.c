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

	*run = (struct run) {};
	for (int left = PYTHON_MAX_FRAMES; addr; addr = load_word(addr + previous)) {
		if (!left-- || !can_load_frame(reader, addr))
			return false;
		if (load_byte(addr + owner) < FIRST_SHIM_OWNER)
			continue;
		if (!layout->has_base_frame || load_word(addr + previous))
			*run = (struct run) { .anchor = addr, .frame = first };
		break;
	}
	return true;
}

static bool run_of_cframe(struct python_reader *reader, struct run *run, uint64_t cframe)
{
	const struct python_layout *layout = &reader->python->layout;

	if (!can_load(reader->ctx, &reader->states, cframe, CFRAME_SIZE))
		return false;
	*run = (struct run) { .anchor = cframe, .frame = load_word(cframe + layout->cframe_frame) };
	return true;
}

/* An anchor was found fit to load from when its run was made. */
bool python_outer_run(struct python_reader *reader, struct run *outer, const struct run *run)
{
	const struct python_layout *layout = &reader->python->layout;

	if (!layout->cframe_previous)
		return run_from_frame(reader, outer, load_word(run->anchor + layout->frame_previous));

	*outer = (struct run) {};
	if (!run_of_cframe(reader, outer, load_word(run->anchor + layout->cframe_previous)))
		return false;
	if (!load_word(outer->anchor + layout->cframe_previous))
		*outer = (struct run) {};
	return true;
}

bool python_first_run(struct python_reader *reader, struct run *run, uint64_t thread, uint64_t top)
{
	if (!reader->python->layout.cframe_previous)
		return run_from_frame(reader, run, top);
	*run = (struct run) {};
	return !top || top - thread < THREAD_SIZE || run_of_cframe(reader, run, top);
}

void python_check_new_run(struct python_reader *reader, struct run *run)
{
	uint64_t addr = run->frame;
	struct run outer;

	if (!python_outer_run(reader, &outer, run))
		return;
	/* It has one frame, and perhaps a shim. What is left from an earlier call may be unmapped. */
	for (int i = 0; i < 2 && addr != outer.frame; i++) {
		if (vunwind_read(reader->ctx, &addr, addr + reader->python->layout.frame_previous,
				 sizeof(addr)))
			break;
	}
	if (addr != outer.frame)
		run->frame = outer.frame;
}
