// SPDX-License-Identifier: MIT
/*
 * The callback: one call for each frame of V8's. Native code is left to the vDSO,
 * which comes back here at the next return address that is not in V8's C++.
 */
#include "insn.h"
#include "node.h"

_Static_assert(sizeof(struct v8_walk) <= UNWIND_UPCALL_SCRATCH_WORDS * WORD, "scratch");

/* An entry frame saves these below its marker and its context. */
#define ENTRY_SAVED		(-7 * WORD)
static const uint8_t entry_saves[] = {
	UNWIND_UPCALL_X86_BX, UNWIND_UPCALL_X86_R15, UNWIND_UPCALL_X86_R14,
	UNWIND_UPCALL_X86_R13, UNWIND_UPCALL_X86_R12,
};

#define MAX_MARKER		256
#define MAX_CALL_LENGTH		8
/* The bytecodes that widen the operands of the next. */
#define LAST_PREFIX		1

static bool has_marker(struct unwind_upcall_context *ctx, uint64_t bp)
{
	uint64_t marker = peek(ctx, bp + V8_SLOT_MARKER);

	return marker && marker < MAX_MARKER && v8_is_small(marker);
}

static bool follows_call(struct unwind_upcall_context *ctx, uint64_t pc)
{
	uint8_t bytes[MAX_CALL_LENGTH + INSN_WINDOW] = {};
	struct insn insn;

	if (vunwind_read(ctx, bytes, pc - MAX_CALL_LENGTH, MAX_CALL_LENGTH))
		return false;
	for (int i = MAX_CALL_LENGTH - 2; i >= 0; i--) {
		if ((bytes[i] == OP_CALL || bytes[i] == OP_INDIRECT) &&
		    v8_decode(&insn, bytes + i, i) && insn.next == MAX_CALL_LENGTH &&
		    (insn.op == OP_CALL || insn.reg == INDIRECT_CALL))
			return true;
	}
	return false;
}

static bool native_may_call(const struct v8_code *code)
{
	return code->role == ROLE_ENTRY || code->role == ROLE_REGEXP || code->role == ROLE_SCANNER;
}

static bool may_return_to(struct unwind_upcall_context *ctx, const struct v8_code *callee,
			  const struct v8_frame *caller)
{
	struct v8_code code;

	if (!v8_find_code(ctx, caller->pc, &code))
		return follows_call(ctx, caller->pc) &&
		       (native_may_call(callee) || has_marker(ctx, caller->bp));
	/* The deoptimizer makes up return addresses. */
	if (caller->pc == code.text.start)
		return code.role == ROLE_RESUME || code.role == ROLE_CONTINUE;
	return code.role == ROLE_MAGLEV || code.role == ROLE_TURBOFAN ||
	       follows_call(ctx, caller->pc);
}

static bool step_frame(struct unwind_upcall_context *ctx, struct v8_frame *frame)
{
	uint64_t link[2];

	if (frame->bp < frame->sp || frame->bp % WORD ||
	    vunwind_read(ctx, link, frame->bp, sizeof(link)))
		return false;
	*frame = (struct v8_frame) { .pc = link[1], .sp = frame->bp + sizeof(link), .bp = link[0] };
	return true;
}

/* For code that may have no frame. Returns whether it has, or -1 if no caller is found. */
static int step_carefully(struct unwind_upcall_context *ctx, const struct v8_code *code,
			  struct v8_frame *frame)
{
	struct v8_frame caller = *frame;
	enum v8_frame_state state = FRAME_BUILT;

	if (code->role != ROLE_RESUME)
		state = v8_frame_state(ctx, code, &caller);
	if (state != FRAME_UNKNOWN && (state == FRAME_ABSENT || step_frame(ctx, &caller)) &&
	    may_return_to(ctx, code, &caller)) {
		*frame = caller;
		return state == FRAME_BUILT;
	}

	mark_guessed(ctx);
	caller = (struct v8_frame) { peek(ctx, frame->sp), frame->sp + WORD, frame->bp };
	if (may_return_to(ctx, code, &caller)) {
		*frame = caller;
		return false;
	}
	return step_frame(ctx, frame) && may_return_to(ctx, code, frame) ? true : -1;
}

/* The interpreter counts from the tagged address of the array. */
static int64_t bytecode_offset(const struct v8 *v8, int64_t raw)
{
	raw -= v8->dbg.bytecode_data - V8_TAG;
	return raw >= V8_AT_START && raw < V8_MAX_CODE_SIZE ? raw : V8_UNKNOWN;
}

static int64_t saved_offset(struct unwind_upcall_context *ctx, uint64_t bp)
{
	uint64_t saved = peek(ctx, bp + V8_SLOT_OFFSET);

	return (uint32_t)saved ? V8_UNKNOWN : bytecode_offset(v8_of(ctx), v8_small(saved));
}

/*
 * A handler gets its array in r12 and its offset in r9, and passes them on there. In
 * between they may be anywhere, and the frame has the offset only from before a call.
 */
