/* SPDX-License-Identifier: MIT */
/*
 * The Perl adapter.
 *
 * Perl keeps a stack of contexts, one for each sub, eval, loop and block, and
 * starts another stack for a sort or for magic. A context has the statement that
 * its caller was at. So a frame is named by one context, and placed by the next.
 *
 * Perl's run loop keeps nothing on the C stack but its return address, which
 * tells what kind of context it was started for. Its frames end at the next such
 * context. If loops and contexts do not come out even, the stack is guessed.
 */
#ifndef VUNWIND_PERL_H
#define VUNWIND_PERL_H

#include "../core/adapter.h"
#include "../core/fetch.h"
#include "../core/tls.h"
#include "layout.h"

/**
 * enum loop_kind - why a run loop was started
 * @LOOP_NONE: it was not; a context of this kind runs in its caller's loop
 * @LOOP_CALL: C code called a sub or an eval, whose context ends with the loop
 * @LOOP_REPEAT: as for a sort block, whose context lasts for many loops
 * @LOOP_CATCH: an eval needed a setjmp(), and this one goes on for the last loop
 * @LOOP_MAIN: it runs the program
 */
enum loop_kind { LOOP_NONE, LOOP_CALL, LOOP_REPEAT, LOOP_CATCH, LOOP_MAIN };

/**
 * struct perl - one copy of Perl in the process
 * @settings: its one range is the run loop
 * @interpreter: the variable that has a thread's interpreter
 * @loop_caller: where the run loop has its return address
 * @calls: the functions that start a LOOP_CALL
 * @catch: the one that starts a LOOP_CATCH
 * @main: the one that starts the LOOP_MAIN
 * @enter: the one that pushes a sub's context
 */
struct perl {
	struct settings settings;
	struct tls_variable interpreter;
	struct return_slot loop_caller;
	struct span calls[3];
	struct span catch;
	struct span main;
	struct span enter;
};

/**
 * struct perl_cursor - a place in the stacks of contexts
 * @contexts: the array of the stack that it is in
 * @outer: the PERL_SI of the stack outside that one, or 0
 * @index: the next context of the array, or -1
 */
struct perl_cursor {
	uint64_t contexts;
	uint64_t outer;
	int32_t index;
};

/**
 * struct perl_place - where a frame is
 * @statement: the last statement that it began
 * @op: an op of that statement, or 0
 * @is_after: the frame is at the op that leads to @op
 */
struct perl_place {
	uint64_t statement;
	uint64_t op;
	bool is_after;
};

/**
 * struct perl_walk - a walk's place, in the context's scratch
 * @cursor: the first context that is still to be looked at
 * @place: that of the next frame
 * @op: the op that the thread is at, or 0
 * @empty_loop: if the first loop is of this kind, it has no context at the moment
 * @met_loop: the first loop has been met
 * @in_doubt: @place may be wrong
 */
struct __attribute__((may_alias)) perl_walk {
	struct perl_cursor cursor;
	struct perl_place place;
	uint64_t op;
	enum loop_kind empty_loop;
	bool met_loop;
	bool in_doubt;
};

/**
 * struct perl_context - what matters of a PERL_CONTEXT
 * @statement: its caller's
 * @return_op: where its caller goes on, or 0 if that is C code
 * @sub: its CV, if it is a sub's or a format's. It is 0 as the sub returns.
 * @saved: how full the stack of saved values was
 * @opcode: the op that made it, if it is an eval's
 * @type: TYPE_*
 * @flags: SUB_IS_* or EVAL_IS_*
 */
struct perl_context {
	uint64_t statement;
	uint64_t return_op;
	uint64_t sub;
	int32_t saved;
	uint16_t opcode;
	uint8_t type;
	uint8_t flags;
};

/* What matters of a CV. @glob is a HEK with SUB_HAS_NO_GLOB. */
struct perl_sub {
	uint64_t stash;
	uint64_t start;
	uint64_t root;
	uint64_t glob;
	uint32_t flags;
};

extern struct adapter perl_adapter;

static inline const struct perl *perl_of(const struct unwind_upcall_context *ctx)
{
	return (const struct perl *)ctx->arg;
}

static inline struct perl_walk *walk_of(struct unwind_upcall_context *ctx)
{
	return (struct perl_walk *)ctx->scratch;
}

/* Whether caller() reports it. */
static inline bool is_frame(const struct perl_context *context)
{
	return context->type == TYPE_FORMAT ||
	       (context->type == TYPE_SUB && !(context->flags & SUB_IS_FAKE)) ||
	       (context->type == TYPE_EVAL && !(context->flags & EVAL_IS_TRY));
}

/* Whether it is an eval with code of its own: a string or a file. */
static inline bool is_compiled_eval(const struct perl_context *context)
{
	return context->type == TYPE_EVAL && !(context->flags & (EVAL_IS_BLOCK | EVAL_IS_TRY));
}

/* Whether it is the eval that call_sv() puts around a call. */
static inline bool is_guard(const struct perl_context *context)
{
	return context->type == TYPE_EVAL && context->flags & EVAL_IS_BLOCK &&
	       (context->opcode == OPCODE_NULL || context->opcode == OPCODE_ENTERSUB);
}

/* walk.c */
int perl_callback(struct unwind_upcall_context *ctx);

/* contexts.c */
bool perl_read_context(struct unwind_upcall_context *ctx, struct perl_context *context,
		       const struct perl_cursor *cursor, int32_t index);
/* Points @cursor at the top of a PERL_SI. */
bool perl_enter_stack(struct unwind_upcall_context *ctx, struct perl_cursor *cursor,
		      uint64_t stack);
/* Reads the next context and passes it. Returns 1, or 0 at the end, or -1 if it is broken. */
int perl_next_context(struct unwind_upcall_context *ctx, struct perl_cursor *cursor,
		      struct perl_context *context);
/* The kind of loop that @context is the first one of. */
enum loop_kind perl_context_loop(const struct perl_context *context);
/* The kind of loop that code at @pc starts. */
enum loop_kind perl_caller_loop(const struct perl *perl, uint64_t pc);

/* top.c. Starts the walk. Returns false if the interpreter is broken. */
bool perl_find_top(struct unwind_upcall_context *ctx, uint64_t interpreter);

/* line.c. The line that caller() and warn() report, or 0. */
uint32_t perl_line(struct unwind_upcall_context *ctx, const struct perl_place *place);

/* name.c */
bool perl_read_sub(struct unwind_upcall_context *ctx, struct perl_sub *sub, uint64_t addr);
/* Emits "perl::name:file", or a marker. @context is NULL for the program. False if it is full. */
bool perl_emit(struct unwind_upcall_context *ctx, const struct perl_context *context,
	       const struct perl_place *place);

#endif /* VUNWIND_PERL_H */
