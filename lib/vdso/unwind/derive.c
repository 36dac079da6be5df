// SPDX-License-Identifier: GPL-2.0
/*
 * A function takes its own frame apart before it returns. So find a path from the frame's
 * address to a return, make a dry run of it, and see where the return address and the
 * saved registers came from.
 *
 * Some code has no such path: it loops for ever, or ends in a call that does not return.
 * Then find the function's entry, by the callers on the stack or by a prologue, and make
 * a dry run from there.
 *
 * The danger is the call that does not return, because a path runs on from it into code
 * with another frame. So each callee on a path must show that it can return, and a row
 * counts only if it leads to an address that follows a call.
 */
#include "apply.h"
#include "callee.h"
#include "code.h"
#include "derive.h"
#include "dry-run.h"
#include "frame-pointer.h"
#include "path.h"
#include "stubs.h"

/* How many instructions each way to a row may decode, callees aside. */
#define MAX_AHEAD		8192
#define MAX_FROM_CALLERS	4096
#define MAX_FROM_PROLOGUE	6144
/* And one search from what may be an entry. */
#define MAX_FROM_ENTRY		2048
/* The rules of a JIT's code cannot be cached, so it gets less: a stub's worth, or some more. */
#define MAX_STUB		8
#define MAX_UNCACHED		256
/* A path with no call is plain up to this length. It needs no budget. */
#define MAX_PLAIN		24

#define MAX_BLOCKS		352
/* How far up the stack callers are looked for, and how many. */
#define MAX_CALLER_WORDS	512
#define MAX_CALLERS		4
/* The code before a frame is swept in pieces. Decoding falls into step within the lead. */
#define SWEEP_SIZE		384
#define SWEEP_LEAD		48
#define MAX_PROLOGUES		8
/* How many instructions in a straight line are looked at, for a range or for a call. */
#define MAX_STRAIGHT		48

/**
 * struct derivation - the work on one frame
 * @walk: the walk
 * @frame: the frame
 * @row: the latest row
 * @result: the outcome so far
 * @overrule: see vunwind_derive()
 * @object: the code is an object's
 * @calls: the latest path has one, but for those that end the start-up code of an object
 * @callee: the function that the frame has called, or 0
 * @budget: how many more instructions this way to a row may decode
 * @length: how many the latest path has
 * @known: which functions can return
 * @search: for paths
 * @run: of the latest path
 */
struct derivation {
	struct vunwind_walk *walk;
	const struct vunwind_frame *frame;
	struct vunwind_row *row;
	enum vunwind_derivation result;
	bool overrule;
	bool object;
	bool calls;
	u64 callee;
	s32 budget;
	u32 length;
	struct vunwind_callees known;
	struct vunwind_search search;
	struct vunwind_dry_run run;
};

static void spend(struct derivation *d, s32 insns)
{
	d->budget -= insns;
	vunwind_spend(d->walk, insns);
}

static bool can_spend(const struct derivation *d)
{
	return d->budget > 0 && d->walk->budget > 0;
}

static bool may_return(struct derivation *d, u64 callee)
{
	return !callee || !d->object || vunwind_may_return(&d->known, callee);
}

static bool is_crt_tail(struct derivation *d, u64 ret)
{
	const struct vunwind_code *code = d->object ? vunwind_code_at(d->walk, ret) : NULL;

	return code && vunwind_is_crt_tail(code, ret);
}

