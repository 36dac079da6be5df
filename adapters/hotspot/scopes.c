// SPDX-License-Identifier: MIT
/*
 * Turns a compiled frame into its methods, in the callback.
 *
 * Without DebugNonSafepoints a method describes only its calls and safepoints.
 * What runs between two of them may belong to neither, since a method that is
 * inlined with no safepoint leaves no trace. So a frame there is a guess, unless
 * its bytecodes show that nothing is inlined and its line is not in doubt.
 */
#include "../core/memo.h"
#include "frame.h"

#define CALL_LENGTH		5
#define NOP_LENGTH		8
#define MAX_NOP_PREFIXES	3
/* A nop, "mov rax" and the call. */
#define MAX_CALL_SEQUENCE	(3 + 10 + CALL_LENGTH)

static bool emit_scopes(struct unwind_upcall_context *ctx, const struct debug_info *info,
			uint32_t offset)
{
	struct stream stream = { .ctx = ctx };
	bool room = true;

	for (int i = 0; offset && room && i < MAX_SCOPES; i++) {
		uint64_t key = memo_mix(info->key, offset);
		uint64_t address = memo_find(vm_of(ctx)->settings.names, key);
		struct scope scope;

		if (address) {
			/* Only the caller's offset is needed, which comes first. */
			stream.at = info->scopes + offset;
			offset = jvm_next_number(&stream);
			room = !vunwind_emit(ctx, address);
		} else {
			scope = jvm_read_scope(ctx, info, offset);
			offset = scope.caller;
			room = jvm_emit_method(ctx, scope.method, scope.bci, key);
		}
	}
	return offset || stream.failed ? !vunwind_emit_gap(ctx) : room;
}

static bool emit_host(struct unwind_upcall_context *ctx, const struct debug_info *info, int bci)
{
	const struct hotspot *vm = vm_of(ctx);
	uint64_t key = memo_mix(info->key, ~(uint64_t)(uint32_t)bci);
	uint64_t address = memo_find(vm->settings.names, key);

	if (address)
		return !vunwind_emit(ctx, address);
	return jvm_emit_method(ctx, jvm_host(vm, info->blob), bci, key);
}

/* For an instruction that no descriptor covers. */
static bool emit_undescribed(struct unwind_upcall_context *ctx, const struct debug_info *info,
			     uint64_t pc)
{
	struct nearest nearest = jvm_nearest_scope(ctx, info, pc);
	uint32_t scope = nearest.scope;
	struct method host;
	struct lines lines;

	if (nearest.sure)
		return emit_scopes(ctx, info, scope);
	if (!jvm_read_method(ctx, &host, jvm_host(vm_of(ctx), info->blob)))
		return !vunwind_emit_gap(ctx);
	lines = jvm_find_lines(ctx, &host, 0);
	if (jvm_may_call(ctx, &host) || (scope && lines.first != lines.last))
		mark_guessed(ctx);
	if (scope)
		return emit_scopes(ctx, info, scope);
	return emit_host(ctx, info, lines.first == lines.last ? 0 : BCI_UNKNOWN);
}

bool jvm_emit_calling(struct unwind_upcall_context *ctx, const struct debug_info *info, uint64_t pc)
{
	uint32_t scope;

	if (info->native)
		return emit_host(ctx, info, 0);
	scope = jvm_scope_at(ctx, info, pc);
	if (scope)
		return emit_scopes(ctx, info, scope);
	if ((pc >= info->blob->code && pc <= jvm_frame_complete(vm_of(ctx), info->blob)) ||
	    jvm_is_entry_barrier(ctx, jvm_call_target(ctx, pc)))
		return emit_host(ctx, info, 0);
	/* A call of a routine that cannot reach a safepoint. */
	if (jvm_describes_all(ctx, info))
		scope = jvm_next_descriptor(ctx, info, pc).scope;
	return scope ? emit_scopes(ctx, info, scope) : emit_undescribed(ctx, info, pc);
}

