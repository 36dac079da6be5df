/* SPDX-License-Identifier: GPL-2.0 */
/* The managed runtimes in a process, and whether their frames will have names. */
#ifndef VUNWIND_CHECK_RUNTIME_H
#define VUNWIND_CHECK_RUNTIME_H

#include <libelf.h>
#include <stdbool.h>
#include <sys/types.h>

/* Sets of known runtimes: those that are mapped, whose adapter is, and whose names are. */
struct runtimes {
	unsigned int present;
	unsigned int adapted;
	unsigned int started;
};

/* Takes an object that the process has mapped as @path. */
void runtimes_add(struct runtimes *runtimes, Elf *elf, const char *path);

/* No adapter starts on a kernel without @upcalls. */
void runtimes_print(const struct runtimes *runtimes, pid_t pid, bool upcalls);

#endif /* VUNWIND_CHECK_RUNTIME_H */
