// SPDX-License-Identifier: MIT
/*
 * Interning a name. This runs in callbacks, in any number of threads and forked
 * processes at once, and can be abandoned at any instruction.
 *
 * A new name takes its space with compare-and-swap, fills it, and is published
 * by one last store to a bucket. Abandoned, it wastes that space. Two threads
 * may both add a name; then two symbols bear it.
 *
 * Names are told apart by a 64-bit hash alone, which spares every sample the
 * escaping and the comparison. In a full table of the default size, the chance
 * that any two collide is 3e-11.
 */
#include "names.h"

#define GOLDEN		0x9e3779b97f4a7c15ULL

struct unaligned_word {
	uint64_t value;
} __attribute__((packed, may_alias));

static uint64_t mix(uint64_t hash, uint64_t word)
{
	unsigned __int128 product = (unsigned __int128)(hash ^ word) * GOLDEN;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t hash_name(const unsigned char *name, size_t len)
{
	uint64_t hash = mix(GOLDEN, len), tail = 0;
	size_t i;

	for (i = 0; i + 8 <= len; i += 8)
		hash = mix(hash, ((const struct unaligned_word *)(name + i))->value);
	for (; i < len; i++)
		tail = tail << 8 | name[i];
	return mix(mix(hash, tail), GOLDEN);
}

/* Takes @size bytes of a section. Returns their offset, or 0 if there is no room. */
static size_t grow(Elf64_Shdr *section, size_t size, size_t capacity)
{
	Elf64_Xword used = __atomic_load_n(&section->sh_size, __ATOMIC_RELAXED);

	do {
		if (used > capacity || size > capacity - used)
			return 0;
	} while (!__atomic_compare_exchange_n(&section->sh_size, &used, used + size, false,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	return used;
}

static bool sealed(const struct vunwind_names *names)
{
	return __atomic_load_n(&names->sealed, __ATOMIC_RELAXED);
}

/* Returns the new symbol's number, or 0 if the table is full or sealed. */
static uint32_t add_symbol(struct vunwind_names *names, const unsigned char *name, size_t len)
{
	Elf64_Shdr *sections = names->header->sections;
	size_t symtab_size = names->strtab - names->symtab;
	char *file = (char *)names->header;
	size_t text_len, string, entry;
	Elf64_Sym *symbol;

	if (sealed(names) ||
	    __atomic_load_n(&sections[SEC_SYMTAB].sh_size, __ATOMIC_RELAXED) >= symtab_size)
		return 0;
	text_len = vunwind_names_escape(NULL, 0, name, len);
	string = grow(&sections[SEC_STRTAB], text_len + 1, names->size - names->strtab);
	entry = string ? grow(&sections[SEC_SYMTAB], sizeof(*symbol), symtab_size) : 0;
	if (!entry)
		return 0;

	vunwind_names_escape(file + names->strtab + string, text_len, name, len);
	symbol = (Elf64_Sym *)(file + names->symtab + entry);
	symbol->st_name = string;
	symbol->st_value = NAMES_TEXT + entry / sizeof(*symbol) * NAMES_STRIDE;
	symbol->st_size = NAMES_STRIDE;
	symbol->st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
	/* A reader of the file passes over a symbol until it has a section. */
	__atomic_store_n(&symbol->st_shndx, SEC_TEXT, __ATOMIC_RELEASE);

	/* Pairs with the fence in finish(): the tidied file has this symbol, or nobody uses it. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return sealed(names) ? 0 : entry / sizeof(*symbol);
}

/* Past the symbol's start, as some viewers take 1 from a return address. */
static uint64_t address_of(const struct vunwind_names *names, uint32_t symbol)
{
	return (uintptr_t)names->text + symbol * NAMES_STRIDE + 1;
}

uint64_t vunwind_names_intern(struct vunwind_names *names, const char *name, size_t len)
{
	const unsigned char *bytes = (const unsigned char *)name;
	uint32_t added = 0;
	uint64_t hash;

	if (len > VUNWIND_NAME_MAX)
		len = VUNWIND_NAME_MAX + 1;
	hash = hash_name(bytes, len);

	for (size_t probe = 0; probe < names->nr_buckets; probe++) {
		uint32_t *bucket = &names->buckets[(hash + probe) & (names->nr_buckets - 1)];
		/* Pairs with the release below, which follows the store of the hash. */
		uint32_t found = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);

		if (!found) {
			if (!added)
				added = add_symbol(names, bytes, len);
			if (!added)
				return 0;
			names->hashes[added] = hash;
			if (__atomic_compare_exchange_n(bucket, &found, added, false,
							__ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
				return address_of(names, added);
		}
		if (found < names->nr_symbols && names->hashes[found] == hash)
			return address_of(names, found);
	}
	return 0;
}
