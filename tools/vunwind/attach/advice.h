/* SPDX-License-Identifier: GPL-2.0 */
/* What the adapters make of a process, for "vunwind check". It attaches nothing. */
#ifndef VUNWIND_ADVICE_H
#define VUNWIND_ADVICE_H

#include <stdbool.h>

/*
 * Prints a paragraph for each runtime that an adapter finds. No adapter starts on
 * a kernel without @upcalls. Returns NULL, or why the process cannot be examined.
 */
const char *advise_on_runtimes(unsigned int pid, bool upcalls);

/* Whether the adapter of this name found one. */
bool adapter_was_found(const char *name);

bool adapter_exists(const char *name);

void print_unadapted(const char *title, const char *advice);

#endif /* VUNWIND_ADVICE_H */
