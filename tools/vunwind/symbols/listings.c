// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/listings.h"

/* The rest of a longer line is dropped. */
#define MAX_LINE		4096
/* kallsyms gives no sizes. */
#define MAX_KERNEL_FUNCTION	(1 << 20)

static FILE *open_listing(const char *path)
{
	int fd = open_regular(path);

	return fd < 0 ? NULL : fdopen(fd, "r");
}

static bool read_line(FILE *file, char line[MAX_LINE])
{
	size_t len = 0;
	int c;

	while ((c = getc_unlocked(file)) != EOF && c != '\n') {
		if (len < MAX_LINE - 1)
			line[len++] = c;
	}
	line[len] = '\0';
	return c != EOF || len;
}

/* START SIZE NAME. A JIT may use an address again, and the map does not say when. */
void read_jit_map(const char *path, struct symtab *symtab)
{
	struct symbol symbol = { .sized = true, .overrides = true };
	FILE *file = open_listing(path);
	char line[MAX_LINE], *at;

	if (!file)
		return;
	while (read_line(file, line)) {
		symbol.start = strtoull(line, &at, 16);
		symbol.end = symbol.start + strtoull(at, &at, 16);
		if (*at == ' ' && at[1]) {
			symbol.name = symtab_keep(symtab, at + 1);
			symtab_add(symtab, &symbol);
		}
	}
	fclose(file);
}

struct kallsym {
	u64 address;
	char type;
	char *name;
	bool in_module;
};

/* ADDRESS TYPE NAME, and perhaps a tab and [MODULE]. Hidden addresses are 0. */
static bool read_kallsym(FILE *file, char line[MAX_LINE], struct kallsym *sym)
{
	char *at;

	while (read_line(file, line)) {
		sym->address = strtoull(line, &at, 16);
		if (!sym->address || strnlen(at, 4) < 4)
			continue;
		sym->type = at[1];
		sym->name = at + 3;
		at = strchr(sym->name, '\t');
		sym->in_module = at;
		if (at)
			*at = '\0';
		return true;
	}
	return false;
}

/* How far the kernel lay from where this listing has it. */
static u64 find_shift(FILE *file, const char *anchor, u64 address)
{
	char line[MAX_LINE];
	struct kallsym sym;

	while (address && read_kallsym(file, line, &sym)) {
		if (!strcmp(sym.name, anchor))
			return address - sym.address;
	}
	return 0;
}

static bool read_listing(const char *path, const char *anchor, u64 address, struct symtab *symtab)
{
	FILE *file = open_listing(path);
	char line[MAX_LINE];
	struct kallsym sym;
	bool found = false;
	u64 shift;

	if (!file)
		return false;
	shift = find_shift(file, anchor, address);
	rewind(file);
	while (read_kallsym(file, line, &sym)) {
		/* After another boot, modules are somewhere else. */
		if (!strchr("tTwW", sym.type) || (sym.in_module && shift))
			continue;
		symtab_add(symtab, &(struct symbol){
			.name = symtab_keep(symtab, sym.name),
			.start = sym.address + shift,
			.end = sym.address + shift + MAX_KERNEL_FUNCTION,
			.weak = g_ascii_tolower(sym.type) == 'w',
			.global = sym.type == 'T',
		});
		found = true;
	}
	fclose(file);
	return found;
}

bool read_kallsyms(const struct build_id *id, const char *anchor, u64 address,
		   struct symtab *symtab)
{
	struct build_id running = build_id_of_running_kernel();
	g_autofree char *cached = build_id_cached(id, "kallsyms");

	if ((!id->size || build_id_equal(id, &running)) &&
	    read_listing("/proc/kallsyms", anchor, address, symtab))
		return true;
	return id->size && read_listing(cached, anchor, address, symtab);
}
