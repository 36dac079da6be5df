// SPDX-License-Identifier: MIT
/*
 * The callback. It puts each run of Python frames after the native frame that
 * holds the run's anchor. The runs of several thread states merge by address.
 *
 * The thread may have been stopped anywhere, and needs no GIL, so every pointer
 * goes through a safe read.
 */
#include "python.h"

_Static_assert(sizeof(struct cursor) <= UNWIND_UPCALL_SCRATCH_WORDS * sizeof(uint64_t),
	       "the cursor must fit the scratch");

/* The run with the lowest anchor. It has none if no run is left. */
static struct run *next_run(struct cursor *cursor)
{
	struct run *next = cursor->runs;

	for (struct run *run = next; run < cursor->runs + ARRAY_SIZE(cursor->runs); run++) {
		if (run->anchor && (!next->anchor || run->anchor < next->anchor))
			next = run;
	}
	return next;
}

static int begin(struct unwind_upcall_context *ctx, struct cursor *cursor)
{
	const struct python *python = python_of(ctx);

	/* It has been unloaded. */
	if (peek(ctx, python->version_at) != python->version)
		return UNWIND_UPCALL_DECLINED;
	if (!python_find_runs(ctx, cursor))
		return UNWIND_UPCALL_FAILED;
	ctx->anchor = next_run(cursor)->anchor;
	return UNWIND_UPCALL_DECLINED;
}

/* Emits the next run, and anchors the one after it if there is one to come. */
static void advance(struct unwind_upcall_context *ctx, struct cursor *cursor)
{
	enum outcome outcome = python_emit_run(ctx, next_run(cursor));

	ctx->anchor = outcome == RUN_NO_ROOM ? 0 : next_run(cursor)->anchor;
	if (outcome == RUN_WHOLE && !ctx->anchor && cursor->overflow)
		outcome = RUN_BROKEN;
	if (outcome == RUN_BROKEN && vunwind_emit_gap(ctx))
		ctx->anchor = 0;
}

/*
 * The eval loop publishes its _PyCFrame a few instructions before it fills it
 * in. What an earlier call left there is mostly right, or is seen to be wrong.
 */
static bool may_be_stale(const struct unwind_upcall_context *ctx)
{
	const struct python *python = python_of(ctx);

	return python->layout->has_cframe && ctx->flags & UNWIND_UPCALL_FRAME_EXACT_PC &&
	       ctx->regs[UNWIND_UPCALL_X86_IP] - python->eval < python->eval_prologue;
}

int python_callback(struct unwind_upcall_context *ctx)
{
	struct cursor *cursor = (struct cursor *)ctx->scratch;

	switch (ctx->event) {
	case UNWIND_UPCALL_EVENT_BEGIN:
		return begin(ctx, cursor);
	case UNWIND_UPCALL_EVENT_ANCHOR:
		if (may_be_stale(ctx)) {
			ctx->flags |= UNWIND_UPCALL_FRAME_GUESSED;
			python_check_new_run(ctx, next_run(cursor));
		}
		advance(ctx, cursor);
		return UNWIND_UPCALL_ADDED;
	case UNWIND_UPCALL_EVENT_END:
		for (int i = 0; i < UNWIND_UPCALL_MAX_DEPTH && ctx->anchor; i++)
			advance(ctx, cursor);
		return UNWIND_UPCALL_ADDED;
	default:
		return UNWIND_UPCALL_DECLINED;
	}
}
