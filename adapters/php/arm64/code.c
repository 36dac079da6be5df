// SPDX-License-Identifier: MIT
/* Reads PHP's code on arm64, where the loop has its frame in x27 and its instruction in x28. */
#include "../../core/arm64/track.h"
#include "../php.h"

#define FRAME_REGISTER		27
#define OP_REGISTER		28
#define JIT_PADDING		32
#define MAX_STUB_FRAME		576

/* In instructions. */
#define MAX_PROLOGUE		32
#define MAX_EPILOGUE		32
#define MAX_LOOP		(1 << 16)
#define MAX_UNPROTECT		32

const struct php_switch_code php_switch_code = {
	.start		= "00 00 80 d2",	/* mov x0, #0 */
	.push		= "ff c3 02 d1",	/* sub sp, sp, #0xb0 */
	.switch_to	= "1f 00 00 91",	/* mov sp, x0 */
	.pop		= "ff c3 02 91",	/* add sp, sp, #0xb0 */
	.jump		= "80 00 5f d6",	/* ret x4 */
};

static bool describe_entry(struct php_loop *loop, struct track *track, struct span code)
{
	int64_t saved;

	if (!track_to_slot(track, INSN_STORE, FRAME_REGISTER, &saved))
		return false;
	do {
		if (!track_to(track, INSN_MOVE))
			return false;
	} while (track->operands[0] != FRAME_REGISTER);

	loop->entry = (struct span) { code.start, track->code.start };
	loop->saved_frame = saved - track->regs[TRACK_SP].number;
	return track->regs[TRACK_SP].base == ON_STACK &&
	       loop->entry.end - code.start <= MAX_PROLOGUE * INSN_SIZE;
}

bool php_describe_loop(struct php_loop *loop, const struct object *object, struct span code)
{
	struct return_slot slot;
	struct track track;
	int64_t restored;
	uint64_t sp;

	loop->frame_register = FRAME_REGISTER;
	loop->op_register = OP_REGISTER;
	loop->jit_padding = JIT_PADDING;
	loop->max_stub_frame = MAX_STUB_FRAME;
	track_start(&track, object, code, MAX_LOOP);
	if (!find_return_slot(&slot, object, code) || !describe_entry(loop, &track, code))
		return false;
	sp = track.regs[TRACK_SP].number;
	loop->return_address = slot.offset - sp;

	do {
		if (!track_to_slot(&track, INSN_LOAD, FRAME_REGISTER, &restored))
			return false;
	} while (restored - sp != loop->saved_frame);
	loop->exit.start = track.code.start;
	if (!track_to(&track, INSN_RETURN))
		return false;
	loop->exit.end = track.code.start;
	return loop->exit.end - loop->exit.start <= MAX_EPILOGUE * INSN_SIZE;
}

struct span php_protected(const struct object *object, struct span code)
{
	struct track track;
	uint64_t start;

	track_start(&track, object, code, MAX_UNPROTECT);
	if (!track_to(&track, INSN_CALL))
		return (struct span) {};
	start = known_number(track.value);
	return (struct span) { start, start + known_number(track.regs[1]) };
}
