/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_STACKS_H
#define BENCH_STACKS_H

#include <stdint.h>

/* The frames of stacks_run() itself and of the loop at the bottom. */
#define STACKS_OWN_FRAMES	2

/* How many spins take @ns nanoseconds. */
uint64_t stacks_spins_for(uint64_t ns);

/*
 * Spins at the bottom of @rounds random stacks, or with no @spins calls getppid()
 * there. One @seed is one exact job.
 */
void stacks_run(unsigned int depth, uint64_t rounds, uint64_t spins, uint64_t seed);

#endif
