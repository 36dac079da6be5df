// SPDX-License-Identifier: MIT
/* Steps x86's switch of fibers, and knows the loop's return address. In the callback. */
#include "../php.h"

#define CALLEE_SAVED		(REG_BIT(BX) | REG_BIT(BP) | REG_BIT(R12) | REG_BIT(R13) | \
				 REG_BIT(R14) | REG_BIT(R15))

/* What jump_fcontext() leaves on the stack that it switches from. */
struct switch_frame {
	uint64_t unused[2];
	uint64_t r12, r13, r14, r15, bx, bp, ip;
};

int php_step_to_stopped(struct unwind_upcall_context *ctx, uint64_t handle)
{
	struct switch_frame saved;

	if (!handle || vunwind_read(ctx, &saved, handle, sizeof(saved)) ||
	    !within(php_of(ctx)->code, saved.ip))
		return UNWIND_UPCALL_FAILED;
	REG(ctx, R12) = saved.r12;
	REG(ctx, R13) = saved.r13;
	REG(ctx, R14) = saved.r14;
	REG(ctx, R15) = saved.r15;
	REG(ctx, BX) = saved.bx;
	REG(ctx, BP) = saved.bp;
	ctx->valid = CALLEE_SAVED | REG_BIT(IP) | REG_BIT(SP);
	walk_of(ctx)->seen_frame = 0;
	return php_step_to(ctx, saved.ip, handle + sizeof(saved));
}

int php_leave_switch(struct unwind_upcall_context *ctx)
{
	const struct php_switch *code = &php_of(ctx)->fibers;
	uint64_t pc = REG(ctx, IP), sp = REG(ctx, SP);

	if (pc >= code->popped)
		return php_step_to(ctx, REG(ctx, R8), sp);
	if (pc >= code->switched)
		return php_step_to_stopped(ctx, sp);
	if (pc > code->jump)
		sp += offsetof(struct switch_frame, ip);
	return php_step_to(ctx, peek(ctx, sp), sp + WORD);
}

/* The call is "call *N(%rip)", or by a register. */
bool php_returns_from_loop(struct unwind_upcall_context *ctx, uint64_t slot)
{
	uint64_t addr = peek(ctx, slot);
	uint8_t call[6];

	if (!within(php_of(ctx)->code, addr) ||
	    vunwind_read(ctx, call, addr - sizeof(call), sizeof(call)))
		return false;
	return (call[0] == 0xff && call[1] == 0x15) ||
	       (call[4] == 0xff && (call[5] & 0x38) == 0x10);
}
