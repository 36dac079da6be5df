// SPDX-License-Identifier: GPL-2.0
/*
 * One step from a frame to its caller: find a rule, then apply it.
 *
 * The rule comes from the cache, else from the object's tables, else from the
 * code itself. A signal frame is known by its restorer, whose CFI is slow to
 * evaluate where there is any.
 */
#include "vunwind-step.h"

/* Where a signal's ucontext has r8-r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip. */
#define UC_GREGS		40

/* Stacks may be switched downwards, but a walk that keeps doing it is a loop. */
#define MAX_DESCENTS		1024

static __always_inline bool has(const struct vunwind_frame *frame, unsigned int reg)
{
	return reg < VUNWIND_NR_REGS && (frame->valid & VUNWIND_REG(reg));
}

/* @cfa is NULL for the rule that gives it. */
static int evaluate(struct vunwind_walk *walk, const struct vunwind_frame *frame,
		    const struct vunwind_row *row, struct vunwind_rule rule,
		    const u64 *cfa, u64 *value)
{
	struct vunwind_expr_env env = { .frame = frame, .walk = walk, .cfa = cfa };
	int reason;

	switch (rule.how & ~VUNWIND_RULE_DEREF) {
	case VUNWIND_RULE_CFA:
		if (!cfa)
			return UNWIND_UPCALL_BAD_TABLE;
		*value = *cfa + rule.offset;
		break;
	case VUNWIND_RULE_REG:
		if (!has(frame, rule.reg))
			return UNWIND_UPCALL_NO_REGISTER;
		*value = frame->regs[rule.reg] + rule.offset;
		break;
	case VUNWIND_RULE_EXPR:
		reason = vunwind_expr(&env, row->base + rule.offset, row->limit, value);
		if (reason)
			return reason;
		break;
	default:
		return UNWIND_UPCALL_NO_REGISTER;
	}
	if ((rule.how & VUNWIND_RULE_DEREF) && !vunwind_load(walk, *value, value))
		return UNWIND_UPCALL_BAD_STACK;
	return 0;
}

/*
 * gcc says of a realigned frame that the caller's bp is at *bp, and goes on
 * saying so after the epilogue has popped it. By then bp has left the frame.
 */
static bool bp_is_popped(const struct vunwind_frame *frame, const struct vunwind_row *row, u64 cfa)
{
	struct vunwind_rule rule = row->regs[VUNWIND_BP];
	u64 bp = frame->regs[VUNWIND_BP], expr = row->base + rule.offset;

	if (!frame->exact || !has(frame, VUNWIND_BP) || (bp >= frame->regs[VUNWIND_SP] && bp < cfa))
		return false;
	if (rule.how == (VUNWIND_RULE_REG | VUNWIND_RULE_DEREF))
		return rule.reg == VUNWIND_BP && !rule.offset;
	/* Two bytes: DW_OP_breg6 0. */
	return rule.how == (VUNWIND_RULE_EXPR | VUNWIND_RULE_DEREF) &&
	       vunwind_within(expr, 3, expr, row->limit) &&
	       vunwind_u16(expr) == 0x7602 && !vunwind_u8(expr + 2);
}

int vunwind_apply(struct vunwind_walk *walk, struct vunwind_frame *frame,
		  const struct vunwind_row *row, u64 *cfa)
{
	u32 ruled = row->ruled, found = 0, regs;
	u64 values[VUNWIND_NR_REGS], base;
	int reason;

	if (vunwind_row_is_root(row))
		return UNWIND_UPCALL_ROOT;
	reason = evaluate(walk, frame, row, row->cfa, NULL, &base);
	if (reason)
		return reason;
	*cfa = base;
	if ((ruled & VUNWIND_REG(VUNWIND_BP)) && bp_is_popped(frame, row, base))
		ruled &= ~VUNWIND_REG(VUNWIND_BP);

	for (regs = ruled; regs; regs &= regs - 1) {
		unsigned int reg = __builtin_ctz(regs);

		reason = evaluate(walk, frame, row, row->regs[reg], &base, &values[reg]);
		if (!reason)
			found |= VUNWIND_REG(reg);
		else if (VUNWIND_REG(reg) & VUNWIND_SP_PC)
			return reason;
	}

	frame->regs[VUNWIND_SP] = base;
	for (regs = found; regs; regs &= regs - 1)
		frame->regs[__builtin_ctz(regs)] = values[__builtin_ctz(regs)];
	if (row->partial)
		frame->valid &= VUNWIND_SP_PC | VUNWIND_REG(VUNWIND_BP);
	frame->valid = (frame->valid & ~ruled) | found;
	frame->exact = row->signal;
	frame->guessed = 0;
	return 0;
}

