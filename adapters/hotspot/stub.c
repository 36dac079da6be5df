// SPDX-License-Identifier: MIT
/*
 * A frame of generated code that is no method, in the callback. Few stubs say how
 * much of their frame exists at an instruction. The common kinds are known by
 * sight, and for the others the caller is a guess.
 */
#include "frame.h"

#define MAX_PUSHED		8

/* Where @blob was entered, if the word at @slot returns from a call to it; or 0. */
static uint64_t entered_at(struct unwind_upcall_context *ctx, const struct blob *blob,
			   uint64_t slot)
{
	uint64_t entry = jvm_call_target(ctx, peek(ctx, slot));

	return within(blob->extent, entry) ? entry : 0;
}

/* Most routines start with "push rbp; mov rbp, rsp", and end with "leave; ret". */
static bool step_routine(struct unwind_upcall_context *ctx, const struct blob *blob,
			 struct frame *frame)
{
	struct span code = blob->extent;
	uint64_t pc = frame->pc, entry;

	if (is_interrupted(ctx)) {
		entry = entered_at(ctx, blob, frame->sp);
		if (entry && (pc == entry || CODE_IS(code, pc, "\xc3")))
			return jvm_step_sized(ctx, frame, WORD, false);
		entry = entered_at(ctx, blob, frame->sp + WORD);
		if (pc == entry + 1 && CODE_IS(code, entry, "\x55"))
			return jvm_step_sized(ctx, frame, 2 * WORD, true);
	}
	return CODE_IS(code, entered_at(ctx, blob, frame->bp + WORD), "\x55\x48\x8b\xec") &&
	       jvm_step_by_bp(ctx, frame);
}

/* A method's entry barrier pushes a word before it makes such a frame. */
static bool step_entry_barrier(struct unwind_upcall_context *ctx, const struct blob *blob,
			       struct frame *frame)
{
	uint64_t bp = frame->bp;

	if (bp < frame->sp || !jvm_is_entry_barrier(ctx, entered_at(ctx, blob, bp + 2 * WORD)))
		return false;
	*frame = (struct frame) { peek(ctx, bp + 2 * WORD), bp + 3 * WORD, peek(ctx, bp) };
	return true;
}

/* C1 pushes two arguments for its slow check of a type, which pushes rdi, rsi, rcx and rax. */
static bool step_type_check(struct unwind_upcall_context *ctx, const struct blob *blob,
			    struct frame *frame)
{
	if (!CODE_IS(blob->extent, blob->code, "\x57\x56\x51\x50"))
		return false;
	for (uint64_t slot = frame->sp; slot < frame->sp + MAX_PUSHED * WORD; slot += WORD) {
		if (entered_at(ctx, blob, slot)) {
			frame->pc = peek(ctx, slot);
			frame->sp = slot + 3 * WORD;
			return true;
		}
	}
	return false;
}

/* An adapter holds its return address in rax while it moves rsp, and then stores it. */
static bool returns_by_ax(struct span code, uint64_t pc)
{
	if (CODE_IS(code, pc, "\x4c\x8b\xec"))			/* mov r13, rsp */
		pc += 3;
	if (CODE_IS(code, pc, "\x48\x83\xec"))			/* sub rsp, BYTE */
		pc += 4;
	else if (CODE_IS(code, pc, "\x48\x81\xec"))		/* sub rsp, INT */
		pc += 7;
	if (CODE_IS(code, pc, "\x48\x83\xe4\xf0"))		/* and rsp, -16 */
		pc += 4;
	return CODE_IS(code, pc, "\x50") || CODE_IS(code, pc, "\x48\x89\x04\x24");
}

/* The adapter for compiled callers is last in its blob, and ends with its caller's sp in r13. */
static bool has_set_r13(const struct blob *blob, uint64_t pc)
{
	for (uint64_t at = blob->code; at + 4 <= pc; at++) {
		/* pop rax; mov r13, rsp. Or: lea r13, [rsp + 8] */
		if (CODE_IS(blob->extent, at, "\x58\x4c\x8b\xec") ||
		    CODE_IS(blob->extent, at, "\x4c\x8d\x6c\x24\x08"))
			return true;
	}
	return false;
}

/* Between the interpreter's calling convention and the compilers'. */
static bool step_adapter(struct unwind_upcall_context *ctx, const struct blob *blob,
			 struct frame *frame)
{
	uint64_t pc = frame->pc;

	if (returns_by_ax(blob->extent, pc))
		frame->pc = REG(ctx, AX);
	else if (!jvm_step_sized(ctx, frame, WORD, false))
		return false;
	if (has_set_r13(blob, pc))
		frame->sp = REG(ctx, R13);
	return true;
}

/* Such a stub pushes blank interpreted frames, and then has the JVM fill them in. */
static bool deoptimizes(struct unwind_upcall_context *ctx, const struct blob *blob)
{
	return jvm_blob_is(ctx, blob, "Deoptimization") || jvm_blob_is(ctx, blob, "UncommonTrap");
}

static bool step_stub(struct unwind_upcall_context *ctx, const struct blob *blob,
		      struct frame *frame)
{
	bool exact = is_interrupted(ctx);

	if (blob->compiled)
		return false;
	if (!exact && blob->frame_size) {
		if (deoptimizes(ctx, blob))
			mark_guessed(ctx);
		return jvm_step_blob(ctx, blob, frame);
	}
	if (!deoptimizes(ctx, blob) && step_routine(ctx, blob, frame))
		return true;
	if (step_entry_barrier(ctx, blob, frame) || step_type_check(ctx, blob, frame))
		return true;
	/* These push nothing. */
	if (exact && (jvm_blob_is(ctx, blob, "vtable chunks") ||
		      jvm_blob_is(ctx, blob, "InlineCacheBuffer") ||
		      jvm_blob_is(ctx, blob, "native signature handlers")))
		return jvm_step_sized(ctx, frame, WORD, false);
	if (exact && jvm_blob_is(ctx, blob, "I2C/C2I"))
		return step_adapter(ctx, blob, frame);

	/* Nothing says how much of its frame exists, or that rbp is its own. */
	mark_guessed(ctx);
	return (!exact || blob->frame_size) && jvm_step_blob(ctx, blob, frame);
}

/* By such a stub a foreign function calls Java. Its rbp is sure only while it calls. */
static bool step_upcall(struct unwind_upcall_context *ctx, const struct blob *blob,
			struct frame *frame)
{
	if (!is_interrupted(ctx))
		return jvm_step_by_bp(ctx, frame);
	mark_guessed(ctx);
	if (frame->pc == blob->code || CODE_IS(blob->extent, frame->pc, "\xc3"))
		return jvm_step_sized(ctx, frame, WORD, false);
	if (frame->pc == blob->code + 1)
		return jvm_step_sized(ctx, frame, 2 * WORD, true);
	return jvm_step_by_bp(ctx, frame);
}

bool jvm_visit_stub(struct unwind_upcall_context *ctx, const struct blob *blob, struct frame *frame)
{
	struct frame caller = *frame;

	jvm_emit_stub(ctx, blob, is_interrupted(ctx) ? frame->pc : frame->pc - 1);
	if (jvm_blob_is(ctx, blob, "upcall_stub"))
		return step_upcall(ctx, blob, frame);
	return jvm_accept_or_search(ctx, frame, step_stub(ctx, blob, &caller) ? &caller : NULL);
}
