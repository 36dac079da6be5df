// SPDX-License-Identifier: GPL-2.0
#include "base/spans.h"

#define NONE		G_MAXUINT32
#define MAX_NESTING	1024

struct span {
	u64 start, end;
	u32 value;
	/* The nearest earlier span that ends later. */
	u32 outer;
};

GArray *spans_new(void)
{
	return g_array_new(false, false, sizeof(struct span));
}

void spans_add(GArray *spans, u64 start, u64 end, u32 value)
{
	struct span span = { start, end, value, NONE };

	if (start < end)
		g_array_append_val(spans, span);
}

static int outer_first(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->end < b->end) - (a->end > b->end);
}

void spans_sort(GArray *spans)
{
	struct span *all = (struct span *)spans->data;

	/* This sort is stable. */
	g_array_sort(spans, outer_first);
	for (u32 i = 1; i < spans->len; i++) {
		u32 outer = i - 1;

		while (outer != NONE && all[outer].end <= all[i].end)
			outer = all[outer].outer;
		all[i].outer = outer;
	}
}

bool spans_find(const GArray *spans, u64 address, u32 *value)
{
	const struct span *all = (const struct span *)spans->data;
	u32 low = 0, high = spans->len, at;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (all[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}

	at = low ? low - 1 : NONE;
	for (int depth = 0; at != NONE && depth < MAX_NESTING; depth++, at = all[at].outer) {
		if (address < all[at].end) {
			*value = all[at].value;
			return true;
		}
	}
	return false;
}
