// SPDX-License-Identifier: GPL-2.0
/*
 * Files and lines of a managed runtime's frames, from its table of names.
 *
 * That is an ELF file with a symbol for each function. From version 2, a symbol has two
 * addresses with no line and then one for each of its lines, and "FIRST_LINE:FILE" follows
 * its name in the string table.
 *
 * The profiled process can write anything there, even while the file is being read.
 */
#include <ctype.h>
#include <gelf.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <linux/list.h>

#include "dso.h"
#include "managed-lines.h"
#include "symbol.h"
#include "symsrc.h"

#define NOTE_OWNER	"vunwind"
#define NOTE_VERSION	1
#define LINES_VERSION	2
#define BARE_SIZE	2
/* No name or source that the library writes is as long. */
#define MAX_STRING	8192

struct managed_function {
	u64	start;
	u64	size;
	u32	first_line;
	char	*file;
};

struct managed_table {
	struct list_head	node;
	struct dso		*dso;
	size_t			nr;
	struct managed_function	*functions;
};

/* They are kept with their objects to the end. */
static LIST_HEAD(tables);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static Elf_Data *data_of(Elf_Scn *section)
{
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	return data && data->d_buf ? data : NULL;
}

/* Returns 0 if this is no table of names. */
static u32 format_version(struct symsrc *ss)
{
	struct {
		GElf_Nhdr	header;
		char		owner[sizeof(NOTE_OWNER)];
		u32		version;
	} note;
	GElf_Shdr shdr;
	Elf_Data *data = data_of(elf_section_by_name(ss->elf, &ss->ehdr, &shdr,
						     ".note.vunwind", NULL));

	if (!data || data->d_size < sizeof(note))
		return 0;
	memcpy(&note, data->d_buf, sizeof(note));
	if (note.header.n_type != NOTE_VERSION ||
	    memcmp(note.owner, NOTE_OWNER, sizeof(note.owner)) != 0)
		return 0;
	return note.version;
}

/* Copies the string at *@at, and moves past it. Returns false if it has no end. */
static bool next_string(const Elf_Data *strings, size_t *at, char copy[MAX_STRING])
{
	const char *text = strings->d_buf;

	for (size_t i = 0; i < MAX_STRING && *at < strings->d_size; i++) {
		copy[i] = text[(*at)++];
		if (!copy[i])
			return true;
	}
	return false;
}

/* The library escapes them, C1's included, so these are the process's own work. */
static void blank_controls(unsigned char *text)
{
	for (; *text; text++) {
		if (text[0] == 0xc2 && text[1] >= 0x80 && text[1] <= 0x9f)
			text[0] = text[1] = '?';
		else if (*text < ' ' || *text == 0x7f)
			*text = '?';
	}
}

static bool read_function(struct managed_function *function, const GElf_Sym *sym,
			  const Elf_Data *strings)
{
	char text[MAX_STRING], *colon;
	size_t at = sym->st_name;
	unsigned long long first;

	if (sym->st_shndx == SHN_UNDEF || sym->st_size < BARE_SIZE)
		return false;
	/* Past the name. */
	if (!next_string(strings, &at, text))
		return false;
	if (!next_string(strings, &at, text) || !isdigit((unsigned char)text[0]))
		return false;
	first = strtoull(text, &colon, 10);
	if (*colon != ':' || first > UINT_MAX || sym->st_size - BARE_SIZE > UINT_MAX - first + 1)
		return false;

	blank_controls((unsigned char *)text);
	*function = (struct managed_function){ sym->st_value, sym->st_size, first,
					       strdup(colon + 1) };
	return function->file;
}

static int by_start(const void *left, const void *right)
{
	const struct managed_function *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static void read_functions(struct managed_table *table, struct symsrc *ss)
{
	Elf_Data *symbols = data_of(ss->symtab);
	Elf_Data *strings = data_of(elf_getscn(ss->elf, ss->symshdr.sh_link));
	size_t count = symbols && strings ? symbols->d_size / sizeof(Elf64_Sym) : 0;
	GElf_Sym sym;

	table->functions = count ? calloc(count, sizeof(*table->functions)) : NULL;
	if (!table->functions)
		return;
	for (size_t i = 1; i < count && gelf_getsym(symbols, i, &sym); i++)
		table->nr += read_function(&table->functions[table->nr], &sym, strings);
	qsort(table->functions, table->nr, sizeof(*table->functions), by_start);
}

/* @ss is the file that the symbols come from, so the lines are of the same age as they. */
void dso__load_managed_lines(struct dso *dso, struct symsrc *ss)
{
	u32 version = format_version(ss);
	struct managed_table *table;

	if (!version)
		return;
	/* addr2line would find nothing. */
	dso__set_has_srcline(dso, false);
	table = version == LINES_VERSION ? calloc(1, sizeof(*table)) : NULL;
	if (!table)
		return;
	table->dso = dso__get(dso);
	read_functions(table, ss);

	pthread_mutex_lock(&lock);
	list_add(&table->node, &tables);
	pthread_mutex_unlock(&lock);
}

static const struct managed_table *table_of(struct dso *dso)
{
	struct managed_table *table, *found = NULL;

	pthread_mutex_lock(&lock);
	list_for_each_entry(table, &tables, node) {
		if (RC_CHK_EQUAL(table->dso, dso)) {
			found = table;
			break;
		}
	}
	pthread_mutex_unlock(&lock);
	return found;
}

static int holds(const void *key, const void *element)
{
	const struct managed_function *function = element;
	u64 addr = *(const u64 *)key;

	return addr < function->start ? -1 : addr - function->start >= function->size;
}

/* The file of the frame at @addr, or NULL. *@line is 0 if the runtime gave none. */
const char *dso__managed_line(struct dso *dso, u64 addr, unsigned int *line)
{
	const struct managed_table *table = dso__has_srcline(dso) ? NULL : table_of(dso);
	const struct managed_function *function;

	if (!table || !table->nr)
		return NULL;
	function = bsearch(&addr, table->functions, table->nr, sizeof(*function), holds);
	if (!function)
		return NULL;
	addr -= function->start;
	*line = addr < BARE_SIZE ? 0 : function->first_line + addr - BARE_SIZE;
	return function->file;
}
