// SPDX-License-Identifier: MIT
/* Finds a thread-local variable by the code that uses it, in each model that compilers use. */
#include "../target.h"
#include "../tls.h"
#include "track.h"

/* Blocks that are laid out at the start lie this close above the thread pointer. */
#define MAX_STATIC		(16 << 20)
#define MAX_INSNS		64
/* For a function of two instructions, after a landing pad and padding. */
#define MAX_SHORT		6

static bool track_short(struct track *track, struct object *object, uint64_t addr)
{
	if (!addr || !object_at(object, addr) ||
	    !object_segment(object, PT_LOAD, addr + MAX_SHORT * INSN_SIZE - 1))
		return false;
	track_start(track, object, (struct span) { addr, addr + MAX_SHORT * INSN_SIZE }, MAX_SHORT);
	return true;
}

uint64_t find_thread_offset(void)
{
	struct object object;
	struct track track;

	if (!track_short(&track, &object, object_any_function("pthread_self")) ||
	    !track_to(&track, INSN_RETURN) || track.regs[0].base != ON_THREAD)
		return 0;
	return -track.regs[0].number;
}

/* The resolver for a block beside the thread pointer only returns the descriptor's second word. */
static bool is_static_resolver(uint64_t addr)
{
	struct object object;
	struct track track;

	return track_short(&track, &object, addr) && track_to(&track, INSN_LOAD) &&
	       track.operands[0] == 0 && track_next(&track) && track.kind == INSN_RETURN;
}

/* Any other has a pointer there, to the module and the offset. */
static bool take_descriptor(struct tls_variable *variable, struct track *track)
{
	uint64_t addr = known_number(track->value), descriptor[2], index[2];

	if (!addr || !object_segment(track->object, PT_LOAD, addr) ||
	    !target_read(descriptor, addr, sizeof(descriptor)))
		return false;
	if (is_static_resolver(descriptor[0])) {
		track->regs[0] = (struct value) { ON_ZERO, descriptor[1] };
		return true;
	}
	if (!target_read(index, descriptor[1], sizeof(index)) || !index[0])
		return false;
	variable->module = index[0];
	track->regs[0] = (struct value) { ON_ZERO, index[1] };
	return true;
}

bool tls_find(struct tls_variable *variable, const struct object *object, const char *function)
{
	struct track track;

	*variable = (struct tls_variable) {
		.is_glibc = object_any_function("gnu_get_libc_version"),
	};
	track_start(&track, object, scan_export(object, function), MAX_INSNS);
	if (track_next(&track) && track.kind == INSN_JUMP)
		track_start(&track, object, scan_function(object, track.value.number), MAX_INSNS);

	while (track_next(&track)) {
		if (track.kind == INSN_INDIRECT_CALL && !take_descriptor(variable, &track))
			break;
		if ((track.kind == INSN_LOAD || track.kind == INSN_STORE) &&
		    track.value.base == ON_THREAD) {
			variable->offset = (int64_t)track.value.number;
			return track.value.number < MAX_STATIC;
		}
	}
	return false;
}
