// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into a program, this takes the place of its main(). It checks the instruction
 * decoder against objdump, and derived rows against the tables, in one object of the process.
 *
 * HIDDEN_OBJECT  the end of the object's path, or "" for the program
 * HIDDEN_STRIDE  derive a row at every Nth call, and at every Nth instruction
 * HIDDEN_LIST    if set, list each address without a row too
 *
 * Standard input has a line for each instruction: its address, its length, a letter, and
 * the return address of some call that leads to its function, or 0. The letter is c for a
 * call, p for padding or a wrong table, and i for the rest.
 *
 * A row is tried on a made-up stack. The true slot has that return address, and every other
 * word has one too, of an indirect call. So the stack refutes no wrong row, as a real one would.
 */
#include <err.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "process.h"
#include "unwind/derive.h"
#include "unwind/expr.h"
#include "unwind/insn.h"
#include "unwind/object.h"

#define DW_OP_DEREF	0x06
#define STACK_WORDS	(1 << 18)
/* Where sp is, and how far above it the other registers point. */
#define SP_WORD		64
#define OTHERS_WORD	(SP_WORD + 48)

enum verdict { SAME, OTHER_BASE, NO_ROW, DIFFERS, NR_VERDICTS };

static const char *const verdict_names[NR_VERDICTS] = { "same", "other_base", "none", "differs" };

static struct vunwind_walk walk = { .careful = true };
static u64 stack[STACK_WORDS] __attribute__((aligned(16)));
static u64 bias, decoy;
static unsigned long counts[2][NR_VERDICTS], spent[2];

static int find_object(struct dl_phdr_info *info, size_t size, void *name)
{
	size_t length = strlen(info->dlpi_name), wanted = strlen(name);

	bias = info->dlpi_addr;
	return length >= wanted && !strcmp(info->dlpi_name + length - wanted, name);
}

static bool same_rule(struct vunwind_rule a, struct vunwind_rule b)
{
	return a.how == b.how && a.reg == b.reg && a.offset == b.offset;
}

static bool is_ruled(const struct vunwind_row *row, unsigned int reg)
{
	return row->ruled & VUNWIND_REG(reg);
}

/*
 * A register can be both in its slot and in itself, and tables go on naming the slot after
 * a pop. So only two slots can contradict each other. To lose one is no untruth.
 */
static bool same_slots(const struct vunwind_row *ours, const struct vunwind_row *table)
{
	unsigned int reg;

	for (reg = 0; reg < VUNWIND_NR_REGS; reg++)
		if (is_ruled(ours, reg) && ours->regs[reg].how == VUNWIND_RULE_SAVED &&
		    is_ruled(table, reg) && table->regs[reg].how == VUNWIND_RULE_SAVED &&
		    !same_rule(ours->regs[reg], table->regs[reg]))
			return false;
	return true;
}

/* Where the table loads the CFA from, if that is at an offset from sp; or -1. */
static s64 cfa_word(const struct vunwind_row *table)
{
	struct vunwind_cursor c = { table->base + table->cfa.offset, table->limit };
	s64 offset;

	if (table->cfa.how != VUNWIND_RULE_EXPR || !cursor_uleb(&c) ||
	    cursor_u8(&c) != DW_OP_breg0 + VUNWIND_SP)
		return -1;
	offset = cursor_sleb(&c);
	return cursor_u8(&c) == DW_OP_DEREF ? offset : -1;
}

static enum verdict compare(const struct vunwind_row *ours, const struct vunwind_row *table)
{
	if (ours->cfa.how != VUNWIND_RULE_REG && ours->cfa.reg == VUNWIND_SP && cfa_word(table) >= 0)
		return ours->cfa.offset == cfa_word(table) ? SAME : DIFFERS;
	if (ours->cfa.how != VUNWIND_RULE_REG || table->cfa.how != VUNWIND_RULE_REG)
		return OTHER_BASE;
	if (!same_slots(ours, table))
		return DIFFERS;
	if (ours->cfa.reg == table->cfa.reg)
		return ours->cfa.offset == table->cfa.offset ? SAME : DIFFERS;
	/* By sp in a frame with a frame pointer: it must at least hold the frame's record. */
	if (table->cfa.reg == VUNWIND_FP && ours->cfa.reg == VUNWIND_SP && ours->cfa.offset < 16)
		return DIFFERS;
	return OTHER_BASE;
}

