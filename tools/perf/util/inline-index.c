// SPDX-License-Identifier: GPL-2.0
/*
 * From an address to the innermost inlined call that holds it.
 *
 * libdw would search a unit's tree again for each address, and finds no unit
 * without .debug_aranges, which clang omits. A profile asks about thousands of
 * addresses in a few units, so each of those is read once, into a sorted array.
 *
 * An index lasts until perf exits. One thread at a time may use it.
 */
#include <dwarf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>
#include <linux/zalloc.h>

#include "inline-index.h"

/* Of entries in the tree, which a corrupt file could make as deep as it is long. */
#define MAX_DEPTH	1024

/**
 * struct span - a range of addresses, which may lie within others
 * @start: its first address
 * @end: the address after the last
 * @order: decides among equal ranges: the one added later is within
 * @outer: the nearest span before it that reaches @start, or NULL
 * @owner: a struct unit or a struct inline_scope
 */
struct span {
	u64		start;
	u64		end;
	size_t		order;
	struct span	*outer;
	void		*owner;
};

struct spans {
	struct span	*span;
	size_t		nr, room;
};

/* With split DWARF, @die has the addresses and lines, and @tree the rest. */
struct unit {
	Dwarf_Die	die;
	Dwarf_Die	tree;
	struct spans	scopes;
	bool		read;
};

struct inline_index {
	struct spans	units;
};

static bool spans__grow(struct spans *spans)
{
	size_t room = 2 * spans->room + 16;
	struct span *span = realloc(spans->span, room * sizeof(*span));

	if (!span)
		return false;
	spans->span = span;
	spans->room = room;
	return true;
}

/* Returns whether @die has any code. A linker moves what it discards to 0 or 1. */
static bool spans__add(struct spans *spans, Dwarf_Die *die, void *owner)
{
	Dwarf_Addr base, start, end;
	size_t first = spans->nr;
	ptrdiff_t pos = 0;

	while ((pos = dwarf_ranges(die, pos, &base, &start, &end)) > 0) {
		if (start <= 1 || start >= end)
			continue;
		if (spans->nr == spans->room && !spans__grow(spans))
			break;
		spans->span[spans->nr] = (struct span){
			.start = start, .end = end, .order = spans->nr, .owner = owner,
		};
		spans->nr++;
	}
	return spans->nr > first;
}

static int span__cmp(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return a->order < b->order ? -1 : a->order > b->order;
}

static struct span *span__reaching(struct span *span, u64 addr)
{
	while (span && span->end <= addr)
		span = span->outer;
	return span;
}

static void spans__sort(struct spans *spans)
{
	if (!spans->nr)
		return;

	qsort(spans->span, spans->nr, sizeof(*spans->span), span__cmp);
	for (size_t i = 1; i < spans->nr; i++)
		spans->span[i].outer = span__reaching(&spans->span[i - 1], spans->span[i].start);
}

/* The owner of the innermost span at @addr, or NULL. */
static void *spans__find(const struct spans *spans, u64 addr)
{
	size_t low = 0, high = spans->nr;
	struct span *span;

	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (spans->span[mid].start <= addr)
			low = mid + 1;
		else
			high = mid;
	}
	span = low ? span__reaching(&spans->span[low - 1], addr) : NULL;
	return span ? span->owner : NULL;
}

/* Returns NULL if @die has no code. */
static struct inline_scope *add_scope(struct unit *unit, Dwarf_Die *die,
				      const struct inline_scope *caller)
{
	struct inline_scope *scope = malloc(sizeof(*scope));

	if (scope && spans__add(&unit->scopes, die, scope)) {
		*scope = (struct inline_scope){ .die = *die, .caller = caller };
		return scope;
	}
	free(scope);
	return NULL;
}

/* Even a function without code may hold one with some: a lambda, say. */
static void read_children(struct unit *unit, Dwarf_Die *parent,
			  const struct inline_scope *scope, unsigned int depth)
{
	Dwarf_Die die;

	if (depth > MAX_DEPTH || dwarf_child(parent, &die))
		return;

	do {
		const struct inline_scope *inner = scope;
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			inner = add_scope(unit, &die, NULL);
		else if (tag == DW_TAG_inlined_subroutine && scope)
			inner = add_scope(unit, &die, scope) ?: scope;
		read_children(unit, &die, inner, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

/* Returns NULL if no function holds @addr. Otherwise *@unit_die has its lines. */
const struct inline_scope *inline_index__find(struct inline_index *index, u64 addr,
					      Dwarf_Die *unit_die)
{
	struct unit *unit = spans__find(&index->units, addr);

	if (!unit)
		return NULL;

	if (!unit->read) {
		/* Only now, since this opens the unit's .dwo file. */
		if (!dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &unit->tree, NULL, NULL, NULL))
			read_children(unit, unit->tree.cu ? &unit->tree : &unit->die, NULL, 0);
		spans__sort(&unit->scopes);
		unit->read = true;
	}
	*unit_die = unit->die;
	return spans__find(&unit->scopes, addr);
}

static void read_units(struct inline_index *index, Dwarf *dwarf)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;

	while (!dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &die, NULL)) {
		struct unit *unit = zalloc(sizeof(*unit));

		if (unit && spans__add(&index->units, &die, unit))
			unit->die = die;
		else
			free(unit);
	}
	spans__sort(&index->units);
}

/* Returns NULL if the file at @path describes no code. */
struct inline_index *inline_index__new(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct inline_index *index;
	Dwarf *dwarf;

	if (fd < 0)
		return NULL;

	index = zalloc(sizeof(*index));
	dwarf = dwarf_begin(fd, DWARF_C_READ);
	if (index && dwarf)
		read_units(index, dwarf);

	/* A profile can have more objects than perf may have descriptors. */
	if (index && index->units.nr) {
		elf_cntl(dwarf_getelf(dwarf), ELF_C_FDREAD);
	} else {
		dwarf_end(dwarf);
		zfree(&index);
	}
	close(fd);
	return index;
}
