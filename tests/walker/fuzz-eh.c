// SPDX-License-Identifier: GPL-2.0
/* The input is an .eh_frame_hdr followed by its .eh_frame. */
#include <string.h>

#include "fuzz.h"
#include "outline.h"
#include "unwind/learn.h"

#define FUNCTIONS	12

static void use(int reason, const struct vunwind_row *row, u64 pc)
{
	if (!reason)
		fuzz_use_row(row, pc);
	else
		fuzz_assert(reason == UNWIND_UPCALL_NO_TABLE || reason == UNWIND_UPCALL_BAD_TABLE);
}

static void look(const struct vunwind_eh *eh, u64 fde, u64 pc)
{
	struct vunwind_row row;

	use(vunwind_eh_row(eh, fde, pc, &row), &row, pc);
}

/* Whatever the quick decoder says, the whole one says too. */
static void find(const struct vunwind_eh *eh, u64 pc)
{
	struct vunwind_outline outline;
	struct vunwind_row row, other;
	int reason = vunwind_eh_find(eh, pc, &row);

	if (outline_find(eh, pc, &outline)) {
		fuzz_assert(!reason && outline_agrees(&outline, pc, &row));
		fuzz_assert(outline.code.start <= pc && outline.nr <= VUNWIND_MAX_ROWS);
		/* With overlapping functions, another address may lead to another. */
		for (u64 at = outline.code.start; eh->nr_pairs == 1 && at < outline.code.end;
		     at = other.end)
			fuzz_assert(!vunwind_eh_find(eh, at, &other) &&
				    outline_agrees(&outline, at, &other));
	}
	use(reason, &row, pc);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	u64 hdr = (u64)data, end = hdr + size;
	struct vunwind_eh_scan scan = {};
	struct vunwind_eh eh;
	unsigned int i;

	fuzz_begin();
	if (!vunwind_eh_header(&eh, hdr, size) || eh.start < hdr || eh.start > end)
		return 0;
	eh.end = end;
	find(&eh, hdr);

	scan.next = eh.start;
	for (i = 1; i <= FUNCTIONS && !vunwind_eh_next(&eh, &scan); i++) {
		u64 pc = scan.start + data[size - i];

		fuzz_assert(scan.fde < scan.next && scan.next <= end && scan.start <= scan.end);
		find(&eh, pc);
		find(&eh, scan.end - 1);
		look(&eh, scan.fde, scan.end - 1);
	}
	return 0;
}
