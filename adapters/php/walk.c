// SPDX-License-Identifier: MIT
/*
 * The callback. At each native frame of the loop it emits the frames that this is
 * running, after the internal functions that they have called.
 *
 * Counting would not do. PHP links a frame before the loop starts on it, and
 * unlinks it before its variables' destructors run.
 */
#include "php.h"

/* No frame holds this anchor. It brings a marker or EVENT_END if frames are left over. */
#define LEFT_OVER		1
/* The list could be a cycle. No profiler asks for as many frames as this. */
#define MAX_FRAMES		(2 * UNWIND_UPCALL_MAX_DEPTH)
#define MAX_DELEGATES		512
#define MAX_LEAD		64

_Static_assert(sizeof(struct php_walk) <= FETCH_SCRATCH, "the walk must fit the scratch");

/**
 * struct loop - one activation of execute_ex()
 * @running: the frame in its register, or 0 if that is unknown
 * @frame: the contents of that
 * @op: the instruction in its register, or 0
 * @reached: the walk has come to its frames
 */
struct loop {
	uint64_t running;
	struct php_frame frame;
	uint64_t op;
	bool reached;
};

enum progress { MORE, DONE, BROKEN, FULL };

static bool read_frame(struct unwind_upcall_context *ctx, struct php_frame *frame, uint64_t addr)
{
	char copy[FRAME_PREVIOUS + WORD];

	if (!fetch(ctx, copy, addr, sizeof(copy)))
		return false;
	frame->op = word_at(copy, FRAME_OP);
	frame->function = word_at(copy, FRAME_FUNCTION);
	frame->previous = word_at(copy, FRAME_PREVIOUS);
	frame->info = int_at(copy, FRAME_INFO);
	return true;
}

/* 0 if @op is not one of the function's. */
static uint32_t line_at(struct unwind_upcall_context *ctx, const struct php_function *function,
			uint64_t op)
{
	uint64_t globals = php_of(ctx)->globals;

	if (op - (globals + GLOBALS_EXCEPTION_OPS) < NR_EXCEPTION_OPS * OP_SIZE)
		op = fetch_word(ctx, globals + GLOBALS_THROWING_OP);
	if (!within(function->ops, op) || (op - function->ops.start) % OP_SIZE)
		return 0;
	return fetch_word(ctx, op + OP_LINE);
}

/* A placeholder stands for the generators that wait in "yield from". They are listed outside in. */
static __attribute__((noinline)) enum progress emit_delegators(struct unwind_upcall_context *ctx,
							       uint64_t placeholder)
{
	uint64_t generator = placeholder - GENERATOR_PLACEHOLDER, frames[MAX_DELEGATES], delegate;
	struct php_function function;
	struct php_frame frame;
	int count = 0;

	if (fetch_word(ctx, placeholder + FRAME_THIS) != generator)
		return BROKEN;
	for (; (delegate = fetch_word(ctx, generator + GENERATOR_DELEGATE)); generator = delegate) {
		if (count == MAX_DELEGATES) {
			vunwind_emit_gap(ctx);
			break;
		}
		frames[count++] = fetch_word(ctx, generator + GENERATOR_FRAME);
	}
	while (count--) {
		if (!read_frame(ctx, &frame, frames[count]) ||
		    !php_read_function(ctx, &function, frame.function))
			return BROKEN;
		if (!php_emit(ctx, &function, line_at(ctx, &function, frame.op)))
			return FULL;
	}
	return MORE;
}

/* Only the innermost frame's instruction can be newer in the register than in the frame. */
static uint32_t current_line(struct unwind_upcall_context *ctx, const struct loop *loop,
			     const struct php_function *function, const struct php_frame *frame)
{
	struct php_walk *walk = walk_of(ctx);

	if (!walk->started && walk->in_jit)
		return 0;
	if (!walk->started && walk->next == loop->running)
		return line_at(ctx, function, loop->op) ?: line_at(ctx, function, frame->op);
	return line_at(ctx, function, frame->op);
}

/* Emits @frame, which is the walk's next. */
static enum progress emit_frame(struct unwind_upcall_context *ctx, struct loop *loop,
				const struct php_frame *frame)
{
	struct php_walk *walk = walk_of(ctx);
	struct php_function function;

	if (!frame->function)
		return walk->started ? emit_delegators(ctx, walk->next) : MORE;
	if (!php_read_function(ctx, &function, frame->function))
		return BROKEN;
	if (!function.file && !function.name)
		return MORE;

	loop->reached |= function.file && !loop->running;
	if (function.file && !loop->reached) {
		/* Its own loop has yet to start, or has returned. */
		if (!walk->started)
			return MORE;
		/* A generator calls an iterator that it yields from without any loop. */
		if (!(frame->info & INFO_GENERATOR))
			mark_guessed(ctx);
	}
	if (function.is_trampoline)
		return MORE;

	if (!php_emit(ctx, &function, current_line(ctx, loop, &function, frame)))
		return FULL;
	walk->started = true;
	return MORE;
}

/* Emits and passes the next frame if it is a placeholder. */
static enum progress finish_generator(struct unwind_upcall_context *ctx, struct loop *loop)
{
	struct php_walk *walk = walk_of(ctx);
	enum progress progress;
	struct php_frame frame;

	if (!walk->next || !read_frame(ctx, &frame, walk->next) || frame.function)
		return DONE;
	progress = emit_frame(ctx, loop, &frame);
	walk->next = frame.previous;
	return progress == MORE ? DONE : progress;
}

static enum progress advance(struct unwind_upcall_context *ctx, struct loop *loop)
{
	struct php_walk *walk = walk_of(ctx);
	enum progress progress;
	struct php_frame frame;

