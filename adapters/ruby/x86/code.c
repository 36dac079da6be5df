// SPDX-License-Identifier: MIT
/* What Ruby's code and its fibers look like on x86. */
#include "../../core/scan.h"
#include "../ruby.h"

#define MAX_TRIES		32
#define LOAD_ADDRESS		"48 8d ?? ?? ?? 00 00"	/* lea N(%rip), a short way on */
#define LOAD_FIRST_ARGUMENT	"48 8b 3d ?? ?? ?? ??"	/* mov N(%rip), %rdi */

bool ruby_has_own_setjmp(const struct object *object, struct span function)
{
	uint64_t end = function.start;

	for (int i = 0; end && i < MAX_TRIES; i++) {
		uint8_t operands;

		end = scan_past(span_from(function, end), LOAD_ADDRESS);
		if (end && target_read(&operands, end - 5, 1) && (operands & 0xc7) == 0x05 &&
		    within(function, scan_operand(end)))
			return true;
	}
	return false;
}

uint64_t ruby_first_argument(const struct object *object, struct span function)
{
	return scan_operand(scan_past(function, LOAD_FIRST_ARGUMENT));
}

/* The word is the first function's return address. */
bool ruby_may_be_base(struct unwind_upcall_context *ctx, uint64_t base)
{
	return !peek(ctx, base);
}

bool ruby_is_first_frame(struct unwind_upcall_context *ctx)
{
	return true;
}
