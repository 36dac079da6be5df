// SPDX-License-Identifier: MIT
/* What Ruby's code and its fibers look like on arm64. */
#include "../../core/arm64/track.h"
#include "../ruby.h"

#define MAX_INSNS		1024

/* A switch also takes the address of a label, but by adr. */
bool ruby_has_own_setjmp(const struct object *object, struct span function)
{
	struct track track;

	track_start(&track, object, function, MAX_INSNS);
	while (track_to(&track, INSN_ADD)) {
		if (within(function, known_number(track.value)))
			return true;
	}
	return false;
}

uint64_t ruby_first_argument(const struct object *object, struct span function)
{
	struct track track;

	track_start(&track, object, function, MAX_INSNS);
	while (track_to(&track, INSN_LOAD)) {
		if (track.operands[0] == 0 && known_number(track.value))
			return track.value.number;
	}
	return 0;
}

/* The word is part of the first function's frame, and may hold anything. */
bool ruby_may_be_base(struct unwind_upcall_context *ctx, uint64_t base)
{
	return true;
}

/* Until that function has made its frame record, the frame pointer is 0. */
bool ruby_is_first_frame(struct unwind_upcall_context *ctx)
{
	return ctx->valid & REG_BIT(FP) && !saved_return_address(ctx, REG(ctx, FP) + WORD);
}
