/* SPDX-License-Identifier: MIT */
/*
 * Reading the process that is being described. Not for callbacks.
 *
 * In the preload that is this process, and a read is a plain load: see self.c.
 * In the tool it is another, which is running and may hold anything, so that any
 * read may fail and any list may be a cycle.
 */
#ifndef VUNWIND_TARGET_H
#define VUNWIND_TARGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Fails for a null pointer, and for a field of one, in the preload too. */
bool target_read(void *to, uint64_t addr, size_t len);

/* An entry of the auxiliary vector, or 0. AT_RANDOM points into the first thread's stack. */
uint64_t target_auxv(uint64_t type);

/* These two return 0 on failure. */
uint64_t target_word(uint64_t addr);
int32_t target_int(uint64_t addr);

/* Returns false if the string cannot be read or does not fit. @to is a string either way. */
bool target_string(char *to, size_t size, uint64_t addr);

/* Whether the string at @addr is @text. */
bool target_equals(uint64_t addr, const char *text);

#endif /* VUNWIND_TARGET_H */
