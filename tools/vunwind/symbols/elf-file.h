/* SPDX-License-Identifier: GPL-2.0 */
/* One ELF object, with whatever debug information there is for it. */
#ifndef VUNWIND_ELF_FILE_H
#define VUNWIND_ELF_FILE_H

#include <elfutils/libdwfl.h>

#include "symbols/build-id.h"
#include "symbols/symtab.h"

/*
 * Finds the build @id: at @path, in perf's cache, or through debuginfod. A
 * runtime's file, which is @managed, may still change and has no other parts.
 */
struct elf_file *elf_file_open(const char *path, const struct build_id *id, bool managed);

/* Only the first two of those places. Gives a descriptor, or -1. */
int elf_file_find(const char *path, const struct build_id *id);

/* Addresses, here and below, are those that the object was linked for. */
bool elf_file_address(const struct elf_file *file, u64 offset, u64 *address);
void elf_file_symbols(struct elf_file *file, struct symtab *symtab);

Elf *elf_file_elf(const struct elf_file *file);

/* NULL if there is none. Its addresses are the object's plus @shift. */
Dwarf *elf_file_dwarf(struct elf_file *file, u64 *shift);

#endif /* VUNWIND_ELF_FILE_H */
