// SPDX-License-Identifier: MIT
/*
 * The callback. Each thread state that the thread is running is a list of runs.
 *
 * The thread may have been stopped anywhere, and needs no GIL, so every pointer
 * is checked before it is followed.
 */
#include "python.h"

static struct python_reader reader_of(struct unwind_upcall_context *ctx)
{
	return (struct python_reader) { .ctx = ctx, .python = python_of(ctx) };
}

/* The process's salt is kept from walk to walk, and this walk's is in the spare word. */
static bool find(struct unwind_upcall_context *ctx)
{
	struct python_reader reader = reader_of(ctx);
	const struct python *python = reader.python;
	uint64_t salt = is_grown(ctx) ? ctx->kept : 0;
	bool lasting = true;

	ctx->flags |= UNWIND_UPCALL_PROMISE_FEW_REGS | UNWIND_UPCALL_PROMISE_GENERAL_ONLY;
	if (!salt) {
		/* One that has been unloaded has no runs. Nothing is kept across that. */
		if (peek(ctx, python->version_at) != python->version)
			return true;
		if (is_grown(ctx)) {
			salt = python_new_salt(python);
			ctx->kept = salt;
		}
	}
	if (!python_find_runs(&reader, &lasting))
		return false;
	ctx->scratch[RUNS_SPARE] = lasting ? salt : 0;
	return true;
}

/*
 * The eval loop publishes its _PyCFrame a few instructions before it fills it
 * in. What an earlier call left there is mostly right, or is seen to be wrong.
 */
static bool may_be_stale(const struct unwind_upcall_context *ctx)
{
	const struct python *python = python_of(ctx);

	return is_interrupted(ctx) && REG(ctx, IP) - python->eval < python->eval_prologue;
}

static enum run_outcome emit(struct unwind_upcall_context *ctx, struct run *run)
{
	struct python_reader reader = reader_of(ctx);
	bool doubtful = may_be_stale(ctx);
	struct python_frames frames;

	if (doubtful)
		mark_guessed(ctx);
	if (!python_take_run(&reader, run, &frames)) {
		*run = (struct run) {};
		return RUN_BROKEN;
	}
	if (doubtful)
		python_check_new_run(&reader, &frames);
	return python_emit_frames(&reader, frames.first, frames.stop, ctx->scratch[RUNS_SPARE]);
}

int python_callback(struct unwind_upcall_context *ctx)
{
	const struct run_ops ops = { .find = find, .emit = emit };

	return runs_callback(ctx, &ops);
}
