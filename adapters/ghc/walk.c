// SPDX-License-Identifier: MIT
/*
 * The callback. For a pc in Haskell code it emits the whole Haskell stack, and
 * steps to the caller of StgRun(). C is left to the native walk.
 */
#include "../core/memo.h"
#include "ghc.h"

#define MAX_C_WORDS	32
#define MAX_INCALLS	1024

/* ctx->scratch: how many safe foreign calls the walk has passed. */
#define PASSED_CALLS	0

/* In .eh_frame_hdr, and in an FDE. */
#define INDEX_COUNT	8
#define INDEX_TABLE	12
#define FDE_LENGTH	12

/* The C compiler describes its functions in .eh_frame. GHC does not. */
static bool is_c(const struct ghc *ghc, uint64_t pc)
{
	uint64_t index = ghc->eh_frame_hdr, table = index + INDEX_TABLE, entry;
	uint32_t low = 0, high = load_int(index + INDEX_COUNT);

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (index + load_int(table + middle * WORD) <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	entry = table + (low - 1) * WORD;
	return pc - (index + load_int(entry)) <
	       (uint32_t)load_int(index + load_int(entry + sizeof(int32_t)) + FDE_LENGTH);
}

static struct rule derive_rule(struct unwind_upcall_context *ctx, uint64_t pc, bool exact)
{
	const struct ghc *ghc = ghc_of(ctx);
	struct rule rule;

	if (is_c(ghc, pc - !exact))
		return (struct rule) { .where = NOT_HASKELL };
	rule = ghc_rule_at(ctx, pc);
	if (!exact && rule.where == SUSPENDED && returns_from(ghc, pc, ghc->suspend))
		rule.where = SWITCHING;
	return rule;
}

/* The program's code never changes, so the pc is key enough. */
static struct rule find_rule(struct unwind_upcall_context *ctx, uint64_t pc, bool exact)
{
	struct vunwind_names *names = ghc_of(ctx)->settings.names;
	uint64_t hash = memo_mix(exact, pc);
	union {
		uint64_t word;
		struct rule rule;
	} kept = { memo_find(names, hash) };

	if (!kept.word) {
		kept.rule = derive_rule(ctx, pc, exact);
		memo_keep(names, hash, kept.word);
	}
	return kept.rule;
}

/* StgRun()'s saved registers, in the order of their numbers, and its return address. */
struct run_frame {
	uint64_t bx, bp, r12, r13, r14, r15, pc;
};

/* Returns the stack pointer of StgRun()'s caller, or 0 if this is no Haskell code after all. */
static uint64_t find_run_frame(struct unwind_upcall_context *ctx, struct rule rule,
			       struct run_frame *frame)
{
	uint64_t at = REG(ctx, SP) + rule.c_words * WORD + RUN_SPILL_BYTES;
	int tries = rule.where == UNREADABLE ? MAX_C_WORDS : 1;

	for (; tries--; at += WORD) {
		if (!vunwind_read(ctx, frame, at, sizeof(*frame)) &&
		    returns_from(ghc_of(ctx), frame->pc, ghc_of(ctx)->run.start))
			return at + sizeof(*frame);
	}
	return 0;
}

static uint64_t top_frame(struct unwind_upcall_context *ctx, struct rule rule)
{
	uint64_t frame;

	if (rule.where == SUSPENDED)
		return ghc_frame_suspended(ctx, ctx->scratch[PASSED_CALLS]++, MAX_INCALLS);
	/* If this thread is suspended, it is the innermost. */
	frame = rule.where == SWITCHING ? ghc_frame_suspended(ctx, 0, 1) : 0;
	if (frame) {
		ctx->scratch[PASSED_CALLS]++;
		return frame;
	}
	if (!(ctx->valid & REG_BIT(BP)))
		return 0;
	if (rule.where == IN_REGISTER)
		return ghc_frame_by_rule(ctx, REG(ctx, BP), rule);
	mark_guessed(ctx);
	return ghc_frame_by_search(ctx, REG(ctx, BP));
}

static void leave_run_frame(struct unwind_upcall_context *ctx, const struct run_frame *frame,
			    uint64_t sp)
{
	REG(ctx, BX) = frame->bx;
	REG(ctx, BP) = frame->bp;
	REG(ctx, R12) = frame->r12;
	REG(ctx, R13) = frame->r13;
	REG(ctx, R14) = frame->r14;
	REG(ctx, R15) = frame->r15;
	REG(ctx, IP) = frame->pc;
	REG(ctx, SP) = sp;
	ctx->valid = REG_BIT(BX) | REG_BIT(BP) | REG_BIT(R12) | REG_BIT(R13) | REG_BIT(R14) |
		     REG_BIT(R15) | REG_BIT(IP) | REG_BIT(SP);
}

/* Its table is wrong for most of it. It runs straight through, Haskell code aside. */
static int leave_run_itself(struct unwind_upcall_context *ctx, uint64_t pc)
{
	uint64_t at = ghc_of(ctx)->run.start, sp = REG(ctx, SP);

	while (at && at < pc) {
		struct instruction instruction = ghc_decode(at);

		if (instruction.action == ACT_MOVE_C_SP)
			sp -= instruction.offset;
		at = instruction.next;
	}
	REG(ctx, IP) = peek(ctx, sp);
	if (!returns_from(ghc_of(ctx), REG(ctx, IP), ghc_of(ctx)->run.start))
		return UNWIND_UPCALL_FAILED;
	vunwind_emit(ctx, pc);
	REG(ctx, SP) = sp + WORD;
	ctx->valid = REG_BIT(IP) | REG_BIT(SP);
	return UNWIND_UPCALL_STEPPED;
}

_Static_assert(offsetof(struct run_frame, pc) == RUN_SAVED_BYTES, "StgRun() saves six");
_Static_assert(sizeof(struct rule) == sizeof(uint64_t), "the memo keeps one word");

int ghc_callback(struct unwind_upcall_context *ctx)
{
	uint64_t pc = REG(ctx, IP), sp, top;
	struct run_frame frame;
	struct rule rule;

	if (ctx->event != UNWIND_UPCALL_EVENT_CODE)
		return UNWIND_UPCALL_DECLINED;
	if (within(ghc_of(ctx)->run, pc))
		return leave_run_itself(ctx, pc);
	rule = find_rule(ctx, pc, is_interrupted(ctx));
	sp = rule.where == NOT_HASKELL ? 0 : find_run_frame(ctx, rule, &frame);
	if (!sp)
		return UNWIND_UPCALL_DECLINED;

	vunwind_emit(ctx, pc - !is_interrupted(ctx));
	top = top_frame(ctx, rule);
	ghc_emit_frames(ctx, rule.own_frame ? ghc_frame_after(ctx, top) : top);
	leave_run_frame(ctx, &frame, sp);
	return UNWIND_UPCALL_STEPPED;
}
