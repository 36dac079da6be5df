// SPDX-License-Identifier: MIT
/*
 * Finds the innermost frame, in the callback.
 *
 * Perl pushes a context, fills it in, perhaps starts a loop, and only then begins
 * a statement of the new sub. A return undoes these in another order, and a sort
 * keeps its context between loops. A context that is not running is passed over,
 * so that the sample goes to its caller.
 */
#include "perl.h"

#define MAX_BLOCKS		256

/**
 * struct moment - what the thread is at
 * @interpreter: its interpreter
 * @statement: its statement
 * @op_bits: those of its op, or 0
 * @saved: how full its stack of saved values is
 * @top_call: the index of the innermost sub or eval that is filled in
 * @in_loop: it is in the run loop's own code
 * @in_call: it is in that of a function which starts a LOOP_CALL
 */
struct moment {
	uint64_t interpreter;
	uint64_t statement;
	uint16_t op_bits;
	int32_t saved;
	int32_t top_call;
	bool in_loop;
	bool in_call;
};

/* The ops of a sub, and no others, come from one chain of slabs. 0 if @op is in none. */
static uint64_t slab_of(struct unwind_upcall_context *ctx, uint64_t op)
{
	uint64_t slot = op - SLOT_NODE;

	if (!op || !(peek_short(ctx, op + NODE_BITS) & BITS_IN_SLAB))
		return 0;
	slot -= WORD * peek_short(ctx, slot + SLOT_INDEX);
	return peek(ctx, slot - SLAB_SLOTS + SLAB_HEAD);
}

static uint64_t slab_of_sub(struct unwind_upcall_context *ctx, uint64_t addr)
{
	struct perl_sub sub;

	return perl_read_sub(ctx, &sub, addr) ? slab_of(ctx, sub.root) : 0;
}

/* The slab of the code that the walk's next frame runs. */
static uint64_t running_slab(struct unwind_upcall_context *ctx, const struct moment *now)
{
	struct perl_cursor cursor = walk_of(ctx)->cursor;
	uint64_t root = INTERPRETER_MAIN_ROOT;
	struct perl_context context;

	for (int i = 0; i < MAX_BLOCKS && perl_next_context(ctx, &cursor, &context) > 0; i++) {
		if (is_compiled_eval(&context)) {
			root = INTERPRETER_EVAL_ROOT;
			break;
		}
		if (is_frame(&context) && context.type != TYPE_EVAL)
			return slab_of_sub(ctx, context.sub);
	}
	return slab_of(ctx, peek(ctx, now->interpreter + root));
}

static void pass_over(struct perl_walk *walk, const struct perl_context *top)
{
	walk->cursor.index--;
	walk->place = (struct perl_place) { top->statement, top->return_op, true };
}

static bool is_returning(const struct moment *now)
{
	uint16_t opcode = now->op_bits & BITS_OPCODE;

	return opcode == OPCODE_LEAVESUB || opcode == OPCODE_LEAVESUBLV || opcode == OPCODE_RETURN;
}

/* Whether the last thing to happen was that a sub which C code called gave up its context. */
static bool has_returned(struct unwind_upcall_context *ctx, const struct moment *now)
{
	const struct perl_cursor *cursor = &walk_of(ctx)->cursor;
	struct perl_context old;

	return perl_read_context(ctx, &old, cursor, cursor->index + 1) && old.type == TYPE_SUB &&
	       perl_context_loop(&old) == LOOP_CALL && !old.sub &&
	       old.statement == now->statement && old.saved == now->saved;
}

/* Whether @top has yet to begin a statement. In a recursion, its caller's is its own too. */
static bool is_new(struct unwind_upcall_context *ctx, const struct moment *now,
		   const struct perl_context *top)
{
	if (top->statement != now->statement)
		return false;
	if (top->type != TYPE_SUB)
		return is_compiled_eval(top);
	if (top->saved == now->saved && (now->in_call || !(now->op_bits & BITS_IN_SLAB)) &&
	    perl_context_loop(top) == LOOP_CALL)
		return true;
	return is_frame(top) && slab_of(ctx, now->statement) != slab_of_sub(ctx, top->sub);
}

/* Whether the loop of a new context has started. C code has an op of its own until then. */
static bool has_loop(struct unwind_upcall_context *ctx, const struct moment *now,
		     const struct perl_context *top)
{
	uint64_t op = walk_of(ctx)->op;

	if (perl_context_loop(top) == LOOP_CALL)
		return now->op_bits & BITS_IN_SLAB && !now->in_call;
	return op ? slab_of(ctx, op) == slab_of_sub(ctx, top->sub) : now->in_loop;
}

