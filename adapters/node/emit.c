// SPDX-License-Identifier: MIT
/* Emits the functions that a frame of JavaScript stands for, each at its line. */
#include "node.h"

#define MAX_INLINING_DEPTH	64
#define WEAK_BIT		2
/* Indexes into the deoptimization data. The second is for releases that translate. */
#define DEOPT_NR_INLINED	1
#define DEOPT_BYTECODES		2

/* What a key's last word is an offset in. */
#define IN_BYTECODE		(1ULL << 40)
#define IN_BASELINE		(2ULL << 40)
#define IN_SCRIPT		(3ULL << 40)

/**
 * struct inlining - a call that was inlined, as V8 keeps it
 * @position: the call's SourcePosition
 * @literal: the callee among the code's literals, or -1 for the function that was compiled
 * @padding: unused
 */
struct inlining {
	uint64_t position;
	int32_t literal;
	int32_t padding;
};

/* A function, and an offset in its script. */
struct call {
	uint64_t shared;
	int32_t position;
};

static uint64_t shared_of(struct unwind_upcall_context *ctx, uint64_t closure)
{
	return v8_type(ctx, &closure) < 0 ? 0 :
	       v8_field(ctx, closure, v8_of(ctx)->dbg.function_shared);
}

/* A callee gets its closure in rdi. */
static uint64_t frame_shared(struct unwind_upcall_context *ctx, uint64_t bp)
{
	return shared_of(ctx, bp ? peek(ctx, bp + V8_SLOT_FUNCTION) : REG(ctx, DI));
}

static bool load_or_mark(struct unwind_upcall_context *ctx, uint64_t shared,
			 struct v8_function *function)
{
	if (v8_load_function(ctx, shared, function))
		return true;
	vunwind_emit_gap(ctx);
	return false;
}

static uint64_t key_of(const struct v8_function *function, uint64_t what, uint32_t offset)
{
	return memo_mix(function->key, what | offset);
}

void v8_emit_interpreted(struct unwind_upcall_context *ctx, uint64_t bp, int64_t offset)
{
	struct v8_function function;
	uint64_t key, bytecode;

	if (!load_or_mark(ctx, frame_shared(ctx, bp), &function))
		return;
	key = key_of(&function, IN_BYTECODE, offset);
	if (v8_emit_kept(ctx, key))
		return;
	bytecode = peek(ctx, bp + V8_SLOT_BYTECODE);
	v8_emit_function(ctx, &function, v8_bytecode_position(ctx, bytecode, offset), key);
}

void v8_emit_baseline(struct unwind_upcall_context *ctx, const struct v8_code *code, uint64_t bp)
{
	uint64_t pc = REG(ctx, IP) - !is_interrupted(ctx), key, bytecode;
	struct v8_function function;
	int32_t position = V8_AT_START;

	if (!load_or_mark(ctx, frame_shared(ctx, bp), &function))
		return;
	/* The function may be compiled again, and not to the same instructions. */
	key = memo_mix(key_of(&function, IN_BASELINE, pc - code->text.start), code->positions);
	if (v8_emit_kept(ctx, key))
		return;
	if (bp) {
		bytecode = peek(ctx, bp + V8_SLOT_BYTECODE);
		position = v8_bytecode_position(ctx, bytecode,
						v8_baseline_offset(ctx, code, pc, bytecode));
	}
	v8_emit_function(ctx, &function, position, key);
}

static void emit_at(struct unwind_upcall_context *ctx, uint64_t shared, int32_t position)
{
	struct v8_function function;
	uint64_t key;

	if (!load_or_mark(ctx, shared, &function))
		return;
	key = key_of(&function, IN_SCRIPT, position);
	if (!v8_emit_kept(ctx, key))
		v8_emit_function(ctx, &function, position, key);
}

static struct v8_spot kept_spot(struct unwind_upcall_context *ctx, const struct v8_code *code)
{
	const struct v8 *v8 = v8_of(ctx);
	uint64_t id = v8_element(ctx, code->deopt, v8->release.deopt_id);
	uint64_t key = memo_mix(memo_mix(code->deopt, id), REG(ctx, IP) * 2 + is_interrupted(ctx));
	union { struct v8_spot spot; uint64_t word; } kept = {
		.word = memo_find(v8->settings.names, key)
	};

