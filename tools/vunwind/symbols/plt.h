/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VUNWIND_PLT_H
#define VUNWIND_PLT_H

#include <gelf.h>

#include "symbols/symtab.h"

/* Adds NAME@plt for each of the linker's stubs, which have no symbols. */
void plt_symbols(Elf *elf, struct symtab *symtab);

#endif /* VUNWIND_PLT_H */