	/* The running frame is not in the list, as it is being entered or left. */
	if (loop->running && !loop->reached && walk->next == loop->frame.previous) {
		if (loop->frame.info & INFO_TOP)
			return DONE;
		loop->reached = true;
	}
	if (!walk->next || !read_frame(ctx, &frame, walk->next))
		return BROKEN;
	loop->reached |= walk->next == loop->running;

	progress = emit_frame(ctx, loop, &frame);
	walk->next = frame.previous;
	if (progress != MORE || !loop->reached || !(frame.info & INFO_TOP))
		return progress;
	return frame.info & INFO_GENERATOR ? finish_generator(ctx, loop) : DONE;
}

static void emit_run(struct unwind_upcall_context *ctx, struct loop *loop)
{
	enum progress progress = MORE;

	for (int i = 0; progress == MORE && i < MAX_FRAMES; i++)
		progress = advance(ctx, loop);
	if (progress != DONE) {
		vunwind_emit_gap(ctx);
		walk_of(ctx)->next = 0;
	}
}

static uint64_t known_register(const struct unwind_upcall_context *ctx, uint32_t index)
{
	return ctx->valid >> index & 1 ? ctx->regs[index] : 0;
}

/*
 * No table says that the loop saves its frame register. So unless a function between
 * two loops has saved it too, the walker still has the inner one's.
 */
static uint64_t running_frame(struct unwind_upcall_context *ctx)
{
	struct php_walk *walk = walk_of(ctx);
	uint64_t seen = known_register(ctx, php_of(ctx)->loop.frame_register);
	uint64_t running = seen && seen == walk->seen_frame ? walk->saved_frame : seen;

	walk->seen_frame = seen;
	walk->saved_frame = fetch_word(ctx, REG(ctx, SP) + php_of(ctx)->loop.saved_frame);
	return running;
}

/*
 * Whether the list leads to the innermost loop. For a moment it is still that of the
 * fiber that has stopped, or starts at a generator that has yet to be linked.
 */
static bool leads_to(struct unwind_upcall_context *ctx, const struct loop *loop)
{
	uint64_t addr = walk_of(ctx)->next;

	for (int i = 0; addr && i < MAX_LEAD; i++, addr = fetch_word(ctx, addr + FRAME_PREVIOUS)) {
		if (addr == loop->running || addr == loop->frame.previous)
			return true;
	}
	return !walk_of(ctx)->next;
}

/* Passes the base of a fiber, which has no name. */
static void skip_base(struct unwind_upcall_context *ctx)
{
	struct php_walk *walk = walk_of(ctx);
	struct php_function function;
	struct php_frame frame;

	if (walk->next && read_frame(ctx, &frame, walk->next) &&
	    php_read_function(ctx, &function, frame.function) && !function.file && !function.name)
		walk->next = frame.previous;
}

static int visit_loop(struct unwind_upcall_context *ctx)
{
	const struct php_loop *code = &php_of(ctx)->loop;
	struct loop loop = {};

	if (is_interrupted(ctx) &&
	    (within(code->entry, REG(ctx, IP)) || within(code->exit, REG(ctx, IP))))
		return UNWIND_UPCALL_DECLINED;

	walk_of(ctx)->in_jit = REG(ctx, IP) == jit_caller(code);
	loop.running = running_frame(ctx);
	if (!loop.running || !read_frame(ctx, &loop.frame, loop.running)) {
		loop.running = 0;
		mark_guessed(ctx);
	} else if (!walk_of(ctx)->started && !leads_to(ctx, &loop)) {
		walk_of(ctx)->next = loop.running;
	}
	loop.op = known_register(ctx, code->op_register);
	emit_run(ctx, &loop);
	return UNWIND_UPCALL_ADDED;
}

static int emit_rest(struct unwind_upcall_context *ctx)
{
	struct php_walk *walk = walk_of(ctx);

	/* The walk may have broken in generated code that the adapter does not know. */
	walk->in_jit = true;
	for (int i = 0; walk->next && i < UNWIND_UPCALL_MAX_DEPTH; i++)
		emit_run(ctx, &(struct loop) {});
	return UNWIND_UPCALL_ADDED;
}

static int visit_code(struct unwind_upcall_context *ctx)
{
	const struct unwind_upcall_range *range = &php_of(ctx)->settings.ranges[ctx->range];
	const struct php_switch *fibers = &php_of(ctx)->fibers;

	if (range->flags & UNWIND_UPCALL_RANGE_NATIVE)
		return visit_loop(ctx);
	if (!within(php_of(ctx)->code, range->start))
		return php_leave_jit(ctx);
	skip_base(ctx);
	if (within((struct span) { fibers->start, fibers->jump }, REG(ctx, IP)))
		return php_leave_fiber(ctx);
	return php_leave_switch(ctx);
}

int php_callback(struct unwind_upcall_context *ctx)
{
	struct php_walk *walk = walk_of(ctx);
	int result = UNWIND_UPCALL_DECLINED;

	if (ctx->event == UNWIND_UPCALL_EVENT_BEGIN) {
		ctx->flags |= UNWIND_UPCALL_PROMISE_GENERAL_ONLY;
		walk->next = fetch_word(ctx, php_of(ctx)->globals + GLOBALS_FRAME);
	} else if (ctx->event == UNWIND_UPCALL_EVENT_CODE) {
		result = visit_code(ctx);
	} else if (ctx->event == UNWIND_UPCALL_EVENT_END) {
		result = emit_rest(ctx);
	}
	ctx->anchor = walk->next ? LEFT_OVER : 0;
	return result;
}
