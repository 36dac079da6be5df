// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "attach/region.h"
#include "libvunwind/names.h"

/*
 * The kernel puts the [unwind] area in the 256 GiB under 0x555500000000, and a
 * PIE above that. No stack, heap or mmap() grows into what is further down, and
 * as far as this the sanitizers count it as the program's.
 */
#define REGION_START	0x550000000000ULL
#define REGION_SIZE	(64ULL << 30)

u64 region_pick(u64 size)
{
	return REGION_START + NAMES_PAGE * g_random_int_range(0, (REGION_SIZE - size) / NAMES_PAGE);
}

const char *names_frames(const struct map_line *line, bool attached)
{
	const char *name = last_part(line->path);

	if (!line->executable || !g_pattern_match_simple(NAMES_PREFIX "*" NAMES_SUFFIX "*", name) ||
	    (line->start - REGION_START < REGION_SIZE) != attached)
		return NULL;
	name += strlen(NAMES_PREFIX);
	return text_of(name_printf("%.*s", (int)strcspn(name, "-"), name));
}

bool has_names(const GArray *maps, const char *frames, bool attached)
{
	for (u32 i = 0; i < maps->len; i++) {
		const struct map_line *line = &g_array_index(maps, struct map_line, i);

		if (!g_strcmp0(names_frames(line, attached), frames))
			return true;
	}
	return false;
}
