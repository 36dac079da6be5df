// SPDX-License-Identifier: GPL-2.0
/*
 * The one place where a sample is matched with its deferred callchain.
 *
 * A sample whose chain ends in PERF_CONTEXT_USER_DEFERRED and a cookie belongs
 * to the PERF_RECORD_CALLCHAIN_DEFERRED of its thread with that cookie. Samples
 * may share a cookie, a record may come twice or for no sample at all, and a
 * thread may wait for more than one cookie. Either may be read first.
 *
 * The owner of a table allocates its entries, and does any locking.
 */
#include "cookie-table.h"
#include "event.h"
#include "sample.h"

/* For a sample or a record. */
struct cookie_key sample__cookie_key(const struct perf_sample *sample)
{
	return (struct cookie_key){ .cookie = sample->deferred_cookie, .tid = sample->tid };
}

static bool same_key(struct cookie_key a, struct cookie_key b)
{
	return a.cookie == b.cookie && a.tid == b.tid;
}

void cookie_table__init(struct cookie_table *table)
{
	INIT_LIST_HEAD(&table->by_age);
	table->size = 0;
	hash_init(table->by_key);
}

void cookie_table__add(struct cookie_table *table, struct cookie_entry *entry,
		       struct cookie_key key, u32 size)
{
	entry->key = key;
	entry->size = size;
	list_add_tail(&entry->by_age, &table->by_age);
	hash_add(table->by_key, &entry->by_key, key.cookie);
	table->size += size;
}

void cookie_table__remove(struct cookie_table *table, struct cookie_entry *entry)
{
	table->size -= entry->size;
	list_del(&entry->by_age);
	hash_del(&entry->by_key);
}

/* The newest entry under @key, or NULL. */
struct cookie_entry *cookie_table__find(struct cookie_table *table, struct cookie_key key)
{
	struct cookie_entry *entry;

	hash_for_each_possible(table->by_key, entry, by_key, key.cookie) {
		if (same_key(entry->key, key))
			return entry;
	}
	return NULL;
}

/*
 * Moves the entries under @key from the table's list to @batch, oldest first.
 * The caller removes each from the table, or splices it back.
 */
void cookie_table__gather(struct cookie_table *table, struct cookie_key key,
			  struct list_head *batch)
{
	struct cookie_entry *entry;

	/* A bucket runs from the newest to the oldest. */
	hash_for_each_possible(table->by_key, entry, by_key, key.cookie) {
		if (same_key(entry->key, key))
			list_move(&entry->by_age, batch);
	}
}

/* The oldest entry if the table holds more than @size, or else NULL. */
struct cookie_entry *cookie_table__excess(struct cookie_table *table, size_t size)
{
	if (table->size <= size)
		return NULL;
	return list_first_entry(&table->by_age, struct cookie_entry, by_age);
}