/* Makes a dry run of the latest path. False if a call on it cannot return. */
static bool run_path(struct derivation *d)
{
	struct vunwind_insn insn = { .flow = VUNWIND_FLOW_CALL, .sp_base = VUNWIND_SP };
	struct vunwind_path path = vunwind_path_start(&d->search);

	vunwind_dry_start(&d->run, d->search.goal ? NULL : d->frame);
	d->calls = false;
	if (!d->frame->exact && !d->search.goal) {
		d->calls = !is_crt_tail(d, d->search.origin);
		vunwind_dry_step(&d->run, &insn);
	}

	for (d->length = 0; vunwind_path_next(&path, &insn); d->length++) {
		vunwind_spend(d->walk, 1);
		if (insn.flow == VUNWIND_FLOW_CALL) {
			if (!may_return(d, insn.target))
				return false;
			d->calls = d->calls || !is_crt_tail(d, insn.next);
		}
		vunwind_dry_step(&d->run, &insn);
	}
	return true;
}

/* Finds another path on which every call can return, and leaves its dry run in d->run. */
static bool next_path(struct derivation *d)
{
	struct vunwind_search *search = &d->search;

	for (;;) {
		s32 before = search->budget;
		bool found = vunwind_search_next(search);

		spend(d, before - search->budget);
		if (!found)
			return false;
		if (run_path(d))
			return true;
		if (d->walk->budget <= 0)
			return false;
		vunwind_search_start(search, search->origin, search->goal);
	}
}

/* Tries d->row on the stack. True if that settles the matter. *@target is the caller's callee. */
static bool fits_stack(struct derivation *d, u64 *target)
{
	struct vunwind_frame caller = *d->frame;
	u64 cfa;
	int reason = vunwind_apply(d->walk, &caller, d->row, &cfa);

	*target = 0;
	if (reason == UNWIND_UPCALL_NO_REGISTER && !d->walk->careful) {
		d->result = VUNWIND_DERIVE_NO_REGISTER;
		return true;
	}
	if (!reason && vunwind_can_be_return(d->walk, caller.regs[VUNWIND_PC], target)) {
		d->result = VUNWIND_DERIVE_FOUND;
		return true;
	}
	d->result = !reason && vunwind_code_at(d->walk, caller.regs[VUNWIND_PC]) ?
		    VUNWIND_DERIVE_UNCALLED : VUNWIND_DERIVE_REFUTED;
	return false;
}

static bool refute(struct derivation *d)
{
	d->result = VUNWIND_DERIVE_REFUTED;
	return false;
}

/* Makes d->row from a path that leaves the function. */
static bool row_from_exit(struct derivation *d)
{
	const struct vunwind_insn *exit = &d->search.exit;
	struct vunwind_row *row = d->row;

	if (!d->object && exit->flow != VUNWIND_FLOW_RETURN && !exit->sp_offset)
		return false;
	if (!vunwind_dry_row_before(&d->run, exit->flow == VUNWIND_FLOW_RETURN ? exit->offset : 0,
				    row))
		return false;
	/* Nothing is kept below sp, but vfork() keeps its return address in a register. */
	return row->cfa.reg != VUNWIND_SP || row->cfa.how != VUNWIND_RULE_REG ||
	       row->cfa.offset >= (row->regs[VUNWIND_RA].how == VUNWIND_RULE_SAVED ?
				   VUNWIND_RA_SIZE : 0);
}

/*
 * A path that has run on into the next function has passed a call or a switch with
 * nothing on the stack. An indirect jump may be a switch, unless it follows an epilogue.
 */
static bool exit_is_doubtful(const struct derivation *d)
{
	const struct vunwind_rule cfa = d->row->cfa;

	if (cfa.reg == VUNWIND_SP && cfa.how == VUNWIND_RULE_REG &&
	    d->run.gap_sp >= cfa.offset - VUNWIND_RA_SIZE)
		return true;
	return d->search.exit.flow == VUNWIND_FLOW_INDIRECT && !d->run.popped;
}

/* Go does not align its stack, and calls morestack() with nothing on it. */
static bool exit_is_plausible(const struct derivation *d)
{
	return (d->search.exit.flow == VUNWIND_FLOW_RETURN && !d->run.adrift) ||
	       !((d->frame->regs[VUNWIND_SP] + d->row->cfa.offset) % VUNWIND_STACK_ALIGN);
}

