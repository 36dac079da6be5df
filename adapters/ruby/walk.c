// SPDX-License-Identifier: MIT
/*
 * The callback. A tag does not point at its frames, so the two are matched from
 * the outside in. They differ only at the top: a frame is pushed before its loop
 * starts, and is popped before that returns.
 */
#include "ruby.h"

/* The tags could be a cycle, and a stack could claim any size. */
#define MAX_TAGS		65536
#define MAX_FRAMES		(1 << 20)
/* A fiber's outermost frames take less of its C stack than this. */
#define MAX_BASE_SIZE		(16 << 10)
#define STACK_ALIGNMENT		16

/**
 * struct walk - a walk's place, in the context's scratch
 * @frames: those that are still to be emitted
 * @top: the innermost frame
 * @tag: the next anchor, or 0
 * @base: the last word of the C stack, if this is a fiber with one of its own
 * @is_loop: a loop has that tag. Otherwise it is the outermost, and takes what is left.
 * @has_loops: the fiber has any
 * @in_doubt: frames and tags did not come out even
 */
struct __attribute__((may_alias)) walk {
	struct span frames;
	uint64_t top;
	uint64_t tag;
	uint64_t base;
	bool is_loop;
	bool has_loops;
	bool in_doubt;
};

_Static_assert(sizeof(struct walk) <= FETCH_SCRATCH, "the walk must fit the scratch");

static struct walk *walk_of(struct unwind_upcall_context *ctx)
{
	return (struct walk *)ctx->scratch;
}

static bool read_frame(struct unwind_upcall_context *ctx, struct ruby_frame *frame, uint64_t addr)
{
	uint8_t size = layout_of(ctx)->frame_size;

	if (!can_fetch(ctx, addr, size))
		return false;
	frame->is_compiled = load_word(addr + size - FRAME_JIT_FROM_END);
	frame->pc = load_word(addr + FRAME_PC);
	frame->environment = load_word(addr + FRAME_ENVIRONMENT);
	frame->flags = fetch_word(ctx, frame->environment);
	frame->code = load_word(addr + FRAME_CODE);
	if ((!frame->pc && !frame->is_compiled) || (frame->flags & KIND_MASK) == KIND_DUMMY)
		frame->code = 0;
	return frame->flags & FLAG_VALID;
}

static bool ends_run(const struct ruby_frame *frame)
{
	return frame->code && frame->flags & FLAG_FINISH;
}

/* Moves the walk to the first loop's tag from @tag outwards, or else to the outermost. */
static bool seek_tag(struct unwind_upcall_context *ctx, struct walk *walk, uint64_t tag)
{
	char copy[TAG_PREVIOUS + WORD];

	walk->tag = 0;
	walk->is_loop = false;
	for (int i = 0; tag && !walk->is_loop; i++, tag = word_at(copy, TAG_PREVIOUS)) {
		if (i == MAX_TAGS || !fetch(ctx, copy, tag, sizeof(copy)))
			return false;
		walk->tag = tag;
		walk->is_loop = within(ruby_of(ctx)->loop, word_at(copy, TAG_RESUME));
	}
	return true;
}

static bool next_tag(struct unwind_upcall_context *ctx, struct walk *walk)
{
	return seek_tag(ctx, walk, fetch_word(ctx, walk->tag + TAG_PREVIOUS));
}

/* These two return -1 if the fiber is broken. */
static int count_loops(struct unwind_upcall_context *ctx)
{
	struct walk walk = *walk_of(ctx);
	int count = 0;

	for (; walk.is_loop; count++) {
		uint64_t inner = walk.tag;

		if (count == MAX_TAGS || !next_tag(ctx, &walk) || (walk.tag && walk.tag <= inner))
			return -1;
	}
	return count;
}

static int count_runs(struct unwind_upcall_context *ctx)
{
	struct span frames = walk_of(ctx)->frames;
	struct ruby_frame frame;
	int count = 0;

	for (; frames.start < frames.end; frames.start += layout_of(ctx)->frame_size) {
		if (!read_frame(ctx, &frame, frames.start))
			return -1;
		count += ends_run(&frame);
	}
	return count;
}

/* C code may push a frame first, and only then mark it to finish. */
static bool is_unmarked(struct unwind_upcall_context *ctx, const struct ruby_frame *top)
{
	struct ruby_frame caller;

	return top->code && !ends_run(top) &&
	       read_frame(ctx, &caller, walk_of(ctx)->frames.start + layout_of(ctx)->frame_size) &&
	       !caller.code;
}

static bool match_top(struct unwind_upcall_context *ctx)
{
	int loops = count_loops(ctx), runs = count_runs(ctx);
	struct walk *walk = walk_of(ctx);
	struct ruby_frame top;

	if (loops < 0 || runs < 0 || !read_frame(ctx, &top, walk->frames.start))
		return false;
	walk->has_loops = loops;
	if (loops == runs + 1)
		return next_tag(ctx, walk);
	if (runs == loops + 1 ? ends_run(&top) : runs == loops && is_unmarked(ctx, &top))
		walk->frames.start += layout_of(ctx)->frame_size;
	else
		walk->in_doubt = runs != loops;
	return true;
}

