/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code that a process has mapped. NULL is an empty space. A space is shared,
 * as after fork(), until one of its holders changes it.
 */
#ifndef VUNWIND_SPACE_H
#define VUNWIND_SPACE_H

#include "symbols/object.h"

struct mapping {
	u64 start, end;
	/* Of @start, in the object. */
	u64 offset;
	struct object *object;
};

struct space *space_get(struct space *space);
void space_put(struct space *space);

/* It replaces what it overlaps. */
void space_map(struct space **space, const struct mapping *mapping);

const struct mapping *space_find(const struct space *space, u64 address);

#endif /* VUNWIND_SPACE_H */
