// SPDX-License-Identifier: GPL-2.0
/* However a linker lays its stubs out, each jumps through a slot that a relocation names. */
#include <string.h>

#include "symbols/plt.h"

#define STUB_SIZE	16
/* jmp *OFFSET(%rip) */
#define JUMP		"\xff\x25"
#define JUMP_SIZE	6

static void name_slots(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, GHashTable *slots)
{
	Elf_Scn *symbols = elf_getscn(elf, header->sh_link);
	Elf_Data *relocations = elf_getdata(section, NULL), *table = elf_getdata(symbols, NULL);
	GElf_Shdr table_header;
	GElf_Rela rela;
	GElf_Sym sym;

	if (!gelf_getshdr(symbols, &table_header))
		return;
	for (int i = 0; gelf_getrela(relocations, i, &rela); i++) {
		u32 type = GELF_R_TYPE(rela.r_info);

		if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
		    gelf_getsym(table, GELF_R_SYM(rela.r_info), &sym))
			g_hash_table_insert(slots, GSIZE_TO_POINTER(rela.r_offset),
					    elf_strptr(elf, table_header.sh_link, sym.st_name));
	}
}

static void name_stubs(Elf_Scn *section, const GElf_Shdr *header, GHashTable *slots,
		       struct symtab *symtab)
{
	size_t size = header->sh_entsize == STUB_SIZE / 2 ? STUB_SIZE / 2 : STUB_SIZE;
	Elf_Data *code = elf_getdata(section, NULL);

	for (size_t at = 0; code && code->d_buf && at + size <= code->d_size; at += size) {
		const void *stub = code->d_buf + at;
		const void *jump = memmem(stub, size - sizeof(s32), JUMP, strlen(JUMP));
		u64 start = header->sh_addr + at;
		g_autofree char *name = NULL;
		const char *target = NULL;
		s32 offset;

		if (jump) {
			memcpy(&offset, jump + strlen(JUMP), sizeof(offset));
			target = g_hash_table_lookup(slots, GSIZE_TO_POINTER(start + (jump - stub) +
									     JUMP_SIZE + offset));
		}
		name = g_strconcat(target ?: "", "@plt", NULL);
		symtab_add(symtab, &(struct symbol){
			.name = symtab_keep(symtab, name),
			.start = start,
			.end = start + size,
			.sized = true,
		});
	}
}

void plt_symbols(Elf *elf, struct symtab *symtab)
{
	g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Ehdr file;
	size_t names;

	if (!gelf_getehdr(elf, &file) || file.e_machine != EM_X86_64 ||
	    elf_getshdrstrndx(elf, &names))
		return;

	while ((section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
			name_slots(elf, section, &header, slots);
	}
	while ((section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, &header) &&
		    g_str_has_prefix(elf_strptr(elf, names, header.sh_name) ?: "", ".plt"))
			name_stubs(section, &header, slots, symtab);
	}
}
