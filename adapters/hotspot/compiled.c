// SPDX-License-Identifier: MIT
/*
 * A compiled frame, in the callback. One that was interrupted may be half built or
 * half gone. HotSpot has no table for those instructions, so this knows them by sight.
 */
#include "frame.h"

/* How far into a compiled method the instruction that makes its frame can be. */
#define MAX_PROLOGUE		96

/*
 * The bytes of frame at @pc, in a prologue from @entry. It is "push rbp" and
 * "sub rsp", perhaps with "mov rbp, rsp" between them, or "sub rsp" and a store.
 */
static uint64_t prologue_size(const struct blob *blob, uint64_t entry, uint64_t pc)
{
	uint64_t size = WORD;

	for (uint64_t at = entry; at < pc && at < entry + MAX_PROLOGUE; at++) {
		if (CODE_IS(blob->extent, at, "\x55\x48"))
			size = 2 * WORD;
		if (CODE_IS(blob->extent, at, "\x48\x83\xec") ||
		    CODE_IS(blob->extent, at, "\x48\x81\xec"))
			return blob->frame_size;
	}
	return size;
}

/*
 * The bytes of frame at @pc in an epilogue, or 0. After "add rsp" comes:
 * pop rbp; cmp rsp, [r15 + poll]; ja safepoint; ret.
 */
static uint64_t epilogue_size(const struct blob *blob, uint64_t pc)
{
	struct span code = blob->extent;

	if (CODE_IS(code, pc, "\x5d"))
		return 2 * WORD;
	if (CODE_IS(code, pc, "\xc3") || CODE_IS(code, pc, "\x49\x3b\xa7") ||
	    CODE_IS(code, pc, "\x49\x3b\x67") ||
	    (CODE_IS(code, pc, "\x0f\x87") && CODE_IS(code, pc + 6, "\xc3")))
		return WORD;
	/* An exception leaves by a jump after the pop. */
	if (CODE_IS(code, pc - 1, "\x5d\xe9") &&
	    (CODE_IS(code, pc - 5, "\x48\x83\xc4") || CODE_IS(code, pc - 8, "\x48\x81\xc4")))
		return WORD;
	/* A native method's wrapper: leave; cmp [r15 + exception], 0; jne; ret. */
	if (CODE_IS(code, pc - 1, "\xc9\x49\x81\x7f") ||
	    CODE_IS(code, pc - 9, "\xc9\x49\x81\x7f") ||
	    CODE_IS(code, pc - 1, "\xc9\x49\x83\x7f") || CODE_IS(code, pc - 6, "\xc9\x49\x83\x7f"))
		return WORD;
	return 0;
}

static bool step_interrupted(struct unwind_upcall_context *ctx, const struct blob *blob,
			     struct frame *frame, enum position *position)
{
	const struct hotspot *vm = vm_of(ctx);
	uint64_t entry = jvm_verified_entry(vm, blob);
	uint64_t osr = blob_word(blob, vm->nmethod_osr_entry_point);
	uint64_t size;

	if (frame->pc < jvm_frame_complete(vm, blob)) {
		*position = IN_PROLOGUE;
		if (osr > entry && osr <= frame->pc)
			entry = osr;
		/* A prologue leaves rbp alone, unless it has pushed it and made a frame pointer. */
		size = prologue_size(blob, entry, frame->pc);
		return jvm_step_sized(ctx, frame, size, frame->bp == frame->sp + size - 2 * WORD);
	}

	size = epilogue_size(blob, frame->pc);
	*position = size ? IN_EPILOGUE : IN_BODY;
	if (size)
		return jvm_step_sized(ctx, frame, size, size > WORD);
	return jvm_step_blob(ctx, blob, frame);
}

/*
 * A slow path may push registers, and then the return address is not where the
 * frame's size says. An old one may be, which shows if it follows a call of
 * another method. Only a native one passes a call on.
 */
static bool called_another(struct unwind_upcall_context *ctx, const struct blob *blob, uint64_t ret)
{
	const struct hotspot *vm = vm_of(ctx);
	struct blob callee;

	return jvm_find_blob(vm, &callee, jvm_call_target(ctx, ret)) && callee.compiled &&
	       jvm_host(vm, &callee) != jvm_host(vm, blob) && !jvm_debug_info(vm, &callee).native &&
	       !within(callee.extent, ret);
}

/* Continuation.doYield() drops its callers' frames. It starts with an empty frame and a nop. */
static bool yields(const struct hotspot *vm, const struct debug_info *info)
{
	return info->native && CODE_IS(info->blob->extent, jvm_verified_entry(vm, info->blob),
				       "\x55\x48\x8b\xec\x0f\x1f\x84");
}

bool jvm_visit_compiled(struct unwind_upcall_context *ctx, const struct blob *blob,
			struct frame *frame)
{
	struct debug_info info = jvm_debug_info(vm_of(ctx), blob);
	struct frame caller = *frame;
	enum position position;
	bool stepped;

	if (is_interrupted(ctx)) {
		stepped = step_interrupted(ctx, blob, &caller, &position);
		jvm_emit_running(ctx, &info, frame->pc, position);
	} else {
		stepped = jvm_step_blob(ctx, blob, &caller);
		jvm_emit_calling(ctx, &info, jvm_original_pc(ctx, blob, frame));
	}
	if (yields(vm_of(ctx), &info)) {
		if (is_interrupted(ctx))
			mark_guessed(ctx);
		if (stepped && jvm_visit_yielded(ctx, &caller)) {
			*frame = caller;
			return true;
		}
	}
	if (stepped && !below_ours(ctx, frame) && called_another(ctx, blob, caller.pc))
		stepped = false;
	return jvm_accept_or_search(ctx, frame, stepped ? &caller : NULL);
}