static void restore_saves(struct vunwind_walk *walk, struct vunwind_frame *frame,
			  u16 saves, u64 cfa)
{
	unsigned int reg = VUNWIND_BX;

	for (; saves && reg < VUNWIND_PC; saves >>= VUNWIND_SAVE_BITS) {
		u64 place = saves & VUNWIND_SAVE_MASK;

		if (place && vunwind_load(walk, cfa - 8 - 8 * place, &frame->regs[reg]))
			frame->valid |= VUNWIND_REG(reg);
		else if (place)
			frame->valid &= ~VUNWIND_REG(reg);
		reg = reg == VUNWIND_BX ? VUNWIND_R12 : reg + 1;
	}
}

static __always_inline int apply_brief(struct vunwind_walk *walk, struct vunwind_frame *frame,
				       union vunwind_brief brief, bool track, u64 *cfa)
{
	u64 *regs = frame->regs, base;

	if (brief.kind == VUNWIND_KIND_SP)
		base = regs[VUNWIND_SP] + brief.locals + 8;
	else if (has(frame, VUNWIND_BP))
		base = regs[VUNWIND_BP] + 16;
	else
		return UNWIND_UPCALL_NO_REGISTER;

	*cfa = base;
	if (!vunwind_load(walk, base - 8, &regs[VUNWIND_PC]))
		return UNWIND_UPCALL_BAD_STACK;
	if (brief.bp) {
		if (!vunwind_load(walk, base + brief.bp * 8LL, &regs[VUNWIND_BP]))
			return UNWIND_UPCALL_BAD_STACK;
		frame->valid |= VUNWIND_REG(VUNWIND_BP);
	}
	if (track && brief.saves != VUNWIND_SAVES_LOST)
		restore_saves(walk, frame, brief.saves, base);
	else
		frame->valid &= VUNWIND_SP_PC | VUNWIND_REG(VUNWIND_BP);
	regs[VUNWIND_SP] = base;
	frame->exact = false;
	frame->guessed = 0;
	return 0;
}

static noinline int from_signal(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 *cfa)
{
	static const u8 order[VUNWIND_NR_REGS] = {
		8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16,
	};
	u64 gregs = frame->regs[VUNWIND_SP] + UC_GREGS;
	unsigned int i;

	if (!vunwind_readable(walk, gregs, sizeof(frame->regs)))
		return UNWIND_UPCALL_BAD_STACK;
	for (i = 0; i < VUNWIND_NR_REGS; i++)
		frame->regs[order[i]] = vunwind_u64(gregs + 8ULL * i);
	frame->valid = VUNWIND_ALL_REGS;
	frame->exact = true;
	frame->guessed = 0;
	*cfa = frame->regs[VUNWIND_SP];
	return 0;
}

static __always_inline union vunwind_brief cached(struct vunwind_walk *walk,
						  const struct vunwind_frame *frame)
{
	u64 pc = frame->regs[VUNWIND_PC];
	const struct vunwind_entry *entry;

	entry = frame->exact ? vunwind_cached_range(walk, pc) : vunwind_cached_call(walk, pc);
	if (entry)
		return entry->brief;
	return frame->exact ? vunwind_brief_of(VUNWIND_KIND_NONE) : vunwind_cache_refill(walk, pc);
}

static __always_inline int guess(struct vunwind_walk *walk, struct vunwind_frame *frame,
				 int reason, u64 *cfa)
{
	reason = vunwind_guess(walk, frame, reason);
	if (!reason)
		*cfa = frame->regs[VUNWIND_SP];
	return reason;
}

/* While a table is being found or indexed, a frame pointer is better than nothing. */
static int postpone(struct vunwind_walk *walk, struct vunwind_frame *frame, int reason, u64 *cfa)
{
	return reason == UNWIND_UPCALL_TIMEOUT ? guess(walk, frame, reason, cfa) : reason;
}

/* Whether a step has led to something that can be a caller. */
static bool arrived(struct vunwind_walk *walk, const struct vunwind_frame *frame)
{
	u64 target;

	return frame->exact || vunwind_plausible(walk, frame->regs[VUNWIND_PC], &target);
}