/* A thread may have no fiber, or one that has yet to start or is gone. Then it has no tag. */
static bool begin(struct unwind_upcall_context *ctx)
{
	uint64_t context = tls_word(ctx, &ruby_of(ctx)->context), size = layout_of(ctx)->frame_size;
	struct walk *walk = walk_of(ctx);
	char copy[CONTEXT_TAG + WORD];

	if (!context || vunwind_read(ctx, copy, context, sizeof(copy)) ||
	    !word_at(copy, CONTEXT_TAG) || !word_at(copy, CONTEXT_FRAME))
		return true;

	/* Such a fiber's control frames lie just above its C stack. The outermost is a dummy. */
	walk->base = (word_at(copy, CONTEXT_STACK) & -STACK_ALIGNMENT) - WORD;
	walk->top = word_at(copy, CONTEXT_FRAME);
	walk->frames.start = walk->top;
	walk->frames.end = word_at(copy, CONTEXT_STACK) +
			   word_at(copy, CONTEXT_STACK_WORDS) * WORD - size;
	return walk->frames.end - walk->frames.start <= MAX_FRAMES * size &&
	       seek_tag(ctx, walk, word_at(copy, CONTEXT_TAG)) && match_top(ctx);
}

static uint32_t frame_line(struct unwind_upcall_context *ctx, const struct ruby_frame *frame)
{
	struct ruby_body body;

	return ruby_read_body(ctx, &body, frame->code) ? ruby_line(ctx, &body, frame->pc) : 0;
}

/* Returns false if a frame is broken, or there is no room for it. */
static bool emit_run(struct unwind_upcall_context *ctx)
{
	const struct ruby_layout *layout = layout_of(ctx);
	struct walk *walk = walk_of(ctx);
	struct ruby_frame frame;
	uint32_t line = 0;

	while (walk->frames.start < walk->frames.end) {
		if (!read_frame(ctx, &frame, walk->frames.start))
			return false;
		/* Generated code stores its place only for a call. */
		if (frame.is_compiled && walk->frames.start == walk->top)
			frame.pc = 0;
		walk->frames.start += layout->frame_size;

		if (layout->hides_handlers && (frame.flags & KIND_MASK) == KIND_HANDLER) {
			line = line ?: frame_line(ctx, &frame);
		} else if (frame.code || (frame.flags & KIND_MASK) == KIND_C_METHOD) {
			if (!ruby_emit(ctx, &frame, line))
				return false;
			line = 0;
		}
		if (walk->is_loop && ends_run(&frame))
			break;
	}
	return true;
}

static void advance(struct unwind_upcall_context *ctx)
{
	struct walk *walk = walk_of(ctx);

	if (walk->in_doubt)
		mark_guessed(ctx);
	if (!emit_run(ctx) || !next_tag(ctx, walk)) {
		vunwind_emit_gap(ctx);
		walk->tag = 0;
	}
}

static uint64_t next_anchor(struct unwind_upcall_context *ctx)
{
	struct walk *walk = walk_of(ctx);

	if (walk->tag && walk->frames.start < walk->frames.end)
		return walk->tag;
	walk->tag = 0;
	if (walk->base - REG(ctx, SP) >= MAX_BASE_SIZE || !ruby_may_be_base(ctx, walk->base))
		return 0;
	return walk->base;
}

/* A fiber's stack ends in a return address of 0, which no table tells of. */
static int visit_base(struct unwind_upcall_context *ctx)
{
	if (ctx->cfa != walk_of(ctx)->base + WORD || !ruby_is_first_frame(ctx))
		return UNWIND_UPCALL_DECLINED;
	vunwind_emit(ctx, REG(ctx, IP) - !is_interrupted(ctx));
	return UNWIND_UPCALL_OUTERMOST;
}

int ruby_callback(struct unwind_upcall_context *ctx)
{
	switch (ctx->event) {
	case UNWIND_UPCALL_EVENT_BEGIN:
		ctx->flags |= UNWIND_UPCALL_PROMISE_GENERAL_ONLY;
		if (!begin(ctx))
			return UNWIND_UPCALL_FAILED;
		ctx->anchor = next_anchor(ctx);
		return UNWIND_UPCALL_DECLINED;
	case UNWIND_UPCALL_EVENT_CODE:
		/* Ruby names the next fiber before it leaves this one's stack. */
		if (!walk_of(ctx)->has_loops && !is_interrupted(ctx))
			return UNWIND_UPCALL_FAILED;
		return UNWIND_UPCALL_DECLINED;
	case UNWIND_UPCALL_EVENT_ANCHOR:
		if (!walk_of(ctx)->tag)
			return visit_base(ctx);
		advance(ctx);
		ctx->anchor = next_anchor(ctx);
		return UNWIND_UPCALL_ADDED;
	case UNWIND_UPCALL_EVENT_END:
		if (!walk_of(ctx)->tag)
			return UNWIND_UPCALL_DECLINED;
		walk_of(ctx)->is_loop = false;
		advance(ctx);
		return UNWIND_UPCALL_ADDED;
	default:
		return UNWIND_UPCALL_DECLINED;
	}
}
