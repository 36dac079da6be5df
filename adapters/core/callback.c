// SPDX-License-Identifier: MIT
/* See callback.h. */
#include "callback.h"

#define PAGE			4096UL

int emit_each(struct unwind_upcall_context *ctx, const uint64_t *addresses, size_t nr)
{
	int err = 0;

	for (size_t i = 0; i < nr && !err; i++)
		err = vunwind_emit(ctx, addresses[i]);
	return err;
}

/* Where the context cannot tell of a mapping, a read of each page does. */
bool window_probe(struct unwind_upcall_context *ctx, struct window *window, uint64_t addr,
		  uint64_t len)
{
	uint64_t start = addr & -PAGE, page = start;
	char byte;

	if (addr + len < addr)
		return false;
	do {
		if (vunwind_read(ctx, &byte, page, 1))
			return false;
		page += PAGE;
	} while (page < addr + len);
	*window = (struct window) { start, page - start - WINDOW_REACH + 1 };
	return true;
}
