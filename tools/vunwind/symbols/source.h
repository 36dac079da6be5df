/* SPDX-License-Identifier: GPL-2.0 */
/* What an object's DWARF adds to its symbols: inlined functions, files and lines. */
#ifndef VUNWIND_SOURCE_H
#define VUNWIND_SOURCE_H

#include "symbols/elf-file.h"
#include "symbols/object.h"

struct source *source_open(struct elf_file *file);

/* As object_describe(), once the first place has the symbol's name. */
unsigned int source_describe(struct source *source, u64 address, unsigned int want,
			     struct place places[MAX_PLACES]);

#endif /* VUNWIND_SOURCE_H */
