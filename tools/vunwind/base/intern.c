// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/intern.h"

#define MIN_SLOTS	64
#define MAX_SLOTS	(1U << 30)

/* Random, so that no recording can be made to collide. No output depends on it. */
static u64 seed;

static u32 hash(const void *key, u32 size)
{
	u64 value = seed;

	for (u32 at = 0; at < size; at += sizeof(u32)) {
		u32 word;

		memcpy(&word, key + at, sizeof(word));
		value = (value ^ word) * 0x9e3779b97f4a7c15ULL;
		value ^= value >> 32;
	}
	return value;
}

/* A slot holds an item's number plus one. */
static u32 *find_slot(const struct intern *table, const void *key)
{
	u32 mask = table->nr_slots - 1;
	u32 at = hash(key, table->key_size) & mask;

	while (table->slots[at] &&
	       memcmp(intern_at(table, table->slots[at] - 1), key, table->key_size) != 0)
		at = (at + 1) & mask;
	return &table->slots[at];
}

static u32 capacity(const struct intern *table)
{
	return table->nr_slots / 4 * 3;
}

static void grow(struct intern *table)
{
	if (table->nr_slots == MAX_SLOTS)
		fail("the profile has more than %u distinct stacks or frames", table->nr);
	if (!seed)
		seed = (u64)g_random_int() << 32 | g_random_int() | 1;

	table->nr_slots = MAX(2 * table->nr_slots, MIN_SLOTS);
	g_free(table->slots);
	table->items = g_realloc_n(table->items, capacity(table), table->item_size);
	table->slots = g_new0(u32, table->nr_slots);
	for (u32 id = 0; id < table->nr; id++)
		*find_slot(table, intern_at(table, id)) = id + 1;
}

u32 intern(struct intern *table, const void *key)
{
	u32 *slot;

	if (table->nr == capacity(table))
		grow(table);

	slot = find_slot(table, key);
	if (!*slot) {
		void *item = intern_at(table, table->nr);

		memset(item, 0, table->item_size);
		memcpy(item, key, table->key_size);
		*slot = ++table->nr;
	}
	return *slot - 1;
}

void intern_free(struct intern *table)
{
	g_free(table->items);
	g_free(table->slots);
	*table = (struct intern){ table->key_size, table->item_size };
}
