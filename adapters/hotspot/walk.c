// SPDX-License-Identifier: MIT
/*
 * The callback: one call for each frame in the code cache. Native code, the
 * JVM's own and JNI's, is left to the vDSO, which comes back here at the next
 * return address in the code cache.
 */
#include "hotspot.h"

/* In the context's scratch: the sp of the frame that was stepped to last. */
#define LAST_SP			0

struct hotspot vm;

/* The call stub saves these below rbp, as a native caller expects to find them. */
#define CALL_STUB_SAVED		(-11 * WORD)
static const uint8_t call_stub_saves[] = {
	UNWIND_UPCALL_X86_R15, UNWIND_UPCALL_X86_R14, UNWIND_UPCALL_X86_R13,
	UNWIND_UPCALL_X86_R12, UNWIND_UPCALL_X86_BX,
};

static int stepped_to(struct unwind_upcall_context *ctx, const struct frame *caller, uint64_t kept)
{
	REG(ctx, IP) = caller->pc;
	REG(ctx, SP) = caller->sp;
	REG(ctx, BP) = caller->bp;
	ctx->valid = REG_BIT(IP) | REG_BIT(SP) | REG_BIT(BP) | kept;
	ctx->scratch[LAST_SP] = caller->sp;
	return UNWIND_UPCALL_STEPPED;
}

/* The call stub is how native code enters Java. */
static int leave_java(struct unwind_upcall_context *ctx, struct frame *frame)
{
	static const char name[] = "jvm::call_stub";
	uint64_t saved[ARRAY_SIZE(call_stub_saves)], kept = 0;

	/* An interrupted one may not have saved them yet, and they are seldom needed. */
	if (frame->pc == vm.call_stub_return &&
	    !vunwind_read(ctx, saved, frame->bp + CALL_STUB_SAVED, sizeof(saved))) {
		for (size_t i = 0; i < ARRAY_SIZE(saved); i++) {
			ctx->regs[call_stub_saves[i]] = saved[i];
			kept |= 1ULL << call_stub_saves[i];
		}
	}
	if (frame->bp < frame->sp || !step_sized(ctx, frame, frame->bp - frame->sp + 2 * WORD, true))
		return UNWIND_UPCALL_FAILED;
	vunwind_emit_name(ctx, vm.names, name, sizeof(name) - 1);
	return stepped_to(ctx, frame, kept);
}

/* Whether the frame called one that we stepped, and not native code. */
static bool below_ours(const struct unwind_upcall_context *ctx, const struct frame *frame)
{
	return frame->sp == ctx->scratch[LAST_SP];
}

static bool visit_interpreted(struct unwind_upcall_context *ctx, struct frame *frame)
{
	uint64_t method = 0;
	bool stepped;

	if (is_interrupted(ctx)) {
		stepped = step_interrupted_interpreter(ctx, frame, &method) && plausible(ctx, *frame);
	} else if (!below_ours(ctx, frame)) {
		stepped = step_running(ctx, frame, &method) && within(vm.code_cache, frame->pc);
	} else {
		method = peek(ctx, frame->bp + SLOT_METHOD);
		stepped = step_interpreted(ctx, frame) && within(vm.code_cache, frame->pc);
	}
	if (stepped && method)
		emit_method(ctx, method);
	return stepped;
}

/* Takes @caller if it was found and is sound, and otherwise searches for one. */
static bool accept_or_search(struct unwind_upcall_context *ctx, struct frame *frame,
			     const struct frame *caller)
{
	/* Below a frame of ours, a caller's sp is exact. Native code may have been padded. */
	bool exact = below_ours(ctx, frame);

	if (caller && (exact ? within(vm.code_cache, caller->pc) : plausible(ctx, *caller))) {
		*frame = *caller;
		return true;
	}
	return step_by_search(ctx, frame);
}

/* Whether the debug information says what is inlined at the instruction before @pc. */
static bool inlining_known(struct unwind_upcall_context *ctx, const struct blob *blob, uint64_t pc)
{
	/* A native method's wrapper has no scopes, and inlines nothing. */
	if (vm.scopes_everywhere || !find_descriptor(blob, blob->code))
		return true;
	return !is_interrupted(ctx) && has_descriptor(blob, pc);
}

