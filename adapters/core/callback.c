// SPDX-License-Identifier: MIT
/* See callback.h. */
#include "callback.h"

#define PAGE			4096UL

typedef int emit_many_fn(struct unwind_upcall_context *ctx, const uint64_t *addresses, uint64_t nr);
typedef int readable_fn(struct unwind_upcall_context *ctx, uint64_t addr, uint64_t len,
			void *bounds);

int emit_many(struct unwind_upcall_context *ctx, const uint64_t *addresses, size_t nr)
{
	int err = 0;

	if (likely(is_grown(ctx) && ctx->emit_many))
		return ((emit_many_fn *)ctx->emit_many)(ctx, addresses, nr);
	for (size_t i = 0; i < nr && !err; i++)
		err = vunwind_emit(ctx, addresses[i]);
	return err;
}

/* Where the context cannot tell of a mapping, a read of each page does. */
static __attribute__((noinline)) bool probe(struct unwind_upcall_context *ctx,
					    struct window *window, uint64_t addr, uint64_t len)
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

bool window_move(struct unwind_upcall_context *ctx, struct window *window, uint64_t addr,
		 uint64_t len)
{
	if (unlikely(!is_grown(ctx) || !ctx->readable))
		return probe(ctx, window, addr, len);
	if (unlikely(((readable_fn *)ctx->readable)(ctx, addr, len, window))) {
		window->room = 0;
		return false;
	}
	/* That has given the end. A mapping is whole pages. */
	window->room -= window->start + WINDOW_REACH - 1;
	return true;
}
