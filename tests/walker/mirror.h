/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stopped process's memory, for a walker that runs in this one. Each page is copied
 * to the same address here when the walker faults on it.
 */
#ifndef WALKER_MIRROR_H
#define WALKER_MIRROR_H

#include <sys/types.h>

#include "process.h"

/* Shows the process that has thread @tid. Returns its generation. */
u64 mirror_open(pid_t tid);

/* Call this when it has run, and mirror_open() instead if its mappings may have changed. */
void mirror_update(void);

#endif /* WALKER_MIRROR_H */
