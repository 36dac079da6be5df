// SPDX-License-Identifier: GPL-2.0
/*
 * Backs the heap with huge pages. The graphs of whole stacks are many small
 * nodes, visited in no order, so they cost a fault for each page and then keep
 * missing the TLB.
 */
#include <internal/lib.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "huge-heap.h"

/* Several huge pages: the first of each step is touched before it is advised. */
#define HEAP_STEP	(16 << 20)

/*
 * Covers what the heap has gained since the last call. It is cheap to call
 * often, from one thread. If it fails, the heap stays as it is.
 */
void huge_heap__advise(void)
{
#if defined(M_TOP_PAD) && defined(MADV_HUGEPAGE)
	static char *advised;
	char *end = sbrk(0);

	end -= (unsigned long)end % page_size;
	if (!advised)
		mallopt(M_TOP_PAD, HEAP_STEP);
	else if (end > advised)
		madvise(advised, end - advised, MADV_HUGEPAGE);
	advised = end;
#endif
}
