// SPDX-License-Identifier: GPL-2.0
/* The functions with the most time of their own, or in a comparison the greatest change. */
#include <string.h>

#include "formats/formats.h"

struct row {
	const struct function *function;
	/* By series. */
	u64 self[2], total[2];
	/* Part of @self. */
	u64 waiting;
	/* So that a recursive function counts once: the last stack, plus one. */
	u32 counted;
};

/* A wait counts for the function that asked for it, and not for the scheduler. */
static void count(const struct profile *profile, u32 id, struct row *rows)
{
	const struct stack *stack = stack_at(profile, id);
	u64 amount = amount_of(profile, stack);
	struct row *own = NULL;
	bool waits = false;

	for (u32 node = stack->node; node != ROOT; node = node_at(profile, node)->parent) {
		struct row *row = &rows[frame_at(profile, node_at(profile, node)->frame)->function];
		enum kind kind = row->function->kind;

		waits |= kind == KIND_WAIT;
		if (kind == KIND_WAIT || kind == KIND_THREAD)
			continue;
		if (!own || (waits && own->function->kind == KIND_KERNEL && kind != KIND_KERNEL))
			own = row;
		if (row->counted != id + 1)
			row->total[stack->series] += amount;
		row->counted = id + 1;
	}
	if (own) {
		own->self[stack->series] += amount;
		own->waiting += waits * amount;
	}
}

static u64 distance(const u64 pair[2])
{
	return MAX(pair[0], pair[1]) - MIN(pair[0], pair[1]);
}

static int by_interest(const void *left, const void *right, void *unused)
{
	const struct row *a = left, *b = right;

	if (distance(a->self) != distance(b->self))
		return distance(a->self) > distance(b->self) ? -1 : 1;
	if (distance(a->total) != distance(b->total))
		return distance(a->total) > distance(b->total) ? -1 : 1;
	return strcmp(text_of(a->function->name), text_of(b->function->name));
}

static void print_change(FILE *out, const struct profile *profile, const u64 pair[2])
{
	const char *sign = pair[0] < pair[1] ? "-" : "+";
	g_autofree char *text = g_strconcat(pair[0] == pair[1] ? "" : sign,
					    amount_text(profile, distance(pair)), NULL);

	fprintf(out, "%16s ", text);
}

static void print_row(FILE *out, const struct profile *profile, const struct row *row, u64 all)
{
	if (profile->compared) {
		fprintf(out, "%16s %16s ", amount_text(profile, row->self[1]),
			amount_text(profile, row->self[0]));
		print_change(out, profile, row->self);
		print_change(out, profile, row->total);
	} else {
		fprintf(out, "%6.1f%% %6.1f%% ", 100.0 * row->self[0] / all,
			100.0 * row->total[0] / all);
	}
	fprintf(out, " %s", text_of(row->function->name));
	if (row->waiting > (row->self[0] + row->self[1]) / 2)
		fputs(" (waiting)", out);
	else if (row->function->kind == KIND_KERNEL)
		fputs(" (kernel)", out);
	fputc('\n', out);
}

void write_table(FILE *out, const struct profile *profile, const struct style *style)
{
	g_autofree struct row *rows = g_new0(struct row, profile->functions.nr + 1);
	u32 nr = profile->functions.nr;
	struct row all = { &(struct function){ name_of("all") } };

	for (u32 i = 0; i < nr; i++)
		rows[i].function = function_at(profile, i);
	for (u32 i = 0; i < profile->stacks.nr; i++) {
		count(profile, i, rows);
		all.self[stack_at(profile, i)->series] += amount_of(profile, stack_at(profile, i));
	}
	memcpy(all.total, all.self, sizeof(all.total));
	g_qsort_with_data(rows, nr, sizeof(*rows), by_interest, NULL);

	if (profile->compared) {
		fprintf(out, "%16s %16s %16s %16s  %s\n", "self before", "self after", "change",
			"with callees", "function");
		print_row(out, profile, &all, 0);
	} else {
		fprintf(out, "%7s %7s  %s\n", "self", "total", "function");
	}
	/* A short table is of hot spots. */
	for (u32 i = 0; i < MIN(nr, style->rows ?: nr); i++) {
		if (distance(style->rows ? rows[i].self : rows[i].total) || distance(rows[i].self))
			print_row(out, profile, &rows[i], all.self[0]);
	}
}
