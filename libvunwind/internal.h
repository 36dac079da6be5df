/* SPDX-License-Identifier: MIT */
/* What the adapters, which link the library statically, know beyond vunwind.h. */
#ifndef VUNWIND_INTERNAL_H
#define VUNWIND_INTERNAL_H

#include <stdbool.h>

#include "vunwind.h"

#define MEMO_SET_BITS		13
#define MEMO_WAYS		2

/* @check is the hash xor @address, so that halves of two entries match no hash. */
struct memo_entry {
	uint64_t check;
	uint64_t address;
};

struct memo {
	struct memo_entry sets[1 << MEMO_SET_BITS][MEMO_WAYS];
	/* A counter from which each process can take a salt for its hashes. */
	uint64_t tickets;
};

/* It is the first member of struct vunwind_names. */
static inline struct memo *memo_of(struct vunwind_names *names)
{
	return *(struct memo **)names;
}

/* An interned function: its address with no line, and the lines that it has room for. */
struct place {
	uint64_t address;
	uint32_t first_line;
	uint32_t nr_lines;
};

/* A line of 0, or one outside the span, shows none. */
static inline uint64_t place_address(const struct place *place, uint32_t line)
{
	uint32_t index = line - place->first_line;

	return index < place->nr_lines ? place->address + 1 + index : place->address;
}

/* Returns false, and zeroes @place, if the table is full. */
bool vunwind_names_place(struct vunwind_names *names, struct place *place,
			 const struct vunwind_function *function);

/* Adds a frame, or for an @address of 0 the marker of a full table. */
int vunwind_emit_interned(struct unwind_upcall_context *ctx, uint64_t address);

#endif /* VUNWIND_INTERNAL_H */
