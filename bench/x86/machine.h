/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

/* What perf record --call-graph dwarf asks for: no segment registers. */
#define DWARF_REGS	0xff0fffULL
/* A frame-pointer walk stops in libc, before these outermost frames. */
#define FP_UNSEEN	2
/* Where make leaves the programs. */
#define BUILD		"build"
/* In /proc/interrupts. */
#define IRQ_WORK_LINE	"IWI:"

#endif
