// SPDX-License-Identifier: MIT
/* An object's dynamic tables. The target may have written anything there, so every loop ends. */
#include "machine.h"
#include "object.h"
#include "target.h"

#define MAX_DYNAMIC		1024
#define MAX_CHAIN		4096
#define MAX_RELOCATIONS		(1UL << 20)
#define MAX_NOTE_BYTES		256

struct search {
	uint64_t addr;
	struct object *found;
};

struct export {
	const char *name;
	uint64_t addr;
};

/* The addresses of the dynamic symbols, and of their names. */
struct symbols {
	uint64_t table;
	uint64_t strings;
};

const Elf64_Phdr *object_segment(const struct object *object, uint32_t type, uint64_t addr)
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
	return object_segment(object, PT_LOAD, search->addr);
}

bool object_at(struct object *object, uint64_t addr)
{
	struct search search = { addr, object };

	return object_each(take_if_holds, &search);
}

static uint64_t fnv_add(uint64_t hash, const void *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++)
		hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
	return hash;
}

/* The notes hold the build id. */
uint64_t object_fingerprint(const struct object *object)
{
	uint64_t hash = fnv_add(object->base, object->phdrs, object->nr_phdrs * sizeof(Elf64_Phdr));

	for (int i = 0; i < object->nr_phdrs; i++) {
		const Elf64_Phdr *phdr = &object->phdrs[i];
		size_t len = phdr->p_memsz < MAX_NOTE_BYTES ? phdr->p_memsz : MAX_NOTE_BYTES;
		uint64_t addr = object->base + phdr->p_vaddr;
		char note[MAX_NOTE_BYTES];

		if (phdr->p_type == PT_NOTE && object_segment(object, PT_LOAD, addr) &&
		    target_read(note, addr, len))
			hash = fnv_add(hash, note, len);
	}
	return hash;
}

static uint64_t dynamic_section(const struct object *object)
{
	for (int i = 0; i < object->nr_phdrs; i++) {
		if (object->phdrs[i].p_type == PT_DYNAMIC)
			return object->base + object->phdrs[i].p_vaddr;
	}
	return 0;
}

uint64_t object_dynamic(const struct object *object, int64_t tag)
{
	uint64_t addr = dynamic_section(object);
	Elf64_Dyn entry;

	for (int i = 0; addr && i < MAX_DYNAMIC; i++, addr += sizeof(entry)) {
		if (!target_read(&entry, addr, sizeof(entry)) || !entry.d_tag)
			break;
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	}
	return 0;
}

/* glibc adds the base to these in place, where it can write. musl never does. */
static uint64_t dynamic_table(const struct object *object, int64_t tag)
{
	uint64_t addr = object_dynamic(object, tag);

	if (addr && !object_segment(object, PT_LOAD, addr))
		addr += object->base;
	return addr;
}

static bool find_symbols(const struct object *object, struct symbols *symbols)
{
	symbols->table = dynamic_table(object, DT_SYMTAB);
	symbols->strings = dynamic_table(object, DT_STRTAB);
	return symbols->table && symbols->strings;
}

static bool read_if_named(struct symbols symbols, uint32_t index, const char *name,
			  Elf64_Sym *symbol)
{
	return target_read(symbol, symbols.table + index * sizeof(*symbol), sizeof(*symbol)) &&
	       target_equals(symbols.strings + symbol->st_name, name);
}

static uint32_t element(uint64_t array, uint32_t index)
{
	return target_int(array + index * sizeof(uint32_t));
}

static bool find_by_gnu_hash(struct symbols symbols, uint64_t table, const char *name,
			     Elf64_Sym *symbol)
{
	uint32_t nr_buckets = element(table, 0), first = element(table, 1), hash = 5381, index;
	uint64_t buckets = table + 4 * sizeof(uint32_t) + element(table, 2) * sizeof(uint64_t);
	uint64_t chains = buckets + nr_buckets * sizeof(uint32_t);

	for (const char *c = name; *c; c++)
		hash = hash * 33 + *c;
	index = nr_buckets ? element(buckets, hash % nr_buckets) : 0;
	for (int i = 0; index && index >= first && i < MAX_CHAIN; i++, index++) {
		uint32_t link = element(chains, index - first);

		if ((link | 1) == (hash | 1) && read_if_named(symbols, index, name, symbol))
			return true;
		if (link & 1)
			break;
	}
	return false;
}

