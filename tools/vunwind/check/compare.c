// SPDX-License-Identifier: GPL-2.0
/*
 * Rows are compared by what they mean, and only in what SFrame can say: it has
 * no rules for the other registers, and no expressions.
 */
#include <err.h>
#include <stdlib.h>

#include "../machine/machine.h"
#include "check.h"
#include "compare.h"
#include "symbols.h"

#define DW_OP_deref	0x06
#define DW_OP_breg0	0x70

enum aspect { CFA, RETURN_ADDRESS, FRAME_POINTER, STACK_POINTER, SIGNAL, NR_ASPECTS };

static const char *aspect_name(enum aspect aspect)
{
	const char *const names[NR_ASPECTS] = {
		[CFA] = "CFA",
		[RETURN_ADDRESS] = "return address",
		[FRAME_POINTER] = machine.fp_name,
		[STACK_POINTER] = machine.sp_name,
		[SIGNAL] = "signal frame",
	};

	return names[aspect];
}

struct difference {
	u64 start;
	u64 end;
	unsigned int aspects;
};

/* Turns "register + offset", perhaps read through memory, into a plain rule. */
static struct vunwind_rule simplify(const struct vunwind_row *row, struct vunwind_rule rule)
{
	struct vunwind_cursor c = { .pos = row->base + rule.offset, .end = row->limit };
	u16 deref = rule.how & VUNWIND_RULE_DEREF;
	unsigned int reg;
	u64 len, end;
	s64 offset;

	if (rule.how - deref != VUNWIND_RULE_EXPR)
		return rule;

	len = cursor_uleb(&c);
	end = c.pos + len;
	reg = cursor_u8(&c) - DW_OP_breg0;
	offset = cursor_sleb(&c);
	if (!deref && c.pos + 1 == end) {
		if (cursor_u8(&c) != DW_OP_deref)
			return rule;
		deref = VUNWIND_RULE_DEREF;
	}
	if (!cursor_ok(&c) || c.pos != end || reg >= VUNWIND_NR_REGS || offset != (s32)offset)
		return rule;
	return vunwind_rule(VUNWIND_RULE_REG | deref, reg, (s32)offset);
}

/* The rule for @reg, which is written out if it is the default. */
static struct vunwind_rule rule_for(const struct vunwind_row *row, unsigned int reg)
{
	if (row->ruled & VUNWIND_REG(reg))
		return simplify(row, row->regs[reg]);
	if (reg == VUNWIND_SP)
		return vunwind_rule(VUNWIND_RULE_CFA, 0, 0);
	return vunwind_rule(VUNWIND_RULE_REG, reg, 0);
}

static bool rules_differ(struct vunwind_rule eh, struct vunwind_rule sframe)
{
	u16 base = eh.how & ~VUNWIND_RULE_DEREF;

	/* As in a PLT: one expression for many rows of SFrame. */
	if (base == VUNWIND_RULE_EXPR)
		return false;
	return eh.how != sframe.how || eh.offset != sframe.offset ||
	       (base == VUNWIND_RULE_REG && eh.reg != sframe.reg);
}

static unsigned int rows_differ(const struct vunwind_row *eh, const struct vunwind_row *sframe)
{
	if (vunwind_row_is_root(eh) || vunwind_row_is_root(sframe))
		return (vunwind_row_is_root(eh) != vunwind_row_is_root(sframe)) << RETURN_ADDRESS;

	return rules_differ(simplify(eh, eh->cfa), sframe->cfa) << CFA |
	       rules_differ(rule_for(eh, VUNWIND_RA), rule_for(sframe, VUNWIND_RA)) << RETURN_ADDRESS |
	       rules_differ(rule_for(eh, VUNWIND_FP), rule_for(sframe, VUNWIND_FP)) << FRAME_POINTER |
	       rules_differ(rule_for(eh, VUNWIND_SP), rule_for(sframe, VUNWIND_SP)) << STACK_POINTER |
	       (eh->signal != sframe->signal) << SIGNAL;
}

void compare_rows(struct comparison *c, const struct vunwind_row *eh,
		  const struct vunwind_row *sframe, u64 start, u64 end)
{
	unsigned int aspects = rows_differ(eh, sframe);

	c->bytes += end - start;
	if (!aspects)
		return;

	if (c->nr == c->room) {
		c->room = 2 * c->room + 16;
		c->differences = reallocarray(c->differences, c->room, sizeof(*c->differences));
		if (!c->differences)
			err(EXIT_FAILURE, "cannot list the differences");
	}
	c->differences[c->nr++] = (struct difference){ start, end, aspects };
}

static void print_difference(const struct difference *d, const char *name, u64 bias)
{
	const char *separator = ": ";
	unsigned int i;

	printf("  differs:    ");
	put_name(name ?: "code without a symbol", stdout);
	printf(", from %#llx", d->start - bias);
	for (i = 0; i < NR_ASPECTS; i++) {
		if (d->aspects & 1U << i) {
			printf("%s%s", separator, aspect_name(i));
			separator = ", ";
		}
	}
	putchar('\n');
}

void compare_print(const struct comparison *c, const struct image *image)
{
	const struct difference *d = c->differences;
	struct symbols symbols;
	size_t i = 0;

	if (!c->nr)
		return;

	symbols_read(&symbols, image->elf);
	while (i < c->nr) {
		const struct symbol *function = symbols_find(&symbols, d[i].start - image->bias);
		struct difference all = d[i];

		/* Without a symbol, what is contiguous has to count as one function. */
		for (i++; i < c->nr; i++) {
			if (symbols_find(&symbols, d[i].start - image->bias) != function ||
			    (!function && d[i].start != all.end))
				break;
			all.aspects |= d[i].aspects;
			all.end = d[i].end;
		}
		print_difference(&all, function ? function->name : NULL, image->bias);
	}
	symbols_free(&symbols);
}
