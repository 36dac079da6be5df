// SPDX-License-Identifier: GPL-2.0
/* The way into a generated object with very many functions. */
#include "kinds.h"

static FRAME void crowd(void)
{
	f0();
}

static FRAME void again(void)
{
	for (int i = 0; i < 100; i++)
		crowd();
}

const struct kind kinds[] = { KIND(crowd), KIND(again), {} };