/* Gives @frame registers that fit @table. Returns the word of the stack that has to be set. */
static u64 *make_frame(const struct vunwind_row *table, struct vunwind_frame *frame)
{
	u64 sp = (u64)&stack[SP_WORD], word;
	unsigned int reg;

	if (table->cfa.how == VUNWIND_RULE_REG && table->cfa.reg == VUNWIND_SP)
		sp += (sp + table->cfa.offset) % VUNWIND_STACK_ALIGN;
	for (reg = 0; reg < VUNWIND_PC; reg++)
		frame->regs[reg] = reg == VUNWIND_SP ? sp : (u64)&stack[OTHERS_WORD];

	if (table->cfa.how == VUNWIND_RULE_REG)
		word = frame->regs[table->cfa.reg % VUNWIND_PC] + table->cfa.offset - 8;
	else
		word = sp + cfa_word(table);
	word = (word - (u64)stack) / 8;
	return &stack[word < STACK_WORDS ? word : 0];
}

static void check_row(u64 addr, u64 next, bool call, u64 caller)
{
	struct vunwind_frame frame = { .valid = VUNWIND_ALL_REGS, .exact = !call };
	struct vunwind_row table, ours;
	enum verdict verdict = NO_ROW;
	u64 *slot;

	walk.budget = VUNWIND_NO_BUDGET;
	if (vunwind_object_find(&walk, vunwind_code_at(&walk, addr), addr, &table) ||
	    vunwind_row_is_root(&table) || table.signal)
		return;
	frame.regs[VUNWIND_PC] = call ? next : addr;
	slot = make_frame(&table, &frame);
	if (cfa_word(&table) >= 0)
		*slot = (u64)&stack[STACK_WORDS / 2];
	else if (caller)
		*slot = bias + caller;

	walk.budget = VUNWIND_BUDGET;
	if (vunwind_derive(&walk, &frame, false, &ours) >= VUNWIND_DERIVE_UNCALLED) {
		verdict = compare(&ours, &table);
		spent[call] += VUNWIND_BUDGET - walk.budget;
		/* It will be cached for its whole range. */
		walk.budget = VUNWIND_NO_BUDGET;
		if (verdict != DIFFERS && !call && ours.end > table.end &&
		    ours.end <= table.function_end &&
		    !vunwind_object_find(&walk, vunwind_code_at(&walk, addr), ours.end - 1, &table) &&
		    compare(&ours, &table) == DIFFERS)
			verdict = DIFFERS;
	}
	*slot = decoy;

	counts[call][verdict]++;
	if (verdict == DIFFERS)
		printf("differs %llx %s: r%u%+d, not r%u%+d\n", addr - bias, call ? "call" : "insn",
		       ours.cfa.reg, ours.cfa.offset, table.cfa.reg, table.cfa.offset);
	else if (verdict == NO_ROW && getenv("HIDDEN_LIST"))
		printf("none %llx %s\n", addr - bias, call ? "call" : "insn");
}

static bool has_length(u64 addr, unsigned int length)
{
	struct vunwind_code *code = vunwind_code_at(&walk, addr);
	struct vunwind_insn insn;

	if (!code)
		errx(1, "%llx is not code", addr - bias);
	vunwind_object_open(&walk, code);
	vunwind_decode(&(struct vunwind_range){ code->map.start, code->map.end }, addr, &insn);
	return insn.next == addr + length;
}

static noinline void make_decoy(void)
{
	decoy = (u64)__builtin_return_address(0);
}

static __attribute__((constructor)) void start(void)
{
	unsigned long stride = strtoul(getenv("HIDDEN_STRIDE") ?: "1", NULL, 0) ?: 1;
	void (*volatile indirect)(void) = make_decoy;
	unsigned long seen[2] = {}, i;
	unsigned int length;
	u64 addr, caller;
	char kind;

	if (!dl_iterate_phdr(find_object, getenv("HIDDEN_OBJECT") ?: ""))
		errx(2, "no such object is loaded");
	indirect();
	for (i = 0; i < STACK_WORDS; i++)
		stack[i] = decoy;
	walk.slot = process_slot(VUNWIND_DEFAULT_CACHE);
	walk.cache = vunwind_cache_of(walk.slot);

	while (scanf("%llx %u %c %llx", &addr, &length, &kind, &caller) == 4) {
		if (!has_length(bias + addr, length))
			printf("length %llx\n", addr);
		if (kind != 'p' && seen[0]++ % stride == 0)
			check_row(bias + addr, 0, false, caller);
		if (kind == 'c' && seen[1]++ % stride == 0)
			check_row(bias + addr, bias + addr + length, true, caller);
	}
	for (i = 0; i < 2UL * NR_VERDICTS; i++)
		printf("count %s %s %lu\n", i % 2 ? "call" : "insn", verdict_names[i / 2],
		       counts[i % 2][i / 2]);
	printf("count insn budget %lu\ncount call budget %lu\n", spent[0], spent[1]);
	_exit(fflush(stdout));
}