static bool exit_is_plain(const struct derivation *d)
{
	return !d->calls && !d->run.adrift && d->length <= MAX_PLAIN &&
	       d->search.exit.flow != VUNWIND_FLOW_INDIRECT &&
	       d->row->cfa.reg == VUNWIND_SP && d->row->cfa.how == VUNWIND_RULE_REG;
}

/* Leaves in @doubtful the first row that is for want of a better one. */
static bool by_exit(struct derivation *d, struct vunwind_row *doubtful)
{
	u64 target;

	if (!d->frame->exact && !may_return(d, d->callee))
		return false;
	d->search.budget = d->budget;
	d->search.entry_sp = (VUNWIND_RA_SIZE - d->frame->regs[VUNWIND_SP]) % VUNWIND_STACK_ALIGN;
	vunwind_search_start(&d->search, d->frame->regs[VUNWIND_PC], 0);

	while (next_path(d)) {
		bool plain;

		if (!row_from_exit(d))
			continue;
		plain = exit_is_plain(d);
		if (!plain && exit_is_doubtful(d)) {
			if (!doubtful->ruled && exit_is_plausible(d))
				*doubtful = *d->row;
			continue;
		}
		if (!fits_stack(d, &target))
			return plain && d->result == VUNWIND_DERIVE_UNCALLED ? true : refute(d);
		if (plain && d->result == VUNWIND_DERIVE_FOUND)
			d->result = VUNWIND_DERIVE_PLAIN;
		return true;
	}
	return false;
}

/* Makes d->row from a path that starts at @entry. */
static bool row_from_entry(struct derivation *d, u64 entry)
{
	const struct vunwind_insn *here = &d->search.exit;

	d->search.budget = vunwind_min(d->budget, MAX_FROM_ENTRY);
	d->search.entry_sp = 0;
	vunwind_search_start(&d->search, entry, vunwind_frame_address(d->frame));
	if (!next_path(d))
		return false;
	if (!d->frame->exact &&
	    (here->flow != VUNWIND_FLOW_CALL || here->next != d->frame->regs[VUNWIND_PC]))
		return false;
	return vunwind_dry_row_after(&d->run, d->row);
}

/* What the word at @addr returns from, if it follows a direct call in this code; or 0. */
static u64 callee_of_word(struct derivation *d, u64 addr)
{
	const struct vunwind_range *text = &d->search.text;
	u64 ret = vunwind_strip(d->walk->slot, vunwind_u64(addr)), target;

	if (!vunwind_within(ret, 1, text->start, text->end) ||
	    !vunwind_can_be_return(d->walk, ret, &target))
		return 0;
	return target;
}

/* A word on the stack may be stale. Not so if its callee's frame ends just there. */
static bool by_callers(struct derivation *d)
{
	u64 addr = d->frame->regs[VUNWIND_SP], end, target;
	unsigned int tries = 0;

	if (!vunwind_readable(d->walk, addr, 8))
		return false;
	end = vunwind_min(addr + MAX_CALLER_WORDS * 8ULL, d->walk->data_end - 7);

	for (; addr < end && tries < MAX_CALLERS && can_spend(d); addr += 8) {
		u64 callee = callee_of_word(d, addr);
		struct vunwind_range text;

		if (!callee)
			continue;
		tries++;
		if (!row_from_entry(d, vunwind_callee(d->walk, callee, &text)))
			continue;
		if (fits_stack(d, &target) &&
		    (target == callee || d->result != VUNWIND_DERIVE_FOUND))
			return true;
		refute(d);
	}
	return false;
}

