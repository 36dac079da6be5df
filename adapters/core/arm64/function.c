// SPDX-License-Identifier: MIT
/* What a function's code says of its jumps and of its return address. */
#include "track.h"

#define MAX_PROLOGUE		32
#define MAX_INSNS		4096

struct span scan_next_jump(const struct object *object, struct span *code)
{
	struct track track;

	track_start(&track, object, *code, MAX_INSNS);
	while (track_to(&track, INSN_JUMP)) {
		struct span callee = scan_function(object, track.value.number);

		*code = span_from(*code, track.code.start);
		if (callee.start && callee.start == track.value.number)
			return callee;
	}
	return (struct span) {};
}

bool find_return_slot(struct return_slot *slot, const struct object *object, struct span function)
{
	struct track track;

	track_start(&track, object, function, MAX_PROLOGUE);
	if (!track_to_slot(&track, INSN_STORE, TRACK_LR, &slot->offset))
		return false;
	slot->prologue = (struct span) { function.start, track.code.start };
	return true;
}
