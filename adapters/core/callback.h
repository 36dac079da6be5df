/* SPDX-License-Identifier: MIT */
/* What a callback does with its context: registers, reads that may fail, and doubt. */
#ifndef VUNWIND_CALLBACK_H
#define VUNWIND_CALLBACK_H

#include <vunwind.h>

#include "memory.h"

#define REG(ctx, name)		((ctx)->regs[UNWIND_UPCALL_X86_##name])
/* A register's bit in the context's valid. */
#define REG_BIT(name)		(1ULL << UNWIND_UPCALL_X86_##name)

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
