/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

/* What perf record --call-graph dwarf asks for: x0 to x30, sp and pc. */
#define DWARF_REGS	0x1ffffffffULL
/* A frame-pointer walk passes libc, but skips the leaf's caller. */
#define FP_UNSEEN	1
/* Where make leaves the programs. */
#define BUILD		"build/arm64"
/* In /proc/interrupts. */
#define IRQ_WORK_LINE	"IPI5:"

#endif
