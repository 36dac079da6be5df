// SPDX-License-Identifier: MIT
/*
 * Finds the thread states that the sampled thread is running, in the callback.
 *
 * A thread may be running several, of one interpreter or of many, and CPython
 * remembers only one of them for it. A state may also have been made by another
 * thread. So all are looked at, and a state counts if its innermost run is on
 * this thread's stack. Other threads change the lists meanwhile.
 */
#include "python.h"

/* The lists could be cycles. */
#define MAX_VISITS		65536
#define MAX_TRIES		3
/* The kernel maps nothing this close under the top of the first thread's stack. */
#define FIRST_STACK_ROOM	(96 << 20)

/* Values of PyThreadState._whence: made by the threading module, or by PyGILState_Ensure(). */
#define WHENCE_BOUND		(1 << 3 | 1 << 4 | 1 << 6)

/**
 * struct search - one pass over the lists
 * @reader: reads them
 * @self: the sampled thread's pthread_t
 * @visits: how many more states and interpreters it may look at
 * @found: it has added a run of the present interpreter
 */
struct search {
	struct python_reader *reader;
	uint64_t self;
	int visits;
	bool found;
};

static bool on_first_stack(const struct search *search, uint64_t addr)
{
	return search->reader->python->first_stack - addr < FIRST_STACK_ROOM;
}

/* A pthread_t points just above its thread's stack, but for the first thread's. */
static bool runs_here(const struct search *search, uint64_t anchor, uint64_t maker)
{
	uint64_t sp = REG(search->reader->ctx, SP), self = search->self;

	/* A signal's stack may be an array on this one, above the runs. */
	if (on_first_stack(search, sp) && !on_first_stack(search, self))
		return on_first_stack(search, anchor) &&
		       !(on_first_stack(search, maker) && anchor < maker);
	/* This may be a signal's stack or a fiber's, which says nothing of where the rest is. */
	if (sp > self || (anchor > self && on_first_stack(search, anchor)))
		return maker == self;
	/* From such a stack further down, the way to the top passes other threads' stacks. */
	if (anchor < maker && maker < self)
		return false;
	return anchor >= sp && anchor < self;
}

/* Returns false if the state is this thread's, and broken. */
static bool visit_state(struct search *search, uint64_t state)
{
	const struct python_layout *layout = &search->reader->python->layout;
	uint64_t maker = load_word(state + layout->thread_id);
	uint64_t top = load_word(state + layout->thread_top);
	struct run run;

	/* Those stay with their thread. Passing them by saves following their frames. */
	if (maker != search->self && layout->thread_whence &&
	    (WHENCE_BOUND >> (load_int(state + layout->thread_whence) & 31) & 1))
		return true;
	if (layout->cframe_previous && !runs_here(search, top, maker))
		return true;
	if (!python_first_run(search->reader, &run, state, top))
		return maker != search->self;
	if (run.anchor && (layout->cframe_previous || runs_here(search, run.anchor, maker))) {
		runs_add(search->reader->ctx, run);
		search->found = true;
	}
	return true;
}

/* Loads a field of the runtime or of an interpreter. */
static inline bool load_field(struct python_reader *reader, uint64_t *word, uint64_t addr)
{
	if (!can_load(reader->ctx, &reader->states, addr, WORD))
		return false;
	*word = load_word(addr);
	return true;
}

static bool visit_interpreter(struct search *search, uint64_t interpreter)
{
	struct python_reader *reader = search->reader;
	const struct python_layout *layout = &reader->python->layout;
	uint64_t state, previous = 0;

	if (!load_field(reader, &state, interpreter + layout->interpreter_head))
		return false;
	for (; state; previous = state, state = load_word(state + THREAD_NEXT)) {
		if (--search->visits < 0 ||
		    !can_load(reader->ctx, &reader->states, state, WINDOW_REACH))
			return false;
		/* One that has been freed would lead past the rest. */
		if (load_word(state + THREAD_INTERPRETER) != interpreter ||
		    (previous && load_word(state + THREAD_PREV) != previous))
			return false;
		if (!visit_state(search, state))
			return false;
	}
	return true;
}

/*
 * From 3.13 each interpreter counts versions from the start, also the main one if a
 * program finalizes it and makes another. The one that runs Python's own main() is the last.
 */
static bool has_lasting_versions(struct python_reader *reader, uint64_t interpreter)
{
	uint64_t offset = reader->python->layout.interpreter_main, thread;

	return !offset || (load_field(reader, &thread, interpreter + offset) && thread);
}

static bool visit_all(struct python_reader *reader, bool *lasting)
{
	const struct python *python = reader->python;
	struct search search = {
		.reader	= reader,
		.self	= thread_self(python->thread_offset),
		.visits	= MAX_VISITS,
	};
	uint64_t interpreter, next;

	if (!load_field(reader, &interpreter, python->runtime + python->layout.runtime_head))
		return false;
	for (; interpreter; interpreter = next) {
		search.found = false;
		if (--search.visits < 0 ||
		    !load_field(reader, &next, interpreter + python->layout.interpreter_next) ||
		    !visit_interpreter(&search, interpreter))
			return false;
		/* The main interpreter comes last. */
		if (search.found && (next || !has_lasting_versions(reader, interpreter)))
			*lasting = false;
	}
	return true;
}

bool python_find_runs(struct python_reader *reader, bool *lasting)
{
	for (int i = 0; i < MAX_TRIES; i++) {
		if (visit_all(reader, lasting))
			return true;
		runs_clear(reader->ctx);
	}
	return false;
}