/* A function that has made no call has its return address on no stack. */
static bool by_link(struct derivation *d)
{
	u64 ret = vunwind_strip(d->walk->slot, d->frame->regs[VUNWIND_RA]), callee, target;
	struct vunwind_range text;

	if (!vunwind_frame_has_link(d->frame) || !vunwind_can_be_return(d->walk, ret, &callee) ||
	    !callee || !row_from_entry(d, vunwind_callee(d->walk, callee, &text)))
		return false;
	return (fits_stack(d, &target) && (target == callee || d->result != VUNWIND_DERIVE_FOUND)) ||
	       refute(d);
}

/*
 * Whether the latest path began outside any frame. It has set up a frame pointer, or sp
 * is aligned at its calls, the next one included. From inside a frame it would be a word off.
 * Where calls push nothing, it must have saved the link register.
 */
static bool began_at_entry(struct derivation *d)
{
	struct vunwind_insn insn = d->search.exit;
	unsigned int i;

	if (d->row->cfa.reg == VUNWIND_FP)
		return true;
	if (VUNWIND_HAS_LINK)
		return !vunwind_row_is_leaf(d->row);
	vunwind_dry_step(&d->run, &insn);
	for (i = 0; i < MAX_STRAIGHT && insn.flow <= VUNWIND_FLOW_BRANCH; i++) {
		vunwind_decode(&d->search.text, insn.next, &insn);
		vunwind_dry_step(&d->run, &insn);
	}
	return d->run.calls && !d->run.misaligned;
}

/*
 * Lists the last places from @start up to @end that no instruction leads into, or only a
 * call, and from which sp goes straight down. Returns how many it has seen.
 */
static u32 find_prologues(struct derivation *d, u64 start, u64 end, u64 *found)
{
	const struct vunwind_range *text = &d->search.text;
	u64 pc = start - vunwind_min(SWEEP_LEAD, start - text->start);
	u64 entry = pc == text->start ? pc : 0;
	struct vunwind_insn insn;
	u32 count = 0;

	for (; pc < end || (entry && entry < end && pc < end + SWEEP_SIZE); pc = insn.next) {
		spend(d, 1);
		vunwind_decode(text, pc, &insn);
		if (insn.flow > VUNWIND_FLOW_BRANCH || (insn.padding && entry == pc)) {
			entry = insn.next;
		} else if (vunwind_insn_moves_sp(&insn)) {
			if (entry >= start && insn.sp_base == VUNWIND_SP && insn.sp_offset < 0)
				found[count++ % MAX_PROLOGUES] = entry;
			entry = 0;
		}
	}
	return count;
}

static bool by_prologue(struct derivation *d)
{
	u64 start, end = vunwind_frame_address(d->frame), found[MAX_PROLOGUES], target;

	for (; end > d->search.text.start && can_spend(d); end = start) {
		u32 count, i;

		start = end - vunwind_min(SWEEP_SIZE, end - d->search.text.start);
		start -= start % VUNWIND_CODE_FACTOR;
		count = find_prologues(d, start, end, found);
		for (i = 1; i <= vunwind_min(count, MAX_PROLOGUES) && can_spend(d); i++)
			if (row_from_entry(d, found[(count - i) % MAX_PROLOGUES]) &&
			    began_at_entry(d))
				return fits_stack(d, &target) || refute(d);
	}
	return false;
}

static bool by_doubtful_exit(struct derivation *d, const struct vunwind_row *doubtful)
{
	u64 target;

	/* Any stale link register would fit a leaf's row. */
	if (!doubtful->ruled || vunwind_row_is_leaf(doubtful))
		return false;
	*d->row = *doubtful;
	return (fits_stack(d, &target) &&
		(!target ||
		 vunwind_may_lead_to(d->walk, target, vunwind_frame_address(d->frame)))) ||
	       refute(d);
}

