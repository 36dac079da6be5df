// SPDX-License-Identifier: MIT
/*
 * An interpreted frame, in the callback. It may be half built or half gone.
 * HotSpot has no table for those instructions, so this knows them by sight.
 */
#include "frame.h"

/* From a method entry's "push rax", the offsets just after its next instructions. */
#define PUSHED_RETURN		1
#define PUSHED_BP		2
#define SET_BP			5

#define SLOT(name) \
	((int64_t)offsetof(struct interpreted, name) - (int64_t)offsetof(struct interpreted, bp))

/* From a "leave" to the last instruction that runs with no frame. */
#define MAX_RETURN		40
/* From a call into the JVM to where it forgets the last Java frame. */
#define MAX_CALL_TAIL		48

/*
 * How the interpreter returns: leave; pop REG; mov rsp, SENDER; and a jump to
 * REG, or a call to find an exception's handler.
 */
static const struct {
	char code[8];
	uint8_t pop_length;
	uint8_t reg;
	uint8_t sender;
} returns[] = {
	{ "\x41\x5d\x48\x8b\xe3", 2, UNWIND_UPCALL_X86_R13, UNWIND_UPCALL_X86_BX },
	{ "\x5a\x48\x8b\xe3", 1, UNWIND_UPCALL_X86_DX, UNWIND_UPCALL_X86_BX },
	{ "\x5f\x49\x8b\xe3", 1, UNWIND_UPCALL_X86_DI, UNWIND_UPCALL_X86_R11 },
};

/* Version 25 tells its flight recorder before the pop: mov byte [r15 + flag], 0. */
static uint64_t skip_recorder(struct span code, uint64_t at)
{
	return CODE_IS(code, at, "\x41\xc6\x87") ? at + 8 : at;
}

/* With continuations: cmp rsp, [r15 + fastpath]; jb over; mov qword [r15 + fastpath], 0. */
static uint64_t skip_fastpath(struct span code, uint64_t at)
{
	if (CODE_IS(code, at, "\x49\x3b\xa7") && CODE_IS(code, at + 7, "\x72\x0b"))
		return at + 20;
	return at;
}

static bool step_returning(struct unwind_upcall_context *ctx, struct frame *frame)
{
	struct span code = vm_of(ctx)->interpreter;

	for (uint64_t leave = frame->pc - 1; leave >= frame->pc - MAX_RETURN; leave--) {
		uint64_t pop;

		if (!CODE_IS(code, leave, "\xc9"))
			continue;
		pop = skip_recorder(code, leave + 1);
		for (size_t i = 0; i < ARRAY_SIZE(returns); i++) {
			size_t len = returns[i].pop_length + 3;

			if (!code_is(code, pop, returns[i].code, len) ||
			    frame->pc > skip_fastpath(code, pop + len))
				continue;
			frame->pc = frame->pc <= pop ? peek(ctx, frame->sp) :
						       ctx->regs[returns[i].reg];
			frame->sp = ctx->regs[returns[i].sender];
			return true;
		}
	}
	return false;
}

static const struct method_entry *find_entry(const struct hotspot *vm, uint64_t pc)
{
	for (int i = 0; i < vm->nr_entries; i++) {
		if (within(vm->entries[i].code, pc))
			return &vm->entries[i];
	}
	return NULL;
}

/* Until the frame holds them, the method is in rbx and the caller's sp in r13. */
static bool step_entering(struct unwind_upcall_context *ctx, const struct method_entry *entry,
			  struct frame *frame)
{
	struct interpreted slots;
	uint64_t pc = frame->pc;

	if (entry->push && pc >= entry->push + SET_BP) {
		if (frame->sp <= frame->bp + SLOT(sender_sp))
			return jvm_step_interpreted(ctx, frame, &slots);
		if (!jvm_step_sized(ctx, frame, 2 * WORD, true))
			return false;
	} else if (entry->pop && pc > entry->pop && pc < entry->push + PUSHED_RETURN) {
		frame->pc = REG(ctx, AX);
	} else if (!jvm_step_sized(ctx, frame, pc == entry->push + PUSHED_BP ? 2 * WORD : WORD,
				   false)) {
		return false;
	}
	frame->sp = REG(ctx, R13);
	return true;
}

