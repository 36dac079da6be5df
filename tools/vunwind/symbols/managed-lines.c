// SPDX-License-Identifier: GPL-2.0
/* The profiled process can have written anything to the file. */
#include <gelf.h>
#include <string.h>

#include "base/spans.h"
#include "symbols/managed-lines.h"

/* A symbol's addresses before that of its first line. */
#define BARE_SIZE	2

struct managed_lines {
	Elf_Data *symbols;
	Elf_Data *strings;
	/* From addresses to symbols. */
	GArray *spans;
};

static Elf_Data *data_of(Elf_Scn *section)
{
	Elf_Data *data = elf_getdata(section, NULL);

	return data && data->d_buf ? data : NULL;
}

static bool says_version_2(const Elf_Data *data)
{
	static const struct {
		GElf_Nhdr header;
		char owner[sizeof("vunwind")];
		u32 version;
	} note = { { sizeof(note.owner), sizeof(note.version), NT_VERSION }, "vunwind", 2 };

	return data && data->d_size == sizeof(note) && !memcmp(data->d_buf, &note, sizeof(note));
}

static bool find_sections(Elf *elf, struct managed_lines *lines)
{
	Elf_Scn *section = NULL;
	bool has_lines = false;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		if (header.sh_type == SHT_NOTE) {
			has_lines |= says_version_2(data_of(section));
		} else if (header.sh_type == SHT_SYMTAB) {
			lines->symbols = data_of(section);
			lines->strings = data_of(elf_getscn(elf, header.sh_link));
		}
	}
	return has_lines && lines->symbols && lines->strings;
}

struct managed_lines *managed_lines_open(Elf *elf)
{
	struct managed_lines lines = {};
	GElf_Sym sym;

	if (!find_sections(elf, &lines))
		return NULL;
	lines.spans = spans_new();
	for (int i = 1; gelf_getsym(lines.symbols, i, &sym); i++) {
		if (sym.st_shndx != SHN_UNDEF)
			spans_add(lines.spans, sym.st_value, sym.st_value + sym.st_size, i);
	}
	spans_sort(lines.spans);
	return g_memdup2(&lines, sizeof(lines));
}

/* The string after the one at @offset, or NULL if either has no end. */
static const char *string_after(const Elf_Data *strings, size_t offset)
{
	const char *text = strings->d_buf, *end = text + strings->d_size, *nul;

	nul = offset < strings->d_size ? memchr(text + offset, 0, strings->d_size - offset) : NULL;
	return nul && memchr(nul + 1, 0, end - nul - 1) ? nul + 1 : NULL;
}

void managed_lines_find(const struct managed_lines *lines, u64 address, struct place *place)
{
	const char *source;
	GElf_Sym sym;
	char *colon;
	u64 first;
	u32 index;

	if (!spans_find(lines->spans, address, &index) || !gelf_getsym(lines->symbols, index, &sym))
		return;
	source = string_after(lines->strings, sym.st_name);
	if (!source || !g_ascii_isdigit(*source))
		return;
	first = g_ascii_strtoull(source, &colon, 10);
	if (*colon != ':' || first > G_MAXUINT32 ||
	    sym.st_size - BARE_SIZE > G_MAXUINT32 - first + 1)
		return;
	address -= sym.st_value;
	place->file = name_of(colon + 1);
	place->line = address < BARE_SIZE ? 0 : first + address - BARE_SIZE;
}
