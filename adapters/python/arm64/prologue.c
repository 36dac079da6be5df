// SPDX-License-Identifier: MIT
/* Reads the start of the eval loop. */
#include "../../core/arm64/track.h"
#include "../python.h"

#define MAX_PROLOGUE		128

uint64_t python_prologue_size(const struct object *object, uint64_t eval)
{
	struct track track;

	track_start(&track, object, scan_function(object, eval), MAX_PROLOGUE);
	return track_to(&track, INSN_INDIRECT_JUMP) ? track.code.start - INSN_SIZE - eval :
						      MAX_PROLOGUE * INSN_SIZE;
}
