// SPDX-License-Identifier: MIT
/* Steps arm64's switch of fibers, and knows the loop's return address. In the callback. */
#include "../php.h"

#define NR_SAVED		(MACHINE_REG(FP) - MACHINE_REG(X19) + 1)
#define CALLEE_SAVED		(((1ULL << NR_SAVED) - 1) << MACHINE_REG(X19))

#define INDIRECT_CALL_MASK	0xfffffc1f
#define INDIRECT_CALL		0xd63f0000		/* blr */

/*
 * What jump_fcontext() leaves on the stack that it switches from. @pc differs from
 * @link only in a new fiber, where it is no return address.
 */
struct switch_frame {
	uint64_t vectors[8];
	uint64_t regs[NR_SAVED];
	uint64_t link;
	uint64_t pc;
	uint64_t padding;
};

int php_step_to_stopped(struct unwind_upcall_context *ctx, uint64_t handle)
{
	struct switch_frame saved;

	if (!handle || vunwind_read(ctx, &saved, handle, sizeof(saved)) ||
	    !within(php_of(ctx)->code, saved.link))
		return UNWIND_UPCALL_FAILED;
	memcpy(&REG(ctx, X19), saved.regs, sizeof(saved.regs));
	ctx->valid = CALLEE_SAVED | REG_BIT(IP) | REG_BIT(SP);
	walk_of(ctx)->seen_frame = 0;
	return php_step_to(ctx, saved.link, handle + sizeof(saved));
}

/* Neither function calls anything, so the thread was interrupted here. */
int php_leave_switch(struct unwind_upcall_context *ctx)
{
	const struct php_switch *code = &php_of(ctx)->fibers;
	uint64_t pc = REG(ctx, IP), sp = REG(ctx, SP);

	if (pc >= code->switched && pc < code->popped)
		return php_step_to_stopped(ctx, sp);
	if (!(ctx->valid & REG_BIT(LR)))
		return UNWIND_UPCALL_FAILED;
	if (pc > code->jump && pc < code->switched)
		sp += sizeof(struct switch_frame);
	return php_step_to(ctx, REG(ctx, LR), sp);
}

bool php_returns_from_loop(struct unwind_upcall_context *ctx, uint64_t slot)
{
	uint64_t addr = saved_return_address(ctx, slot);
	uint32_t call;

	return within(php_of(ctx)->code, addr) &&
	       !vunwind_read(ctx, &call, addr - INSN_SIZE, sizeof(call)) &&
	       (call & INDIRECT_CALL_MASK) == INDIRECT_CALL;
}
