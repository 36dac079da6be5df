/* SPDX-License-Identifier: MIT */
/*
 * A cache from a 64-bit hash to a frame's address, which spares a callback the
 * building of a name and the search for a line. It takes no lock, and a writer
 * can be abandoned anywhere. Any entry may be evicted.
 *
 * An address is not an id: hash also something that changes when the runtime
 * reuses it. Children of fork share the cache, and reuse addresses on their own.
 */
#ifndef VUNWIND_MEMO_H
#define VUNWIND_MEMO_H

#include "../../libvunwind/internal.h"

#define MEMO_GOLDEN	0x9e3779b97f4a7c15ULL

/* Adds a word to a hash, which may start as any word. */
static inline uint64_t memo_mix(uint64_t hash, uint64_t word)
{
	unsigned __int128 product = (unsigned __int128)(hash * MEMO_GOLDEN + word) * MEMO_GOLDEN;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* It takes the bits that need no shift. */
static inline struct memo_entry *memo_set(struct memo *memo, uint64_t hash)
{
	return (void *)((char *)memo->sets +
			(hash & (sizeof(memo->sets) - sizeof(memo->sets[0]))));
}

static inline struct memo_entry memo_load(const struct memo_entry *entry)
{
	return (struct memo_entry) {
		.check = __atomic_load_n(&entry->check, __ATOMIC_RELAXED),
		.address = __atomic_load_n(&entry->address, __ATOMIC_RELAXED),
	};
}

static inline void memo_store(struct memo_entry *entry, struct memo_entry value)
{
	__atomic_store_n(&entry->check, value.check, __ATOMIC_RELAXED);
	__atomic_store_n(&entry->address, value.address, __ATOMIC_RELAXED);
}

/* Returns 0 for a miss. */
static inline uint64_t memo_find_in(struct memo *memo, uint64_t hash)
{
	const struct memo_entry *set = memo_set(memo, hash);
	struct memo_entry entry = memo_load(&set[0]);

	if (__builtin_expect((entry.check ^ entry.address) == hash, 1))
		return entry.address;
	entry = memo_load(&set[1]);
	return (entry.check ^ entry.address) == hash ? entry.address : 0;
}

static inline uint64_t memo_find(struct vunwind_names *names, uint64_t hash)
{
	return memo_find_in(memo_of(names), hash);
}

/* @address can be any word. One of 0 is not kept. */
static inline void memo_keep(struct vunwind_names *names, uint64_t hash, uint64_t address)
{
	struct memo_entry *set = memo_set(memo_of(names), hash);

	if (!address)
		return;
	memo_store(&set[1], memo_load(&set[0]));
	memo_store(&set[0], (struct memo_entry) { hash ^ address, address });
}

#endif /* VUNWIND_MEMO_H */
