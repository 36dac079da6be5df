// SPDX-License-Identifier: MIT
/*
 * Finds what an object does not export, in its file's symbol table. The file may
 * have been replaced since it was loaded, so nothing in it is trusted.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "memory.h"
#include "object.h"

struct file {
	const char *bytes;
	uint64_t size;
};

static const void *part(struct file file, uint64_t offset, uint64_t size)
{
	return offset <= file.size && size <= file.size - offset ? file.bytes + offset : NULL;
}

static uint64_t search_symbols(struct file file, const Elf64_Shdr *symtab,
			       const Elf64_Shdr *strtab, const char *name)
{
	const Elf64_Sym *symbols = part(file, symtab->sh_offset, symtab->sh_size);
	const char *strings = part(file, strtab->sh_offset, strtab->sh_size);
	size_t size = strlen(name) + 1;

	for (uint64_t i = 0; symbols && strings && i < symtab->sh_size / sizeof(*symbols); i++) {
		Elf64_Sym symbol = symbols[i];

		if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size == WORD &&
		    symbol.st_name + size <= strtab->sh_size &&
		    !memcmp(strings + symbol.st_name, name, size))
			return symbol.st_value;
	}
	return 0;
}

static uint64_t search_file(struct file file, const char *name)
{
	const Elf64_Ehdr *ehdr = part(file, 0, sizeof(*ehdr));
	const Elf64_Shdr *sections;

	if (!ehdr)
		return 0;
	sections = part(file, ehdr->e_shoff, ehdr->e_shnum * sizeof(*sections));
	for (int i = 0; sections && i < ehdr->e_shnum; i++) {
		if (sections[i].sh_type == SHT_SYMTAB && sections[i].sh_link < ehdr->e_shnum)
			return search_symbols(file, &sections[i], &sections[sections[i].sh_link],
					      name);
	}
	return 0;
}

uint64_t object_private_word(const struct object *object, const char *name)
{
	int fd = open(object->path, O_RDONLY | O_CLOEXEC);
	void *bytes = MAP_FAILED;
	uint64_t value;
	struct stat st;

	if (fd < 0)
		return 0;
	if (!fstat(fd, &st))
		bytes = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (bytes == MAP_FAILED)
		return 0;
	value = search_file((struct file) { bytes, st.st_size }, name);
	munmap(bytes, st.st_size);
	return value ? object->base + value : 0;
}