/* Whether the next instruction may have another row than @insn, which has @row. */
static bool changes_row(const struct vunwind_insn *insn, const struct vunwind_row *row)
{
	u64 written = insn->clobbers;

	if (insn->flow > VUNWIND_FLOW_BRANCH || vunwind_insn_moves_sp(insn) || insn->system_call)
		return true;
	/* A loop that follows may move sp, and find its frame by this copy. */
	if (insn->move == VUNWIND_MOVE_SET && insn->base == VUNWIND_SP && insn->offset <= 0)
		return true;
	if (insn->move == VUNWIND_MOVE_SET || insn->move == VUNWIND_MOVE_LOAD)
		written |= VUNWIND_REG(insn->reg);
	if (VUNWIND_MOVES_PAIRS && insn->pair && insn->move == VUNWIND_MOVE_LOAD)
		written |= VUNWIND_REG(insn->pair - 1);
	return written & (VUNWIND_REG(row->cfa.reg) | (VUNWIND_PRESERVED & ~row->ruled));
}

static void set_range(struct derivation *d, bool called)
{
	struct vunwind_row *row = d->row;
	u64 pc = vunwind_frame_address(d->frame);
	struct vunwind_insn insn;
	unsigned int i;

	row->start = pc;
	for (i = 0; d->frame->exact && d->object && i < MAX_STRAIGHT; i++, pc = insn.next) {
		vunwind_decode(&d->search.text, pc, &insn);
		if (changes_row(&insn, row))
			break;
	}
	/* What precedes an address that was pushed by other means has another row. */
	row->end = pc + (d->frame->exact || called);
	row->function_end = row->end;
}

static s32 budget_ahead(const struct derivation *d)
{
	const struct vunwind_frame *frame = d->frame;

	if (d->walk->budget <= 0)
		return MAX_PLAIN;
	if (d->object)
		return MAX_AHEAD;
	if (!frame->exact && vunwind_has_chain(d->walk, frame))
		return MAX_STUB;
	return MAX_UNCACHED;
}

static bool find_row(struct derivation *d)
{
	struct vunwind_row doubtful;

	doubtful.ruled = 0;
	d->budget = budget_ahead(d);
	if (by_exit(d, &doubtful))
		return true;
	if (!d->object || d->overrule)
		return false;
	d->budget = MAX_FROM_CALLERS;
	if ((VUNWIND_HAS_LINK && by_link(d)) || by_callers(d))
		return true;
	d->budget = MAX_FROM_PROLOGUE;
	return by_prologue(d) || (d->walk->budget > 0 && by_doubtful_exit(d, &doubtful));
}

static void derive(void *arg)
{
	struct vunwind_block blocks[MAX_BLOCKS];
	struct derivation *d = arg;
	u64 pc = d->frame->regs[VUNWIND_PC];
	const struct vunwind_code *code = vunwind_code_at(d->walk, vunwind_frame_address(d->frame));
	s64 budget = d->walk->budget;
	bool called;

	if (!code || !(code->map.flags & VUNWIND_MAP_READ))
		return;
	d->object = code->map.flags & VUNWIND_MAP_OBJECT;
	d->callee = 0;
	vunwind_callees_init(&d->known, d->walk);
	called = !d->frame->exact && vunwind_follows_call(code, pc, &d->callee);
	d->search.blocks = blocks;
	d->search.capacity = MAX_BLOCKS;
	d->search.noreturn = &d->known.noreturn;
	d->search.text = (struct vunwind_range){ code->map.start, code->map.end };

	if (find_row(d))
		set_range(d, called);
	else if (d->walk->budget <= 0 && budget < VUNWIND_BUDGET / 2)
		d->result = VUNWIND_DERIVE_NOT_NOW;
}

enum vunwind_derivation vunwind_derive(struct vunwind_walk *walk, const struct vunwind_frame *frame,
				       bool overrule, struct vunwind_row *row)
{
	struct derivation d;

	d.walk = walk;
	d.frame = frame;
	d.overrule = overrule;
	d.row = row;
	d.result = VUNWIND_DERIVE_NONE;
	return vunwind_attempt(walk, derive, &d) ? VUNWIND_DERIVE_NOT_NOW : d.result;
}
