// SPDX-License-Identifier: MIT
/*
 * Steps from a frame to its caller, in the callback.
 *
 * An interpreted frame hangs from rbp. A compiled one has a fixed size, and
 * keeps its caller's rbp under its return address, whatever it does with the
 * register itself. Many stubs describe no frame at all: for those the stack is
 * searched. A candidate counts only if the walk can go on from it, and even then
 * it may be left over from an earlier call, so the stack is marked as guessed.
 */
#include "hotspot.h"

/* How many callers a candidate must have, unless the call stub comes first. */
#define LOOKAHEAD		3
#define SEARCH_WORDS		128
#define CALL_STUB_SEARCH_WORDS	16384
/* The call stub's frame holds its own state and at most 255 arguments. */
#define MAX_CALL_STUB_FRAME	4096
/* Locals and operands are each limited to 65535 words. */
#define MAX_INTERPRETED_FRAME	(2 << 20)

bool step_interpreted(struct unwind_upcall_context *ctx, struct frame *frame)
{
	struct {
		uint64_t sender_sp;
		uint64_t bp;
		uint64_t pc;
	} link;

	if (frame->bp - frame->sp > MAX_INTERPRETED_FRAME ||
	    vunwind_read(ctx, &link, frame->bp + SLOT_SENDER_SP, sizeof(link)) ||
	    link.sender_sp - frame->bp > MAX_INTERPRETED_FRAME)
		return false;
	*frame = (struct frame) { .pc = link.pc, .sp = link.sender_sp, .bp = link.bp };
	return true;
}

/*
 * While the interpreter asks for the caller's handler, the return address and the
 * exception are on top of the stack, perhaps under a word of padding.
 */
static bool step_unwinding(struct unwind_upcall_context *ctx, struct frame *frame)
{
	for (uint64_t slot = frame->sp; slot <= frame->sp + WORD; slot += WORD) {
		struct frame caller = { peek(ctx, slot), slot + 2 * WORD, frame->bp };

		if (plausible(ctx, caller)) {
			*frame = caller;
			return true;
		}
	}
	return false;
}

/*
 * The interpreter runs some code with no frame, as when an exception leaves a
 * method. rbp is then that of a frame that is in a call, perhaps beyond compiled
 * ones. Such a frame has saved its sp, where one that is running has 0.
 */
bool step_running(struct unwind_upcall_context *ctx, struct frame *frame, uint64_t *method)
{
	uint64_t last_sp = peek(ctx, frame->bp + SLOT_LAST_SP);

	*method = 0;
	if (last_sp && last_sp - frame->sp > WORD) {
		mark_guessed(ctx);
		if (step_unwinding(ctx, frame))
			return true;
	}
	*method = peek(ctx, frame->bp + SLOT_METHOD);
	return step_interpreted(ctx, frame);
}

bool step_sized(struct unwind_upcall_context *ctx, struct frame *frame, uint64_t size,
		bool bp_saved)
{
	uint64_t link[2];

	if (vunwind_read(ctx, link, frame->sp + size - sizeof(link), sizeof(link)))
		return false;
	frame->pc = link[1];
	frame->sp += size;
	if (bp_saved)
		frame->bp = link[0];
	return true;
}

bool step_blob(struct unwind_upcall_context *ctx, const struct blob *blob, struct frame *frame)
{
	if (blob->frame_size)
		return step_sized(ctx, frame, blob->frame_size, true);
	return frame->bp - frame->sp < SEARCH_WORDS * WORD &&
	       step_sized(ctx, frame, frame->bp - frame->sp + 2 * WORD, true);
}

/* Whether the bytes before @pc are a call: direct, by register, or through a table. */
static bool follows_call(struct unwind_upcall_context *ctx, uint64_t pc)
{
	uint8_t before[6];

	if (vunwind_read(ctx, before, pc - sizeof(before), sizeof(before)))
		return false;
	return before[1] == 0xe8 ||
	       (before[4] == 0xff && (before[5] & 0x38) == 0x10) ||
	       (before[3] == 0xff && (before[4] & 0xf8) == 0x50) ||
	       (before[0] == 0xff && (before[1] & 0x38) == 0x10);
}

