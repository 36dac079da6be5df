// SPDX-License-Identifier: MIT
/* The callback. At each native frame of the run loop it emits the frames that this is running. */
#include "perl.h"

/* No frame holds this anchor. It brings a marker or EVENT_END if contexts are left over. */
#define LEFT_OVER		1
/* No profiler asks for as many frames as there would be among these. */
#define MAX_CONTEXTS		(8 * UNWIND_UPCALL_MAX_DEPTH)
/* call_sv() makes its op within so many bytes of its stack pointer. */
#define CALL_FRAME_SIZE		1024

_Static_assert(sizeof(struct perl_walk) <= FETCH_SCRATCH, "the walk must fit the scratch");

static void give_up(struct perl_walk *walk)
{
	walk->cursor = (struct perl_cursor) { .index = -1 };
	walk->place.statement = 0;
}

/* Returns false if the stack is full. */
static bool emit_context(struct unwind_upcall_context *ctx, const struct perl_context *context)
{
	struct perl_walk *walk = walk_of(ctx);

	if (!is_frame(context))
		return true;
	/* Freeing a sub as it returns can run a destructor. */
	if ((context->type == TYPE_EVAL || context->sub) && !perl_emit(ctx, context, &walk->place))
		return false;
	walk->place = (struct perl_place) { context->statement, context->return_op, true };
	return true;
}

/* A guard goes with the call that it is around, since there may be no loop further out. */
static void emit_guard(struct unwind_upcall_context *ctx)
{
	struct perl_cursor *cursor = &walk_of(ctx)->cursor;
	struct perl_context context;

	if (perl_read_context(ctx, &context, cursor, cursor->index) && is_guard(&context)) {
		cursor->index--;
		emit_context(ctx, &context);
	}
}

static void emit_program(struct unwind_upcall_context *ctx)
{
	struct perl_walk *walk = walk_of(ctx);

	if (walk->place.statement)
		perl_emit(ctx, NULL, &walk->place);
	give_up(walk);
}

/* Emits the frames up to the context that a loop of this @kind was started for. */
static void emit_run(struct unwind_upcall_context *ctx, enum loop_kind kind)
{
	struct perl_walk *walk = walk_of(ctx);
	bool may_end_in_call = kind == LOOP_REPEAT;
	struct perl_context context;
	int found = -1;

	for (int i = 0; i < MAX_CONTEXTS; i++) {
		enum loop_kind its;

		found = perl_next_context(ctx, &walk->cursor, &context);
		if (found <= 0 || !emit_context(ctx, &context))
			break;
		its = perl_context_loop(&context);
		if (its == kind) {
			emit_guard(ctx);
			return;
		}
		/* A call that ends a sort block returns nowhere, as if C code had made it. */
		if (its == LOOP_CALL && may_end_in_call)
			may_end_in_call = false;
		/* The innermost context may be a sort block's, with no loop and no frame. */
		else if (its != LOOP_NONE && (walk->met_loop || is_frame(&context)))
			mark_guessed(ctx);
	}

	if (found) {
		vunwind_emit_gap(ctx);
		give_up(walk);
	} else if (kind == LOOP_MAIN) {
		emit_program(ctx);
	} else {
		mark_guessed(ctx);
	}
}

/* The loop of a method call starts first, on ops of call_sv()'s own, and finds the method. */
static bool is_empty(struct unwind_upcall_context *ctx, enum loop_kind kind)
{
	struct perl_walk *walk = walk_of(ctx);

	return !walk->met_loop && (kind == walk->empty_loop ||
				   (kind == LOOP_CALL && walk->op - ctx->cfa < CALL_FRAME_SIZE));
}

static int visit_loop(struct unwind_upcall_context *ctx)
{
	uint64_t caller = return_address(ctx, &perl_of(ctx)->loop_caller);
	enum loop_kind kind = perl_caller_loop(perl_of(ctx), caller - 1);
	struct perl_walk *walk = walk_of(ctx);

	if (!caller || kind == LOOP_CATCH)
		return UNWIND_UPCALL_DECLINED;
	if (walk->in_doubt)
		mark_guessed(ctx);
	if (!is_empty(ctx, kind))
		emit_run(ctx, kind);
	walk->met_loop = true;
	return UNWIND_UPCALL_ADDED;
}

/* A thread may have no interpreter, or one that is being built or freed. Then it has no loop. */
static void begin(struct unwind_upcall_context *ctx)
{
	uint64_t interpreter = tls_word(ctx, &perl_of(ctx)->interpreter);

	if (!interpreter || !perl_find_top(ctx, interpreter)) {
		give_up(walk_of(ctx));
		walk_of(ctx)->in_doubt = true;
	}
}

static bool has_contexts(struct unwind_upcall_context *ctx)
{
	struct perl_cursor *cursor = &walk_of(ctx)->cursor;
	struct perl_context context;

	if (cursor->index < 0 && perl_next_context(ctx, cursor, &context) > 0)
		cursor->index++;
	return cursor->index >= 0;
}

int perl_callback(struct unwind_upcall_context *ctx)
{
	int result = UNWIND_UPCALL_DECLINED;

	if (ctx->event == UNWIND_UPCALL_EVENT_BEGIN) {
		ctx->flags |= UNWIND_UPCALL_PROMISE_GENERAL_ONLY;
		begin(ctx);
	} else if (ctx->event == UNWIND_UPCALL_EVENT_CODE) {
		result = visit_loop(ctx);
	} else if (ctx->event == UNWIND_UPCALL_EVENT_END) {
		emit_run(ctx, LOOP_MAIN);
		result = UNWIND_UPCALL_ADDED;
	}
	ctx->anchor = has_contexts(ctx) ? LEFT_OVER : 0;
	return result;
}
