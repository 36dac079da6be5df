// SPDX-License-Identifier: GPL-2.0
/* However a linker lays its stubs out, each jumps through a slot that a relocation names. */
#include "machine/machine.h"
#include "symbols/plt.h"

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

		if ((type == machine.jump_slot || type == machine.glob_dat) &&
		    gelf_getsym(table, GELF_R_SYM(rela.r_info), &sym))
			g_hash_table_insert(slots, GSIZE_TO_POINTER(rela.r_offset),
					    elf_strptr(elf, table_header.sh_link, sym.st_name));
	}
}

static void name_stubs(Elf_Scn *section, const GElf_Shdr *header, GHashTable *slots,
		       struct symtab *symtab)
{
	Elf_Data *code = elf_getdata(section, NULL);
	size_t size;

	for (size_t at = 0; code && code->d_buf; at += size) {
		u64 start = header->sh_addr + at, slot;
		g_autofree char *name = NULL;
		const char *target;

		size = machine_read_stub(code->d_buf + at, code->d_size - at, start,
					 header->sh_entsize, &slot);
		if (!size)
			break;
		target = slot ? g_hash_table_lookup(slots, GSIZE_TO_POINTER(slot)) : NULL;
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

	if (!gelf_getehdr(elf, &file) || file.e_machine != machine.elf ||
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
