// SPDX-License-Identifier: MIT
/* The context's function pointers, with their types. Only for callbacks. */
#include "internal.h"

typedef int read_fn(struct unwind_upcall_context *ctx, void *dst, uint64_t addr, uint64_t len);
typedef int emit_fn(struct unwind_upcall_context *ctx, uint64_t address);
typedef int gap_fn(struct unwind_upcall_context *ctx, uint32_t reason);

int vunwind_read(struct unwind_upcall_context *ctx, void *dst, uint64_t addr, size_t len)
{
	return ((read_fn *)ctx->read)(ctx, dst, addr, len);
}

int vunwind_emit(struct unwind_upcall_context *ctx, uint64_t address)
{
	return ((emit_fn *)ctx->emit)(ctx, address);
}

int vunwind_emit_gap(struct unwind_upcall_context *ctx)
{
	return ((gap_fn *)ctx->gap)(ctx, UNWIND_UPCALL_RUNTIME);
}

int vunwind_emit_interned(struct unwind_upcall_context *ctx, uint64_t address)
{
	if (!address)
		return ((gap_fn *)ctx->gap)(ctx, UNWIND_UPCALL_NAMES_FULL);
	return vunwind_emit(ctx, address);
}

int vunwind_emit_name(struct unwind_upcall_context *ctx, struct vunwind_names *names,
		      const char *name, size_t len)
{
	return vunwind_emit_interned(ctx, vunwind_names_intern(names, name, len));
}

int vunwind_emit_line(struct unwind_upcall_context *ctx, struct vunwind_names *names,
		      const struct vunwind_function *function, uint32_t line)
{
	return vunwind_emit_interned(ctx, vunwind_names_intern_line(names, function, line));
}
