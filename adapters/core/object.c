// SPDX-License-Identifier: MIT
/* The dynamic linker has used these tables already, so they are trusted as it trusts them. */
#define _GNU_SOURCE
#include <link.h>
#include <string.h>
#include <sys/mman.h>

#include "object.h"

#define PAGE			4096UL

struct visitor {
	bool (*visit)(const struct object *object, void *arg);
	void *arg;
};

struct search {
	uint64_t addr;
	struct object *found;
};

struct export {
	const char *name;
	uint64_t addr;
};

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

static const Elf64_Phdr *segment_at(const struct object *object, uint32_t type, uint64_t addr)
{
	for (int i = 0; i < object->nr_phdrs; i++) {
		const Elf64_Phdr *phdr = &object->phdrs[i];

		if (phdr->p_type == type && addr - object->base - phdr->p_vaddr < phdr->p_memsz)
			return phdr;
	}
	return NULL;
}

static bool take_if_holds(const struct object *object, void *arg)
{
	struct search *search = arg;

	*search->found = *object;
	return segment_at(object, PT_LOAD, search->addr);
}

bool object_at(struct object *object, uint64_t addr)
{
	struct search search = { addr, object };

	return object_each(take_if_holds, &search);
}

static uint64_t dynamic_value(const struct object *object, int64_t tag)
{
	for (int i = 0; i < object->nr_phdrs; i++) {
		const Elf64_Dyn *entry = (void *)(object->base + object->phdrs[i].p_vaddr);

		for (; object->phdrs[i].p_type == PT_DYNAMIC && entry->d_tag; entry++) {
			if (entry->d_tag == tag)
				return entry->d_un.d_val;
		}
	}
	return 0;
}

/* glibc adds the base to these in place, where it can write. musl never does. */
static const void *dynamic_table(const struct object *object, int64_t tag)
{
	uint64_t addr = dynamic_value(object, tag);

	if (addr && !segment_at(object, PT_LOAD, addr))
		addr += object->base;
	return (const void *)addr;
}

struct symbols {
	const Elf64_Sym *table;
	const char *strings;
};

static struct symbols symbols_of(const struct object *object)
{
	return (struct symbols) {
		.table		= dynamic_table(object, DT_SYMTAB),
		.strings	= dynamic_table(object, DT_STRTAB),
	};
}

static bool is_named(struct symbols symbols, uint32_t index, const char *name)
{
	return !strcmp(symbols.strings + symbols.table[index].st_name, name);
}

/* These two return the symbol's index, or 0. */
static uint32_t find_by_gnu_hash(struct symbols symbols, const uint32_t *table, const char *name)
{
	uint32_t nr_buckets = table[0], first = table[1], bloom_words = table[2], hash = 5381;
	const uint32_t *buckets = table + 4 + 2UL * bloom_words;
	const uint32_t *chains = buckets + nr_buckets;

	for (const char *c = name; *c; c++)
		hash = hash * 33 + *c;
	for (uint32_t i = nr_buckets ? buckets[hash % nr_buckets] : 0; i && i >= first; i++) {
		if ((chains[i - first] | 1) == (hash | 1) && is_named(symbols, i, name))
			return i;
		if (chains[i - first] & 1)
			break;
	}
	return 0;
}

static uint32_t find_by_sysv_hash(struct symbols symbols, const uint32_t *table, const char *name)
{
	uint32_t nr_buckets = table[0], hash = 0, i;
	const uint32_t *buckets = table + 2;

	for (const char *c = name; *c; c++) {
		hash = (hash << 4) + *c;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	i = nr_buckets ? buckets[hash % nr_buckets] : 0;
	while (i && !is_named(symbols, i, name))
		i = buckets[nr_buckets + i];
	return i;
}

uint64_t object_export(const struct object *object, const char *name, int type)
{
	const uint32_t *table = dynamic_table(object, DT_GNU_HASH);
	struct symbols symbols = symbols_of(object);
	const Elf64_Sym *symbol;
	uint32_t index;

	if (!symbols.table || !symbols.strings)
		return 0;
	if (table) {
		index = find_by_gnu_hash(symbols, table, name);
	} else {
		table = dynamic_table(object, DT_HASH);
		index = table ? find_by_sysv_hash(symbols, table, name) : 0;
	}
	symbol = &symbols.table[index];
	if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != type)
		return 0;
	return object->base + symbol->st_value;
}

static bool take_if_exports(const struct object *object, void *arg)
{
	struct export *export = arg;

	export->addr = object_export(object, export->name, STT_FUNC);
	return export->addr;
}

uint64_t object_any_function(const char *name)
{
	struct export export = { .name = name };

	object_each(take_if_exports, &export);
	return export.addr;
}

static const Elf64_Rela *find_in(const struct object *object, int64_t tag, int64_t size_tag,
				 uint64_t skip, const char *name)
{
	uint64_t count = dynamic_value(object, size_tag) / sizeof(Elf64_Rela);
	const Elf64_Rela *relocations = dynamic_table(object, tag);
	struct symbols symbols = symbols_of(object);

	if (!relocations || !symbols.table || !symbols.strings)
		return NULL;
	for (uint64_t i = skip; i < count; i++) {
		uint32_t type = ELF64_R_TYPE(relocations[i].r_info);

		if ((type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT) &&
		    is_named(symbols, ELF64_R_SYM(relocations[i].r_info), name))
			return &relocations[i];
	}
	return NULL;
}

/* The relocation of @name's slot in the global offset table, or NULL. */
static const Elf64_Rela *find_slot(const struct object *object, const char *name)
{
	return find_in(object, DT_JMPREL, DT_PLTRELSZ, 0, name) ?:
	       find_in(object, DT_RELA, DT_RELASZ, dynamic_value(object, DT_RELACOUNT), name);
}

uint64_t object_variable(const struct object *object, const char *name)
{
	const Elf64_Rela *slot = find_slot(object, name);

	if (slot)
		return *(const uint64_t *)(object->base + slot->r_offset);
	return object_export(object, name, STT_OBJECT);
}

bool object_redirect(const struct object *object, const char *name, void *function)
{
	const Elf64_Rela *relocation = find_slot(object, name);
	const Elf64_Sym *symbols = symbols_of(object).table;
	uint64_t slot, page;
	bool read_only;

	/* If its own PLT entry is the function's address for everyone, @function would loop. */
	if (!relocation || !symbols || symbols[ELF64_R_SYM(relocation->r_info)].st_value)
		return false;
	slot = object->base + relocation->r_offset;
	page = slot & -PAGE;
	/* The dynamic linker leaves a last, partial page of the segment writable. */
	read_only = segment_at(object, PT_GNU_RELRO, page + PAGE - 1);

	if (mprotect((void *)page, PAGE, PROT_READ | PROT_WRITE))
		return false;
	__atomic_store_n((void **)slot, function, __ATOMIC_RELAXED);
	if (read_only)
		mprotect((void *)page, PAGE, PROT_READ);
	return true;
}
