// SPDX-License-Identifier: GPL-2.0
/* Reads both symbol tables. What is corrupt in them is left out. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "symbols.h"

static void read_table(struct symbols *symbols, Elf *elf, Elf_Scn *section, size_t names)
{
	const Elf_Data *data = elf_getdata(section, NULL);
	size_t i, count = data && data->d_buf ? data->d_size / sizeof(Elf64_Sym) : 0;

	if (!count)
		return;
	symbols->list = reallocarray(symbols->list, symbols->nr + count, sizeof(*symbols->list));
	if (!symbols->list)
		err(EXIT_FAILURE, "cannot read the symbols");

	for (i = 0; i < count; i++) {
		const char *name;
		Elf64_Sym sym;

		memcpy(&sym, (const char *)data->d_buf + i * sizeof(sym), sizeof(sym));
		name = elf_strptr(elf, names, sym.st_name);
		if (name && ELF64_ST_TYPE(sym.st_info) == STT_FUNC && sym.st_shndx != SHN_UNDEF &&
		    sym.st_size)
			symbols->list[symbols->nr++] = (struct symbol){ sym.st_value, sym.st_size, name };
	}
}

static int by_address(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

void symbols_read(struct symbols *symbols, Elf *elf)
{
	Elf_Scn *section = NULL;

	*symbols = (struct symbols){};
	while ((section = elf_nextscn(elf, section))) {
		const Elf64_Shdr *header = elf64_getshdr(section);

		if (header && (header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM))
			read_table(symbols, elf, section, header->sh_link);
	}
	if (symbols->nr)
		qsort(symbols->list, symbols->nr, sizeof(*symbols->list), by_address);
}

void symbols_free(struct symbols *symbols)
{
	free(symbols->list);
}

const struct symbol *symbols_find(const struct symbols *symbols, Elf64_Addr addr)
{
	size_t low = 0, high = symbols->nr;

	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (symbols->list[mid].start <= addr)
			low = mid + 1;
		else
			high = mid;
	}
	if (!low || addr - symbols->list[low - 1].start >= symbols->list[low - 1].size)
		return NULL;
	return &symbols->list[low - 1];
}

bool symbols_have(const struct symbols *symbols, const char *name)
{
	size_t i;

	for (i = 0; i < symbols->nr; i++)
		if (!strcmp(symbols->list[i].name, name))
			return true;
	return false;
}
