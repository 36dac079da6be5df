// SPDX-License-Identifier: GPL-2.0
/*
 * Remembers which histogram entry each symbol went to last.
 *
 * With --children every frame of every sample is looked up in the histogram's
 * tree, at a comparison of all sort keys for each level. Nearly always it ends
 * where it did before.
 *
 * The hints hold no references. They are for one thread, and for a time in
 * which no entry leaves its tree.
 */
#include <linux/hash.h>
#include <linux/zalloc.h>
#include <stdlib.h>

#include "hist.h"
#include "hist-hint.h"

#define HINT_BITS	14

static struct hist_entry **hints;

/* Without memory there are no hints, which only costs time. */
void hist_hints__enable(void)
{
	hints = calloc(1 << HINT_BITS, sizeof(*hints));
}

void hist_hints__disable(void)
{
	zfree(&hints);
}

static struct hist_entry **hint_for(const struct hist_entry *key)
{
	u64 place = key->ms.sym ? (unsigned long)key->ms.sym : key->ip;

	return &hints[hash_64(place ^ (unsigned long)key->hists, HINT_BITS)];
}

/* Returns an entry of @key's histogram that may equal @key, or NULL. */
struct hist_entry *hist_hints__find(const struct hist_entry *key)
{
	struct hist_entry *he = hints ? *hint_for(key) : NULL;

	return he && he->hists == key->hists ? he : NULL;
}

void hist_hints__note(const struct hist_entry *key, struct hist_entry *he)
{
	if (hints)
		*hint_for(key) = he;
}
