/* SPDX-License-Identifier: MIT */
/* x86-64: see machine.h. */
#ifndef VUNWIND_X86_H
#define VUNWIND_X86_H

#define MACHINE_GLOB_DAT	R_X86_64_GLOB_DAT
#define MACHINE_JUMP_SLOT	R_X86_64_JUMP_SLOT
#define MACHINE_REG(name)	UNWIND_UPCALL_X86_##name

static inline uint64_t find_thread_offset(void)
{
	return 0;
}

static inline uint64_t thread_self(uint64_t offset)
{
	return (uintptr_t)__builtin_thread_pointer();
}

static inline uint64_t thread_vector_slot(uint64_t thread_pointer, bool is_glibc)
{
	return thread_pointer + WORD;
}

/* The call has pushed it. */
struct return_slot {
};

static inline bool find_return_slot(struct return_slot *slot, const struct object *object,
				    struct span function)
{
	return true;
}

static inline uint64_t return_address(struct unwind_upcall_context *ctx,
				      const struct return_slot *slot)
{
	uint64_t addr;

	return !ctx->cfa || vunwind_read(ctx, &addr, ctx->cfa - WORD, WORD) ? 0 : addr;
}

/* Where the instruction that ends at @end leads, if its last four bytes are a displacement. */
uint64_t scan_operand(uint64_t end);

#define SCAN_JUMP		"e9 ?? ?? ?? ??"

#endif /* VUNWIND_X86_H */
