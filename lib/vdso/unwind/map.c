// SPDX-License-Identifier: GPL-2.0
/*
 * Mappings, as the kernel describes them, and the cache of its answers.
 *
 * What it says of an object's code holds until it says that the code has gone. Other
 * mappings come and go unannounced, so a cached one is only a hint that reading there
 * is harmless: no device can have taken its place, and a read of a hole faults.
 * The cache is never the reason to refuse an address.
 */
#include "map.h"

_Static_assert(sizeof(struct vunwind_cache) <= VUNWIND_MAPS_OFFSET &&
	       VUNWIND_MAPS_OFFSET + sizeof(struct vunwind_maps) <= VUNWIND_INDEXES_OFFSET,
	       "the notes on mappings do not fit");

/* How many adjacent mappings one read may span. */
#define MAX_ADJACENT	16

const struct vunwind_map *vunwind_ask(struct vunwind_walk *walk, unsigned long service, u64 addr)
{
	if (addr < VUNWIND_PAGE_SIZE || addr >= VUNWIND_USER_END || vunwind_service(service, addr))
		return NULL;
	return &walk->slot->map;
}

/* Points the walk at the readable mapping that has @addr. */
static bool find_data(struct vunwind_walk *walk, u64 addr)
{
	struct vunwind_maps *maps = vunwind_maps_of(walk);
	u32 i, count = READ_ONCE(maps->nr_data);
	const struct vunwind_map *map;
	struct vunwind_range *range;

	/* Newest first: a stack that has grown is there twice. */
	for (i = 1; i <= vunwind_min(count, VUNWIND_NR_DATA); i++) {
		range = &maps->data[(count - i) % VUNWIND_NR_DATA];
		walk->data_start = READ_ONCE(range->start);
		walk->data_end = READ_ONCE(range->end);
		if (addr >= walk->data_start && addr < walk->data_end)
			return true;
	}

	map = vunwind_lookup(walk, addr);
	if (!map || !(map->flags & VUNWIND_MAP_READ))
		return false;
	walk->data_start = map->start;
	walk->data_end = map->end;

	range = &maps->data[count % VUNWIND_NR_DATA];
	WRITE_ONCE(range->end, 0);
	WRITE_ONCE(range->start, walk->data_start);
	WRITE_ONCE(range->end, walk->data_end);
	WRITE_ONCE(maps->nr_data, count + 1);
	return true;
}

/* The same for an @addr that may have a tag, which the walk's bounds then have too. */
static __always_inline bool find_tagged(struct vunwind_walk *walk, u64 addr)
{
	u64 tag = vunwind_tag_of(addr);

	if (!find_data(walk, addr - tag))
		return false;
	walk->data_start += tag;
	walk->data_end += tag;
	return true;
}

bool vunwind_find_readable(struct vunwind_walk *walk, u64 addr, u64 len)
{
	u64 end = addr + len;
	unsigned int i;

	if (end < addr)
		return false;
	for (i = 0; i < MAX_ADJACENT && find_tagged(walk, addr); i++) {
		if (end <= walk->data_end)
			return true;
		addr = walk->data_end;
	}
	return false;
}

static noinline struct vunwind_code *add_code(struct vunwind_walk *walk, u64 addr)
{
	const struct vunwind_map *map = vunwind_lookup(walk, addr);
	struct vunwind_maps *maps = vunwind_maps_of(walk);
	u32 count = READ_ONCE(maps->nr_code);
	struct vunwind_code *code = &maps->code[count % VUNWIND_NR_CODE];

	if (!map || !(map->flags & VUNWIND_MAP_EXEC))
		return NULL;

	WRITE_ONCE(code->map.end, 0);
	barrier();
	code->map.start = map->start;
	code->map.offset = map->offset;
	code->map.header = map->header;
	code->map.header_end = map->header_end;
	code->map.flags = map->flags;
	code->opened = false;
	code->searched = 0;
	barrier();
	WRITE_ONCE(code->map.end, map->end);
	WRITE_ONCE(maps->nr_code, count + 1);
	maps->last_code = count % VUNWIND_NR_CODE;
	return code;
}

static __always_inline bool code_has(const struct vunwind_code *code, u64 addr)
{
	return addr >= code->map.start && addr < code->map.end;
}

struct vunwind_code *vunwind_code_at(struct vunwind_walk *walk, u64 addr)
{
	struct vunwind_maps *maps = vunwind_maps_of(walk);
	u32 count = vunwind_min(READ_ONCE(maps->nr_code), VUNWIND_NR_CODE);
	u32 i = READ_ONCE(maps->last_code);

	if (i < count && code_has(&maps->code[i], addr))
		return &maps->code[i];

	for (i = 0; i < count; i++) {
		if (code_has(&maps->code[i], addr)) {
			maps->last_code = i;
			return &maps->code[i];
		}
	}
	return add_code(walk, addr);
}

void vunwind_forget_hints(struct vunwind_walk *walk)
{
	struct vunwind_maps *maps = vunwind_maps_of(walk);
	u32 i, count = vunwind_min(READ_ONCE(maps->nr_code), VUNWIND_NR_CODE);

	walk->data_end = 0;
	walk->cache->stack_end = 0;
	maps->nr_data = 0;
	for (i = 0; i < count; i++)
		if (!(maps->code[i].map.flags & VUNWIND_MAP_OBJECT))
			maps->code[i].map.end = 0;
}

void vunwind_maps_forget(struct vunwind_walk *walk, struct vunwind_range gone)
{
	struct vunwind_code *code = vunwind_maps_of(walk)->code;
	u32 i;

	for (i = 0; i < VUNWIND_NR_CODE; i++)
		if (code[i].map.start < gone.end && code[i].map.end > gone.start)
			code[i].map.end = 0;
}

void vunwind_maps_reset(struct vunwind_walk *walk)
{
	struct vunwind_maps *maps = vunwind_maps_of(walk);

	walk->cache->stack_end = 0;
	maps->nr_data = 0;
	maps->nr_code = 0;
	maps->two_tables = false;
}

int vunwind_attempt(struct vunwind_walk *walk, void (*fn)(void *), void *arg)
{
	int cause = vunwind_try(walk->slot, fn, arg);

	if (!cause)
		return 0;
	if (cause == VUNWIND_CAUSE_NOT_RESIDENT)
		return UNWIND_UPCALL_NOT_RESIDENT;
	/* The time that ran out was that of the callback on whose behalf we read. */
	if (cause == VUNWIND_CAUSE_TIMEOUT)
		return UNWIND_UPCALL_TIMEOUT;
	vunwind_forget_hints(walk);
	return UNWIND_UPCALL_BAD_STACK;
}