/* With continuations, a nop follows each call. Returns where the call before @pc ends. */
static uint64_t before_nop(const struct blob *blob, uint64_t pc)
{
	return CODE_IS(blob->extent, pc - NOP_LENGTH, "\x0f\x1f\x84\x00") ? pc - NOP_LENGTH : pc;
}

/*
 * Whether the descriptor at @pc holds for a thread that is there. That of a call does
 * only if the thread can have come no other way, as to the nop that follows a call.
 */
static bool is_at_safepoint(struct unwind_upcall_context *ctx, const struct debug_info *info,
			    uint64_t pc)
{
	if (jvm_is_poll(info->blob, pc) || before_nop(info->blob, pc + NOP_LENGTH) == pc)
		return true;
	return within(vm_of(ctx)->code_cache, jvm_call_target(ctx, pc)) &&
	       !jvm_may_jump_to(ctx, info, pc);
}

/* Whether the instruction at @pc only aligns a call or loads its inline cache into rax. */
static bool prepares_call(const struct blob *blob, uint64_t pc)
{
	for (int i = 0; i < MAX_NOP_PREFIXES && CODE_IS(blob->extent, pc, "\x66"); i++)
		pc++;
	return CODE_IS(blob->extent, pc, "\x90") || CODE_IS(blob->extent, pc, "\x0f\x1f") ||
	       CODE_IS(blob->extent, pc, "\x48\xb8");
}

/* The scope of the safepoint that is at @pc, or of the call that @pc is part of; or 0. */
static uint32_t safepoint_scope(struct unwind_upcall_context *ctx, const struct debug_info *info,
				uint64_t pc)
{
	struct descriptor next = jvm_next_descriptor(ctx, info, pc);
	struct insn insn;

	if (next.pc == pc)
		return is_at_safepoint(ctx, info, pc) ? next.scope : 0;
	while (next.pc - pc <= MAX_CALL_SEQUENCE && prepares_call(info->blob, pc) &&
	       jvm_decode(info->blob->extent, pc, &insn))
		pc = insn.end;
	if (next.pc == pc + CALL_LENGTH && CODE_IS(info->blob->extent, pc, "\xe8"))
		return next.scope;
	return 0;
}

/*
 * The scope of the instruction at @pc, from full debug information. A block may end
 * in a nop or a jump that has none, and the next descriptor is another block's.
 */
static uint32_t described_scope(struct unwind_upcall_context *ctx, const struct debug_info *info,
				uint64_t pc)
{
	struct descriptor next = jvm_next_descriptor(ctx, info, pc), last;
	const struct blob *blob = info->blob;
	struct insn insn;

	if (next.pc == pc && !is_at_safepoint(ctx, info, pc))
		next = jvm_next_descriptor(ctx, info, pc + 1);
	if (!jvm_decode(blob->extent, pc, &insn) || insn.end == next.pc ||
	    (insn.flow != FLOW_JUMP && before_nop(blob, insn.end) != pc))
		return next.scope;
	last = jvm_next_descriptor(ctx, info, before_nop(blob, pc));
	return last.pc <= pc ? last.scope : next.scope;
}

static void emit_returning(struct unwind_upcall_context *ctx, const struct debug_info *info)
{
	struct method host;

	if (jvm_read_method(ctx, &host, jvm_host(vm_of(ctx), info->blob)))
		emit_host(ctx, info, jvm_only_return(ctx, &host));
	else
		vunwind_emit_gap(ctx);
}

void jvm_emit_running(struct unwind_upcall_context *ctx, const struct debug_info *info,
		      uint64_t pc, enum position position)
{
	uint32_t scope;

	if (info->native || position == IN_PROLOGUE) {
		emit_host(ctx, info, 0);
	} else if (position == IN_EPILOGUE) {
		emit_returning(ctx, info);
	} else {
		scope = jvm_describes_all(ctx, info) ? described_scope(ctx, info, pc) :
						       safepoint_scope(ctx, info, pc);
		if (scope)
			emit_scopes(ctx, info, scope);
		else
			emit_undescribed(ctx, info, pc);
	}
}
