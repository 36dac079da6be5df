// SPDX-License-Identifier: MIT
/* Follows x86's displacements. */
#include "../scan.h"
#include "../target.h"

#define MAX_BRANCHES		256
#define JUMP_SIZE		5

uint64_t scan_operand(uint64_t end)
{
	int32_t displacement;

	if (!end || !target_read(&displacement, end - sizeof(displacement), sizeof(displacement)))
		return 0;
	return end + displacement;
}

struct span scan_next_jump(const struct object *object, struct span *code)
{
	for (int i = 0; i < MAX_BRANCHES; i++) {
		uint64_t at = scan_code(*code, SCAN_JUMP), to;
		struct span callee;

		if (!at)
			break;
		*code = span_from(*code, at + 1);
		to = scan_operand(at + JUMP_SIZE);
		callee = scan_function(object, to);
		if (to && callee.start == to)
			return callee;
	}
	return (struct span) {};
}