/*
 * Steps by @row, from SFrame, with the object's .eh_frame at hand. Unless the two
 * agree, *@span says that they must be asked each time.
 */
static noinline int apply_both(struct vunwind_walk *walk, struct vunwind_frame *frame,
			       struct vunwind_code *code, struct vunwind_row *row,
			       struct vunwind_span *span, u64 *cfa)
{
	struct vunwind_frame before = *frame, after;
	struct vunwind_row eh;
	int reason, second;

	if (vunwind_object_find_eh(walk, code, vunwind_frame_address(frame), &eh))
		return vunwind_apply(walk, frame, row, cfa);
	if (vunwind_row_complete(row, &eh)) {
		*span = vunwind_span_of(row);
		return vunwind_apply(walk, frame, row, cfa);
	}

	reason = vunwind_apply(walk, frame, row, cfa);
	if (reason == UNWIND_UPCALL_ROOT || (!reason && arrived(walk, frame)))
		return reason;

	/* SFrame's answer stands unless the other is better. */
	after = *frame;
	*frame = before;
	second = vunwind_apply(walk, frame, &eh, cfa);
	if (second == UNWIND_UPCALL_ROOT || (!second && arrived(walk, frame))) {
		walk->slot->sframe_lookups--;
		walk->slot->eh_frame_lookups++;
		return second;
	}
	*frame = after;
	*cfa = after.regs[VUNWIND_SP];
	return reason;
}

/* Steps by a row that a table has just given, and makes *@span of it. */
static int apply_found(struct vunwind_walk *walk, struct vunwind_frame *frame,
		       struct vunwind_code *code, struct vunwind_row *row, bool track,
		       struct vunwind_span *span, u64 *cfa)
{
	bool both = row->partial && code->sframe_first;

	if (row->partial)
		walk->slot->sframe_lookups++;
	else
		walk->slot->eh_frame_lookups++;

	*span = vunwind_span_of(row);
	if (both)
		span->brief.saves = VUNWIND_SAVES_IN_ROW;
	if (!track && (span->brief.kind == VUNWIND_KIND_SP || span->brief.kind == VUNWIND_KIND_BP))
		return apply_brief(walk, frame, span->brief, false, cfa);
	if (both)
		return apply_both(walk, frame, code, row, span, cfa);
	return vunwind_apply(walk, frame, row, cfa);
}

/* Steps by the tables. @known says that the cache has the rule, but for its saves. */
static noinline int decode(struct vunwind_walk *walk, struct vunwind_frame *frame,
			   bool known, bool track, u64 *cfa)
{
	u64 addr = vunwind_frame_address(frame), pc = frame->regs[VUNWIND_PC];
	struct vunwind_code *code = vunwind_code_at(walk, addr);
	struct vunwind_span span = { addr, addr + 1 };
	struct vunwind_range bounds;
	bool exact = frame->exact;
	struct vunwind_row row;
	int reason;

	if (!code)
		return guess(walk, frame, UNWIND_UPCALL_BAD_PC, cfa);
	reason = vunwind_object_try_open(walk, code);
	if (reason)
		return postpone(walk, frame, reason, cfa);
	if (!(code->map.flags & VUNWIND_MAP_OBJECT))
		return guess(walk, frame, UNWIND_UPCALL_NO_TABLE, cfa);

	/* The step may look at other code, which can take this entry. */
	bounds = (struct vunwind_range){ code->map.start, code->map.end };
	walk->slot->misses++;
	reason = vunwind_object_find(walk, code, addr, &row);
	if (vunwind_is_passing(reason))
		return postpone(walk, frame, reason, cfa);
	if (reason) {
		span.brief = vunwind_brief_of(reason == UNWIND_UPCALL_NO_TABLE ?
					      VUNWIND_KIND_NO_TABLE : VUNWIND_KIND_BAD_TABLE);
		reason = guess(walk, frame, reason, cfa);
	} else {
		reason = apply_found(walk, frame, code, &row, track, &span, cfa);
	}
	if (span.brief.kind != VUNWIND_KIND_NONE &&
	    (!known || span.brief.saves != VUNWIND_SAVES_IN_ROW))
		vunwind_cache_keep(walk, bounds, pc, exact, &span);
	return reason;
}

