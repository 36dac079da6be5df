// SPDX-License-Identifier: GPL-2.0
/* 128 functions that call one another, with frames of many sizes. */
#include "host-chain.h"

#ifndef CHAIN
#define CHAIN	chain_eh
#endif

#define NR_LINKS	128

static chain_fn *const links[NR_LINKS];

/* What lives across the call makes the compiler save up to four registers. */
#define DEFINE_LINK(n)							\
static __attribute__((noinline)) long link_##n(int depth, void (*bottom)(void)) \
{									\
	volatile long locals[1 + 0##n % 7] = { depth };			\
	long a = locals[0], b = 0##n & 1 ? locals[0] : 0;		\
	long c = 0##n & 2 ? locals[0] : 0, d = 0##n & 4 ? locals[0] : 0;	\
									\
	if (depth > 1)							\
		links[(0##n + 37) % NR_LINKS](depth - 1, bottom);	\
	else								\
		bottom();						\
	return ((locals[0] ^ a) + b) * (c + 1) - d;			\
}

#define NAME_LINK(n)	link_##n,

/* The numbers are octal. */
#define EIGHT(X, n)	X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n)						\
	EIGHT(X, n##0) EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3)	\
	EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)

SIXTY_FOUR(DEFINE_LINK, 0)
SIXTY_FOUR(DEFINE_LINK, 1)

static chain_fn *const links[NR_LINKS] = {
	SIXTY_FOUR(NAME_LINK, 0)
	SIXTY_FOUR(NAME_LINK, 1)
};

long CHAIN(int depth, void (*bottom)(void))
{
	return links[0](depth, bottom);
}
