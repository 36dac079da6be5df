/* SPDX-License-Identifier: GPL-2.0 */
/* A profile's nodes from the root outwards, with siblings in the order of their names. */
#ifndef VUNWIND_TREE_H
#define VUNWIND_TREE_H

#include "profile/profile.h"

struct visit {
	u32 node;
	/* 0 for ROOT. */
	u32 depth;
	/* Amounts: of the profile, and of its baseline if it has one. */
	u64 self[2], total[2];
	/* Where it starts, in a flame graph that is as wide as both together. */
	u64 before;
};

/* A node's callees are visited only if @visitor gives true. */
void tree_walk(const struct profile *profile, bool (*visitor)(const struct visit *, void *),
	       void *arg);

#endif /* VUNWIND_TREE_H */
