/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VUNWIND_CHECK_H
#define VUNWIND_CHECK_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

struct runtimes;

/* Prints what the kernel allows, for @pid or else the caller. True if upcalls. */
bool check_kernel(pid_t pid);

/*
 * Prints a report on the file open at @fd, and adds it to @runtimes unless that
 * is NULL. Returns NULL, or why it cannot.
 */
const char *check_object(int fd, const char *name, struct runtimes *runtimes);

/* Writes a name with its control characters in octal. */
void put_name(const char *name, FILE *out);

#endif /* VUNWIND_CHECK_H */
