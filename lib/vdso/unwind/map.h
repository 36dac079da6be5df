/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the walker knows of the address space: which memory may be read, and which is
 * code. An entry is void while its end is 0.
 */
#ifndef _VDSO_UNWIND_MAP_H
#define _VDSO_UNWIND_MAP_H

#include "eh-frame.h"
#include "reader.h"
#include "state.h"

#pragma GCC visibility push(hidden)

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

#define VUNWIND_NR_DATA		32
#define VUNWIND_NR_CODE		48

/**
 * struct vunwind_maps - the kernel's answers so far, in the head of the cache
 * @last_code: the entry of @code that was used last
 * @nr_code: how many entries have ever been put in @code
 * @nr_data: likewise for @data
 * @two_tables: some entry of @code has had sframe_first
 * @data: readable mappings
 * @code: executable mappings
 */
struct vunwind_maps {
	u32 last_code;
	u32 nr_code;
	u32 nr_data;
	u32 two_tables;
	struct vunwind_range data[VUNWIND_NR_DATA];
	struct vunwind_code code[VUNWIND_NR_CODE];
};

static __always_inline struct vunwind_maps *vunwind_maps_of(const struct vunwind_walk *walk)
{
	return (struct vunwind_maps *)((char *)walk->cache + VUNWIND_MAPS_OFFSET);
}

/* Asks the kernel for a mapping. The answer lasts until the next question. */
const struct vunwind_map *vunwind_ask(struct vunwind_walk *walk, unsigned long service, u64 addr);

static __always_inline const struct vunwind_map *vunwind_lookup(struct vunwind_walk *walk, u64 addr)
{
	return vunwind_ask(walk, VUNWIND_SERVICE_LOOKUP, addr);
}

bool vunwind_find_readable(struct vunwind_walk *walk, u64 addr, u64 len);

/*
 * Whether reading @len bytes at @addr is harmless. It can still fault. If they
 * lie in one mapping, the walk's data_start and data_end then describe it.
 */
static __always_inline bool vunwind_readable(struct vunwind_walk *walk, u64 addr, u64 len)
{
	return likely(vunwind_within(addr, len, walk->data_start, walk->data_end)) ||
	       vunwind_find_readable(walk, addr, len);
}

/* Loads the word at @addr, if that is harmless. */
static __always_inline bool vunwind_read_word(struct vunwind_walk *walk, u64 addr, u64 *value)
{
	if (!vunwind_readable(walk, addr, 8))
		return false;
	*value = vunwind_u64(addr);
	return true;
}

/* The same for a return address. */
static __always_inline bool vunwind_read_return(struct vunwind_walk *walk, u64 addr, u64 *ret)
{
	if (!vunwind_read_word(walk, addr, ret))
		return false;
	*ret = vunwind_strip(walk->slot, *ret);
	return true;
}

/* The executable mapping at @addr, or NULL. A later call may reuse the entry. */
struct vunwind_code *vunwind_code_at(struct vunwind_walk *walk, u64 addr);

/* Forgets the mappings that may have gone without a change of generation. */
void vunwind_forget_hints(struct vunwind_walk *walk);

/* Forgets the code mappings that overlap @gone. */
void vunwind_maps_forget(struct vunwind_walk *walk, struct vunwind_range gone);

/* Forgets every mapping. */
void vunwind_maps_reset(struct vunwind_walk *walk);

/* Runs @fn(@arg), which reads the program's stack or data. Returns a reason if it faulted. */
int vunwind_attempt(struct vunwind_walk *walk, void (*fn)(void *), void *arg);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_MAP_H */
