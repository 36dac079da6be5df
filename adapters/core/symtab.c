// SPDX-License-Identifier: MIT
/*
 * Finds what an object does not export, in its file's symbol table. The file may
 * have been replaced since it was loaded, and may be cut short at any time, so
 * nothing in it is trusted and it is not mapped.
 */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symtab.h"

#define MAX_SECTION_SIZE	(256UL << 20)

static bool read_part(int fd, void *to, uint64_t offset, size_t size)
{
	return pread(fd, to, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int fd, const Elf64_Ehdr *ehdr, uint32_t index, Elf64_Shdr *section)
{
	return index < ehdr->e_shnum &&
	       read_part(fd, section, ehdr->e_shoff + index * sizeof(*section), sizeof(*section));
}

static bool find_sections(int fd, Elf64_Shdr *symbols, Elf64_Shdr *strings)
{
	Elf64_Ehdr ehdr;

	if (!read_part(fd, &ehdr, 0, sizeof(ehdr)))
		return false;
	for (uint32_t i = 0; read_section(fd, &ehdr, i, symbols); i++) {
		if (symbols->sh_type == SHT_SYMTAB)
			return read_section(fd, &ehdr, symbols->sh_link, strings) &&
			       symbols->sh_size <= MAX_SECTION_SIZE &&
			       strings->sh_size <= MAX_SECTION_SIZE;
	}
	return false;
}

static size_t symbols_size(const struct file_symbols *symtab)
{
	return symtab->nr_symbols * sizeof(*symtab->symbols);
}

static char *strings_of(const struct file_symbols *symtab)
{
	return (char *)(symtab->symbols + symtab->nr_symbols);
}

/* Not malloc(), which would change its thresholds for the program on meeting such a size. */
void file_symbols_read(struct file_symbols *symtab, int fd)
{
	Elf64_Shdr symbols, strings;
	struct file_symbols new;

	*symtab = (struct file_symbols) {};
	if (fd < 0 || !find_sections(fd, &symbols, &strings))
		return;
	new.nr_symbols = symbols.sh_size / sizeof(*new.symbols);
	new.strings_size = strings.sh_size;
	new.symbols = mmap(NULL, symbols_size(&new) + new.strings_size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (new.symbols == MAP_FAILED)
		return;
	if (read_part(fd, new.symbols, symbols.sh_offset, symbols_size(&new)) &&
	    read_part(fd, strings_of(&new), strings.sh_offset, new.strings_size))
		*symtab = new;
	else
		file_symbols_free(&new);
}

void file_symbols_free(struct file_symbols *symtab)
{
	if (symtab->symbols)
		munmap(symtab->symbols, symbols_size(symtab) + symtab->strings_size);
	*symtab = (struct file_symbols) {};
}

bool file_symbols_find(const struct file_symbols *symtab, const char *name, int type,
		       Elf64_Sym *symbol)
{
	size_t size = strlen(name) + 1;

	for (size_t i = 0; i < symtab->nr_symbols; i++) {
		const Elf64_Sym *each = &symtab->symbols[i];

		if (ELF64_ST_TYPE(each->st_info) == type && each->st_shndx != SHN_UNDEF &&
		    each->st_name + size <= symtab->strings_size &&
		    !memcmp(strings_of(symtab) + each->st_name, name, size)) {
			*symbol = *each;
			return true;
		}
	}
	return false;
}
