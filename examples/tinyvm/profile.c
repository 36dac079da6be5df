// SPDX-License-Identifier: MIT
/*
 * Puts the VM's functions, by name, into perf's stacks.
 *
 * The interpreter's callback adds a frame where the C stack holds an activation.
 * The JIT's steps over a compiled frame, for which the vDSO has no table; or
 * the JIT brings tables, and needs no callback.
 */
#include <errno.h>

#include <vunwind.h>

#include "vm.h"

#define REG(ctx, name)	((ctx)->regs[UNWIND_UPCALL_X86_##name])

static struct vunwind_names *names;
static bool jit_uses_tables;
static int jit_id;

/* The JIT's addresses rise, so adding at the end keeps these sorted. */
static struct unwind_upcall_range ranges[MAX_COMPILED];
static uint32_t nr_ranges;

/* A callback cannot use printf(), which may lock or allocate. */
static size_t name_of(const struct function *function, char *name, size_t room)
{
	size_t len = 0;

	for (const char *c = "tiny::"; *c; c++)
		name[len++] = *c;
	for (const char *c = function->name; *c && len < room; c++)
		name[len++] = *c;
	return len;
}

/* This VM has no source, so each instruction stands for a line. */
static void emit_activation(struct unwind_upcall_context *ctx, const struct activation *activation)
{
	static const char file[] = "example.tiny";
	char name[64];
	struct vunwind_function function = {
		.name = name,
		.name_len = name_of(activation->function, name, sizeof(name)),
		.file = file,
		.file_len = sizeof(file) - 1,
		.first_line = 1,
	};

	vunwind_emit_line(ctx, names, &function,
			  1 + activation->current - activation->function->code);
}

static int interpreter_callback(struct unwind_upcall_context *ctx)
{
	__u64 *next = &ctx->scratch[0];
	struct activation activation;

	switch (ctx->event) {
	case UNWIND_UPCALL_EVENT_BEGIN:
		/* Ask to be called at the C frame that holds the newest activation. */
		*next = (uintptr_t)vm_top;
		ctx->anchor = *next;
		return UNWIND_UPCALL_DECLINED;
	case UNWIND_UPCALL_EVENT_ANCHOR:
		if (vunwind_read(ctx, &activation, *next, sizeof(activation)))
			return UNWIND_UPCALL_FAILED;
		emit_activation(ctx, &activation);
		*next = (uintptr_t)activation.caller;
		ctx->anchor = *next;
		return UNWIND_UPCALL_ADDED;
	default:
		return UNWIND_UPCALL_DECLINED;
	}
}

static int jit_callback(struct unwind_upcall_context *ctx)
{
	const struct unwind_upcall_range *range = &ranges[ctx->range];
	uint64_t pc = REG(ctx, IP), sp = REG(ctx, SP);

	if (ctx->event != UNWIND_UPCALL_EVENT_CODE)
		return UNWIND_UPCALL_DECLINED;

	/* A sample can land on the first instruction or the last, where there is no frame. */
	if (pc != range->start && pc != range->end - 1)
		sp += (uint64_t)JIT_FRAME;
	if (vunwind_read(ctx, &REG(ctx, IP), sp, sizeof(pc)))
		return UNWIND_UPCALL_FAILED;
	REG(ctx, SP) = sp + sizeof(pc);
	/* The callee-saved registers are as they were, so ctx->valid stays. */
	vunwind_emit(ctx, range->frame);
	return UNWIND_UPCALL_STEPPED;
}

int profile_start(bool use_tables)
{
	/* RESERVE, since profile_compiled() interns outside a callback. */
	int ret = vunwind_names_open(&names, "tinyvm", 256, VUNWIND_NAMES_RESERVE);

	jit_uses_tables = use_tables;
	if (!ret)
		ret = vunwind_register(interpreter_callback, NULL, NULL, 0);
	return ret < 0 ? ret : 0;
}

int profile_compiled(const struct function *function)
{
	vunwind_callback *callback = jit_uses_tables ? NULL : jit_callback;
	struct unwind_upcall_range *range = &ranges[nr_ranges];
	char name[64];
	int ret;

	if (!names)
		return -ENOSYS;
	if (nr_ranges == MAX_COMPILED)
		return -ENOSPC;

	/* Walks in flight know only the ranges before this one, and those stay as they are. */
	range->start = (uintptr_t)function->machine_code;
	range->end = range->start + function->machine_size;
	range->frame = vunwind_names_intern(names, name, name_of(function, name, sizeof(name)));
	if (jit_uses_tables)
		range->sframe = (uintptr_t)sframe_describe(function, &range->sframe_size);
	nr_ranges++;

	if (jit_id)
		return vunwind_replace(jit_id, callback, NULL, ranges, nr_ranges);
	ret = vunwind_register(callback, NULL, ranges, nr_ranges);
	if (ret < 0)
		return ret;
	jit_id = ret;
	return 0;
}
