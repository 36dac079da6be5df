// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/spans.h"
#include "symbols/symtab.h"

struct symtab {
	/* Until it is finished. */
	GArray *symbols;
	GArray *spans;
	GPtrArray *names;
	GStringChunk *kept;
};

struct symtab *symtab_new(void)
{
	struct symtab *symtab = g_new(struct symtab, 1);

	symtab->symbols = g_array_new(false, false, sizeof(struct symbol));
	symtab->spans = spans_new();
	symtab->names = g_ptr_array_new();
	symtab->kept = g_string_chunk_new(4096);
	return symtab;
}

const char *symtab_keep(struct symtab *symtab, const char *name)
{
	return g_string_chunk_insert(symtab->kept, name);
}

void symtab_add(struct symtab *symtab, const struct symbol *symbol)
{
	g_array_append_vals(symtab->symbols, symbol, 1);
}

static int by_start(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* Of two names for one address, this prefers the one that perf report shows. */
static bool is_better(const struct symbol *new, const struct symbol *old)
{
	size_t new_lines = strspn(new->name, "_"), old_lines = strspn(old->name, "_");

	if (new->overrides)
		return true;
	if (new->sized != old->sized)
		return new->sized;
	if (new->weak != old->weak)
		return old->weak;
	if (new->global != old->global)
		return new->global;
	if (new_lines != old_lines)
		return new_lines < old_lines;
	return strlen(new->name) > strlen(old->name);
}

void symtab_finish(struct symtab *symtab)
{
	const struct symbol *all = (const struct symbol *)symtab->symbols->data;
	u32 nr = symtab->symbols->len;

	g_array_sort(symtab->symbols, by_start);
	for (u32 next = 0; next < nr;) {
		const struct symbol *best = &all[next];
		u64 end;

		while (++next < nr && all[next].start == best->start) {
			if (is_better(&all[next], best))
				best = &all[next];
		}
		end = best->sized || next == nr ? best->end : MIN(best->end, all[next].start);
		spans_add(symtab->spans, best->start, end, symtab->names->len);
		g_ptr_array_add(symtab->names, (void *)best->name);
	}
	g_array_free(g_steal_pointer(&symtab->symbols), true);
	spans_sort(symtab->spans);
}

const char *symtab_find(const struct symtab *symtab, u64 address)
{
	u32 index;

	return spans_find(symtab->spans, address, &index) ? symtab->names->pdata[index] : NULL;
}
