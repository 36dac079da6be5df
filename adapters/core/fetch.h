/* SPDX-License-Identifier: MIT */
/*
 * Reads for a callback that goes back and forth among a few mappings. They are plain
 * loads through windows, with the same gain and the same risk: see struct window.
 *
 * The windows take the context's scratch from FETCH_SCRATCH on.
 */
#ifndef VUNWIND_FETCH_H
#define VUNWIND_FETCH_H

#include "name.h"

#define FETCH_WINDOWS		4
#define FETCH_SCRATCH		(sizeof(uint64_t) * UNWIND_UPCALL_SCRATCH_WORDS - \
				 sizeof(struct fetch_windows))

/* The one that was moved last is first. */
struct __attribute__((may_alias)) fetch_windows {
	struct window each[FETCH_WINDOWS];
};

static inline struct window *fetch_windows(struct unwind_upcall_context *ctx)
{
	return ((struct fetch_windows *)((char *)ctx->scratch + FETCH_SCRATCH))->each;
}

bool fetch_open(struct unwind_upcall_context *ctx, uint64_t addr, uint64_t len);

/* Whether @len bytes at @addr may be loaded. */
static inline bool can_fetch(struct unwind_upcall_context *ctx, uint64_t addr, uint64_t len)
{
	const struct window *windows = fetch_windows(ctx);

#pragma GCC unroll 4
	for (int i = 0; i < FETCH_WINDOWS; i++) {
		if (in_window(&windows[i], addr) && len <= WINDOW_REACH)
			return true;
	}
	return fetch_open(ctx, addr, len);
}

/* Returns false if the bytes cannot be read. Of a copy, only what is used is loaded. */
static inline bool fetch(struct unwind_upcall_context *ctx, void *copy, uint64_t addr, size_t len)
{
	if (!addr || !can_fetch(ctx, addr, len))
		return false;
	memcpy(copy, (const void *)addr, len);
	return true;
}

/* These two return 0 if it cannot be read. */
static inline uint64_t fetch_word(struct unwind_upcall_context *ctx, uint64_t addr)
{
	return addr && can_fetch(ctx, addr, WORD) ? load_word(addr) : 0;
}

static inline uint16_t fetch_short(struct unwind_upcall_context *ctx, uint64_t addr)
{
	uint16_t value;

	return fetch(ctx, &value, addr, sizeof(value)) ? value : 0;
}

/* As name_add_memory(). */
static inline bool name_fetch(struct unwind_upcall_context *ctx, struct name *name, uint64_t addr,
			      size_t len)
{
	len = name_room(name, len);
	if (len && !fetch(ctx, name->text + name->len, addr, len))
		return false;
	name->len += len;
	return true;
}

#endif /* VUNWIND_FETCH_H */
