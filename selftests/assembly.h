/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests define in assembly, or get from the linker or the C library. */
#ifndef SELFTESTS_UNWIND_UPCALL_ASSEMBLY_H
#define SELFTESTS_UNWIND_UPCALL_ASSEMBLY_H

#include "helpers.h"

extern const char __executable_start[], etext[], __GNU_EH_FRAME_HDR[];
extern const ptrdiff_t __rseq_offset;
#pragma weak __rseq_offset

/* The rest is in each architecture's code.c, but for run_probe() in its state.c. */

struct rseq;

void run_probe(void);

/* Two frames with a frame pointer and no table, above call_getppid(). */
void bare_outer(void *unused);
DECLARE_FRAME(bare);

/*
 * Two frames without tables, above trigger(). One is found by sp, and its caller
 * by the fp that it leaves alone.
 */
void without_tables(void *unused);

/* Saves the frame pointer, as its table says, and calls trigger() with none. */
void clobber_fp(void);

/* Its first instruction is not one that uprobes emulate: it is stepped out of line. */
long triple(long x);

/* A loop with each kind of event and a getpid(), and where the steps after that stop. */
void stepped(void *unused);
extern const __u64 steps[], steps_end[];

/* Adds one on @cpu, with a breakpoint, a fault and a loop between load and store. */
bool try_increment(struct rseq *rseq, __u32 cpu, long *counter);

/* Writes at most 64 bytes: a function with a frame pointer that calls @callee. */
void write_call(char *to, void (*callee)(void *), bool derivable);

/* Raises one of the NR_TRAPS kinds of exception that are the architecture's own. */
void raise_trap(unsigned int nth);

#endif
