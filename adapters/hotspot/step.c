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
#include "frame.h"

/* How many callers a candidate must have, unless the call stub comes first. */
#define LOOKAHEAD		3
#define SEARCH_WORDS		128
#define CALL_STUB_SEARCH_WORDS	16384
/* A stub's frame holds the registers, or at most 255 arguments. */
#define MAX_STUB_FRAME		4096
/* Locals and operands are each limited to 65535 words. */
#define MAX_INTERPRETED_FRAME	(2 << 20)

bool jvm_step_interpreted(struct unwind_upcall_context *ctx, struct frame *frame,
			  struct interpreted *slots)
{
	if (frame->bp - frame->sp > MAX_INTERPRETED_FRAME ||
	    !read_interpreted(ctx, slots, frame->bp) ||
	    slots->sender_sp - frame->bp > MAX_INTERPRETED_FRAME)
		return false;
	*frame = (struct frame) { .pc = slots->pc, .sp = slots->sender_sp, .bp = slots->bp };
	return true;
}

bool jvm_step_sized(struct unwind_upcall_context *ctx, struct frame *frame, uint64_t size,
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

bool jvm_step_by_bp(struct unwind_upcall_context *ctx, struct frame *frame)
{
	return frame->bp - frame->sp < MAX_STUB_FRAME &&
	       jvm_step_sized(ctx, frame, frame->bp - frame->sp + 2 * WORD, true);
}

bool jvm_step_blob(struct unwind_upcall_context *ctx, const struct blob *blob, struct frame *frame)
{
	if (blob->frame_size)
		return jvm_step_sized(ctx, frame, blob->frame_size, true);
	return jvm_step_by_bp(ctx, frame);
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
	uint64_t pc = blob->compiled ? jvm_original_pc(ctx, blob, frame) : frame->pc;
	struct debug_info info;

	if (follows_call(ctx, pc))
		return true;
	if (!blob->compiled)
		return false;
	info = jvm_debug_info(vm_of(ctx), blob);
	return jvm_scope_at(ctx, &info, pc);
}

static bool in_call_stub_frame(const struct hotspot *vm, struct frame frame)
{
	return frame.pc == vm->call_stub_return && frame.bp - frame.sp < MAX_STUB_FRAME;
}

bool jvm_plausible(struct unwind_upcall_context *ctx, struct frame frame)
{
	const struct hotspot *vm = vm_of(ctx);
	struct interpreted slots;
	struct blob blob;

	for (int i = 0; i < LOOKAHEAD; i++) {
		if (frame.pc == vm->call_stub_return)
			return in_call_stub_frame(vm, frame);
		if (frame.pc && frame.pc == vm->continuations.barrier)
			return true;
		if (within(vm->interpreter, frame.pc)) {
			if (!jvm_step_interpreted(ctx, &frame, &slots))
				return false;
			continue;
		}
		if (!jvm_find_blob(vm, &blob, frame.pc) || !is_return_address(ctx, &blob, &frame) ||
		    !jvm_step_blob(ctx, &blob, &frame))
			return false;
		if (!within(vm->code_cache, frame.pc))
			return jvm_blob_is(ctx, &blob, "upcall_stub");
	}
	return within(vm->code_cache, frame.pc);
}

/* Native code calls a few stubs itself: libjvm many, and JNI code the fast getters. */
static bool native_caller(struct unwind_upcall_context *ctx, uint64_t callee, uint64_t pc)
{
	const struct hotspot *vm = vm_of(ctx);
	struct blob blob;

	if (within(vm->code_cache, pc) || !jvm_find_blob(vm, &blob, callee) || blob.compiled)
		return false;
	return (within(vm->libjvm, pc) || jvm_blob_is(ctx, &blob, "jni_fast_")) &&
	       follows_call(ctx, pc);
}

/* An adapter between calling conventions moves sp, and keeps its caller's in r13. */
static bool plausible_or_adapted(struct unwind_upcall_context *ctx, struct frame *caller)
{
	uint64_t r13 = REG(ctx, R13);

	if (jvm_plausible(ctx, *caller))
		return true;
	if (!is_interrupted(ctx) || r13 - caller->sp > MAX_STUB_FRAME)
		return false;
	caller->sp = r13;
	return jvm_plausible(ctx, *caller);
}

static bool try_slot(struct unwind_upcall_context *ctx, struct frame *frame, uint64_t slot)
{
	bool by_bp = slot == frame->bp + WORD;
	struct frame caller = { .pc = peek(ctx, slot), .sp = slot + WORD };

	caller.bp = by_bp ? peek(ctx, frame->bp) : frame->bp;
	if (within(vm_of(ctx)->code_cache, caller.pc)) {
		/* A compiled frame is the one kind that saves rbp without pointing it there. */
		if (!plausible_or_adapted(ctx, &caller)) {
			caller.sp = slot + WORD;
			caller.bp = peek(ctx, slot - WORD);
			if (slot == frame->sp || !jvm_plausible(ctx, caller))
				return false;
		}
	} else if (!(by_bp || slot == frame->sp) || !native_caller(ctx, frame->pc, caller.pc)) {
		return false;
	}
	*frame = caller;
	return true;
}

bool jvm_step_by_search(struct unwind_upcall_context *ctx, struct frame *frame)
{
	mark_guessed(ctx);
	for (int i = 0; i < SEARCH_WORDS; i++) {
		if (try_slot(ctx, frame, frame->sp + i * WORD))
			return true;
	}
	return false;
}

bool jvm_accept_or_search(struct unwind_upcall_context *ctx, struct frame *frame,
			  const struct frame *caller)
{
	/* Below a frame of ours, a caller's sp is exact. Native code may have been padded. */
	bool exact = below_ours(ctx, frame);

	if (caller && ((exact && within(vm_of(ctx)->code_cache, caller->pc)) ||
		       jvm_plausible(ctx, *caller))) {
		*frame = *caller;
		return true;
	}
	return jvm_step_by_search(ctx, frame);
}

bool jvm_step_to_call_stub(struct unwind_upcall_context *ctx, struct frame *frame)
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

			if (stub.pc != vm_of(ctx)->call_stub_return || stub.sp <= frame->sp)
				continue;
			stub.bp = peek(ctx, stub.sp - 2 * WORD);
			if (in_call_stub_frame(vm_of(ctx), stub)) {
				*frame = stub;
				return true;
			}
		}
	}
	return false;
}