static bool find_by_sysv_hash(struct symbols symbols, uint64_t table, const char *name,
			      Elf64_Sym *symbol)
{
	uint32_t nr_buckets = element(table, 0), hash = 0, index;
	uint64_t buckets = table + 2 * sizeof(uint32_t);
	uint64_t chains = buckets + nr_buckets * sizeof(uint32_t);

	for (const char *c = name; *c; c++) {
		hash = (hash << 4) + *c;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	index = nr_buckets ? element(buckets, hash % nr_buckets) : 0;
	for (int i = 0; index && i < MAX_CHAIN; i++, index = element(chains, index)) {
		if (read_if_named(symbols, index, name, symbol))
			return true;
	}
	return false;
}

static bool find_dynamic(const struct object *object, const char *name, Elf64_Sym *symbol)
{
	struct symbols symbols;
	uint64_t table;

	if (!find_symbols(object, &symbols))
		return false;
	table = dynamic_table(object, DT_GNU_HASH);
	if (table)
		return find_by_gnu_hash(symbols, table, name, symbol);
	table = dynamic_table(object, DT_HASH);
	return table && find_by_sysv_hash(symbols, table, name, symbol);
}

uint64_t object_export(const struct object *object, const char *name, int type)
{
	Elf64_Sym symbol;

	if (!find_dynamic(object, name, &symbol))
		return object->exports_all ? object_private(object, name, type) : 0;
	if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != type)
		return 0;
	return object->base + symbol.st_value;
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

static uint64_t find_slot(const struct object *object, int64_t tag, int64_t size_tag,
			  uint64_t skip, const char *name, Elf64_Sym *symbol)
{
	uint64_t count = object_dynamic(object, size_tag) / sizeof(Elf64_Rela);
	uint64_t table = dynamic_table(object, tag);
	struct symbols symbols;
	Elf64_Rela entry;

	if (!table || !find_symbols(object, &symbols))
		return 0;
	for (uint64_t i = skip; i < count && i - skip < MAX_RELOCATIONS; i++) {
		uint32_t type;

		if (!target_read(&entry, table + i * sizeof(entry), sizeof(entry)))
			break;
		type = ELF64_R_TYPE(entry.r_info);
		if ((type == MACHINE_GLOB_DAT || type == MACHINE_JUMP_SLOT) &&
		    read_if_named(symbols, ELF64_R_SYM(entry.r_info), name, symbol))
			return object->base + entry.r_offset;
	}
	return 0;
}

uint64_t object_slot(const struct object *object, const char *name, Elf64_Sym *symbol)
{
	return find_slot(object, DT_JMPREL, DT_PLTRELSZ, 0, name, symbol) ?:
	       find_slot(object, DT_RELA, DT_RELASZ, object_dynamic(object, DT_RELACOUNT), name,
			 symbol);
}

uint64_t object_variable(const struct object *object, const char *name)
{
	Elf64_Sym symbol;
	uint64_t slot = object_slot(object, name, &symbol);

	return slot ? target_word(slot) : object_export(object, name, STT_OBJECT);
}

uint64_t object_private(const struct object *object, const char *name, int type)
{
	Elf64_Sym symbol;

	return object_file_symbol(object, name, type, &symbol) ? object->base + symbol.st_value : 0;
}

uint64_t object_private_word(const struct object *object, const char *name)
{
	Elf64_Sym symbol;

	if (!object_file_symbol(object, name, STT_OBJECT, &symbol) ||
	    symbol.st_size != sizeof(uint64_t))
		return 0;
	return object->base + symbol.st_value;
}
