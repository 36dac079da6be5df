// SPDX-License-Identifier: MIT
/* Follows the stacks of contexts, in the callback. */
#include "perl.h"

/* The stacks could be a cycle of empty ones. */
#define MAX_EMPTY_STACKS	64

bool perl_read_context(struct unwind_upcall_context *ctx, struct perl_context *context,
		       const struct perl_cursor *cursor, int32_t index)
{
	uint8_t copy[CONTEXT_SUB + WORD];
	uint16_t eval_bits;

	if (index < 0 ||
	    !fetch(ctx, copy, cursor->contexts + (uint64_t)index * CONTEXT_SIZE, sizeof(copy)))
		return false;
	memcpy(&eval_bits, copy + CONTEXT_EVAL_BITS, sizeof(eval_bits));
	*context = (struct perl_context) {
		.statement	= word_at(copy, CONTEXT_STATEMENT),
		.return_op	= word_at(copy, CONTEXT_RETURN),
		.sub		= word_at(copy, CONTEXT_SUB),
		.saved		= int_at(copy, CONTEXT_SAVED),
		.opcode		= eval_bits >> EVAL_OPCODE_SHIFT,
		.type		= copy[CONTEXT_TYPE] & TYPE_MASK,
		.flags		= copy[CONTEXT_TYPE] & ~TYPE_MASK,
	};
	return true;
}

bool perl_enter_stack(struct unwind_upcall_context *ctx, struct perl_cursor *cursor,
		      uint64_t stack)
{
	char copy[STACK_TOP + sizeof(int32_t)];

	if (!fetch(ctx, copy, stack, sizeof(copy)))
		return false;
	cursor->contexts = word_at(copy, STACK_CONTEXTS);
	cursor->outer = word_at(copy, STACK_PREVIOUS);
	cursor->index = int_at(copy, STACK_TOP);
	return true;
}

int perl_next_context(struct unwind_upcall_context *ctx, struct perl_cursor *cursor,
		      struct perl_context *context)
{
	for (int i = 0; cursor->index < 0; i++) {
		if (!cursor->outer)
			return 0;
		if (i == MAX_EMPTY_STACKS || !perl_enter_stack(ctx, cursor, cursor->outer))
			return -1;
	}
	return perl_read_context(ctx, context, cursor, cursor->index--) ? 1 : -1;
}

enum loop_kind perl_context_loop(const struct perl_context *context)
{
	if (context->type == TYPE_SORT || context->type == TYPE_DEFER ||
	    (context->type == TYPE_SUB && context->flags & SUB_IS_REPEATED))
		return LOOP_REPEAT;
	if ((context->type == TYPE_SUB || is_compiled_eval(context)) && !context->return_op)
		return LOOP_CALL;
	return LOOP_NONE;
}

enum loop_kind perl_caller_loop(const struct perl *perl, uint64_t pc)
{
	for (size_t i = 0; i < ARRAY_SIZE(perl->calls); i++) {
		if (within(perl->calls[i], pc))
			return LOOP_CALL;
	}
	if (within(perl->catch, pc))
		return LOOP_CATCH;
	return within(perl->main, pc) ? LOOP_MAIN : LOOP_REPEAT;
}
