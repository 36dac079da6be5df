/* SPDX-License-Identifier: GPL-2.0 */
/* Symbols that come as lines of text. */
#ifndef VUNWIND_LISTINGS_H
#define VUNWIND_LISTINGS_H

#include "symbols/build-id.h"
#include "symbols/symtab.h"

void read_jit_map(const char *path, struct symtab *symtab);

/*
 * From the running kernel if that is the one, or else from the cache. They are
 * moved so that @anchor is at @address, unless that is 0. False if there are none.
 */
bool read_kallsyms(const struct build_id *id, const char *anchor, u64 address,
		   struct symtab *symtab);

#endif /* VUNWIND_LISTINGS_H */
