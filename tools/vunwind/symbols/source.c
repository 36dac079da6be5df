// SPDX-License-Identifier: GPL-2.0
/*
 * libdw would search a whole compilation unit for each address. So a unit's
 * functions are indexed once, when the first address falls in it.
 */
#include <dwarf.h>

#include "base/spans.h"
#include "symbols/demangle.h"
#include "symbols/source.h"

#define NO_CALLER	G_MAXUINT32
#define MAX_DIE_DEPTH	512

struct source {
	u64 shift;
	GArray *units;
	GArray *spans;
};

struct unit {
	Dwarf_Die die;
	/* NULL until it is indexed. */
	GArray *scopes;
	GArray *spans;
};

/* A function, or an inlined copy of one. */
struct scope {
	Dwarf_Die die;
	u32 caller;
};

/* Returns whether @die has code. A linker moves what it has discarded to address 0. */
static bool add_ranges(GArray *spans, Dwarf_Die *die, u32 value)
{
	Dwarf_Addr base, start, end;
	u32 before = spans->len;
	ptrdiff_t at = 0;

	while ((at = dwarf_ranges(die, at, &base, &start, &end)) > 0) {
		if (start)
			spans_add(spans, start, end, value);
	}
	return spans->len > before;
}

struct source *source_open(struct elf_file *file)
{
	struct source *source = g_new(struct source, 1);
	Dwarf *dwarf = elf_file_dwarf(file, &source->shift);
	struct unit unit = {};
	Dwarf_CU *cu = NULL;

	source->units = g_array_new(false, false, sizeof(unit));
	source->spans = spans_new();
	while (dwarf && !dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit.die, NULL)) {
		if (add_ranges(source->spans, &unit.die, source->units->len))
			g_array_append_val(source->units, unit);
	}
	spans_sort(source->spans);
	return source;
}

static void index_children(struct unit *unit, Dwarf_Die *parent, u32 caller, int depth)
{
	struct scope scope;

	if (depth > MAX_DIE_DEPTH || dwarf_child(parent, &scope.die))
		return;
	do {
		int tag = dwarf_tag(&scope.die);
		u32 inner = caller;

		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
			if (!add_ranges(unit->spans, &scope.die, unit->scopes->len) &&
			    dwarf_hasattr(&scope.die, DW_AT_declaration))
				continue;
			inner = unit->scopes->len;
			scope.caller = tag == DW_TAG_subprogram ? NO_CALLER : caller;
			g_array_append_val(unit->scopes, scope);
		}
		index_children(unit, &scope.die, inner, depth + 1);
	} while (!dwarf_siblingof(&scope.die, &scope.die));
}

static void index_unit(struct unit *unit)
{
	Dwarf_Die split = {};
	u8 type = 0;

	unit->scopes = g_array_new(false, false, sizeof(struct scope));
	unit->spans = spans_new();
	dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	if (type != DW_UT_skeleton || !split.cu)
		split = unit->die;
	index_children(unit, &split, NO_CALLER, 0);
	spans_sort(unit->spans);
}

static GQuark function_of(Dwarf_Die *die)
{
	Dwarf_Attribute attr;
	const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attr));

	/* In C, a linkage name is only an alias. */
	if (name && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R'))
		return demangle(name);
	name = dwarf_diename(die);
	return name ? name_of(name) : 0;
}

static void find_call(Dwarf_Die *die, struct place *place)
{
	Dwarf_Attribute attr;
	Dwarf_Word file, line;
	Dwarf_Files *files;
	const char *path;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr(die, DW_AT_call_file, &attr), &file) ||
	    dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attr), &line) ||
	    dwarf_getsrcfiles(dwarf_diecu(die, &unit, NULL, NULL), &files, NULL))
		return;
	path = dwarf_filesrc(files, file, NULL, NULL);
	if (path) {
		place->file = name_of(path);
		place->line = line;
	}
}

static void find_line(struct unit *unit, u64 address, struct place *place)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	const char *path = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	int line;

	if (path && !dwarf_lineno(row, &line)) {
		place->file = name_of(path);
		place->line = line;
	}
}

/* The scopes around @address, innermost first. */
static unsigned int find_scopes(struct unit *unit, u64 address, Dwarf_Die *chain[MAX_PLACES])
{
	unsigned int nr = 0;
	u32 index;

	if (!unit->scopes)
		index_unit(unit);
	if (!spans_find(unit->spans, address, &index))
		return 0;
	while (index != NO_CALLER) {
		struct scope *scope = &g_array_index(unit->scopes, struct scope, index);

		/* Too deep a nest keeps both its ends. */
		nr = MIN(nr, MAX_PLACES - 1);
		chain[nr++] = &scope->die;
		index = scope->caller;
	}
	return nr;
}

unsigned int source_describe(struct source *source, u64 address, unsigned int want,
			     struct place places[MAX_PLACES])
{
	Dwarf_Die *chain[MAX_PLACES];
	unsigned int left, nr = 1;
	struct unit *unit;
	u32 index;

	address += source->shift;
	if (!spans_find(source->spans, address, &index))
		return nr;
	unit = &g_array_index(source->units, struct unit, index);

	left = find_scopes(unit, address, chain);
	if (left && !places[0].function)
		places[0].function = function_of(chain[left - 1]);
	for (; left > 1; left--) {
		if (want & WANT_LINES)
			find_call(chain[left - 2], &places[nr - 1]);
		if (!(want & WANT_INLINED))
			return nr;
		places[nr++] = (struct place){ .function = function_of(chain[left - 2]) };
	}
	if (want & WANT_LINES)
		find_line(unit, address, &places[nr - 1]);
	return nr;
}
