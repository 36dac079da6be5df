/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_HOST_CHAIN_H
#define BENCH_HOST_CHAIN_H

/* Calls @bottom below @depth frames, each of another function. */
typedef long chain_fn(int depth, void (*bottom)(void));

/* Three builds of host-chain.c, each a library. */
chain_fn chain_eh, chain_sframe, chain_fp;

#endif /* BENCH_HOST_CHAIN_H */
