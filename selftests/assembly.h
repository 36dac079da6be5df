/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests define in assembly, or get from the linker or the C library. */
#ifndef SELFTESTS_UNWIND_UPCALL_ASSEMBLY_H
#define SELFTESTS_UNWIND_UPCALL_ASSEMBLY_H

#include <linux/types.h>
#include <stddef.h>

extern const char __executable_start[], etext[], __GNU_EH_FRAME_HDR[];
extern const ptrdiff_t __rseq_offset;
#pragma weak __rseq_offset

/* What glibc registers rseq with. */
#define RSEQ_SIGNATURE	0x53053053

/* debugger_test.c */
void stepped(void *unused);
extern const __u64 steps[], steps_end[];
/* registers_test.c */
void probe(void);
/* uprobe_test.c */
long triple(long x);

#endif