static int64_t handler_offset(struct unwind_upcall_context *ctx, const struct v8_code *code,
			      uint64_t bp)
{
	const struct v8 *v8 = v8_of(ctx);
	uint64_t array = peek(ctx, bp + V8_SLOT_BYTECODE);
	uint64_t data = array - V8_TAG + v8->dbg.bytecode_data;
	uint32_t own = code->builtin - v8->first_handler;
	int64_t offset = V8_UNKNOWN;
	uint8_t op;

	if (is_interrupted(ctx))
		offset = bytecode_offset(v8, (int64_t)REG(ctx, R9));
	if (offset >= 0 && offset < v8_small(v8_field(ctx, array, WORD)) &&
	    (REG(ctx, R12) == array || (uint8_t)peek(ctx, data + offset) == own))
		return offset;
	offset = saved_offset(ctx, bp);
	if (offset < 0)
		return V8_UNKNOWN;
	op = peek(ctx, data + offset);
	return op == own || op <= LAST_PREFIX ? offset : V8_UNKNOWN;
}

/* @bp is the code's frame, or 0. */
static void emit(struct unwind_upcall_context *ctx, const struct v8_code *code, uint64_t bp,
		 int64_t offset)
{
	bool interprets = code->role == ROLE_INTERPRETER || code->role == ROLE_RESUME;

	if (code->role == ROLE_SCANNER)
		vunwind_emit(ctx, REG(ctx, IP) - !is_interrupted(ctx));
	else if (code->role == ROLE_BASELINE)
		v8_emit_baseline(ctx, code, bp);
	else if (code->role == ROLE_MAGLEV || code->role == ROLE_TURBOFAN)
		v8_emit_optimized(ctx, code, bp);
	else if (interprets && bp && REG(ctx, SP) <= bp + V8_SLOT_OFFSET)
		v8_emit_interpreted(ctx, bp,
				    offset == V8_AS_SAVED ? saved_offset(ctx, bp) : offset);
	else
		v8_emit_stub(ctx, code);
}

static uint64_t restore_saved(struct unwind_upcall_context *ctx, uint64_t bp)
{
	uint64_t saved[ARRAY_SIZE(entry_saves)], valid = 0;

	if (vunwind_read(ctx, saved, bp + ENTRY_SAVED, sizeof(saved)))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(saved); i++) {
		ctx->regs[entry_saves[i]] = saved[i];
		valid |= 1ULL << entry_saves[i];
	}
	return valid;
}

static int visit(struct unwind_upcall_context *ctx, const struct v8_code *code, bool below_ours)
{
	struct v8_frame frame = { REG(ctx, IP), REG(ctx, SP), REG(ctx, BP) };
	struct v8_walk *walk = v8_walk_of(ctx);
	bool careful = is_interrupted(ctx) ||
		       (below_ours && walk->callee == ROLE_LEAF && v8_is_builtin(code));
	uint64_t bp, valid = 0;
	int built;

	/* The frame that it builds to call C has no return address. */
	if (code->role == ROLE_RESUME && has_marker(ctx, frame.bp))
		frame.bp = peek(ctx, frame.bp);
	bp = frame.bp;
	if (careful)
		built = step_carefully(ctx, code, &frame);
	else
		built = step_frame(ctx, &frame) ? true : -1;
	if (built < 0)
		return UNWIND_UPCALL_FAILED;
	if (code->role == ROLE_UNSURE || (code->role == ROLE_CONTINUE && careful))
		mark_guessed(ctx);
	emit(ctx, code, built ? bp : 0, below_ours ? walk->bytecode_offset : V8_AS_SAVED);

	walk->bytecode_offset = V8_AS_SAVED;
	if (code->role == ROLE_HANDLER && careful)
		walk->bytecode_offset = handler_offset(ctx, code, frame.bp);
	walk->callee = code->role;
	walk->next_sp = native_may_call(code) ? 0 : frame.sp;

	if (code->role == ROLE_ENTRY && !careful)
		valid = restore_saved(ctx, bp);
	REG(ctx, IP) = frame.pc;
	REG(ctx, SP) = frame.sp;
	REG(ctx, BP) = frame.bp;
	ctx->valid = REG_BIT(IP) | REG_BIT(SP) | REG_BIT(BP) | valid;
	return UNWIND_UPCALL_STEPPED;
}

int node_callback(struct unwind_upcall_context *ctx)
{
	struct v8_walk *walk = v8_walk_of(ctx);
	bool below_ours = REG(ctx, SP) == walk->next_sp;
	uint64_t pc = REG(ctx, IP);
	struct v8_code code;

	if (ctx->event == UNWIND_UPCALL_EVENT_BEGIN)
		ctx->flags |= UNWIND_UPCALL_PROMISE_GENERAL_ONLY | UNWIND_UPCALL_PROMISE_FEW_REGS;
	if (ctx->event != UNWIND_UPCALL_EVENT_CODE)
		return UNWIND_UPCALL_DECLINED;
	if (!walk->started)
		v8_enter_isolate(ctx);

	if (!v8_find_code(ctx, pc, &code)) {
		if (!below_ours && !within(walk->code_range, pc))
			return UNWIND_UPCALL_DECLINED;
		/* WebAssembly has memory of its own, and is known only by what it has called. */
		if (within(walk->code_range, pc) || !has_marker(ctx, REG(ctx, BP)))
			return UNWIND_UPCALL_FAILED;
		code = (struct v8_code) { .role = ROLE_WASM };
	}
	return ctx->valid & REG_BIT(BP) ? visit(ctx, &code, below_ours) : UNWIND_UPCALL_FAILED;
}
