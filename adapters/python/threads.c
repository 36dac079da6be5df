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

#define THREAD_COPY_SIZE	160
/* The lists could be cycles. */
#define MAX_VISITS		65536
#define MAX_TRIES		3
/* The kernel maps nothing this close under the first thread's stack. */
#define FIRST_STACK_ROOM	(64 << 20)

/* PyThreadState._whence: made by the threading module, or by PyGILState_Ensure(). */
#define WHENCE_THREADING	3
#define WHENCE_GILSTATE		4

static uint64_t this_thread(void)
{
	return (uintptr_t)__builtin_thread_pointer();
}

/* A pthread_t points just above its stack. The first thread's stack is above all others. */
static uint64_t stack_top(const struct unwind_upcall_context *ctx, uint64_t thread)
{
	return thread == python_of(ctx)->first_thread ? UINT64_MAX : thread;
}

static bool runs_here(struct unwind_upcall_context *ctx, uint64_t anchor, uint64_t maker)
{
	uint64_t sp = REG(ctx, SP), top = stack_top(ctx, this_thread());

	/* This is a signal's stack or a fiber's, and says nothing of where the rest is. */
	if (sp > top)
		return maker == this_thread();
	/* From such a stack further down, the way to the top passes other threads' stacks. */
	if (anchor < stack_top(ctx, maker) && stack_top(ctx, maker) < top)
		return false;
	/* A signal's stack may be an array on the first thread's own, above the runs. */
	if (anchor < sp)
		return maker == this_thread() && top == UINT64_MAX && sp - anchor < FIRST_STACK_ROOM;
	return anchor < top;
}

/* Returns false if the state is this thread's, and broken. */
static bool visit_state(struct unwind_upcall_context *ctx, uint64_t state, const void *copy)
{
	const struct python_layout *layout = layout_of(ctx);
	int whence = layout->thread_whence ? int_at(copy, layout->thread_whence) : 0;
	uint64_t maker = word_at(copy, layout->thread_id);
	uint64_t top = word_at(copy, layout->thread_top);
	struct run run;

	/* Those stay with their thread. Passing them by saves following their frames. */
	if (maker != this_thread() && (whence == WHENCE_THREADING || whence == WHENCE_GILSTATE))
		return true;
	if (layout->has_cframe && !runs_here(ctx, top, maker))
		return true;
	if (!python_first_run(ctx, &run, state, top))
		return maker != this_thread();
	if (run.anchor && runs_here(ctx, run.anchor, maker))
		runs_add(ctx, run);
	return true;
}

static bool visit_interpreter(struct unwind_upcall_context *ctx, uint64_t interpreter, int *visits)
{
	uint64_t state, previous = 0;
	char copy[THREAD_COPY_SIZE];

	if (vunwind_read(ctx, &state, interpreter + layout_of(ctx)->lists.interpreter_head,
			 sizeof(state)))
		return false;
	for (; state; previous = state, state = word_at(copy, THREAD_NEXT)) {
		if (++*visits > MAX_VISITS || vunwind_read(ctx, copy, state, sizeof(copy)))
			return false;
		/* One that has been freed would lead past the rest. */
		if (word_at(copy, THREAD_INTERPRETER) != interpreter ||
		    (previous && word_at(copy, THREAD_PREV) != previous))
			return false;
		if (!visit_state(ctx, state, copy))
			return false;
	}
	return true;
}

static bool visit_all(struct unwind_upcall_context *ctx)
{
	const struct python_lists *lists = &layout_of(ctx)->lists;
	uint64_t interpreter = peek(ctx, python_of(ctx)->runtime + lists->runtime_head);
	int visits = 0;

	runs_clear(ctx);
	while (interpreter) {
		if (++visits > MAX_VISITS || !visit_interpreter(ctx, interpreter, &visits) ||
		    vunwind_read(ctx, &interpreter, interpreter + lists->interpreter_next,
				 sizeof(interpreter)))
			return false;
	}
	return true;
}

bool python_find_runs(struct unwind_upcall_context *ctx)
{
	for (int i = 0; i < MAX_TRIES; i++) {
		if (visit_all(ctx))
			return true;
	}
	return false;
}