static __always_inline int step(struct vunwind_walk *walk, struct vunwind_frame *frame,
				bool track, u64 *cfa)
{
	u64 pc = frame->regs[VUNWIND_PC];
	const struct vunwind_code *code = frame->exact ? vunwind_code_at(walk, pc) : NULL;
	union vunwind_brief brief;

	/* These come before the cache, where a wrong row may span them. */
	if (code && vunwind_is_restorer(code, pc))
		return from_signal(walk, frame, cfa);
	if (code && vunwind_is_coroutine_start(code, pc))
		return UNWIND_UPCALL_ROOT;

	brief = cached(walk, frame);
	switch (brief.kind) {
	case VUNWIND_KIND_SP:
	case VUNWIND_KIND_BP:
		if (track && brief.saves == VUNWIND_SAVES_IN_ROW)
			return decode(walk, frame, true, track, cfa);
		return apply_brief(walk, frame, brief, track, cfa);
	case VUNWIND_KIND_ROOT:
		return UNWIND_UPCALL_ROOT;
	case VUNWIND_KIND_NO_TABLE:
		return guess(walk, frame, UNWIND_UPCALL_NO_TABLE, cfa);
	case VUNWIND_KIND_BAD_TABLE:
		return guess(walk, frame, UNWIND_UPCALL_BAD_TABLE, cfa);
	}
	return decode(walk, frame, false, track, cfa);
}

int vunwind_advance(struct vunwind_walk *walk, struct vunwind_frame *frame, bool track, u64 *cfa)
{
	u64 sp = frame->regs[VUNWIND_SP], pc = frame->regs[VUNWIND_PC];
	int reason = step(walk, frame, track, cfa);

	if (reason || likely(frame->regs[VUNWIND_SP] > sp))
		return reason;
	if ((frame->regs[VUNWIND_SP] == sp && frame->regs[VUNWIND_PC] == pc) ||
	    ++walk->descents > MAX_DESCENTS)
		return UNWIND_UPCALL_BAD_STACK;
	return 0;
}

int vunwind_settle(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	u64 *pc = &frame->regs[VUNWIND_PC];
	const struct vunwind_code *code;

	if (frame->exact || vunwind_cached_call(walk, *pc))
		return 0;

	code = vunwind_code_at(walk, *pc);
	if (code && (code->map.flags & VUNWIND_MAP_UPROBES)) {
		*pc = vunwind_service(VUNWIND_SERVICE_URETPROBE, frame->regs[VUNWIND_SP] - 8);
		code = vunwind_code_at(walk, *pc);
	}
	if (code && vunwind_is_planted(code, *pc)) {
		frame->exact = true;
		return 0;
	}
	/* A call can be the last instruction of a mapping, but cannot end at its first. */
	if (code && *pc > code->map.start)
		return 0;
	return vunwind_code_at(walk, *pc - 1) ? 0 : UNWIND_UPCALL_BAD_PC;
}

/* The object that has @pc, or NULL. */
static __always_inline struct vunwind_code *object_at(struct vunwind_walk *walk, u64 pc)
{
	struct vunwind_code *code = vunwind_code_at(walk, pc);
	const u64 kinds = VUNWIND_MAP_OBJECT | VUNWIND_MAP_UPROBES;

	return code && (code->map.flags & kinds) == VUNWIND_MAP_OBJECT ? code : NULL;
}

static __always_inline bool learn(struct vunwind_walk *walk, struct vunwind_code *code,
				  u64 pc, bool exact, struct vunwind_span *span)
{
	if (!vunwind_object_open(walk, code) || !vunwind_object_span(walk, code, pc - !exact, span))
		return false;
	walk->slot->misses++;
	vunwind_cache_keep(walk, (struct vunwind_range){ code->map.start, code->map.end }, pc, exact,
			   span);
	return true;
}

bool vunwind_learn_call(struct vunwind_walk *walk, u64 ret)
{
	struct vunwind_code *code = object_at(walk, ret);
	struct vunwind_span span;

	if (!code || ret == code->map.start || vunwind_is_planted(code, ret) ||
	    vunwind_is_doubtful(walk, ret))
		return false;
	return vunwind_cache_refill(walk, ret).kind != VUNWIND_KIND_NONE ||
	       learn(walk, code, ret, false, &span);
}

union vunwind_brief vunwind_learn_interrupted(struct vunwind_walk *walk, u64 pc)
{
	struct vunwind_code *code = object_at(walk, pc);
	struct vunwind_span span;

	if (!code || vunwind_is_restorer(code, pc) || vunwind_is_coroutine_start(code, pc) ||
	    !learn(walk, code, pc, true, &span))
		return vunwind_brief_of(VUNWIND_KIND_NONE);
	return span.brief;
}
