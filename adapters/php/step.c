// SPDX-License-Identifier: MIT
/* Steps what has no unwind tables, in the callback: switches of fibers, and generated code. */
#include "php.h"

#define CALLEE_SAVED		(REG_BIT(BX) | REG_BIT(BP) | REG_BIT(R12) | REG_BIT(R13) | \
				 REG_BIT(R14) | REG_BIT(R15))
#define STACK_ALIGNMENT		16
#define MAX_NESTED_FIBERS	256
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

static int step_to(struct unwind_upcall_context *ctx, uint64_t ip, uint64_t sp)
{
	vunwind_emit(ctx, REG(ctx, IP) - !is_interrupted(ctx));
	REG(ctx, IP) = ip;
	REG(ctx, SP) = sp;
	return UNWIND_UPCALL_STEPPED;
}

static int step_to_stopped(struct unwind_upcall_context *ctx, uint64_t handle)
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
	return step_to(ctx, saved.ip, handle + sizeof(saved));
}

/* The caller of the fiber whose stack starts at @top, if that is @context or has resumed it. */
static uint64_t find_caller(struct unwind_upcall_context *ctx, uint64_t context, uint64_t top)
{
	uint64_t kind = peek(ctx, php_of(ctx)->fiber_class);
	struct fiber_stack stack;

	/* The thread's own context is of no kind, and an extension's is of another. */
	for (int i = 0; i < MAX_NESTED_FIBERS && peek(ctx, context + CONTEXT_KIND) == kind; i++) {
		if (vunwind_read(ctx, &stack, peek(ctx, context + CONTEXT_STACK), sizeof(stack)))
			break;
		context = peek(ctx, context + CONTEXT_TO_CALLER);
		if (((stack.start + stack.size) & -STACK_ALIGNMENT) == top)
			return context;
	}
	return 0;
}

/*
 * The walk goes on in the code that resumed the fiber, as PHP's own backtrace does.
 * Both end here once the fiber has begun to suspend. PHP has two variables for the
 * current fiber, and in a switch either may be ahead.
 */
static int leave_fiber(struct unwind_upcall_context *ctx)
{
	uint64_t top = (REG(ctx, SP) + WORD) & -STACK_ALIGNMENT;
	uint64_t globals = php_of(ctx)->globals, caller;

	if (!walk_of(ctx)->next) {
		vunwind_emit(ctx, REG(ctx, IP) - !is_interrupted(ctx));
		return UNWIND_UPCALL_OUTERMOST;
	}
	caller = find_caller(ctx, peek(ctx, globals + GLOBALS_CONTEXT), top) ?:
		 find_caller(ctx, peek(ctx, globals + GLOBALS_FIBER) + FIBER_CONTEXT, top);
	return step_to_stopped(ctx, caller ? peek(ctx, caller + CONTEXT_HANDLE) : 0);
}

int php_leave_switch(struct unwind_upcall_context *ctx)
{
	const struct php_switch *code = &php_of(ctx)->fibers;
	uint64_t pc = REG(ctx, IP), sp = REG(ctx, SP);

	if (pc >= code->start && pc < code->jump)
		return leave_fiber(ctx);
	if (pc >= code->popped)
		return step_to(ctx, REG(ctx, R8), sp);
	if (pc >= code->switched)
		return step_to_stopped(ctx, sp);
	if (pc > code->jump)
		sp += offsetof(struct switch_frame, ip);
	return step_to(ctx, peek(ctx, sp), sp + WORD);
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
	REG(ctx, SP) = sp;
	REG(ctx, IP) = jit_caller(&php->loop);
	ctx->flags |= UNWIND_UPCALL_FRAME_STEP_EXACT;
	return UNWIND_UPCALL_STEPPED;
}