/* While an exception is handled, the place where it was thrown stands in for a call. */
static bool is_return_address(struct unwind_upcall_context *ctx, const struct blob *blob,
			      const struct frame *frame)
{
	uint64_t pc = blob->compiled ? original_pc(ctx, blob, frame) : frame->pc;

	return (blob->compiled && has_descriptor(blob, pc)) || follows_call(ctx, pc);
}

static bool in_call_stub_frame(struct frame frame)
{
	return frame.pc == vm.call_stub_return && frame.bp - frame.sp < MAX_CALL_STUB_FRAME;
}

bool plausible(struct unwind_upcall_context *ctx, struct frame frame)
{
	struct blob blob;

	for (int i = 0; i < LOOKAHEAD; i++) {
		if (frame.pc == vm.call_stub_return)
			return in_call_stub_frame(frame);
		if (within(vm.interpreter, frame.pc)) {
			if (!step_interpreted(ctx, &frame))
				return false;
			continue;
		}
		if (!find_blob(&blob, frame.pc) || !is_return_address(ctx, &blob, &frame) ||
		    !step_blob(ctx, &blob, &frame))
			return false;
	}
	return within(vm.code_cache, frame.pc);
}

/* Native code calls a few stubs itself: libjvm many, and JNI code the fast getters. */
static bool native_caller(struct unwind_upcall_context *ctx, uint64_t callee, uint64_t pc)
{
	struct blob blob;

	if (within(vm.code_cache, pc) || !find_blob(&blob, callee) || blob.compiled)
		return false;
	return (within(vm.libjvm, pc) || blob_is(ctx, &blob, "jni_fast_")) && follows_call(ctx, pc);
}

/* An adapter between calling conventions moves sp, and keeps its caller's in r13. */
static bool plausible_or_adapted(struct unwind_upcall_context *ctx, struct frame *caller)
{
	uint64_t r13 = REG(ctx, R13);

	if (plausible(ctx, *caller))
		return true;
	if (!is_interrupted(ctx) || r13 - caller->sp > MAX_CALL_STUB_FRAME)
		return false;
	caller->sp = r13;
	return plausible(ctx, *caller);
}

static bool try_slot(struct unwind_upcall_context *ctx, struct frame *frame, uint64_t slot)
{
	bool by_bp = slot == frame->bp + WORD;
	struct frame caller = { .pc = peek(ctx, slot), .sp = slot + WORD };

	caller.bp = by_bp ? peek(ctx, frame->bp) : frame->bp;
	if (within(vm.code_cache, caller.pc)) {
		/* A compiled frame is the one kind that saves rbp without pointing it there. */
		if (!plausible_or_adapted(ctx, &caller)) {
			caller.sp = slot + WORD;
			caller.bp = peek(ctx, slot - WORD);
			if (slot == frame->sp || !plausible(ctx, caller))
				return false;
		}
	} else if (!(by_bp || slot == frame->sp) || !native_caller(ctx, frame->pc, caller.pc)) {
		return false;
	}
	*frame = caller;
	return true;
}

bool step_by_search(struct unwind_upcall_context *ctx, struct frame *frame)
{
	mark_guessed(ctx);
	for (int i = 0; i < SEARCH_WORDS; i++) {
		if (try_slot(ctx, frame, frame->sp + i * WORD))
			return true;
	}
	return false;
}

bool step_to_call_stub(struct unwind_upcall_context *ctx, struct frame *frame)
{
	/* Aligned, so that none of it lies beyond the stack's last page. */
	uint64_t words[64];
	uint64_t base = frame->sp & -sizeof(words);

	mark_guessed(ctx);
	for (size_t seen = 0; seen < CALL_STUB_SEARCH_WORDS; seen += ARRAY_SIZE(words)) {
		if (vunwind_read(ctx, words, base + seen * WORD, sizeof(words)))
			break;
		for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
			struct frame stub = { .pc = words[i], .sp = base + (seen + i + 1) * WORD };

			if (stub.pc != vm.call_stub_return || stub.sp <= frame->sp)
				continue;
			stub.bp = peek(ctx, stub.sp - 2 * WORD);
			if (in_call_stub_frame(stub)) {
				*frame = stub;
				return true;
			}
		}
	}
	return false;
}
