// SPDX-License-Identifier: GPL-2.0
/*
 * usage: print-rows eh|sframe FILE <ADDRESSES
 *
 * Maps FILE as a loader would, finds its tables as the walker does, and prints
 * the row at each hexadecimal address, in the notation of readelf but with registers
 * by number. The quick decoder is asked too: the last word is "quick" if it answers,
 * and must agree.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "outline.h"
#include "process.h"
#include "unwind/learn.h"
#include "unwind/object.h"

static void print_rule(struct vunwind_rule rule, bool cfa)
{
	bool deref = rule.how & VUNWIND_RULE_DEREF;

	switch (rule.how & ~VUNWIND_RULE_DEREF) {
	case VUNWIND_RULE_CFA:
		printf("%c%+d", deref ? 'c' : 'v', rule.offset);
		break;
	case VUNWIND_RULE_REG:
		printf(deref ? "(r%u%+d)" : "r%u%+d", rule.reg, rule.offset);
		break;
	case VUNWIND_RULE_EXPR:
		printf(deref || cfa ? "exp" : "vexp");
		break;
	default:
		printf("u");
	}
}

static void print_row(const struct vunwind_row *row)
{
	unsigned int reg;

	printf(" cfa=");
	print_rule(row->cfa, true);
	for (reg = 0; reg < VUNWIND_NR_REGS; reg++) {
		if ((row->ruled & VUNWIND_REG(reg)) && row->regs[reg].how) {
			printf(" r%u=", reg);
			print_rule(row->regs[reg], false);
		}
	}
}

/* Every address of the row that the outline takes in must agree. */
static void check_outline(struct vunwind_code *code, u64 pc, const struct vunwind_row *row)
{
	struct vunwind_outline outline;
	u64 first, last;

	if (!code->eh.end || !outline_find(&code->eh, pc, &outline))
		return;
	first = vunwind_max(row->start, outline.code.start);
	last = vunwind_min(row->end, outline.code.end) - 1;
	printf(outline_agrees(&outline, first, row) && outline_agrees(&outline, last, row) ?
	       " quick" : " disagrees");
}

int main(int argc, char **argv)
{
	struct vunwind_walk walk = { .budget = VUNWIND_NO_BUDGET };
	char line[32];
	u64 bias;

	if (argc != 3)
		errx(2, "usage: print-rows eh|sframe FILE <ADDRESSES");
	bias = process_load(argv[2]);
	walk.slot = process_slot(VUNWIND_DEFAULT_CACHE);
	walk.cache = vunwind_cache_of(walk.slot);

	while (fgets(line, sizeof(line), stdin)) {
		u64 pc = bias + strtoull(line, NULL, 16);
		struct vunwind_code *code = vunwind_code_at(&walk, pc);
		struct vunwind_row row;
		int reason;

		if (!code)
			errx(1, "%llx is not code", pc - bias);
		vunwind_object_open(&walk, code);
		code->sframe_first = false;
		if (!strcmp(argv[1], "eh"))
			code->sframe = 0;
		else
			code->eh.end = 0;

		reason = vunwind_object_find(&walk, code, pc, &row);
		if (reason) {
			printf("0 0 %s\n", reason == UNWIND_UPCALL_NO_TABLE ? "none" : "corrupt");
			continue;
		}
		printf("%llx %llx", row.start - bias, row.end - bias);
		print_row(&row);
		check_outline(code, pc, &row);
		putchar('\n');
	}
	return 0;
}
