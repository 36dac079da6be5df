/* SPDX-License-Identifier: GPL-2.0 */
/* The managed runtimes in a process, and whether their frames will have names. */
#ifndef VUNWIND_CHECK_RUNTIME_H
#define VUNWIND_CHECK_RUNTIME_H

#include <libelf.h>
#include <stdbool.h>
#include <sys/types.h>

/* The set of the known runtimes that are mapped. */
struct runtimes {
	unsigned int present;
};

/* Takes an object that the process has mapped. */
void runtimes_add(struct runtimes *runtimes, Elf *elf);

/* No adapter starts on a kernel without @upcalls. */
void runtimes_print(const struct runtimes *runtimes, pid_t pid, bool upcalls);

#endif /* VUNWIND_CHECK_RUNTIME_H */