	if (!kept.word) {
		kept.spot = v8_find_spot(ctx, code, REG(ctx, IP), !is_interrupted(ctx));
		/* Without that number, nothing tells this code from the last at its address. */
		if (id)
			memo_keep(v8->settings.names, key, kept.word);
	}
	return kept.spot;
}

static bool load_inlining(struct unwind_upcall_context *ctx, const struct v8_code *code,
			  uint32_t index, struct inlining *inlining)
{
	uint64_t array = v8_element(ctx, code->deopt, v8_of(ctx)->release.deopt_inlinings);
	uint64_t offset = index * sizeof(*inlining);
	struct v8_reader reader;

	return v8_reader_open(&reader, ctx, array) &&
	       offset < reader.left.end - reader.left.start &&
	       !vunwind_read(ctx, inlining, reader.left.start + offset, sizeof(*inlining));
}

static uint64_t literal(struct unwind_upcall_context *ctx, const struct v8_code *code,
			uint32_t index)
{
	return v8_element(ctx, v8_element(ctx, code->deopt, v8_of(ctx)->release.deopt_literals),
			  index) & ~WEAK_BIT;
}

/* Lists the functions at a SourcePosition, innermost first. Returns how many, or 0. */
static int unfold(struct unwind_upcall_context *ctx, const struct v8_code *code, uint64_t compiled,
		  uint64_t position, struct call *calls)
{
	for (int nr = 0; nr < MAX_INLINING_DEPTH; nr++) {
		struct inlining inlining;

		calls[nr] = (struct call) { compiled, v8_script_offset(position) };
		if (v8_inlining(position) < 0)
			return nr + 1;
		if (!load_inlining(ctx, code, v8_inlining(position), &inlining))
			break;
		if (inlining.literal >= 0)
			calls[nr].shared = literal(ctx, code, inlining.literal);
		position = inlining.position;
	}
	return 0;
}

static void emit_activation(struct unwind_upcall_context *ctx, const struct v8_code *code,
			    const struct v8_activation *frame)
{
	struct v8_function function;
	uint64_t key, bytecode;

	if (!load_or_mark(ctx, literal(ctx, code, frame->function), &function))
		return;
	key = key_of(&function, IN_BYTECODE, frame->offset);
	if (v8_emit_kept(ctx, key))
		return;
	bytecode = v8_element(ctx, v8_element(ctx, code->deopt, DEOPT_BYTECODES), frame->bytecode);
	v8_emit_function(ctx, &function, v8_bytecode_position(ctx, bytecode, frame->offset), key);
}

static bool inlines(struct unwind_upcall_context *ctx, const struct v8_code *code)
{
	return v8_element(ctx, code->deopt, DEOPT_NR_INLINED);
}

void v8_emit_optimized(struct unwind_upcall_context *ctx, const struct v8_code *code, uint64_t bp)
{
	uint64_t compiled = v8_element(ctx, code->deopt, v8_of(ctx)->release.deopt_function);
	struct v8_activation frames[MAX_INLINING_DEPTH];
	struct v8_spot spot = kept_spot(ctx, code);
	struct call calls[MAX_INLINING_DEPTH];
	int nr_calls = 0, nr_frames = 0;

	/* Code that can never be deoptimized has no such data. */
	if (!compiled)
		compiled = frame_shared(ctx, bp && REG(ctx, SP) <= bp + V8_SLOT_FUNCTION ? bp : 0);
	if (spot.point)
		nr_frames = v8_translate(ctx, code, spot.point - 1, frames, MAX_INLINING_DEPTH);
	if (spot.has_position && !(spot.exact && nr_frames))
		nr_calls = unfold(ctx, code, compiled, spot.position, calls);

	if (nr_calls && nr_calls == nr_frames) {
		emit_at(ctx, calls->shared, calls->position);
		nr_calls = 0;
		nr_frames--;
	} else if (nr_calls) {
		if (nr_calls > 1 && code->role == ROLE_MAGLEV)
			mark_guessed(ctx);
		nr_frames = 0;
	} else {
		if (!(spot.exact && nr_frames) && (spot.has_position || inlines(ctx, code)))
			mark_guessed(ctx);
		if (!nr_frames)
			emit_at(ctx, compiled, V8_UNKNOWN);
	}
	for (int i = 0; i < nr_calls; i++)
		emit_at(ctx, calls[i].shared, calls[i].position);
	while (nr_frames--)
		emit_activation(ctx, code, &frames[nr_frames]);
}
