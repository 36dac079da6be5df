// SPDX-License-Identifier: MIT
/* Steps what has no unwind tables, in the callback: switches of fibers, and generated code. */
#include "php.h"

#define STACK_ALIGNMENT		16
#define MAX_NESTED_FIBERS	256

/* The start of a zend_fiber_stack. */
struct fiber_stack {
	uint64_t start;
	uint64_t size;
};

int php_step_to(struct unwind_upcall_context *ctx, uint64_t ip, uint64_t sp)
{
	vunwind_emit(ctx, REG(ctx, IP) - !is_interrupted(ctx));
	REG(ctx, IP) = ip;
	REG(ctx, SP) = sp;
	return UNWIND_UPCALL_STEPPED;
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
int php_leave_fiber(struct unwind_upcall_context *ctx)
{
	uint64_t top = (REG(ctx, SP) + WORD) & -STACK_ALIGNMENT;
	uint64_t globals = php_of(ctx)->globals, caller;

	if (!walk_of(ctx)->next) {
		vunwind_emit(ctx, REG(ctx, IP) - !is_interrupted(ctx));
		return UNWIND_UPCALL_OUTERMOST;
	}
	caller = find_caller(ctx, peek(ctx, globals + GLOBALS_CONTEXT), top) ?:
		 find_caller(ctx, peek(ctx, globals + GLOBALS_FIBER) + FIBER_CONTEXT, top);
	return php_step_to_stopped(ctx, caller ? peek(ctx, caller + CONTEXT_HANDLE) : 0);
}

/* The loop jumps to generated code, which runs in the loop's own frame. */
int php_leave_jit(struct unwind_upcall_context *ctx)
{
	const struct php *php = php_of(ctx);
	uint64_t sp = REG(ctx, SP) + php->loop.jit_padding;
	struct name name;

	/* The padding can hold an old return address, so look above it first. */
	if (php->loop.jit_padding && !php_returns_from_loop(ctx, sp + php->loop.return_address))
		sp = REG(ctx, SP);
	while (!php_returns_from_loop(ctx, sp + php->loop.return_address)) {
		sp += WORD;
		if (sp - REG(ctx, SP) > php->loop.max_stub_frame)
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
