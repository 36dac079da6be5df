/* SPDX-License-Identifier: MIT */
/* What a callback does with its context: registers, reads that may fail, and doubt. */
#ifndef VUNWIND_CALLBACK_H
#define VUNWIND_CALLBACK_H

#include "machine.h"

#define REG(ctx, name)		((ctx)->regs[MACHINE_REG(name)])
/* A register's bit in the context's valid. */
#define REG_BIT(name)		(1ULL << MACHINE_REG(name))

/* The word at @addr, or 0 if it cannot be read. */
static inline uint64_t peek(struct unwind_upcall_context *ctx, uint64_t addr)
{
	uint64_t word;

	return vunwind_read(ctx, &word, addr, sizeof(word)) ? 0 : word;
}

static inline uint16_t peek_short(struct unwind_upcall_context *ctx, uint64_t addr)
{
	uint16_t value;

	return vunwind_read(ctx, &value, addr, sizeof(value)) ? 0 : value;
}

/* Whether the context has the fields from emit_many to kept, which the first kernels lack. */
static inline bool is_grown(const struct unwind_upcall_context *ctx)
{
	return ctx->size > offsetof(struct unwind_upcall_context, kept);
}

typedef int emit_many_fn(struct unwind_upcall_context *ctx, const uint64_t *addresses, uint64_t nr);

int emit_each(struct unwind_upcall_context *ctx, const uint64_t *addresses, size_t nr);

/* As vunwind_emit() for each address, up to the first that fails, at a third of the cost. */
static inline int emit_many(struct unwind_upcall_context *ctx, const uint64_t *addresses, size_t nr)
{
	if (likely(is_grown(ctx) && ctx->emit_many))
		return ((emit_many_fn *)ctx->emit_many)(ctx, addresses, nr);
	return emit_each(ctx, addresses, nr);
}

#define WINDOW_REACH		256

/**
 * struct window - memory in which plain loads are harmless, until the walk ends
 * @start: its first address
 * @room: from how many addresses WINDOW_REACH bytes can be loaded
 *
 * It starts as zeros, and moves to the mapping that was asked for last. So keep
 * one for each kind of memory. A check and its loads cost a twentieth of a read,
 * but if the memory has been unmapped the callback is abandoned, and a marker stands
 * for its frames. Use a read where a pointer is expected to be stale.
 */
struct window {
	uint64_t start;
	uint64_t room;
};

typedef int readable_fn(struct unwind_upcall_context *ctx, uint64_t addr, uint64_t len,
			void *bounds);

bool window_probe(struct unwind_upcall_context *ctx, struct window *window, uint64_t addr,
		  uint64_t len);

static inline bool window_move(struct unwind_upcall_context *ctx, struct window *window,
			       uint64_t addr, uint64_t len)
{
	if (unlikely(!is_grown(ctx) || !ctx->readable))
		return window_probe(ctx, window, addr, len);
	if (unlikely(((readable_fn *)ctx->readable)(ctx, addr, len, window))) {
		window->room = 0;
		return false;
	}
	/* That has given the end. A mapping is whole pages. */
	window->room -= window->start + WINDOW_REACH - 1;
	return true;
}

static inline bool in_window(const struct window *window, uint64_t addr)
{
	return likely(addr - window->start < window->room);
}

/* Whether @len bytes at @addr may be loaded. @len is at most WINDOW_REACH. */
static inline bool can_load(struct unwind_upcall_context *ctx, struct window *window, uint64_t addr,
			    uint64_t len)
{
	return in_window(window, addr) || window_move(ctx, window, addr, len);
}

/* The same for any @len. */
static inline bool can_load_any(struct unwind_upcall_context *ctx, struct window *window,
				uint64_t addr, uint64_t len)
{
	uint64_t offset = addr - window->start;

	return likely(offset < window->room && len < window->room - offset + WINDOW_REACH) ||
	       window_move(ctx, window, addr, len);
}

/* Whether the frame's pc is an interrupted instruction, and not a return address. */
static inline bool is_interrupted(const struct unwind_upcall_context *ctx)
{
	return ctx->flags & UNWIND_UPCALL_FRAME_EXACT_PC;
}

/* Says that a frame of this walk may be wrong. */
static inline void mark_guessed(struct unwind_upcall_context *ctx)
{
	ctx->flags |= UNWIND_UPCALL_FRAME_GUESSED;
}

#endif /* VUNWIND_CALLBACK_H */
