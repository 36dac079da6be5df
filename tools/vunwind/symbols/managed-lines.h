/* SPDX-License-Identifier: GPL-2.0 */
/* The files and lines in a runtime's names file. See docs/runtimes/names.md. */
#ifndef VUNWIND_MANAGED_LINES_H
#define VUNWIND_MANAGED_LINES_H

#include <libelf.h>

#include "symbols/object.h"

/* NULL if @elf is no names file, or of a version without lines. It must stay open. */
struct managed_lines *managed_lines_open(Elf *elf);

/* Sets the file and the line of @place, as far as they are known. */
void managed_lines_find(const struct managed_lines *lines, u64 address, struct place *place);

#endif /* VUNWIND_MANAGED_LINES_H */