static void emit_body(struct unwind_upcall_context *ctx, const struct blob *blob, uint64_t pc)
{
	if (inlining_known(ctx, blob, pc)) {
		emit_compiled(ctx, blob, pc);
		return;
	}
	/* The next safepoint's methods would take the blame for those before it. */
	emit_host(ctx, blob);
	mark_guessed(ctx);
}

static bool visit_compiled(struct unwind_upcall_context *ctx, const struct blob *blob,
			   struct frame *frame)
{
	struct frame caller = *frame;
	bool stepped, whole;

	if (is_interrupted(ctx)) {
		stepped = step_interrupted_compiled(ctx, blob, &caller, &whole);
		if (whole)
			emit_body(ctx, blob, frame->pc + 1);
		else
			emit_host(ctx, blob);
	} else {
		stepped = step_blob(ctx, blob, &caller);
		emit_body(ctx, blob, original_pc(ctx, blob, frame));
	}
	return accept_or_search(ctx, frame, stepped ? &caller : NULL);
}

/* Such a stub pushes blank interpreted frames, and then has the JVM fill them in. */
static bool deoptimizes(struct unwind_upcall_context *ctx, const struct blob *blob)
{
	return blob_is(ctx, blob, "Deoptimization") || blob_is(ctx, blob, "UncommonTrap");
}

static bool visit_stub(struct unwind_upcall_context *ctx, const struct blob *blob,
		       struct frame *frame)
{
	struct frame caller = *frame;
	bool exact = is_interrupted(ctx);
	bool stepped = false;

	/* Dispatch stubs push nothing. Another that is interrupted may have any frame's rbp. */
	if (exact && blob_is(ctx, blob, "vtable chunks")) {
		stepped = step_sized(ctx, &caller, WORD, false);
	} else if (!blob->compiled && (!exact || blob->frame_size)) {
		stepped = step_blob(ctx, blob, &caller);
		/* Nothing says how much of its frame exists, or that rbp is its own. */
		if (exact || !blob->frame_size || deoptimizes(ctx, blob))
			mark_guessed(ctx);
	}

	emit_stub(ctx, blob, exact ? frame->pc : frame->pc - 1);
	return accept_or_search(ctx, frame, stepped ? &caller : NULL);
}

/* A compiled method ends in trampolines, which run after its call instructions. */
static bool in_trampoline(struct unwind_upcall_context *ctx, const struct blob *blob, uint64_t pc)
{
	return is_interrupted(ctx) &&
	       pc >= blob->extent.start + blob_int(blob, vm.nmethod_stub_offset);
}

static bool visit(struct unwind_upcall_context *ctx, struct frame *frame)
{
	struct blob blob;

	if (within(vm.interpreter, frame->pc))
		return visit_interpreted(ctx, frame);
	if (!find_blob(&blob, frame->pc))
		return false;
	if (blob.compiled && !in_trampoline(ctx, &blob, frame->pc))
		return visit_compiled(ctx, &blob, frame);
	return visit_stub(ctx, &blob, frame);
}

int hotspot_callback(struct unwind_upcall_context *ctx)
{
	struct frame frame = {
		.pc = REG(ctx, IP),
		.sp = REG(ctx, SP),
		.bp = ctx->valid & REG_BIT(BP) ? REG(ctx, BP) : 0,
	};
	struct frame caller = frame;

	if (ctx->event != UNWIND_UPCALL_EVENT_CODE)
		return UNWIND_UPCALL_DECLINED;
	if (within(vm.call_stub, frame.pc))
		return leave_java(ctx, &frame);
	if (visit(ctx, &caller))
		return stepped_to(ctx, &caller, 0);

	if (!step_to_call_stub(ctx, &frame))
		return UNWIND_UPCALL_FAILED;
	vunwind_emit_gap(ctx);
	return stepped_to(ctx, &frame, 0);
}
