/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of runtime callbacks share. They use the raw ABI. */
#ifndef SELFTESTS_UNWIND_UPCALL_RUNTIME_HELPERS_H
#define SELFTESTS_UNWIND_UPCALL_RUNTIME_HELPERS_H

#include <errno.h>

#include "harness.h"

#define DEPTH		3
/* The stack of trigger() at that depth, with from_root(). */
#define NATIVE_FRAMES	(DEPTH + 2)

/* What callbacks emit. The kernel takes any user address as a frame. */
#define TAG(n)		(0x7a6000ULL + (n))
#define REG(ctx, name)	((ctx)->regs[UPCALL_REG_##name])
#define REG_BIT(name)	(1ULL << UPCALL_REG_##name)

typedef int callback_fn(struct unwind_upcall_context *ctx);

static inline int ctx_read(struct unwind_upcall_context *ctx, void *dst, __u64 addr, __u64 len)
{
	return ((int (*)(void *, void *, __u64, __u64))ctx->read)(ctx, dst, addr, len);
}

static inline int ctx_emit(struct unwind_upcall_context *ctx, __u64 address)
{
	return ((int (*)(void *, __u64))ctx->emit)(ctx, address);
}

static inline int ctx_gap(struct unwind_upcall_context *ctx, __u32 reason)
{
	return ((int (*)(void *, __u32))ctx->gap)(ctx, reason);
}

static inline struct unwind_upcall_runtime runtime_of(callback_fn *callback, void *arg)
{
	return (struct unwind_upcall_runtime) {
		.size		= sizeof(struct unwind_upcall_runtime),
		.callback	= (__u64)callback,
		.arg		= (__u64)arg,
		.errno_offset	= (char *)&errno - (char *)__builtin_thread_pointer(),
	};
}

static inline long add_ranges(callback_fn *callback, void *arg,
			      const struct unwind_upcall_range *ranges, __u32 nr)
{
	struct unwind_upcall_runtime runtime = runtime_of(callback, arg);

	runtime.ranges = (__u64)ranges;
	runtime.nr_ranges = nr;
	return upcall_prctl(UNWIND_UPCALL_ADD_RUNTIME, &runtime);
}

/* Asks to be called at the innermost frame. Returns whether this was BEGIN. */
static inline bool anchor_innermost(struct unwind_upcall_context *ctx)
{
	if (ctx->event == UNWIND_UPCALL_EVENT_BEGIN)
		ctx->anchor = REG(ctx, SP);
	return ctx->event == UNWIND_UPCALL_EVENT_BEGIN;
}

/* A sound callback: it adds its argument as the innermost frame's caller. */
static inline int add_arg(struct unwind_upcall_context *ctx)
{
	if (anchor_innermost(ctx))
		return UNWIND_UPCALL_DECLINED;
	ctx_emit(ctx, ctx->arg);
	return UNWIND_UPCALL_ADDED;
}

static inline int start_triggered(struct sampler *s)
{
	struct perf_event_attr attr;

	attr_trigger(&attr);
	return sampler_start(s, &attr);
}

static inline bool has_gap(const struct stack *stack)
{
	return stack->misc & UNWIND_UPCALL_MISC_GAP;
}

/* The stack of trigger() is whole, with just these frames after trigger()'s own. */
#define EXPECT_ADDED(st, ...) ({					\
	const struct stack *__added = (st);				\
	const __u64 __want[] = { __VA_ARGS__ };				\
									\
	EXPECT_WHOLE(__added, DEPTH);					\
	ASSERT_EQ(NATIVE_FRAMES + ARRAY_SIZE(__want), __added->nr)	\
		stack_print(__added);					\
	EXPECT_EQ(0, frame_index(__added, trigger));			\
	EXPECT_EQ(0, memcmp(__want, __added->ips + 1, sizeof(__want)))	\
		stack_print(__added);					\
})

#define LOST	reason_marker(UNWIND_UPCALL_RUNTIME)

#endif
