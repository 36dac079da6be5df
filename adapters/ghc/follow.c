// SPDX-License-Identifier: MIT
/*
 * Derives the rule for a pc, in the callback, by a dry run of the code from there.
 *
 * At an indirect jump that is no switch, control leaves the function. Then rsp is
 * back at StgRun()'s frame, and rbp is at the arguments, if any, and whole frames
 * after them. The frames that the run itself has pushed are not callers. The first
 * other one is, and it is on the stack already. Any path will do, as all agree.
 */
#include "../core/memo.h"
#include "ghc.h"

#define MAX_STEPS	200
#define MAX_PATHS	32
/* How far before the pc a function may have begun to push its own frame. */
#define LOOK_BACK	192
/* A run keeps track of this many words of the stack, half on each side of its start. */
#define NR_SLOTS	128
/* A switch's first entries may be null. */
#define MAX_CASES	8

/**
 * struct run - a dry run
 * @pc: the next instruction
 * @sp: rbp, in bytes from slot 0
 * @c_sp: rsp, in bytes from where it was at the sample
 * @where: what is known so far
 * @settled: @sp and the slots are as the runtime will see them, and change no more
 * @calls_safely: it has come to the start or the end of a safe foreign call
 * @last: the instruction before
 * @written: the slots that have been stored to
 * @values: what they got, or 0
 */
struct run {
	uint64_t pc;
	int64_t sp;
	int64_t c_sp;
	enum whereabouts where;
	bool settled;
	bool calls_safely;
	struct instruction last;
	bool written[NR_SLOTS];
	uint64_t values[NR_SLOTS];
};

enum outcome { GOES_ON, ARRIVED, DEAD_END };

static void start_run(struct run *run, uint64_t pc)
{
	*run = (struct run) { .pc = pc, .sp = NR_SLOTS / 2 * WORD, .where = IN_REGISTER };
}

static void settle(struct run *run, enum whereabouts where)
{
	if (!run->settled)
		run->where = where;
	run->settled = true;
}

static void store(struct run *run, const struct instruction *instruction)
{
	uint64_t slot = (uint64_t)(run->sp + instruction->offset) / WORD;
	bool loaded = run->last.action == ACT_LOAD_ADDRESS && run->last.reg == instruction->reg;

	if (slot >= NR_SLOTS)
		settle(run, UNSURE);
	if (run->settled)
		return;
	run->written[slot] = true;
	run->values[slot] = loaded ? run->last.value : instruction->value;
}

static const struct span *unpacker_at(const struct ghc *ghc, uint64_t pc)
{
	for (int i = 0; i < NR_UNPACKERS; i++) {
		if (within(ghc->unpackers[i], pc))
			return &ghc->unpackers[i];
	}
	return NULL;
}

/*
 * An unpacker lowers rbp, and then fills that room in a loop. Until the loop's
 * end the room has stale words, which a path that skips the loop would not show.
 */
static bool is_unpacking(const struct ghc *ghc, uint64_t pc)
{
	const struct span *unpacker = unpacker_at(ghc, pc);
	bool unfilled = false;

	for (uint64_t at = unpacker ? unpacker->start : pc; at < pc;) {
		struct instruction instruction = ghc_decode(at);

		if (!instruction.next)
			return true;
		if (instruction.action == ACT_LOSE_SP)
			unfilled = true;
		else if (instruction.action == ACT_BRANCH && instruction.value < at)
			unfilled = false;
		at = instruction.next;
	}
	return unfilled;
}

static enum outcome call(const struct ghc *ghc, struct run *run, uint64_t target)
{
	if (!run->settled && (target == ghc->suspend || target == ghc->resume)) {
		run->calls_safely = true;
		settle(run, target == ghc->suspend ? IN_REGISTER : SUSPENDED);
	}
	return target == ghc->barf ? DEAD_END : GOES_ON;
}

static enum outcome jump(const struct ghc *ghc, struct run *run, uint64_t target)
{
	bool enters_unpacker = unpacker_at(ghc, target) && !unpacker_at(ghc, run->pc - 1);

	/* The runtime may have squeezed the stack on the way. */
	if (target == ghc->run_return)
		settle(run, UNSURE);
	run->pc = target;
	return target == ghc->run_return || target == ghc->collect || enters_unpacker ?
	       ARRIVED : GOES_ON;
}

static uint64_t first_case(struct unwind_upcall_context *ctx, uint64_t table)
{
	uint64_t target = 0;

	for (int i = 0; i < MAX_CASES && !target; i++)
		target = peek(ctx, table + i * WORD);
	return target;
}

static enum outcome execute(struct unwind_upcall_context *ctx, struct run *run,
			    const struct instruction *instruction, bool taken)
{
	const struct ghc *ghc = ghc_of(ctx);

	switch (instruction->action) {
	case ACT_INVALID:
		return DEAD_END;
	case ACT_CALL:
		return call(ghc, run, instruction->value);
	case ACT_BRANCH:
		return taken ? jump(ghc, run, instruction->value) : GOES_ON;
	case ACT_JUMP:
		return jump(ghc, run, instruction->value);
	case ACT_SWITCH:
		return jump(ghc, run, first_case(ctx, instruction->value));
	case ACT_TRANSFER:
		return ARRIVED;
	case ACT_MOVE_SP:
		run->sp += run->settled ? 0 : instruction->offset;
		break;
	case ACT_MOVE_C_SP:
		run->c_sp += instruction->offset;
		break;
	case ACT_LOSE_SP:
		/* An unpacker has the stack in order when it starts on the arguments. */
		settle(run, unpacker_at(ghc, run->pc) ? IN_REGISTER : UNSURE);
		break;
	case ACT_STORE:
		store(run, instruction);
		break;
	default:
		break;
	}
	return GOES_ON;
}

