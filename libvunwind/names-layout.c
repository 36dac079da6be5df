// SPDX-License-Identifier: MIT
/* How much room each part of a table has, in its file and in its index. */
#include "names.h"

/* The file has this much for each name, and room for one of the largest. */
#define AVERAGE_LINES		64
#define AVERAGE_SOURCE		64
#define LONGEST_TEXT		(4UL * VUNWIND_NAME_MAX + sizeof("..."))

_Static_assert(offsetof(struct vunwind_names, memo) == 0, "memo_of() relies on it");

void vunwind_names_lay_out(struct vunwind_names *names, size_t max_names)
{
	size_t lines = max_names * AVERAGE_LINES + VUNWIND_LINES_MAX;
	size_t strings = max_names * (NAMES_AVERAGE_NAME + AVERAGE_SOURCE) + 2 * LONGEST_TEXT;

	names->nr_symbols = max_names + 1;
	for (names->nr_buckets = 2; names->nr_buckets < 2 * names->nr_symbols;)
		names->nr_buckets *= 2;
	names->symtab = NAMES_TEXT + whole_pages(names->nr_symbols * NAMES_BARE_SIZE + lines);
	names->strtab = names->symtab + names->nr_symbols * sizeof(Elf64_Sym);
	names->size = whole_pages(names->strtab + strings);
}

size_t vunwind_names_index_size(const struct vunwind_names *names)
{
	return sizeof(*names->memo) + names->nr_symbols * sizeof(*names->entries) +
	       names->nr_buckets * sizeof(*names->buckets);
}

void vunwind_names_set_index(struct vunwind_names *names, void *index)
{
	names->memo = index;
	names->entries = (struct names_entry *)(names->memo + 1);
	names->buckets = (uint32_t *)(names->entries + names->nr_symbols);
}
