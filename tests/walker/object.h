/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Libraries made byte by byte, so that a test decides where each part lies and
 * what each table says. A library has one function, which calls its argument.
 */
#ifndef WALKER_OBJECT_H
#define WALKER_OBJECT_H

#include <elf.h>

#include "process.h"

/* The function's true CFA at its call, from sp. It has saved rbx and cleared it. */
#define OBJECT_CFA	48
/* A table with this CFA takes the function's second argument for the return address. */
#define OBJECT_BAD_CFA	16
/* From the function's start to the end of its call. */
#define OBJECT_CALL_END	9

typedef void object_fn(void (*callee)(void), u64 filler);

/* Where something is in the file, and where in memory. */
struct place {
	u64 offset;
	u64 vaddr;
};

struct load {
	struct place at;
	u64 size;
	u32 flags;
};

/**
 * struct object - a library
 * @loads: its segments, and one without flags. By default three, of a page each.
 * @function: where the function is; by default at the start of the second segment
 * @tables: where the tables start; by default at the start of the third
 * @headers: the file offset of the program headers; by default just after the ELF header
 * @eh_cfa: the CFA that .eh_frame gives the function; 0 for no such table
 * @eh_root: .eh_frame calls the function outermost
 * @no_eh_header: no program header leads to .eh_frame
 * @others: how many more FDEs come first, for 16 bytes each after the function.
 *	Every other one is for a place just after the function, as for cold code.
 * @sframe_version: 2 or 3; 0 for no SFrame
 * @sframe_cfa: the CFA that it gives the function; 0 for a hole
 * @sframe_blank: the section is all zeros
 */
struct object {
	struct load loads[6];
	struct place function;
	struct place tables;
	u64 headers;
	u8 eh_cfa;
	bool eh_root;
	bool no_eh_header;
	u32 others;
	u8 sframe_version;
	u8 sframe_cfa;
	bool sframe_blank;
};

/* Writes the file, maps it as a loader would, and returns the function. */
object_fn *object_load(struct object object);

/* Puts a copy in the place of @size bytes of code at @start, which keeps its address. */
void object_move(void *start, size_t size, int prot);

#endif /* WALKER_OBJECT_H */
