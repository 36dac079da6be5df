/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the walker knows of the address space: which memory may be read, which
 * is code, and where the tables for that code are.
 */
#ifndef _VDSO_VUNWIND_MAP_H
#define _VDSO_VUNWIND_MAP_H

#include "vunwind-brief.h"

#pragma GCC visibility push(hidden)

/* No user address is this high, with five levels of page tables either. */
#define VUNWIND_USER_END	(1ULL << 56)
#define VUNWIND_PAGE_SIZE	4096ULL

/* An entry in the cache is void while its end is 0. */
struct vunwind_range {
	u64 start;
	u64 end;
};

/**
 * struct vunwind_code - an executable mapping
 * @map: the kernel's answer. A copy of an object's code gains VUNWIND_MAP_OBJECT.
 * @opened: the fields below are final
 * @corrupt: a table is announced but unusable
 * @sframe_first: it has both tables, and its SFrame is of a version to be trusted
 * @searched: how many pages a search for .eh_frame has ruled out
 * @eh: its .eh_frame; the end is 0 without one
 * @sframe: its SFrame section, or 0
 * @sframe_size: an upper bound on the size of that
 */
struct vunwind_code {
	struct vunwind_map map;
	u32 opened;
	u16 corrupt;
	u16 sframe_first;
	u64 searched;
	struct vunwind_eh eh;
	u64 sframe;
	u64 sframe_size;
};

/* Asks the kernel for a mapping. The answer lasts until the next question. */
const struct vunwind_map *vunwind_ask(struct vunwind_walk *walk, unsigned long service, u64 addr);

static __always_inline const struct vunwind_map *vunwind_lookup(struct vunwind_walk *walk, u64 addr)
{
	return vunwind_ask(walk, VUNWIND_SERVICE_LOOKUP, addr);
}

bool vunwind_vet(struct vunwind_walk *walk, u64 addr, u64 len);

/*
 * Whether reading @len bytes at @addr is harmless. It can still fault. If they
 * lie in one mapping, the walk's data_start and data_end then describe it.
 */
static __always_inline bool vunwind_readable(struct vunwind_walk *walk, u64 addr, u64 len)
{
	return likely(vunwind_within(addr, len, walk->data_start, walk->data_end)) ||
	       vunwind_vet(walk, addr, len);
}

/* The executable mapping at @addr, or NULL. A later call may reuse the entry. */
struct vunwind_code *vunwind_code_at(struct vunwind_walk *walk, u64 addr);

/* Forgets the mappings that may have gone without a change of generation. */
void vunwind_forget_hints(struct vunwind_walk *walk);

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

/* The same, but it recovers. Returns 0 or a passing reason. */
int vunwind_object_try_open(struct vunwind_walk *walk, struct vunwind_code *code);

/* Finds @pc in the .eh_frame of @code, which has no sorted table. May fault. */
int vunwind_index_find(struct vunwind_walk *walk, const struct vunwind_code *code,
		       u64 pc, struct vunwind_row *row);

/* Finds @pc in the best table of @code, which is open, that covers it. Returns a reason. */
int vunwind_object_find(struct vunwind_walk *walk, struct vunwind_code *code,
			u64 pc, struct vunwind_row *row);

/* The same in .eh_frame alone. */
int vunwind_object_find_eh(struct vunwind_walk *walk, struct vunwind_code *code,
			   u64 pc, struct vunwind_row *row);

/* As vunwind_object_find() but as a span, if that is quick. May fault. */
bool vunwind_object_span(struct vunwind_walk *walk, struct vunwind_code *code, u64 pc,
			 struct vunwind_span *span);

/*
 * Gives @row, from SFrame, the other registers of @eh if they have the same CFA.
 * Returns whether the two agree on all that SFrame says.
 */
bool vunwind_row_complete(struct vunwind_row *row, const struct vunwind_row *eh);

#pragma GCC visibility pop

#endif /* _VDSO_VUNWIND_MAP_H */
