/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Attachments that last only while this program needs them. However it ends, they
 * end with it. Nothing here fails: a runtime that gets no adapter gets one line.
 */
#ifndef VUNWIND_LEASE_H
#define VUNWIND_LEASE_H

#include "attach/processes.h"

void lease_process(u32 pid);

/*
 * Makes @processes, an array of struct running, the ones that have leases. It
 * examines only those that are new, have called exec or have loaded code.
 */
void leases_renew(const GArray *processes);

void leases_end(void);

/* Removes the names files of the leases that have ended, unless another profiler has them. */
void leases_remove_files(void);

#endif /* VUNWIND_LEASE_H */
