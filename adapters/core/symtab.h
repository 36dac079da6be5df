/* SPDX-License-Identifier: MIT */
/* A copy of a file's symbol table. Not for callbacks. */
#ifndef VUNWIND_FILE_SYMBOLS_H
#define VUNWIND_FILE_SYMBOLS_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

/**
 * struct file_symbols - the symbols, and their names after them
 * @symbols: NULL if the file has none
 * @nr_symbols: how many there are
 * @strings_size: the length of the names
 */
struct file_symbols {
	Elf64_Sym *symbols;
	size_t nr_symbols;
	size_t strings_size;
};

/* The table is empty if @fd is negative, or has none. */
void file_symbols_read(struct file_symbols *symtab, int fd);
void file_symbols_free(struct file_symbols *symtab);

/* Finds a symbol that is defined, with this STT_* type. */
bool file_symbols_find(const struct file_symbols *symtab, const char *name, int type,
		       Elf64_Sym *symbol);

#endif /* VUNWIND_FILE_SYMBOLS_H */
