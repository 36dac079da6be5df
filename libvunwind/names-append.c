// SPDX-License-Identifier: MIT
/*
 * Adding a symbol to a table's file. This runs in callbacks, in any number of
 * threads and forked processes at once, and can be abandoned at any instruction.
 *
 * A symbol takes its space with compare-and-swap, and then fills it. Abandoned,
 * it wastes that space. Lines never take the room that later names will need.
 */
#include "names.h"

/* Takes @size bytes. Returns their offset, or 0 if there is no room. */
static size_t grow(uint64_t *end, size_t size, size_t capacity)
{
	uint64_t used = __atomic_load_n(end, __ATOMIC_RELAXED);

	do {
		if (used > capacity || size > capacity - used)
			return 0;
	} while (!__atomic_compare_exchange_n(end, &used, used + size, false,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	return used;
}

static bool sealed(const struct vunwind_names *names)
{
	return __atomic_load_n(&names->sealed, __ATOMIC_RELAXED);
}

static size_t symbols_left(const struct vunwind_names *names)
{
	size_t used = __atomic_load_n(&names->header->sections[SEC_SYMTAB].sh_size,
				      __ATOMIC_RELAXED) / sizeof(Elf64_Sym);

	return used < names->nr_symbols ? names->nr_symbols - used : 0;
}

static size_t count_digits(uint32_t number)
{
	size_t digits = 1;

	while (number /= 10)
		digits++;
	return digits;
}

static size_t escape(char *out, size_t room, const char *text, size_t len)
{
	return vunwind_names_escape(out, room, (const unsigned char *)text, len);
}

/* Writes "FIRST_LINE:FILE" into @room bytes. */
static void write_source(char *out, size_t room, const struct vunwind_function *function)
{
	size_t digits = count_digits(function->first_line);
	uint32_t rest = function->first_line;

	for (size_t i = digits; i--; rest /= 10)
		out[i] = (char)('0' + rest % 10);
	out[digits] = ':';
	escape(out + digits + 1, room - digits - 1, function->file, function->file_len);
}

/*
 * Adds the name, and after it the source or an empty string. Returns the name's
 * offset, or 0. Sets *@nr_lines to 0 if the source did not fit.
 */
static size_t add_strings(struct vunwind_names *names, const struct vunwind_function *function,
			  uint32_t *nr_lines)
{
	uint64_t *end = &names->header->sections[SEC_STRTAB].sh_size;
	size_t name_len = escape(NULL, 0, function->name, function->name_len);
	size_t capacity = names->size - names->strtab;
	char *strings = (char *)names->header + names->strtab;
	size_t at = 0, source_len = 0;

	if (function->file_len || function->nr_lines) {
		source_len = count_digits(function->first_line) + 1 +
			     escape(NULL, 0, function->file, function->file_len);
		at = grow(end, name_len + source_len + 2,
			  capacity - symbols_left(names) * NAMES_AVERAGE_NAME);
	}
	if (at) {
		write_source(strings + at + name_len + 1, source_len, function);
	} else {
		*nr_lines = 0;
		at = grow(end, name_len + 2, capacity);
	}
	if (at)
		escape(strings + at, name_len, function->name, function->name_len);
	return at;
}

/* Returns the symbol's value, or 0. Sets *@nr_lines to 0 if they did not fit. */
static size_t add_text(struct vunwind_names *names, uint32_t *nr_lines)
{
	uint64_t *end = &names->header->text_end;
	size_t at = grow(end, NAMES_BARE_SIZE + *nr_lines,
			 names->symtab - names->nr_symbols * NAMES_BARE_SIZE);

	if (at)
		return at;
	*nr_lines = 0;
	return grow(end, NAMES_BARE_SIZE, names->symtab);
}

uint32_t vunwind_names_append(struct vunwind_names *names,
			      const struct vunwind_function *function, uint64_t hash)
{
	uint32_t nr_lines = function->nr_lines;
	size_t string, value, at, number;
	Elf64_Sym *symbol;

	if (sealed(names) || !symbols_left(names))
		return 0;
	string = add_strings(names, function, &nr_lines);
	value = string ? add_text(names, &nr_lines) : 0;
	at = value ? grow(&names->header->sections[SEC_SYMTAB].sh_size, sizeof(*symbol),
			  names->strtab - names->symtab) : 0;
	if (!at)
		return 0;

	symbol = (Elf64_Sym *)((char *)names->header + names->symtab + at);
	symbol->st_name = string;
	symbol->st_value = value;
	symbol->st_size = NAMES_BARE_SIZE + nr_lines;
	symbol->st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
	/* A reader of the file passes over a symbol until it has a section. */
	__atomic_store_n(&symbol->st_shndx, SEC_TEXT, __ATOMIC_RELEASE);

	number = at / sizeof(*symbol);
	names->entries[number] = (struct names_entry) { hash, value - NAMES_TEXT, nr_lines };

	/* Pairs with the fence in finish(): the tidied file has this symbol, or nobody uses it. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return sealed(names) ? 0 : number;
}
