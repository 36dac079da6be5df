/* SPDX-License-Identifier: MIT */
/* A copy of a file's symbol table. Not for callbacks. */
#ifndef VUNWIND_SYMTAB_H
#define VUNWIND_SYMTAB_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

/**
 * struct symtab - the symbols, and their names after them
 * @symbols: NULL if the file has none
 * @nr_symbols: how many there are
 * @strings_size: the length of the names
 */
struct symtab {
	Elf64_Sym *symbols;
	size_t nr_symbols;
	size_t strings_size;
};

/* The table is empty if @fd is negative, or has none. */
void symtab_read(struct symtab *symtab, int fd);
void symtab_free(struct symtab *symtab);

/* Finds a symbol that is defined, with this STT_* type. */
bool symtab_find(const struct symtab *symtab, const char *name, int type, Elf64_Sym *symbol);

#endif /* VUNWIND_SYMTAB_H */