static enum outcome step(struct unwind_upcall_context *ctx, struct run *run, bool taken)
{
	struct instruction instruction;
	enum outcome outcome;

	if (!is_text(ghc_of(ctx), run->pc))
		return DEAD_END;
	instruction = ghc_decode(run->pc);
	run->pc = instruction.next;
	outcome = execute(ctx, run, &instruction, taken);
	run->last = instruction;
	return outcome;
}

/* Whether an instruction at @addr would store a return address, or load one to be stored. */
static bool starts_frame(const struct ghc *ghc, uint64_t addr)
{
	const uint8_t *bytes = (const uint8_t *)addr;
	struct instruction instruction;

	if (!is_text(ghc, addr) || (bytes[0] & 0xf8) != 0x48 ||
	    (bytes[1] != 0xc7 && bytes[1] != 0x8d))
		return false;
	instruction = ghc_decode(addr);
	return ghc_frame_type(ghc, instruction.value);
}

static bool falls_through(struct unwind_upcall_context *ctx, struct run *run, uint64_t pc)
{
	while (run->pc < pc) {
		if (step(ctx, run, false) != GOES_ON || run->pc != run->last.next || run->settled)
			return false;
	}
	return run->pc == pc;
}

/*
 * A function stores its own return address some way before it makes the call.
 * That frame is no caller either, so the run starts at the store, if it finds one.
 */
static void run_up_to(struct unwind_upcall_context *ctx, struct run *run, uint64_t pc)
{
	for (uint64_t from = pc - LOOK_BACK; from < pc; from++) {
		if (!starts_frame(ghc_of(ctx), from))
			continue;
		start_run(run, from);
		if (falls_through(ctx, run, pc)) {
			run->c_sp = 0;
			return;
		}
	}
	start_run(run, pc);
}

/* Path 0 takes no branch, which keeps clear of most calls to the collector. */
static bool run_path(struct unwind_upcall_context *ctx, struct run *run, uint64_t path)
{
	enum outcome outcome = GOES_ON;

	for (int i = 0; i < MAX_STEPS && outcome == GOES_ON; i++)
		outcome = step(ctx, run, path && memo_mix(path, i) >> 63);
	return outcome == ARRIVED && run->c_sp >= 0 && run->c_sp <= UINT8_MAX * WORD;
}

/*
 * Returns the slot after the frames that the run has pushed, or -1. The size of a
 * FRAME_FUNCTION may be unknown, and so 0, but the rest of it is only arguments.
 */
static int64_t skip_own_frames(struct unwind_upcall_context *ctx, const struct run *run)
{
	int64_t first = run->sp / WORD;

	if (first < 0 || first >= NR_SLOTS)
		return -1;
	for (int64_t slot = first; slot < NR_SLOTS - 1;) {
		uint32_t type = ghc_frame_type(ghc_of(ctx), run->values[slot]);
		uint64_t words = ghc_frame_words(ctx, run->values[slot], run->values[slot + 1]);

		if (type && (!words || words > INT16_MAX - NR_SLOTS))
			return -1;
		slot += words ?: 1;
		if (type)
			first = slot;
	}
	return first;
}

/* rbp was at @sp in the sample. */
static struct rule rule_of(struct unwind_upcall_context *ctx, const struct run *run, int64_t sp)
{
	struct rule rule = { .where = run->where, .c_words = run->c_sp / WORD };
	int64_t first = skip_own_frames(ctx, run);

	/* A safe call has a frame. If the run did not push it, it is there already. */
	rule.own_frame = run->calls_safely && first == run->sp / WORD;
	if (rule.where == IN_REGISTER && first < 0)
		rule.where = UNSURE;
	if (rule.where != IN_REGISTER)
		return rule;
	rule.first = (int16_t)(first - sp / WORD);
	for (int i = 0; i < 32 && first + i < NR_SLOTS; i++)
		rule.unwritten |= (uint32_t)run->written[first + i] << i;
	return rule;
}

/* From resumeThread() the code runs straight on, and returns to its own frame. */
static bool follows_resume(const struct ghc *ghc, uint64_t pc)
{
	uint64_t at = pc;

	while (!returns_from(ghc, at, ghc->resume)) {
		if (--at < pc - LOOK_BACK)
			return false;
	}
	while (at < pc) {
		struct instruction instruction = ghc_decode(at);

		if (instruction.action >= ACT_INVALID && instruction.action <= ACT_TRANSFER)
			return false;
		at = instruction.next;
	}
	return at == pc;
}

struct rule ghc_rule_at(struct unwind_upcall_context *ctx, uint64_t pc)
{
	struct rule rule = { .where = UNREADABLE };
	struct run start, run;

	run_up_to(ctx, &start, pc);
	if (is_unpacking(ghc_of(ctx), pc))
		settle(&start, UNSURE);
	for (int path = 0; path < MAX_PATHS && rule.where >= UNSURE; path++) {
		run = start;
		if (run_path(ctx, &run, path))
			rule = rule_of(ctx, &run, start.sp);
	}
	if (rule.where != UNREADABLE && follows_resume(ghc_of(ctx), pc)) {
		rule.own_frame = true;
		if (rule.where == UNSURE)
			rule.where = SWITCHING;
	}
	return rule;
}
