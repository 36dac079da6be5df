// SPDX-License-Identifier: GPL-2.0
/*
 * The inlined functions at an address in a user object, as frames.
 *
 * The address must lie within the call, as those of an upcall's stack do. A
 * return address may belong to whatever was inlined next.
 *
 * The outermost frame is always the object's own symbol, whatever the debug
 * information calls it, so that a stack has the same real frames either way.
 */
#include <dwarf.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "callchain.h"
#include "dso.h"
#include "hashmap.h"
#include "inline-frames.h"
#include "inline-index.h"
#include "map.h"
#include "map_symbol.h"
#include "namespaces.h"
#include "path.h"
#include "srcline.h"
#include "symbol.h"

/* From an object, which is kept for that, to its index or NULL. */
static struct hashmap *indexes;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct inline_index *open_if_same(struct dso *dso, const char *path)
{
	struct build_id bid = {};

	if (!is_regular_file(path) || filename__read_build_id(path, &bid) <= 0 ||
	    !dso__build_id_equal(dso, &bid))
		return NULL;
	return inline_index__new(path);
}

static struct inline_index *open_index(struct dso *dso)
{
	static const enum dso_binary_type debug_files[] = {
		DSO_BINARY_TYPE__BUILD_ID_CACHE_DEBUGINFO,
		DSO_BINARY_TYPE__BUILDID_DEBUGINFO,
		DSO_BINARY_TYPE__DEBUGLINK,
		DSO_BINARY_TYPE__FEDORA_DEBUGINFO,
		DSO_BINARY_TYPE__UBUNTU_DEBUGINFO,
		DSO_BINARY_TYPE__SYSTEM_PATH_DSO,
	};
	const char *symbols = dso__symsrc_filename(dso);
	struct inline_index *index = NULL;
	char path[PATH_MAX], root[] = "";
	struct nscookie cookie;

	/* The file that had the symbols has passed for the object already. */
	if (symbols) {
		nsinfo__mountns_enter(strstarts(symbols, buildid_dir) ? NULL : dso__nsinfo(dso),
				      &cookie);
		index = inline_index__new(symbols);
		nsinfo__mountns_exit(&cookie);
	}
	for (size_t i = 0; !index && dso__has_build_id(dso) && i < ARRAY_SIZE(debug_files); i++) {
		if (!dso__read_binary_type_filename(dso, debug_files[i], root, path, sizeof(path)))
			index = open_if_same(dso, path);
	}
	return index;
}

static size_t dso_hash(long key, void *ctx __maybe_unused)
{
	return key;
}

static bool dso_equal(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

static struct inline_index *index_of(struct dso *dso)
{
	struct inline_index *index;

	if (!indexes) {
		indexes = malloc(sizeof(*indexes));
		if (!indexes)
			return NULL;
		hashmap__init(indexes, dso_hash, dso_equal, NULL);
	}
	if (hashmap__find(indexes, dso, &index))
		return index;

	index = open_index(dso);
	if (!hashmap__add(indexes, dso, index))
		dso__get(dso);
	return index;
}

/* A mangled name has the class and the namespace. In C the other is an alias at best. */
static const char *function_name(Dwarf_Die *die)
{
	Dwarf_Attribute attr;
	const char *name;

	name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attr) ?:
				dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attr));
	if (name && (strstarts(name, "_Z") || strstarts(name, "_R")))
		return name;
	return dwarf_diename(die) ?: name;
}

/* Told of @real, perf would take a function that is inlined into itself for a real frame. */
static struct symbol *inlined_symbol(struct dso *dso, const struct symbol *real, Dwarf_Die *call)
{
	struct symbol *sym = new_inline_sym(dso, NULL, function_name(call));

	if (sym) {
		sym->start = real->start;
		sym->end = real->end;
	}
	return sym;
}

static char *line_at(Dwarf_Die *unit, u64 addr)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, addr);
	int number;

	if (!line || dwarf_lineno(line, &number))
		return NULL;
	return srcline_from_fileline(dwarf_linesrc(line, NULL, NULL), number);
}

static char *line_of_call(Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Word file, number;
	Dwarf_Attribute attr;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attr), &file) ||
	    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attr), &number) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return NULL;
	return srcline_from_fileline(dwarf_filesrc(files, file, NULL, NULL), number);
}

/* Takes over @sym and @line. */
static bool add_frame(struct inline_node *node, struct symbol *sym, char *line)
{
	if (sym && !inline_list__append(sym, line, node))
		return true;
	free(line);
	return false;
}

static bool add_frames(struct inline_node *node, struct inline_index *index, struct dso *dso,
		       struct symbol *sym)
{
	const struct inline_scope *scope;
	Dwarf_Die unit;
	char *line;

	scope = inline_index__find(index, node->addr, &unit);
	if (!scope || !scope->caller)
		return true;

	for (line = line_at(&unit, node->addr); scope->caller; scope = scope->caller) {
		Dwarf_Die call = scope->die;

		if (!add_frame(node, inlined_symbol(dso, sym, &call), line))
			return false;
		line = line_of_call(&unit, &call);
	}
	return add_frame(node, sym, line);
}

/*
 * As dso__parse_addr_inlines(), but the list is empty if nothing was inlined at
 * @addr. Returns NULL for the kernel, and if there is no debug information.
 */
struct inline_node *inline_frames__read(struct dso *dso, u64 addr, struct symbol *sym)
{
	struct inline_node *node = NULL;
	struct inline_index *index;

	if (dso__kernel(dso) || !dso__has_srcline(dso))
		return NULL;

	pthread_mutex_lock(&lock);
	index = index_of(dso);
	if (index)
		node = zalloc(sizeof(*node));
	if (node) {
		node->addr = addr;
		INIT_LIST_HEAD(&node->val);
		if (!add_frames(node, index, dso, sym)) {
			inline_node__delete(node);
			node = NULL;
		}
	}
	pthread_mutex_unlock(&lock);
	return node;
}

static struct inline_node *frames_at(struct map *map, u64 ip, struct symbol *sym)
{
	u64 addr = map__rip_2objdump(map, map__map_ip(map, ip));
	struct dso *dso = map__dso(map);
	struct inline_node *node = inlines__tree_find(dso__inlined_nodes(dso), addr);

	if (!node) {
		node = inline_frames__read(dso, addr, sym);
		if (node)
			inlines__tree_insert(dso__inlined_nodes(dso), node);
	}
	return node;
}

/* If the frame added last is at @ip, puts all the functions there in its place. */
int inline_frames__expand_last(struct callchain_cursor *cursor, u64 ip)
{
	struct callchain_cursor_node *last;
	struct inline_node *node;
	struct inline_list *frame;
	struct map_symbol ms;
	int err = 0;

	if (!symbol_conf.inline_name || !cursor->nr)
		return 0;
	last = container_of(cursor->last, struct callchain_cursor_node, next);
	ms = last->ms;
	if (last->ip != ip || !ms.map || !ms.sym)
		return 0;

	node = frames_at(ms.map, ip, ms.sym);
	if (!node)
		return 0;

	list_for_each_entry(frame, &node->val, list) {
		ms.sym = frame->symbol;
		if (frame->list.prev == &node->val) {
			last->ms.sym = ms.sym;
			last->srcline = frame->srcline;
		} else if (!err) {
			err = callchain_cursor_append(cursor, ip, &ms, /*branch=*/false, NULL,
						      0, 0, 0, frame->srcline);
		}
	}
	return err;
}
