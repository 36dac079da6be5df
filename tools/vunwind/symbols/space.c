// SPDX-License-Identifier: GPL-2.0
#include "symbols/space.h"

struct space {
	unsigned int holders;
	/* Sorted from the highest address down, the order in which mmap() hands them out. */
	GArray *mappings;
};

struct space *space_get(struct space *space)
{
	if (space)
		space->holders++;
	return space;
}

void space_put(struct space *space)
{
	if (space && !--space->holders) {
		g_array_unref(space->mappings);
		g_free(space);
	}
}

static struct mapping *mapping_at(const struct space *space, u32 index)
{
	return &g_array_index(space->mappings, struct mapping, index);
}

/* The index of the first mapping that starts at or below @address. */
static u32 search(const struct space *space, u64 address)
{
	u32 low = 0, high = space->mappings->len;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (mapping_at(space, middle)->start > address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct space *unshare_space(struct space *old)
{
	struct space *space;

	if (old && old->holders == 1)
		return old;
	space = g_new(struct space, 1);
	space->holders = 1;
	space->mappings = old ? g_array_copy(old->mappings) :
				g_array_new(false, false, sizeof(struct mapping));
	space_put(old);
	return space;
}

void space_map(struct space **holder, const struct mapping *new)
{
	struct mapping pieces[3];
	struct space *space;
	u32 first, last, nr = 0;

	if (new->start >= new->end)
		return;
	space = unshare_space(*holder);
	*holder = space;

	first = search(space, new->end - 1);
	last = first;
	while (last < space->mappings->len && mapping_at(space, last)->end > new->start)
		last++;

	if (last > first && mapping_at(space, first)->end > new->end) {
		pieces[nr] = *mapping_at(space, first);
		pieces[nr].offset += new->end - pieces[nr].start;
		pieces[nr++].start = new->end;
	}
	pieces[nr++] = *new;
	if (last > first && mapping_at(space, last - 1)->start < new->start) {
		pieces[nr] = *mapping_at(space, last - 1);
		pieces[nr++].end = new->start;
	}
	if (last > first)
		g_array_remove_range(space->mappings, first, last - first);
	g_array_insert_vals(space->mappings, first, pieces, nr);
}

const struct mapping *space_find(const struct space *space, u64 address)
{
	u32 index = space ? search(space, address) : 0;

	if (!space || index == space->mappings->len || address >= mapping_at(space, index)->end)
		return NULL;
	return mapping_at(space, index);
}
