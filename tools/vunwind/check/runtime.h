/* SPDX-License-Identifier: GPL-2.0 */
/* The managed runtimes in a process, and whether their frames will have names. */
#ifndef VUNWIND_CHECK_RUNTIME_H
#define VUNWIND_CHECK_RUNTIME_H

#include <libelf.h>
#include <sys/types.h>

/* Sets of known runtimes: those that are mapped, and those whose adapter is. */
struct runtimes {
	unsigned int present;
	unsigned int adapted;
};

/* Takes an object that the process has mapped as @path. */
void runtimes_add(struct runtimes *runtimes, Elf *elf, const char *path);

void runtimes_print(const struct runtimes *runtimes, pid_t pid);

#endif /* VUNWIND_CHECK_RUNTIME_H */
