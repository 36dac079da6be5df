// SPDX-License-Identifier: MIT
/*
 * Finding and walking Haskell's frames, in the callback. The stack of a thread
 * that is in a safe foreign call can be moved by a collection meanwhile, so every
 * frame is checked, and only a stop frame makes a stack whole.
 */
#include "ghc.h"

#define MAX_ARGUMENTS	32
#define MAX_SEARCHED	64
/* A frame that a search has found must lead through this many more, or to the end. */
#define CONFIRMATIONS	16
#define MAX_FRAMES	(1 << 16)

uint32_t ghc_frame_type(const struct ghc *ghc, uint64_t word)
{
	uint32_t type = is_text(ghc, word) && !(word % WORD) ? load_int(word + INFO_TYPE) : 0;

	if (type >= FRAME_SMALL && type <= FRAME_STOP)
		return type;
	return type >= FRAME_ATOMICALLY && type <= FRAME_CATCH_STM ? type : 0;
}

uint64_t ghc_frame_words(struct unwind_upcall_context *ctx, uint64_t first, uint64_t second)
{
	switch (ghc_frame_type(ghc_of(ctx), first)) {
	case 0:
		return 0;
	case FRAME_BIG:
		/* The bitmap starts with its size, which is never 0. */
		second = peek(ctx, first + load_int(first + INFO_LAYOUT));
		return second ? 1 + second : 0;
	case FRAME_FUNCTION:
		return FUNCTION_FRAME_WORDS + second;
	default:
		return 1 + (load_word(first + INFO_LAYOUT) & SMALL_BITMAP_SIZE);
	}
}

/* Reads the frame at *@frame and moves on. Returns its type, or 0. */
static uint32_t take_frame(struct unwind_upcall_context *ctx, uint64_t *frame, uint64_t *address)
{
	uint64_t words, second;
	uint32_t type;

	*address = peek(ctx, *frame);
	type = ghc_frame_type(ghc_of(ctx), *address);
	if (type == FRAME_UNDERFLOW) {
		*frame = peek(ctx, peek(ctx, *frame + UNDERFLOW_NEXT_CHUNK) + CHUNK_SP);
		return type;
	}
	second = type == FRAME_FUNCTION ? peek(ctx, *frame + WORD) : 0;
	words = ghc_frame_words(ctx, *address, second);
	*frame += words * WORD;
	return words ? type : 0;
}

uint64_t ghc_frame_after(struct unwind_upcall_context *ctx, uint64_t frame)
{
	uint64_t address;

	return take_frame(ctx, &frame, &address) ? frame : 0;
}

uint64_t ghc_frame_by_rule(struct unwind_upcall_context *ctx, uint64_t sp, struct rule rule)
{
	uint64_t frame = sp + rule.first * WORD;

	for (int i = 0; i < MAX_ARGUMENTS; i++, frame += WORD) {
		if (!(rule.unwritten >> i & 1) && ghc_frame_type(ghc_of(ctx), peek(ctx, frame)))
			return frame;
	}
	return 0;
}

static bool leads_on(struct unwind_upcall_context *ctx, uint64_t frame)
{
	uint32_t type = FRAME_SMALL;
	uint64_t address;

	for (int i = 0; i < CONFIRMATIONS && type && type != FRAME_STOP; i++)
		type = take_frame(ctx, &frame, &address);
	return type;
}

uint64_t ghc_frame_by_search(struct unwind_upcall_context *ctx, uint64_t sp)
{
	for (int i = 0; i < MAX_SEARCHED; i++, sp += WORD) {
		if (leads_on(ctx, sp))
			return sp;
	}
	return 0;
}

/* A task has one incall for each time that C has called Haskell, innermost first. */
static uint64_t suspended_thread(struct unwind_upcall_context *ctx, uint64_t skip, int depth)
{
	const struct ghc *ghc = ghc_of(ctx);
	uint64_t base = ghc->threaded ? (uintptr_t)__builtin_thread_pointer() : 0;
	uint64_t task = peek(ctx, base + ghc->task);
	uint64_t incall = peek(ctx, task + (ghc->threaded ? THREADED_TASK_INCALL : TASK_INCALL));

	for (int i = 0; task && i < depth && peek(ctx, incall + INCALL_TASK) == task; i++) {
		uint64_t thread = peek(ctx, incall + INCALL_SUSPENDED);

		if (thread && !skip--)
			return thread;
		incall = peek(ctx, incall + INCALL_OUTER);
	}
	return 0;
}

uint64_t ghc_frame_suspended(struct unwind_upcall_context *ctx, uint64_t skip, int depth)
{
	return peek(ctx, peek(ctx, suspended_thread(ctx, skip, depth) + THREAD_CHUNK) + CHUNK_SP);
}

/* A return address is shown as it is: the byte before it is part of an info table. */
void ghc_emit_frames(struct unwind_upcall_context *ctx, uint64_t frame)
{
	for (int i = 0; i < MAX_FRAMES; i++) {
		uint64_t address;
		uint32_t type = take_frame(ctx, &frame, &address);

		if (!type)
			break;
		if (type != FRAME_UNDERFLOW && (vunwind_emit(ctx, address) || type == FRAME_STOP))
			return;
	}
	vunwind_emit_gap(ctx);
}
