// SPDX-License-Identifier: GPL-2.0
/* Lets the suite names-table open a table on any kernel, and reach the inline functions. */
#include <pthread.h>

#include "../../adapters/core/memo.h"

#define NR_RACERS	4
#define NR_RACED	5

int vunwind_probe(void)
{
	return 0;
}

uint64_t host_mix(uint64_t hash, uint64_t word)
{
	return memo_mix(hash, word);
}

uint64_t host_find(struct vunwind_names *names, uint64_t hash)
{
	return memo_find(names, hash);
}

void host_keep(struct vunwind_names *names, uint64_t hash, uint64_t address)
{
	memo_keep(names, hash, address);
}

/* Leaves the memo as a memo_keep() does that is abandoned after the first word of its entry. */
void host_abandon(struct vunwind_names *names, uint64_t hash, uint64_t address)
{
	memo_set(memo_of(names), hash)->check = hash ^ address;
}

struct race {
	struct vunwind_names *names;
	uint64_t hashes[NR_RACED];
	uint64_t rounds, hits, wrong;
};

static void *run_race(void *arg)
{
	struct race *race = arg;
	uint64_t hits = 0, wrong = 0;

	for (uint64_t round = 0; round < race->rounds; round++) {
		uint64_t which = memo_mix((uintptr_t)&hits, round) % NR_RACED;
		uint64_t found = memo_find(race->names, race->hashes[which]);

		hits += found == which + 1;
		wrong += found && found != which + 1;
		if (!found)
			memo_keep(race->names, race->hashes[which], which + 1);
	}
	__atomic_add_fetch(&race->hits, hits, __ATOMIC_RELAXED);
	__atomic_add_fetch(&race->wrong, wrong, __ATOMIC_RELAXED);
	return NULL;
}

/* Threads fight over one set. Returns how many answers were wrong. */
uint64_t host_race(struct vunwind_names *names, uint64_t rounds, uint64_t *hits)
{
	struct race race = { .names = names, .rounds = rounds };
	pthread_t threads[NR_RACERS];
	int started = 0;

	for (int i = 0; i < NR_RACED; i++)
		race.hashes[i] = memo_mix(1, i) * sizeof(memo_of(names)->sets);
	while (started < NR_RACERS && !pthread_create(&threads[started], NULL, run_race, &race))
		started++;
	for (int i = 0; i < started; i++)
		pthread_join(threads[i], NULL);
	*hits = started == NR_RACERS ? race.hits : 0;
	return race.wrong;
}
