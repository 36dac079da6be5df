// SPDX-License-Identifier: MIT
/* Merges an interpreter's lists of runs into the native stack, in the callback. */
#include "runs.h"

#define MAX_LISTS		(UNWIND_UPCALL_SCRATCH_WORDS / 2 - 1)

/**
 * struct cursor - a walk's place
 * @runs: the next run of each list, lowest anchor first. Those with none come last.
 * @overflow: the thread has more lists than that, further out
 */
struct __attribute__((may_alias)) cursor {
	struct run runs[MAX_LISTS];
	bool overflow;
};

_Static_assert(sizeof(struct cursor) <= RUNS_SPARE * sizeof(uint64_t),
	       "the cursor must fit the scratch");

static struct cursor *cursor_of(struct unwind_upcall_context *ctx)
{
	return (struct cursor *)ctx->scratch;
}

void runs_clear(struct unwind_upcall_context *ctx)
{
	*cursor_of(ctx) = (struct cursor) {};
}

void runs_add(struct unwind_upcall_context *ctx, struct run new)
{
	struct cursor *cursor = cursor_of(ctx);

	for (struct run *run = cursor->runs; run < cursor->runs + MAX_LISTS; run++) {
		struct run old = *run;

		if (!old.anchor || new.anchor < old.anchor) {
			*run = new;
			new = old;
		}
		if (!new.anchor)
			return;
	}
	cursor->overflow = true;
}

/* Moves the first run, which has changed, back to its place. */
static void sort_first(struct run *runs)
{
	for (struct run *run = runs; run + 1 < runs + MAX_LISTS && run[1].anchor; run++) {
		struct run first = run[0];

		if (first.anchor && first.anchor <= run[1].anchor)
			return;
		run[0] = run[1];
		run[1] = first;
	}
}

/* Emits the next run, and anchors the one after it if there is one to come. */
static void advance(struct unwind_upcall_context *ctx, const struct run_ops *ops)
{
	struct run *runs = cursor_of(ctx)->runs;
	enum run_outcome outcome = ops->emit(ctx, runs);

	sort_first(runs);
	ctx->anchor = outcome == RUN_NO_ROOM ? 0 : runs->anchor;
	if (outcome == RUN_WHOLE && !ctx->anchor && cursor_of(ctx)->overflow)
		outcome = RUN_BROKEN;
	if (outcome == RUN_BROKEN && vunwind_emit_gap(ctx))
		ctx->anchor = 0;
}

int runs_callback(struct unwind_upcall_context *ctx, const struct run_ops *ops)
{
	switch (ctx->event) {
	case UNWIND_UPCALL_EVENT_BEGIN:
		if (!ops->find(ctx))
			return UNWIND_UPCALL_FAILED;
		ctx->anchor = cursor_of(ctx)->runs->anchor;
		return UNWIND_UPCALL_DECLINED;
	case UNWIND_UPCALL_EVENT_ANCHOR:
		advance(ctx, ops);
		return UNWIND_UPCALL_ADDED;
	case UNWIND_UPCALL_EVENT_END:
		for (int i = 0; i < UNWIND_UPCALL_MAX_DEPTH && ctx->anchor; i++)
			advance(ctx, ops);
		return UNWIND_UPCALL_ADDED;
	default:
		return UNWIND_UPCALL_DECLINED;
	}
}
