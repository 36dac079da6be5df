/* SPDX-License-Identifier: GPL-2.0 */
/* Which processes there are, and how they are related. */
#ifndef VUNWIND_PROCESSES_H
#define VUNWIND_PROCESSES_H

#include "base/base.h"

struct running {
	u32 pid, parent;
	/* In nanoseconds since boot, to a hundredth of a second. */
	u64 born;
	/* Where its first stack starts, which changes as it calls exec. */
	u64 stack;
};

/* Returns false if there is no such process, or it is a thread of the kernel. */
bool running_read(struct running *process, u32 pid);

/* In nanoseconds. */
u64 running_age(const struct running *process);

/* An array of struct running, the oldest first. */
GArray *running_list(void);

/* @path is from the root of the hierarchy. A cgroup has what those under it have. */
bool running_in_cgroup(u32 pid, const char *path);

/* Appends to @pids, an array of u32, the workers of each: children that run the same program. */
void add_workers(GArray *pids);

#endif /* VUNWIND_PROCESSES_H */
