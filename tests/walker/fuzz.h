/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A made-up process for the fuzzers. Its mappings are heap blocks of exactly
 * their size and no fault is caught, so any read outside them is a finding.
 */
#ifndef WALKER_FUZZ_H
#define WALKER_FUZZ_H

#include <stdlib.h>

#include "unwind/row.h"
#include "unwind/walk.h"

#define FUZZ_STACK_WORDS	128

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Starts a new generation, whose only mapping is the stack, in fuzz_stack. */
struct vunwind_slot *fuzz_begin(void);
extern u64 *fuzz_stack;

/* Adds a mapping. */
void fuzz_map(const struct vunwind_map *map);

/* Cuts short the innermost vunwind_try(), as the kernel does for a VUNWIND_CAUSE_*. */
void fuzz_abandon(int cause) __attribute__((noreturn));

/* Checks what a decoder promises of @row, then uses it in each way. */
void fuzz_use_row(const struct vunwind_row *row, u64 pc);

#define fuzz_assert(condition)	((condition) ? (void)0 : abort())

#endif /* WALKER_FUZZ_H */
