/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that an ELF file names. */
#ifndef VUNWIND_CHECK_SYMBOLS_H
#define VUNWIND_CHECK_SYMBOLS_H

#include <libelf.h>
#include <stdbool.h>

struct symbol {
	Elf64_Addr start;
	Elf64_Xword size;
	const char *name;
};

/* By address. The names last as long as the Elf. */
struct symbols {
	struct symbol *list;
	size_t nr;
};

void symbols_read(struct symbols *symbols, Elf *elf);
void symbols_free(struct symbols *symbols);

/* The function that holds @addr, or NULL. */
const struct symbol *symbols_find(const struct symbols *symbols, Elf64_Addr addr);

bool symbols_have(const struct symbols *symbols, const char *name);

#endif /* VUNWIND_CHECK_SYMBOLS_H */
