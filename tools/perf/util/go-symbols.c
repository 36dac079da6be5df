// SPDX-License-Identifier: GPL-2.0
/*
 * Names and lines for a Go program that has been stripped, from its runtime's own table.
 *
 * The table counts addresses from the start of Go's code. Where a C linker has had the
 * last word that is not the start of a section, so ask the runtime's record of the module,
 * which is known by its first two words.
 */
#include <endian.h>
#include <gelf.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <linux/list.h>
#include <linux/string.h>

#include "debug.h"
#include "dso.h"
#include "go-symbols.h"
#include "go-table.h"
#include "symbol.h"
#include "symsrc.h"

/* Words of struct moduledata. */
#define MODULE_TABLE	0
#define MODULE_NAMES	1
#define MODULE_TEXT	22
#define MODULE_WORDS	23

struct go_program {
	struct list_head	node;
	struct dso		*dso;
	u64			text;
	struct go_table		table;
};

/* They are few, and are kept with their objects to the end. */
static LIST_HEAD(programs);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static Elf_Data *section_data(struct symsrc *ss, const char *name, GElf_Shdr *shdr)
{
	Elf_Scn *section = elf_section_by_name(ss->elf, &ss->ehdr, shdr, name, NULL);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	return data && data->d_buf ? data : NULL;
}

bool symsrc__is_go(struct symsrc *ss)
{
	GElf_Shdr shdr;

	return section_data(ss, ".go.buildinfo", &shdr);
}

/* Returns the table's address, or 0. In a PIE it may have no section of its own. */
static u64 find_table(struct symsrc *ss, struct go_table *table)
{
	static const char *const names[] = {
		".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		GElf_Shdr shdr;
		Elf_Data *data = section_data(ss, names[i], &shdr);

		for (size_t at = 0; data && at < data->d_size; at += sizeof(u64))
			if (go_table__init(table, data->d_buf + at, data->d_size - at))
				return shdr.sh_addr + at;
	}
	return 0;
}

/* Gives @words, a copy of the section @shdr, the addresses that the loader would add to. */
static void relocate(struct symsrc *ss, const GElf_Shdr *shdr, u64 *words, size_t count)
{
	GElf_Shdr unused;
	Elf_Data *data = section_data(ss, ".rela.dyn", &unused) ?:
			 section_data(ss, ".rela", &unused);
	GElf_Rela rela;

	for (int i = 0; data && gelf_getrela(data, i, &rela); i++) {
		u64 index = (rela.r_offset - shdr->sh_addr) / sizeof(u64);

		if (index < count && !GELF_R_SYM(rela.r_info))
			words[index] = htole64(rela.r_addend);
	}
}

/* Returns the address of Go's code, or 0. */
static u64 find_text(struct symsrc *ss, const struct go_table *table, u64 table_addr)
{
	GElf_Shdr shdr;
	Elf_Data *data = section_data(ss, ".go.module", &shdr) ?:
			 section_data(ss, ".noptrdata", &shdr);
	u64 *words = data ? memdup(data->d_buf, data->d_size) : NULL, text = 0;
	size_t count = words ? data->d_size / sizeof(u64) : 0;

	relocate(ss, &shdr, words, count);
	for (size_t i = 0; !text && i + MODULE_WORDS <= count; i++)
		if (le64toh(words[i + MODULE_TABLE]) == table_addr &&
		    le64toh(words[i + MODULE_NAMES]) == table_addr + table->parts[GO_NAMES])
			text = le64toh(words[i + MODULE_TEXT]);
	free(words);
	return text;
}

/* The file is about to be closed, so this copies the table. */
static void keep_for_lines(struct dso *dso, const struct go_table *table, u64 text)
{
	struct go_program *program = malloc(sizeof(*program) + table->size);

	if (!program)
		return;
	*program = (struct go_program){ .dso = dso__get(dso), .text = text, .table = *table };
	program->table.data = memcpy(program + 1, table->data, table->size);

	pthread_mutex_lock(&lock);
	list_add(&program->node, &programs);
	pthread_mutex_unlock(&lock);
}

/* Returns how many symbols it has added. */
int dso__load_go_symbols(struct dso *dso, struct symsrc *ss)
{
	struct go_table table;
	u64 addr, text;
	GElf_Shdr code;
	int count = 0;

	if (!symsrc__is_go(ss))
		return 0;
	addr = find_table(ss, &table);
	text = addr ? find_text(ss, &table, addr) : 0;
	if (!text || !elf_section_by_name(ss->elf, &ss->ehdr, &code, ".text", NULL)) {
		pr_debug("%s: Go's table of functions is corrupt, or older than Go 1.18\n",
			 ss->name);
		return 0;
	}

	/* The symbols of a user object are offsets in its file. */
	dso__set_adjust_symbols(dso, true);
	dso__set_text_offset(dso, code.sh_addr - code.sh_offset);
	dso__set_text_end(dso, code.sh_offset + code.sh_size);

	for (u64 i = 0; i < table.nr_functions; i++) {
		u32 start, end;
		const char *name = go_table__function(&table, i, &start, &end);
		struct symbol *sym = name ? symbol__new(text + start - dso__text_offset(dso),
							end - start,
							STB_GLOBAL, STT_FUNC, name) : NULL;

		if (sym) {
			dso__insert_symbol(dso, sym);
			count++;
		}
	}
	keep_for_lines(dso, &table, text);
	return count;
}

/* The source file and the line at @addr, as objdump counts, if the symbols came from here. */
const char *dso__go_line(struct dso *dso, u64 addr, unsigned int *line)
{
	struct go_program *program;
	const char *file = NULL;

	pthread_mutex_lock(&lock);
	list_for_each_entry(program, &programs, node)
		if (RC_CHK_EQUAL(program->dso, dso))
			file = go_table__line(&program->table, addr - program->text, line);
	pthread_mutex_unlock(&lock);
	return file;
}
