// SPDX-License-Identifier: MIT
/*
 * Steps from a frame that was interrupted while it was being built or taken
 * down. HotSpot has no table for those instructions, so this knows them by sight.
 */
#include "hotspot.h"

/* From a method entry's "push rax", the offsets just after its next instructions. */
#define PUSHED_RETURN		1
#define PUSHED_BP		2
#define SET_BP			5

/* How far into a compiled method the instruction that makes its frame can be. */
#define MAX_PROLOGUE		96

/*
 * How the interpreter returns: leave; pop REG; mov rsp, SENDER; and a jump
 * to REG, or a call to find an exception's handler.
 */
static const struct {
	char code[8];
	uint8_t popped;		/* the offset after the pop */
	uint8_t reg;
	uint8_t sender;
} returns[] = {
	{ "\xc9\x41\x5d\x48\x8b\xe3", 3, UNWIND_UPCALL_X86_R13, UNWIND_UPCALL_X86_BX },
	{ "\xc9\x5a\x48\x8b\xe3", 2, UNWIND_UPCALL_X86_DX, UNWIND_UPCALL_X86_BX },
	{ "\xc9\x5f\x49\x8b\xe3", 2, UNWIND_UPCALL_X86_DI, UNWIND_UPCALL_X86_R11 },
};

static bool step_returning(struct unwind_upcall_context *ctx, struct frame *frame)
{
	for (size_t i = 0; i < ARRAY_SIZE(returns); i++) {
		size_t len = returns[i].popped + 3;

		for (size_t done = 1; done <= len; done++) {
			if (!code_is(vm.interpreter, frame->pc - done, returns[i].code, len))
				continue;
			frame->pc = done < returns[i].popped ? peek(ctx, frame->sp) :
							       ctx->regs[returns[i].reg];
			frame->sp = ctx->regs[returns[i].sender];
			return true;
		}
	}
	return false;
}

static const struct method_entry *find_entry(uint64_t pc)
{
	for (int i = 0; i < vm.nr_entries; i++) {
		if (within(vm.entries[i].code, pc))
			return &vm.entries[i];
	}
	return NULL;
}

/* Until the frame holds them, the method is in rbx and the caller's sp in r13. */
static bool step_entering(struct unwind_upcall_context *ctx, const struct method_entry *entry,
			  struct frame *frame)
{
	uint64_t pc = frame->pc;

	if (entry->push && pc >= entry->push + SET_BP) {
		if (frame->sp <= frame->bp + SLOT_SENDER_SP)
			return step_interpreted(ctx, frame);
		if (!step_sized(ctx, frame, 2 * WORD, true))
			return false;
	} else if (entry->pop && pc > entry->pop && pc < entry->push + PUSHED_RETURN) {
		frame->pc = REG(ctx, AX);
	} else if (!step_sized(ctx, frame, pc == entry->push + PUSHED_BP ? 2 * WORD : WORD,
			       false)) {
		return false;
	}
	frame->sp = REG(ctx, R13);
	return true;
}

bool step_interrupted_interpreter(struct unwind_upcall_context *ctx, struct frame *frame,
				  uint64_t *method)
{
	const struct method_entry *entry = find_entry(frame->pc);

	*method = 0;
	if (step_returning(ctx, frame))
		return true;
	if (entry && (!entry->push || frame->pc < entry->push + SET_BP ||
		      frame->sp > frame->bp + SLOT_METHOD)) {
		*method = REG(ctx, BX);
		return step_entering(ctx, entry, frame);
	}
	return step_running(ctx, frame, method);
}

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
	if (CODE_IS(code, pc - 1, "\xc9\x49\x81\x7f") || CODE_IS(code, pc - 9, "\xc9\x49\x81\x7f"))
		return WORD;
	return 0;
}

bool step_interrupted_compiled(struct unwind_upcall_context *ctx, const struct blob *blob,
			       struct frame *frame, bool *whole)
{
	uint64_t complete = blob->code + blob_int(blob, vm.CodeBlob_frame_complete_offset);
	uint64_t entry = blob_word(blob, vm.nmethod_verified_entry_point);
	uint64_t osr = blob_word(blob, vm.nmethod_osr_entry_point);
	uint64_t size;

	*whole = false;
	if (frame->pc < complete) {
		if (osr > entry && osr <= frame->pc)
			entry = osr;
		/* A prologue leaves rbp alone, unless it has pushed it and made a frame pointer. */
		size = prologue_size(blob, entry, frame->pc);
		return step_sized(ctx, frame, size, frame->bp == frame->sp + size - 2 * WORD);
	}

	size = epilogue_size(blob, frame->pc);
	if (size)
		return step_sized(ctx, frame, size, size > WORD);
	*whole = true;
	return step_blob(ctx, blob, frame);
}
