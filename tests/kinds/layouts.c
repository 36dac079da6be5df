// SPDX-License-Identifier: GPL-2.0
/* Code that is not where a plain link and a plain load would leave it. */
#include <err.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "kinds.h"

#define PAGE	4096UL

/* The link gives this section an address, and so a segment, of its own. */
static FRAME __attribute__((section("far_text"))) void far(void (*fn)(void))
{
	volatile char local[100];

	local[0] = 0;
	fn();
	(void)local[0];
}

static FRAME void far_call(void)
{
	far(probe);
}

/* As a loader does that wants huge pages: the same bytes, in anonymous memory. */
static void move_page(const void *code)
{
	void *page = (void *)((uintptr_t)code & -PAGE);
	void *copy = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (copy == MAP_FAILED || mprotect(memcpy(copy, page, PAGE), PAGE, PROT_READ | PROT_EXEC) ||
	    mremap(copy, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page) != page)
		err(1, "cannot move code");
}

static FRAME void moved(void)
{
	far_call();
	move_page(far);
	far_call();
	move_page(far_call);
	far_call();
}

const struct kind kinds[] = { KIND(far_call), KIND(moved), {} };
