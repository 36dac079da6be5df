// SPDX-License-Identifier: GPL-2.0
/* See dry-run.h. */
#include "dry-run.h"

/* Sums of a few offsets below this cannot overflow. */
#define MAX_OFFSET	(1 << 28)
/* How much a prologue pushes after it has set fp. */
#define MAX_PUSHED	128
#define NO_GAP		(-MAX_OFFSET - 1)

#define SCRATCH		(VUNWIND_ALL_REGS & ~VUNWIND_CALLEE_SAVED & ~VUNWIND_SP_PC)
#define UNKNOWN		((struct vunwind_value){ .base = VUNWIND_NO_REG })

#define for_each_reg(reg, mask, rest) \
	for ((rest) = (mask); (rest) && ((reg) = __builtin_ctzll(rest), true); (rest) &= (rest) - 1)

static bool is_known(struct vunwind_value v)
{
	return v.base != VUNWIND_NO_REG;
}

/* Whether @v is the first value of @reg, plus any offset. */
static bool is_near(struct vunwind_value v, unsigned int reg)
{
	return v.base == reg && !v.loads;
}

static bool is_first(struct vunwind_value v, unsigned int reg)
{
	return is_near(v, reg) && !v.offsets[0];
}

static bool is_on_stack(const struct vunwind_dry_run *run, struct vunwind_value at)
{
	struct vunwind_value sp = run->regs[VUNWIND_SP];

	return is_near(at, VUNWIND_SP) || is_near(at, VUNWIND_FP) ||
	       (at.base == sp.base && at.loads == sp.loads);
}

static bool equal(const struct vunwind_value *a, const struct vunwind_value *b)
{
	return a->offsets[0] == b->offsets[0] && a->base == b->base && a->loads == b->loads &&
	       a->offsets[1] == b->offsets[1] && a->offsets[2] == b->offsets[2];
}

static struct vunwind_value plus(struct vunwind_value v, s32 offset)
{
	s64 sum = (s64)v.offsets[v.loads] + offset;

	if (!is_known(v) || sum < -MAX_OFFSET || sum > MAX_OFFSET)
		return UNKNOWN;
	v.offsets[v.loads] = sum;
	return v;
}

/* A prologue saves through sp what the epilogue loads through fp. */
static struct vunwind_value by_sp(const struct vunwind_dry_run *run, struct vunwind_value at)
{
	if (!is_near(at, VUNWIND_FP) || run->fp_above < 0)
		return at;
	at.base = VUNWIND_SP;
	return plus(at, run->fp_above);
}

/* The index of the store to @at, or run->nr_stores. */
static unsigned int find_store(const struct vunwind_dry_run *run, struct vunwind_value at)
{
	unsigned int i = 0;

	at = by_sp(run, at);
	while (i < run->nr_stores && !equal(&run->stores[i].at, &at))
		i++;
	return i;
}

static struct vunwind_value load(const struct vunwind_dry_run *run, struct vunwind_value at)
{
	unsigned int i;

	if (!is_known(at) || at.loads == VUNWIND_MAX_LOADS)
		return UNKNOWN;
	i = find_store(run, at);
	if (i < run->nr_stores)
		return run->stores[i].value;
	if (is_on_stack(run, at) && at.offsets[at.loads] >= run->forgotten[0] &&
	    at.offsets[at.loads] <= run->forgotten[1])
		return UNKNOWN;
	at.loads++;
	return at.base < VUNWIND_NO_REG ? at : UNKNOWN;
}

/* Whether @v can be something that a function must give back to its caller. */
static bool is_precious(struct vunwind_value v)
{
	return is_near(v, VUNWIND_SP) ||
	       (is_first(v, v.base) && v.base < VUNWIND_NO_REG &&
		(VUNWIND_REG(v.base) & VUNWIND_PRESERVED));
}

/* Makes room by forgetting the oldest store of a mere variable, or else the newest of all. */
static void forget_store(struct vunwind_dry_run *run)
{
	unsigned int i = 0;
	s32 offset;

	while (i < VUNWIND_MAX_STORES - 1 && is_precious(run->stores[i].value))
		i++;
	offset = run->stores[i].at.offsets[run->stores[i].at.loads];
	if (offset < run->forgotten[0])
		run->forgotten[0] = offset;
	if (offset > run->forgotten[1])
		run->forgotten[1] = offset;
	for (run->nr_stores--; i < run->nr_stores; i++) {
		run->stores[i] = run->stores[i + 1];
		/* There is no memmove() for the compiler to call. */
		barrier();
	}
}