/* The place to return to is stored last, and until then is an earlier context's. */
static bool may_be_unfinished(struct unwind_upcall_context *ctx, const struct moment *now,
			      const struct perl_context *top)
{
	return within(perl_of(ctx)->enter, REG(ctx, IP)) && top->type == TYPE_SUB &&
	       top->statement == now->statement && top->saved == now->saved &&
	       top->return_op != peek(ctx, walk_of(ctx)->op + NODE_NEXT);
}

static void settle_context(struct unwind_upcall_context *ctx, const struct moment *now)
{
	struct perl_walk *walk = walk_of(ctx);
	struct perl_context top;
	bool lacks_sub;

	if (!perl_read_context(ctx, &top, &walk->cursor, walk->cursor.index))
		return;
	lacks_sub = top.type == TYPE_SUB && !top.sub;

	if (lacks_sub && is_returning(now)) {
		walk->empty_loop = perl_context_loop(&top);
		pass_over(walk, &top);
	} else if (lacks_sub || (is_frame(&top) && walk->cursor.index > now->top_call)) {
		/* It may still hold what an earlier context left. */
		walk->cursor.index--;
	} else if (may_be_unfinished(ctx, now, &top)) {
		/* In a recursion it may be the caller's, from another call in that statement. */
		walk->in_doubt = slab_of(ctx, now->statement) == slab_of_sub(ctx, top.sub);
		walk->cursor.index--;
	} else if (is_new(ctx, now, &top)) {
		if (has_loop(ctx, now, &top))
			walk->empty_loop = perl_context_loop(&top);
		pass_over(walk, &top);
	} else if (perl_context_loop(&top) == LOOP_REPEAT && !walk->op && !now->in_loop &&
		   !has_returned(ctx, now)) {
		pass_over(walk, &top);
		walk->place.op = 0;
	}

	if (perl_read_context(ctx, &top, &walk->cursor, walk->cursor.index) && is_guard(&top))
		walk->cursor.index--;
}

/* While contexts are being dropped, the statement is still that of the innermost one. */
static void settle_statement(struct unwind_upcall_context *ctx, const struct moment *now)
{
	struct perl_walk *walk = walk_of(ctx);
	uint64_t slab = slab_of(ctx, walk->place.statement), running;
	struct perl_context old;

	/* The compiler has a statement of its own. */
	if (!slab && walk->place.statement)
		return;
	running = running_slab(ctx, now);
	if (slab && slab == running)
		return;
	if (perl_read_context(ctx, &old, &walk->cursor, walk->cursor.index + 1) &&
	    is_frame(&old) && slab_of(ctx, old.statement) == running)
		walk->place = (struct perl_place) { old.statement, old.return_op, true };
	else
		walk->in_doubt = true;
}

bool perl_find_top(struct unwind_upcall_context *ctx, uint64_t interpreter)
{
	const struct unwind_upcall_range *loop = &perl_of(ctx)->settings.ranges[0];
	struct perl_walk *walk = walk_of(ctx);
	char copy[INTERPRETER_STACK + WORD];
	uint64_t pc = REG(ctx, IP), stack;
	struct moment now;

	if (vunwind_read(ctx, copy, interpreter, sizeof(copy)))
		return false;
	stack = word_at(copy, INTERPRETER_STACK);
	if (!perl_enter_stack(ctx, &walk->cursor, stack))
		return false;

	walk->op = word_at(copy, INTERPRETER_OP);
	now = (struct moment) {
		.interpreter	= interpreter,
		.statement	= word_at(copy, INTERPRETER_STATEMENT),
		.op_bits	= walk->op ? peek_short(ctx, walk->op + NODE_BITS) : 0,
		.saved		= int_at(copy, INTERPRETER_SAVED),
		.top_call	= (int32_t)peek(ctx, stack + STACK_TOP_CALL),
		.in_loop	= within((struct span) { loop->start, loop->end }, pc),
		.in_call	= perl_caller_loop(perl_of(ctx), pc) == LOOP_CALL,
	};
	walk->place = (struct perl_place) { .statement = now.statement, .op = walk->op };

	if (walk->op ? is_returning(&now) && has_returned(ctx, &now) : now.in_loop)
		walk->empty_loop = LOOP_CALL;
	settle_context(ctx, &now);
	settle_statement(ctx, &now);
	return true;
}
