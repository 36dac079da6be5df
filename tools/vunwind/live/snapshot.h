/* SPDX-License-Identifier: GPL-2.0 */
/* Where each thread of a process is. They are asked one by one, and none is stopped or woken. */
#ifndef VUNWIND_SNAPSHOT_H
#define VUNWIND_SNAPSHOT_H

#include "profile/namer.h"

struct sighting {
	u32 tid;
	GQuark name;
	/* Such as "sleeping". */
	GQuark state;
	/* The system call that it is in, or 0. */
	GQuark call;
	/* As outcome_of(), or 0 if it has no user stack. */
	u32 outcome;
	/* Its user and kernel frames. */
	u32 node;
};

struct snapshot {
	u32 pid;
	GQuark name;
	/* Of struct sighting. */
	GArray *threads;
};

/* Returns false once it has said why it cannot. */
bool snapshot_take(struct snapshot *snapshot, u32 pid, struct namer *namer);

/* Whether this kernel gives stacks to us for @pid. If not, it says why. */
bool snapshot_allowed(u32 pid);

#endif /* VUNWIND_SNAPSHOT_H */