static void store(struct vunwind_dry_run *run, struct vunwind_value at, struct vunwind_value value)
{
	unsigned int i;

	if (!is_on_stack(run, at))
		return;
	i = find_store(run, at);
	if (i == run->nr_stores) {
		if (i == VUNWIND_MAX_STORES)
			forget_store(run);
		i = run->nr_stores++;
	}
	run->stores[i].at = by_sp(run, at);
	run->stores[i].value = value;
}

void vunwind_dry_start(struct vunwind_dry_run *run, const struct vunwind_frame *frame)
{
	unsigned int reg;

	for (reg = 0; reg <= VUNWIND_NO_REG; reg++)
		run->regs[reg] = (struct vunwind_value){ .base = reg };
	run->nr_stores = 0;
	run->forgotten[0] = MAX_OFFSET;
	run->forgotten[1] = -MAX_OFFSET;
	run->fp_above = -1;
	if (frame && frame->exact && vunwind_frame_has(frame, VUNWIND_FP) &&
	    frame->regs[VUNWIND_FP] - frame->regs[VUNWIND_SP] <= MAX_PUSHED)
		run->fp_above = frame->regs[VUNWIND_FP] - frame->regs[VUNWIND_SP];
	run->last_base = VUNWIND_NO_REG;
	run->calls = 0;
	run->gap_sp = NO_GAP;
	run->misaligned = false;
	run->called = false;
	run->adrift = false;
	run->popped = false;
}

/* Notes a call or a switch: what follows either may be another function. */
static void note_gap(struct vunwind_dry_run *run, bool call)
{
	struct vunwind_value sp = run->regs[VUNWIND_SP];

	run->calls += call;
	run->adrift |= !call;
	run->popped = false;
	if (!is_near(sp, VUNWIND_SP))
		return;
	if (sp.offsets[0] > run->gap_sp)
		run->gap_sp = sp.offsets[0];
	if (call && (sp.offsets[0] - VUNWIND_RA_SIZE) % VUNWIND_STACK_ALIGN)
		run->misaligned = true;
}

/* Moves the second register of @insn, whose first is at @at. */
static void move_pair(struct vunwind_dry_run *run, const struct vunwind_insn *insn,
		      struct vunwind_value at)
{
	if (insn->move == VUNWIND_MOVE_STORE)
		store(run, plus(at, 8), run->regs[insn->pair - 1]);
	else
		run->regs[insn->pair - 1] = load(run, plus(at, 8));
}

void vunwind_dry_step(struct vunwind_dry_run *run, const struct vunwind_insn *insn)
{
	struct vunwind_value *regs = run->regs, sp = plus(regs[insn->sp_base], insn->sp_offset);
	u64 clobbers = insn->clobbers, rest;
	unsigned int reg;

	if (insn->move != VUNWIND_MOVE_NONE) {
		struct vunwind_value at = plus(regs[insn->base], insn->offset);

		if (insn->move == VUNWIND_MOVE_STORE)
			store(run, at, regs[insn->reg]);
		else if (insn->reg == VUNWIND_SP)
			sp = load(run, at);
		else
			regs[insn->reg] = insn->move == VUNWIND_MOVE_SET ? at : load(run, at);
		if (VUNWIND_MOVES_PAIRS && insn->pair)
			move_pair(run, insn, at);
	}
	if (vunwind_insn_moves_sp(insn)) {
		regs[VUNWIND_SP] = is_known(sp) ? sp :
				   (struct vunwind_value){ .base = ++run->last_base };
		run->popped = insn->sp_base != VUNWIND_SP || insn->sp_offset > 0;
	}
	run->adrift |= run->called && insn->padding;
	run->called = insn->flow == VUNWIND_FLOW_CALL;
	if (run->called || insn->flow == VUNWIND_FLOW_SWITCH)
		note_gap(run, run->called);
	if (run->called)
		clobbers = SCRATCH;
	for_each_reg(reg, clobbers, rest)
		regs[reg] = UNKNOWN;
}

