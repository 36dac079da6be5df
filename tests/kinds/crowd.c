// SPDX-License-Identifier: GPL-2.0
/* The way into a generated object with very many functions. */
#include "kinds.h"

static FRAME void crowd(void)
{
	f0();
}

const struct kind kinds[] = { KIND(crowd), {} };
