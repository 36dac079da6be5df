// SPDX-License-Identifier: GPL-2.0
/* Functions with each kind of frame that a compiler makes. */
#include "shapes.h"

#define SHAPE	__attribute__((noinline))

SHAPE long shape_leaf(long n)
{
	return n * 3 + 1;
}

SHAPE long shape_saves(shape_fn next, long n)
{
	long a = next(n), b = next(a), c = next(b), d = next(c);

	if (a == n)
		return b;
	return next(d) ^ a ^ b ^ c ^ d ^ n;
}

SHAPE long shape_variable(shape_fn next, long n)
{
	volatile char *bytes = __builtin_alloca(16 + (n & 63));

	bytes[0] = 1;
	return next(n) + bytes[0];
}

SHAPE long shape_aligned(shape_fn next, long n)
{
	volatile char line[64] __attribute__((aligned(64)));

	line[n & 63] = 1;
	return next(n) + line[n & 63];
}

/* gcc finds this one's CFA through r10, and then through a word in the frame. */
SHAPE long shape_realigned(shape_fn next, long n)
{
	volatile char line[64] __attribute__((aligned(64)));
	volatile char *bytes = __builtin_alloca(16 + (n & 63));

	line[n & 63] = 1;
	bytes[0] = 1;
	return next(n) + line[n & 63] + bytes[0];
}

SHAPE long shape_large(shape_fn next, long n)
{
	volatile char bytes[70000];

	bytes[n & 63] = 1;
	return next(n) + bytes[n & 63];
}

static SHAPE __attribute__((cold)) long rarely(shape_fn next, long n)
{
	return next(n) + 1;
}

SHAPE long shape_cold(shape_fn next, long n)
{
	long a = next(n);

	if (a & 1)
		a += rarely(next, a) + rarely(next, n);
	return a + n;
}

SHAPE long shape_tail(shape_fn next, long n)
{
	return next(n + 1);
}
