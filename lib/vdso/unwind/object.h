/* SPDX-License-Identifier: GPL-2.0 */
/* An object's tables. */
#ifndef _VDSO_UNWIND_OBJECT_H
#define _VDSO_UNWIND_OBJECT_H

#include "map.h"
#include "row.h"

#pragma GCC visibility push(hidden)

/*
 * Finds the tables of @code, if it is an object's or a copy of one's. Returns false
 * if that will take another walk. May fault.
 */
bool vunwind_object_scan(struct vunwind_walk *walk, struct vunwind_code *code);

static __always_inline bool vunwind_object_open(struct vunwind_walk *walk,
						struct vunwind_code *code)
{
	return likely(code->opened) || vunwind_object_scan(walk, code);
}

/* Whether a lookup that failed for @reason may succeed in a later walk. */
static __always_inline bool vunwind_is_passing(int reason)
{
	return reason == UNWIND_UPCALL_NOT_RESIDENT || reason == UNWIND_UPCALL_TIMEOUT;
}

/* As vunwind_object_open(), but it recovers. Returns 0 or a passing reason. */
int vunwind_object_try_open(struct vunwind_walk *walk, struct vunwind_code *code);

/* Finds @pc in the best table of @code, which is open, that covers it. Returns a reason. */
int vunwind_object_find(struct vunwind_walk *walk, struct vunwind_code *code,
			u64 pc, struct vunwind_row *row);

/* The same in .eh_frame alone. */
int vunwind_object_find_eh(struct vunwind_walk *walk, struct vunwind_code *code,
			   u64 pc, struct vunwind_row *row);

/* The same in SFrame alone, which @code must have. This one may fault. */
int vunwind_object_find_sframe(const struct vunwind_code *code, u64 pc, struct vunwind_row *row);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_OBJECT_H */
