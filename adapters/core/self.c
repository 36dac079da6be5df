// SPDX-License-Identifier: MIT
/* The target, when that is this process. Its dynamic linker knows its objects. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "object.h"
#include "symtab.h"
#include "target.h"

#define PAGE			4096UL

struct visitor {
	bool (*visit)(const struct object *object, void *arg);
	void *arg;
};

bool target_read(void *to, uint64_t addr, size_t len)
{
	if (addr < PAGE)
		return false;
	memcpy(to, (const void *)addr, len);
	return true;
}

uint64_t target_auxv(uint64_t type)
{
	return getauxval(type);
}

static int visit_one(struct dl_phdr_info *info, size_t size, void *arg)
{
	const struct visitor *visitor = arg;
	struct object object = {
		.path		= info->dlpi_name,
		.base		= info->dlpi_addr,
		.phdrs		= info->dlpi_phdr,
		.nr_phdrs	= info->dlpi_phnum,
	};

	return visitor->visit(&object, visitor->arg);
}

bool object_each(bool (*visit)(const struct object *object, void *arg), void *arg)
{
	struct visitor visitor = { visit, arg };

	return dl_iterate_phdr(visit_one, &visitor);
}

bool object_file_symbol(const struct object *object, const char *name, int type,
			Elf64_Sym *symbol)
{
	int fd = open(*object->path ? object->path : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
	struct file_symbols symtab;
	bool found;

	if (fd < 0)
		return false;
	file_symbols_read(&symtab, fd);
	close(fd);
	found = file_symbols_find(&symtab, name, type, symbol);
	file_symbols_free(&symtab);
	return found;
}

bool object_redirect(const struct object *object, const char *name, void *function)
{
	Elf64_Sym symbol;
	uint64_t slot = object_slot(object, name, &symbol), size = getauxval(AT_PAGESZ);
	uint64_t page = slot & -size;
	bool read_only;

	/* If its own PLT entry is the function's address for everyone, @function would loop. */
	if (!slot || symbol.st_value)
		return false;
	/* The dynamic linker leaves a last, partial page of the segment writable. */
	read_only = object_segment(object, PT_GNU_RELRO, page + size - 1);

	if (mprotect((void *)page, size, PROT_READ | PROT_WRITE))
		return false;
	__atomic_store_n((void **)slot, function, __ATOMIC_RELAXED);
	if (read_only)
		mprotect((void *)page, size, PROT_READ);
	return true;
}
