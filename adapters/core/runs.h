/* SPDX-License-Identifier: MIT */
/*
 * The callback of an interpreter whose eval loop keeps something on the C stack.
 *
 * Its frames fall into runs, one for each activation of the loop, and a run goes
 * after the native frame that holds its anchor. A thread may have several lists
 * of runs, which merge by address. The walk's place takes the context's scratch,
 * but for one word.
 */
#ifndef VUNWIND_RUNS_H
#define VUNWIND_RUNS_H

#include "callback.h"

/* That word, which is the interpreter's own. */
#define RUNS_SPARE		(UNWIND_UPCALL_SCRATCH_WORDS - 1)

/**
 * struct run - the frames of one activation of the eval loop
 * @anchor: what it keeps on the C stack, or 0 if there is no run
 * @frame: its innermost frame
 */
struct run {
	uint64_t anchor;
	uint64_t frame;
};

enum run_outcome { RUN_WHOLE, RUN_BROKEN, RUN_NO_ROOM };

/**
 * struct run_ops - what the interpreter supplies
 * @find: calls runs_add() for the innermost run of each of the thread's lists.
 *	Returns false if it cannot tell what they are.
 * @emit: emits @run, and makes it the next one of its list
 */
struct run_ops {
	bool (*find)(struct unwind_upcall_context *ctx);
	enum run_outcome (*emit)(struct unwind_upcall_context *ctx, struct run *run);
};

/* Answers any event. */
int runs_callback(struct unwind_upcall_context *ctx, const struct run_ops *ops);

/* Adds a list. A marker stands for those that there is no room for, which are the outermost. */
void runs_add(struct unwind_upcall_context *ctx, struct run run);
/* Forgets the lists, so that they can be found again. */
void runs_clear(struct unwind_upcall_context *ctx);

#endif /* VUNWIND_RUNS_H */
