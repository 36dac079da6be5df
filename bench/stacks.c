// SPDX-License-Identifier: GPL-2.0
/*
 * Call stacks of a chosen depth, in which every frame is drawn anew from 256
 * functions with frames of several sizes. Nothing but the outermost few frames
 * repeats from one stack to the next.
 */
#include <unistd.h>

#include "clock.h"
#include "stacks.h"

#define NR_LEVELS	256

typedef void level_fn(unsigned int depth, uint64_t spins, uint64_t random);

static level_fn *levels[NR_LEVELS];

/* The scratch space gives it a frame, so that frame pointers skip no caller. */
__attribute__((noinline)) static void spin(uint64_t spins)
{
	volatile uint64_t scratch[32];

	scratch[0] = spins;
	if (!spins)
		getppid();
	while (spins--)
		asm volatile("nop; nop; nop; nop; nop; nop");
	(void)scratch[0];
}

static inline uint64_t next_random(uint64_t random)
{
	return random * 6364136223846793005ULL + 1442695040888963407ULL;
}

#define LEVEL(n)								\
static void level_##n(unsigned int depth, uint64_t spins, uint64_t random)	\
{										\
	volatile uint64_t scratch[1 + (n) % 16];				\
										\
	scratch[0] = (n);							\
	if (--depth)								\
		levels[random >> 56](depth, spins, next_random(random));	\
	else									\
		spin(spins);							\
	(void)scratch[0];							\
}										\
										\
__attribute__((constructor)) static void add_level_##n(void)			\
{										\
	levels[n] = level_##n;							\
}

#define SIXTEEN(X, n)								\
	X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)		\
	X(n##8) X(n##9) X(n##a) X(n##b) X(n##c) X(n##d) X(n##e) X(n##f)

SIXTEEN(LEVEL, 0x0) SIXTEEN(LEVEL, 0x1) SIXTEEN(LEVEL, 0x2) SIXTEEN(LEVEL, 0x3)
SIXTEEN(LEVEL, 0x4) SIXTEEN(LEVEL, 0x5) SIXTEEN(LEVEL, 0x6) SIXTEEN(LEVEL, 0x7)
SIXTEEN(LEVEL, 0x8) SIXTEEN(LEVEL, 0x9) SIXTEEN(LEVEL, 0xa) SIXTEEN(LEVEL, 0xb)
SIXTEEN(LEVEL, 0xc) SIXTEEN(LEVEL, 0xd) SIXTEEN(LEVEL, 0xe) SIXTEEN(LEVEL, 0xf)

uint64_t stacks_spins_for(uint64_t ns)
{
	const uint64_t trial = 1000000;
	uint64_t start = clock_ns();

	spin(trial);
	return trial * ns / (clock_ns() - start);
}

void stacks_run(unsigned int depth, uint64_t rounds, uint64_t spins, uint64_t seed)
{
	for (uint64_t round = 0; round < rounds; round++) {
		uint64_t random = next_random(next_random(seed << 32 | round));

		levels[random >> 56](depth, spins, next_random(random));
	}
}
