// SPDX-License-Identifier: GPL-2.0
/*
 * 128 functions that call one another, with frames of many sizes. The file
 * includes itself to define them: each level of inclusion doubles their number.
 */
#if !__INCLUDE_LEVEL__
#include "host-chain.h"

#ifndef CHAIN
#define CHAIN	chain_eh
#endif

#define NR_LINKS	128

static chain_fn *links[NR_LINKS];

/* What lives across the call makes the compiler save up to four registers. */
#define DEFINE_LINK(n)							\
static long link_##n(int depth, void (*bottom)(void))			\
{									\
	volatile long locals[1 + (n) % 7] = { depth };			\
	long a = locals[0], b = (n) & 1 ? locals[0] : 0;		\
	long c = (n) & 2 ? locals[0] : 0, d = (n) & 4 ? locals[0] : 0;	\
									\
	if (depth > 1)							\
		links[((n) + 37) % NR_LINKS](depth - 1, bottom);	\
	else								\
		bottom();						\
	return ((locals[0] ^ a) + b) * (c + 1) - d;			\
}									\
									\
static __attribute__((constructor)) void add_link_##n(void)		\
{									\
	links[n] = link_##n;						\
}

#define NEXT_LINK(n)	DEFINE_LINK(n)

long CHAIN(int depth, void (*bottom)(void))
{
	return links[0](depth, bottom);
}
#endif

#if __INCLUDE_LEVEL__ < 7
#include "host-chain.c"	/* NOLINT(bugprone-suspicious-include) */
#include "host-chain.c"	/* NOLINT(bugprone-suspicious-include) */
#else
NEXT_LINK(__COUNTER__)
#endif
