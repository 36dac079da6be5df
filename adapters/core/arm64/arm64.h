/* SPDX-License-Identifier: MIT */
/* arm64: see machine.h. */
#ifndef VUNWIND_ARM64_H
#define VUNWIND_ARM64_H

#define MACHINE_GLOB_DAT	R_AARCH64_GLOB_DAT
#define MACHINE_JUMP_SLOT	R_AARCH64_JUMP_SLOT
#define MACHINE_REG(name)	UNWIND_UPCALL_ARM64_##name
#define UNWIND_UPCALL_ARM64_IP	UNWIND_UPCALL_ARM64_PC

#define INSN_SIZE		4

/* The C library's record of a thread lies below the thread pointer, by a size of its own. */
uint64_t find_thread_offset(void);

static inline uint64_t thread_self(uint64_t offset)
{
	return (uintptr_t)__builtin_thread_pointer() - offset;
}

static inline uint64_t thread_vector_slot(uint64_t thread_pointer, bool is_glibc)
{
	return is_glibc ? thread_pointer : thread_pointer - WORD;
}

/* Removes a pointer authentication code. The hint is XPACLRI, which older processors skip. */
static inline uint64_t strip_return_address(uint64_t addr)
{
	register uint64_t link asm("x30") = addr;

	asm("hint #7" : "+r" (link));
	return link;
}

/* The return address that is saved at @addr, or 0. */
static inline uint64_t saved_return_address(struct unwind_upcall_context *ctx, uint64_t addr)
{
	uint64_t word;

	return vunwind_read(ctx, &word, addr, WORD) ? 0 : strip_return_address(word);
}

/**
 * struct return_slot - where a function saves the link register
 * @prologue: its code up to and with the instruction that does
 * @offset: from the CFA
 */
struct return_slot {
	struct span prologue;
	int64_t offset;
};

bool find_return_slot(struct return_slot *slot, const struct object *object, struct span function);

static inline uint64_t return_address(struct unwind_upcall_context *ctx,
				      const struct return_slot *slot)
{
	if (!ctx->cfa)
		return 0;
	if (ctx->cfa != ctx->regs[MACHINE_REG(SP)] &&
	    !within(slot->prologue, ctx->regs[MACHINE_REG(PC)]))
		return saved_return_address(ctx, ctx->cfa + slot->offset);
	if (!(ctx->valid & 1ULL << MACHINE_REG(LR)))
		return 0;
	return strip_return_address(ctx->regs[MACHINE_REG(LR)]);
}

#endif /* VUNWIND_ARM64_H */
