/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_COOKIE_TABLE_H
#define __PERF_COOKIE_TABLE_H

#include <linux/hashtable.h>
#include <linux/list.h>
#include <linux/types.h>

#define COOKIE_HASH_ORDER	14

struct perf_sample;

/* Names one request for a user stack. */
struct cookie_key {
	u64	cookie;
	u32	tid;
};

/* Part of whatever waits under a key. */
struct cookie_entry {
	struct list_head	by_age;
	struct hlist_node	by_key;
	struct cookie_key	key;
	u32			size;
};

/**
 * struct cookie_table - samples that wait for a record, or the reverse
 * @by_age: the entries, oldest first
 * @size: the sum of their sizes, in a unit that the owner chooses
 * @by_key: the entries again
 */
struct cookie_table {
	struct list_head	by_age;
	size_t			size;
	DECLARE_HASHTABLE(by_key, COOKIE_HASH_ORDER);
};

struct cookie_key sample__cookie_key(const struct perf_sample *sample);
void cookie_table__init(struct cookie_table *table);
void cookie_table__add(struct cookie_table *table, struct cookie_entry *entry,
		       struct cookie_key key, u32 size);
void cookie_table__remove(struct cookie_table *table, struct cookie_entry *entry);
struct cookie_entry *cookie_table__find(struct cookie_table *table, struct cookie_key key);
void cookie_table__gather(struct cookie_table *table, struct cookie_key key,
			  struct list_head *batch);
struct cookie_entry *cookie_table__excess(struct cookie_table *table, size_t size);

#endif /* __PERF_COOKIE_TABLE_H */
