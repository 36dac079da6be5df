/* SPDX-License-Identifier: GPL-2.0 */
/* The mappings of a process that is running, and their files, wherever its root is. */
#ifndef VUNWIND_MAPS_H
#define VUNWIND_MAPS_H

#include <sys/types.h>

#include "base/base.h"

struct space;

struct map_line {
	u64 start, end, offset;
	dev_t device;
	u64 inode;
	bool executable;
	/* As the process knows it. Empty for anonymous memory. */
	const char *path;
};

/* An array of struct map_line, as the thread @tid has them. It is empty if they cannot be had. */
GArray *maps_read(u32 tid);

/* A descriptor of the very file that is mapped, or -1. It stays open, and is shared. */
int maps_open(u32 tid, const struct map_line *line);

/* The same, but the descriptor is the caller's. */
int maps_open_own(u32 tid, const struct map_line *line);

/* Whether the file's server does not answer, so that its pages may never come. */
bool maps_stuck(u32 tid, const struct map_line *line);

/* The code among them. Where @earlier has other code, the object is NULL. */
struct space *maps_space(u32 tid, const struct space *earlier);

#endif /* VUNWIND_MAPS_H */