/* The rule that gives @v, in a row whose CFA is @cfa. */
static struct vunwind_rule rule_for(struct vunwind_value v, struct vunwind_value cfa)
{
	if (v.base >= VUNWIND_NO_REG || v.offsets[v.loads])
		return vunwind_rule(VUNWIND_RULE_UNDEFINED, 0, 0);
	if (v.base == cfa.base && v.loads == cfa.loads + 1 &&
	    (!cfa.loads || v.offsets[0] == cfa.offsets[0]))
		return vunwind_rule(VUNWIND_RULE_SAVED, 0,
				    v.offsets[cfa.loads] - cfa.offsets[cfa.loads]);
	if (v.loads > 1)
		return vunwind_rule(VUNWIND_RULE_UNDEFINED, 0, 0);
	return vunwind_rule(VUNWIND_RULE_REG | (v.loads ? VUNWIND_RULE_DEREF : 0), v.base,
			    v.offsets[0]);
}

bool vunwind_dry_row_before(const struct vunwind_dry_run *run, s32 extra, struct vunwind_row *row)
{
	struct vunwind_value top = run->regs[VUNWIND_SP], cfa = plus(top, VUNWIND_RA_SIZE);
	unsigned int reg;
	u64 rest;

	/* An sp that is kept outside the frame is another context's, as in longjmp(). */
	if (cfa.base >= VUNWIND_NO_REG || cfa.loads > (cfa.base == VUNWIND_SP ||
						       cfa.base == VUNWIND_FP))
		return false;

	vunwind_row_init(row, cfa.base, cfa.offsets[0]);
	if (cfa.loads) {
		/* A rule cannot add to a word that it has loaded, so that word is the CFA. */
		row->cfa.how |= VUNWIND_RULE_DEREF;
		extra += cfa.offsets[1];
		cfa.offsets[1] = 0;
	}
	if (extra)
		vunwind_row_set(row, VUNWIND_SP, vunwind_rule(VUNWIND_RULE_CFA, 0, extra));
	for_each_reg(reg, VUNWIND_PRESERVED, rest)
		if (!is_first(run->regs[reg], reg))
			vunwind_row_set(row, reg, rule_for(run->regs[reg], cfa));
	if (!VUNWIND_HAS_LINK)
		vunwind_row_set(row, VUNWIND_RA, rule_for(load(run, top), cfa));
	return !vunwind_row_is_root(row);
}

/* The rule for @reg after a run from the entry. Returns false if it needs none. */
static bool find_saved(const struct vunwind_dry_run *run, unsigned int reg,
		       struct vunwind_rule *rule)
{
	struct vunwind_value sp = run->regs[VUNWIND_SP];
	bool intact = is_first(run->regs[reg], reg);
	unsigned int i;

	/* Another path here may have changed what this one left alone, so prefer the copy. */
	for (i = 0; i < run->nr_stores; i++) {
		struct vunwind_value at = run->stores[i].at;

		if (!is_first(run->stores[i].value, reg) || !is_near(at, VUNWIND_SP) ||
		    (intact && is_near(sp, VUNWIND_SP) && at.offsets[0] < sp.offsets[0]))
			continue;
		*rule = vunwind_rule(VUNWIND_RULE_SAVED, 0, at.offsets[0] - VUNWIND_RA_SIZE);
		return true;
	}
	*rule = vunwind_rule(VUNWIND_RULE_UNDEFINED, 0, 0);
	return !intact;
}

bool vunwind_dry_row_after(const struct vunwind_dry_run *run, struct vunwind_row *row)
{
	struct vunwind_value fp = run->regs[VUNWIND_FP];
	unsigned int base = VUNWIND_SP, reg;
	struct vunwind_rule rule;
	u64 rest;

	/* With a frame pointer, sp can be anywhere: another path may call alloca(). */
	if (is_near(fp, VUNWIND_SP) && is_first(load(run, fp), VUNWIND_FP))
		base = VUNWIND_FP;
	if (!is_near(run->regs[base], VUNWIND_SP) || run->regs[base].offsets[0] > 0)
		return false;

	vunwind_row_init(row, base, VUNWIND_RA_SIZE - run->regs[base].offsets[0]);
	for_each_reg(reg, VUNWIND_PRESERVED, rest)
		if (find_saved(run, reg, &rule))
			vunwind_row_set(row, reg, rule);
	return !VUNWIND_HAS_LINK || !vunwind_row_is_root(row);
}
