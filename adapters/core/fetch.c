// SPDX-License-Identifier: MIT
/* See fetch.h. */
#include "fetch.h"

bool fetch_open(struct unwind_upcall_context *ctx, uint64_t addr, uint64_t len)
{
	struct window *windows = fetch_windows(ctx), fresh;

	if (!window_move(ctx, &fresh, addr, len))
		return false;
	/* The end of a mapping is beyond its window, which is then here already. */
	for (int i = 0; i < FETCH_WINDOWS; i++) {
		struct window old = windows[i];

		windows[i] = fresh;
		if (old.start == windows[0].start)
			break;
		fresh = old;
	}
	return true;
}
