/* SPDX-License-Identifier: GPL-2.0 */
/* An object's symbols, from whatever source: add them all, finish, and look up. */
#ifndef VUNWIND_SYMTAB_H
#define VUNWIND_SYMTAB_H

#include "base/base.h"

struct symbol {
	/* It must last as long as the table: see symtab_keep(). */
	const char *name;
	u64 start;
	/* Without @sized, the next symbol may end it sooner. */
	u64 end;
	bool sized;
	bool weak;
	bool global;
	/* It replaces any that was added before at the same address. */
	bool overrides;
};

struct symtab *symtab_new(void);
const char *symtab_keep(struct symtab *symtab, const char *name);
void symtab_add(struct symtab *symtab, const struct symbol *symbol);
void symtab_finish(struct symtab *symtab);
const char *symtab_find(const struct symtab *symtab, u64 address);

#endif /* VUNWIND_SYMTAB_H */