static bool is_entering(const struct method_entry *entry, const struct frame *frame)
{
	return entry && (!entry->push || frame->pc < entry->push + SET_BP ||
			 frame->sp > frame->bp + SLOT(method));
}

/*
 * While the interpreter asks for the caller's handler, the return address and the
 * exception are on top of the stack, perhaps under a word of padding.
 */
static bool step_unwinding(struct unwind_upcall_context *ctx, struct frame *frame)
{
	for (uint64_t slot = frame->sp; slot <= frame->sp + WORD; slot += WORD) {
		struct frame caller = { peek(ctx, slot), slot + 2 * WORD, frame->bp };

		if (jvm_plausible(ctx, caller)) {
			*frame = caller;
			return true;
		}
	}
	return false;
}

/*
 * The interpreter runs some code with no frame, as when an exception leaves a
 * method. rbp is then that of a frame that is in a call, perhaps beyond compiled
 * ones. Such a frame has saved its sp, where one that is running has 0. Version
 * 25 saves it as a number of words from rbp.
 */
static bool has_no_frame(struct unwind_upcall_context *ctx, const struct frame *frame)
{
	const struct hotspot *vm = vm_of(ctx);
	uint64_t last_sp = peek(ctx, frame->bp + SLOT(last_sp));

	if (!last_sp || within(vm->return_entries, frame->pc))
		return false;
	if (vm->version >= 25)
		last_sp = frame->bp + last_sp * WORD;
	return last_sp - frame->sp > WORD;
}

/* Only such a call saves r13 in the frame. It is followed by: mov qword [r15 + last sp], 0. */
static bool calls_into_jvm(const struct hotspot *vm, uint64_t pc)
{
	int32_t last_sp = (int32_t)(vm->JavaThread_anchor + vm->JavaFrameAnchor_last_Java_sp);

	for (uint64_t at = pc; at < pc + MAX_CALL_TAIL; at++) {
		if (CODE_IS(vm->interpreter, at, "\x49\xc7\x87") &&
		    within(vm->interpreter, at + 7) && load_int(at + 3) == last_sp)
			return true;
	}
	return false;
}

/* A frame that runs keeps its place in r13, and one that calls has saved it. */
static void emit_frame(struct unwind_upcall_context *ctx, const struct interpreted *slots,
		       uint64_t pc)
{
	const struct hotspot *vm = vm_of(ctx);
	uint64_t running = 0;

	if (!slots->last_sp) {
		if (find_entry(vm, pc)) {
			jvm_emit_method(ctx, slots->method, 0, 0);
			return;
		}
		if (ctx->valid & REG_BIT(R13))
			running = REG(ctx, R13);
		else if (!calls_into_jvm(vm, pc))
			mark_guessed(ctx);
	}
	jvm_emit_interpreted(ctx, slots->method, running, slots->bcp);
}

bool jvm_visit_interpreted(struct unwind_upcall_context *ctx, struct frame *frame)
{
	const struct hotspot *vm = vm_of(ctx);
	struct interpreted slots;
	uint64_t pc = frame->pc;

	if (is_interrupted(ctx)) {
		const struct method_entry *entry = find_entry(vm, pc);

		if (step_returning(ctx, frame))
			return jvm_plausible(ctx, *frame);
		if (is_entering(entry, frame)) {
			if (!step_entering(ctx, entry, frame) || !jvm_plausible(ctx, *frame))
				return false;
			jvm_emit_method(ctx, REG(ctx, BX), 0, 0);
			return true;
		}
	}
	if (!below_ours(ctx, frame) && has_no_frame(ctx, frame)) {
		mark_guessed(ctx);
		if (step_unwinding(ctx, frame))
			return true;
	}
	if (!jvm_step_interpreted(ctx, frame, &slots) ||
	    !(is_interrupted(ctx) ? jvm_plausible(ctx, *frame) : within(vm->code_cache, frame->pc)))
		return false;
	emit_frame(ctx, &slots, pc);
	return true;
}
