// SPDX-License-Identifier: MIT
/* Steps what has no unwind tables, in the callback: the base of a fiber, and generated code. */
#include "php.h"

#define CALLEE_SAVED		(REG_BIT(BX) | REG_BIT(BP) | REG_BIT(R12) | REG_BIT(R13) | \
				 REG_BIT(R14) | REG_BIT(R15))
#define STACK_ALIGNMENT		16
/* The most that a stub of the JIT pushes: all registers, as a trace exits. */
#define MAX_STUB_FRAME		320

/* The start of a zend_fiber_stack. */
struct fiber_stack {
	uint64_t start;
	uint64_t size;
};

/* What jump_fcontext() leaves on the stack that it switches from. */
struct switch_frame {
	uint64_t unused[2];
	uint64_t r12, r13, r14, r15, bx, bp, ip;
};

void php_enter_fiber(struct unwind_upcall_context *ctx, uint64_t context)
{
	uint64_t addr = context ? peek(ctx, context + CONTEXT_STACK) : 0;
	struct php_walk *walk = walk_of(ctx);
	struct fiber_stack stack;

	walk->fiber = context;
	walk->fiber_base = 0;
	if (addr && !vunwind_read(ctx, &stack, addr, sizeof(stack)))
		walk->fiber_base = ((stack.start + stack.size) & -STACK_ALIGNMENT) - WORD;
}

/* The walk goes on in the code that resumed the fiber, as PHP's own backtrace does. */
int php_leave_fiber(struct unwind_upcall_context *ctx)
{
	struct php_walk *walk = walk_of(ctx);
	struct switch_frame saved;
	uint64_t handle;

	/* An extension may have coroutines of its own. */
	if (peek(ctx, walk->fiber + CONTEXT_KIND) != peek(ctx, php_of(ctx)->fiber_class))
		return UNWIND_UPCALL_FAILED;
	php_enter_fiber(ctx, peek(ctx, walk->fiber + CONTEXT_TO_CALLER));
	handle = walk->fiber ? peek(ctx, walk->fiber + CONTEXT_HANDLE) : 0;
	if (!handle || vunwind_read(ctx, &saved, handle, sizeof(saved)) ||
	    !within(php_of(ctx)->code, saved.ip))
		return UNWIND_UPCALL_FAILED;
	/* The first thing that a new fiber does is to store where its caller stopped. */
	if (is_interrupted(ctx))
		mark_guessed(ctx);

	REG(ctx, R12) = saved.r12;
	REG(ctx, R13) = saved.r13;
	REG(ctx, R14) = saved.r14;
	REG(ctx, R15) = saved.r15;
	REG(ctx, BX) = saved.bx;
	REG(ctx, BP) = saved.bp;
	REG(ctx, IP) = saved.ip;
	REG(ctx, SP) = handle + sizeof(saved);
	ctx->valid = CALLEE_SAVED | REG_BIT(IP) | REG_BIT(SP);
	walk->seen_frame = 0;
	return UNWIND_UPCALL_STEPPED;
}

/* PHP calls the loop through a variable: by "call *N(%rip)", or by a register. */
static bool returns_from_loop(struct unwind_upcall_context *ctx, uint64_t addr)
{
	uint8_t call[6];

	if (!within(php_of(ctx)->code, addr) ||
	    vunwind_read(ctx, call, addr - sizeof(call), sizeof(call)))
		return false;
	return (call[0] == 0xff && call[1] == 0x15) ||
	       (call[4] == 0xff && (call[5] & 0x38) == 0x10);
}

/* The loop jumps to generated code, which runs in the loop's own frame. */
int php_leave_jit(struct unwind_upcall_context *ctx)
{
	const struct php *php = php_of(ctx);
	struct php_walk *walk = walk_of(ctx);
	uint64_t sp = REG(ctx, SP);
	struct name name;

	while (!returns_from_loop(ctx, peek(ctx, sp + php->loop.frame_size))) {
		sp += WORD;
		if (sp - REG(ctx, SP) > MAX_STUB_FRAME)
			return UNWIND_UPCALL_DECLINED;
		mark_guessed(ctx);
	}

	name_start(&name, "jit::opcache");
	name_emit(ctx, php->settings.names, &name);
	walk->in_jit = !walk->started;
	REG(ctx, SP) = sp;
	REG(ctx, IP) = php->loop.entry.end;
	ctx->flags |= UNWIND_UPCALL_FRAME_STEP_EXACT;
	return UNWIND_UPCALL_STEPPED;
}
