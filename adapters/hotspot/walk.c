// SPDX-License-Identifier: MIT
/*
 * The callback: one call for each frame in the code cache. Native code, the
 * JVM's own and JNI's, is left to the vDSO, which comes back here at the next
 * return address in the code cache.
 */
#include "frame.h"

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
	ctx->scratch[SCRATCH_LAST_SP] = caller->sp;
	return UNWIND_UPCALL_STEPPED;
}

/* The call stub is how native code enters Java. */
static int leave_java(struct unwind_upcall_context *ctx, struct frame *frame)
{
	static const char name[] = "jvm::call_stub";
	const struct hotspot *vm = vm_of(ctx);
	uint64_t saved[ARRAY_SIZE(call_stub_saves)], kept = 0;

	/* An interrupted one may not have saved them yet, and they are seldom needed. */
	if (frame->pc == vm->call_stub_return &&
	    !vunwind_read(ctx, saved, frame->bp + CALL_STUB_SAVED, sizeof(saved))) {
		for (size_t i = 0; i < ARRAY_SIZE(saved); i++) {
			ctx->regs[call_stub_saves[i]] = saved[i];
			kept |= 1ULL << call_stub_saves[i];
		}
	}
	if (!jvm_step_by_bp(ctx, frame))
		return UNWIND_UPCALL_FAILED;
	vunwind_emit_name(ctx, vm->settings.names, name, sizeof(name) - 1);
	return stepped_to(ctx, frame, kept);
}

/* A compiled method ends in trampolines, which run after its call instructions. */
static bool in_trampoline(struct unwind_upcall_context *ctx, const struct blob *blob, uint64_t pc)
{
	return is_interrupted(ctx) && pc >= blob_part(blob, vm_of(ctx)->nmethod_stub_offset);
}

static bool visit(struct unwind_upcall_context *ctx, struct frame *frame)
{
	const struct hotspot *vm = vm_of(ctx);
	struct blob blob;

	if (within(vm->interpreter, frame->pc))
		return jvm_visit_interpreted(ctx, frame);
	if (!jvm_find_blob(vm, &blob, frame->pc))
		return false;
	if (blob.compiled && !in_trampoline(ctx, &blob, frame->pc))
		return jvm_visit_compiled(ctx, &blob, frame);
	if (within(vm->continuations.stubs, frame->pc))
		return jvm_visit_continuation(ctx, &blob, frame);
	return jvm_visit_stub(ctx, &blob, frame);
}

int hotspot_callback(struct unwind_upcall_context *ctx)
{
	struct frame frame = {
		.pc = REG(ctx, IP),
		.sp = REG(ctx, SP),
		.bp = ctx->valid & REG_BIT(BP) ? REG(ctx, BP) : 0,
	};
	struct frame caller = frame;

	/* Not FEW_REGS: under native code, an interpreted frame's place may be in r13. */
	if (ctx->event == UNWIND_UPCALL_EVENT_BEGIN)
		ctx->flags |= UNWIND_UPCALL_PROMISE_GENERAL_ONLY;
	if (ctx->event != UNWIND_UPCALL_EVENT_CODE)
		return UNWIND_UPCALL_DECLINED;
	if (!ctx->scratch[SCRATCH_THREAD] && ctx->valid & REG_BIT(R15))
		ctx->scratch[SCRATCH_THREAD] = REG(ctx, R15);
	if (within(vm_of(ctx)->call_stub, frame.pc))
		return leave_java(ctx, &frame);
	if (visit(ctx, &caller))
		return stepped_to(ctx, &caller, 0);

	if (!jvm_step_to_call_stub(ctx, &frame))
		return UNWIND_UPCALL_FAILED;
	vunwind_emit_gap(ctx);
	return stepped_to(ctx, &frame, 0);
}
