// SPDX-License-Identifier: MIT
/*
 * Interning a name. This runs in callbacks, in any number of threads and forked
 * processes at once, and can be abandoned at any instruction.
 *
 * A new name is added to the file, and then published by one store to a bucket.
 * Two threads may both add a name; then two symbols bear it.
 *
 * Names are told apart by a 64-bit hash alone, which spares every sample the
 * escaping and the comparison. In a full table of the default size, the chance
 * that any two collide is 3e-11.
 */
#include "names.h"

#define GOLDEN		0x9e3779b97f4a7c15ULL
/* The lines that one symbol has, of a function whose span is of no use. */
#define CHUNK_LINES	128

struct unaligned_word {
	uint64_t value;
} __attribute__((packed, may_alias));

static uint64_t mix(uint64_t hash, uint64_t word)
{
	unsigned __int128 product = (unsigned __int128)(hash ^ word) * GOLDEN;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t hash_text(uint64_t hash, const char *text, size_t len)
{
	uint64_t tail = 0;
	size_t i;

	if (len > VUNWIND_NAME_MAX)
		len = VUNWIND_NAME_MAX + 1;
	hash = mix(hash, len);
	for (i = 0; i + 8 <= len; i += 8)
		hash = mix(hash, ((const struct unaligned_word *)(text + i))->value);
	for (; i < len; i++)
		tail = tail << 8 | (unsigned char)text[i];
	return mix(hash, tail);
}

static uint64_t hash_function(const struct vunwind_function *function)
{
	uint64_t hash = hash_text(GOLDEN, function->name, function->name_len);

	hash = hash_text(hash, function->file, function->file_len);
	return mix(mix(hash, (uint64_t)function->first_line << 32 | function->nr_lines), GOLDEN);
}

/* Returns the function's symbol, or 0 if the table is full or sealed. */
static uint32_t find_or_add(struct vunwind_names *names, const struct vunwind_function *function)
{
	uint64_t hash = hash_function(function);
	uint32_t added = 0;

	for (size_t probe = 0; probe < names->nr_buckets; probe++) {
		uint32_t *bucket = &names->buckets[(hash + probe) & (names->nr_buckets - 1)];
		/* Pairs with the release below, which follows the store of the entry. */
		uint32_t found = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);

		if (!found) {
			if (!added)
				added = vunwind_names_append(names, function, hash);
			if (!added)
				return 0;
			if (__atomic_compare_exchange_n(bucket, &found, added, false,
							__ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
				return added;
		}
		if (found < names->nr_symbols && names->entries[found].hash == hash)
			return found;
	}
	return 0;
}

/* Leaves at most VUNWIND_LINES_MAX lines, none of them 0 or past the last number. */
static void limit_span(struct vunwind_function *function)
{
	if (!function->first_line) {
		function->first_line = 1;
		function->nr_lines -= !!function->nr_lines;
	}
	if (function->nr_lines > VUNWIND_LINES_MAX)
		function->nr_lines = VUNWIND_LINES_MAX;
	if (function->nr_lines > -function->first_line)
		function->nr_lines = -function->first_line;
}

bool vunwind_names_place(struct vunwind_names *names, struct place *place,
			 const struct vunwind_function *function)
{
	struct vunwind_function limited = *function;
	uint32_t symbol;

	limit_span(&limited);
	symbol = find_or_add(names, &limited);
	*place = (struct place) {};
	if (!symbol)
		return false;
	/* Past the symbol's start, as some viewers take 1 from a return address. */
	place->address = (uintptr_t)names->text + names->entries[symbol].offset + 1;
	place->first_line = limited.first_line;
	place->nr_lines = names->entries[symbol].nr_lines;
	return true;
}

uint64_t vunwind_names_intern_function(struct vunwind_names *names,
				       const struct vunwind_function *function)
{
	struct place place;

	vunwind_names_place(names, &place, function);
	return place.address;
}

uint64_t vunwind_names_intern(struct vunwind_names *names, const char *name, size_t len)
{
	struct vunwind_function function = { .name = name, .name_len = len };

	return vunwind_names_intern_function(names, &function);
}

/* Chunks count from the function's start, so that a short function has only one. */
static void choose_chunk(struct vunwind_function *function, uint32_t line)
{
	uint32_t start = line < function->first_line ? 1 : function->first_line;

	function->first_line = line - (line - start) % CHUNK_LINES;
	function->nr_lines = CHUNK_LINES;
}

uint64_t vunwind_names_intern_line(struct vunwind_names *names,
				   const struct vunwind_function *function, uint32_t line)
{
	struct vunwind_function part = *function;
	struct place place;

	limit_span(&part);
	if (line && line - part.first_line >= part.nr_lines)
		choose_chunk(&part, line);
	else if (!part.nr_lines && function->first_line)
		choose_chunk(&part, part.first_line);
	vunwind_names_place(names, &place, &part);
	return place_address(&place, line);
}
