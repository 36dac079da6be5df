// SPDX-License-Identifier: GPL-2.0
/* Calls from one object into another. This is linked in many ways. */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "kinds.h"

static FRAME int compare(const void *a, const void *b)
{
	probe();
	return 0;
}

static FRAME void callback(void)
{
	int pair[2] = {};

	qsort(pair, 2, sizeof(*pair), compare);
}

static FRAME void inner(void)
{
	probe();
}

static FRAME void chain(void)
{
	inner();
}

/* The first call goes through the loader, unless it was bound at the start. */
static FRAME void plt(void)
{
	toggle_stepping();
	getegid();
	getegid();
	toggle_stepping();
}

/* Some linkers give a function whose address is taken a stub in .plt.got. */
static FRAME void plt_got(void)
{
	asm volatile("" : : "r"(geteuid));
	geteuid();
	toggle_stepping();
	geteuid();
	toggle_stepping();
}

/* The fine clocks would retry for ever at this pace. */
static FRAME void vdso(void)
{
	struct timespec now;

	clock_getres(CLOCK_MONOTONIC, &now);
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	toggle_stepping();
	clock_getres(CLOCK_MONOTONIC, &now);
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	toggle_stepping();
}

const struct kind kinds[] = {
	KIND(callback), KIND(chain), KIND(plt), KIND(plt_got), KIND(vdso), {}
};
