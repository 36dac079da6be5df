// SPDX-License-Identifier: MIT
/*
 * The callback. Each thread state that the thread is running is a list of runs.
 *
 * The thread may have been stopped anywhere, and needs no GIL, so every pointer
 * goes through a safe read.
 */
#include "python.h"

static bool find(struct unwind_upcall_context *ctx)
{
	const struct python *python = python_of(ctx);

	/* One that has been unloaded has no runs. */
	return peek(ctx, python->version_at) != python->version || python_find_runs(ctx);
}

/*
 * The eval loop publishes its _PyCFrame a few instructions before it fills it
 * in. What an earlier call left there is mostly right, or is seen to be wrong.
 */
static bool may_be_stale(const struct unwind_upcall_context *ctx)
{
	const struct python *python = python_of(ctx);

	return python->layout.has_cframe && is_interrupted(ctx) &&
	       REG(ctx, IP) - python->eval < python->eval_prologue;
}

static enum run_outcome emit(struct unwind_upcall_context *ctx, struct run *run)
{
	if (ctx->event == UNWIND_UPCALL_EVENT_ANCHOR && may_be_stale(ctx)) {
		mark_guessed(ctx);
		python_check_new_run(ctx, run);
	}
	return python_emit_run(ctx, run);
}

int python_callback(struct unwind_upcall_context *ctx)
{
	const struct run_ops ops = { .find = find, .emit = emit };

	return runs_callback(ctx, &ops);
}
