// SPDX-License-Identifier: MIT
/*
 * The branches in compiled code, for the callback. Most are checks, which are far more
 * frequent than calls, and have a scope too: that of the safepoint in their slow path.
 */
#include "../core/memo.h"
#include "frame.h"

/* In instructions. */
#define MAX_SLOW_PATH		32
#define MAX_REJOIN		6

#define MAX_NULL_CHECKS		1024
/* In bytes. */
#define MAX_SEARCHED		32768
#define SHORT_REACH		130

enum { UNSEARCHED, JUMPED_TO, NOT_JUMPED_TO };

/* Where the call ends that the code at @pc runs straight to, if it is a safepoint. */
static struct descriptor first_call(struct unwind_upcall_context *ctx,
				    const struct debug_info *info, uint64_t pc)
{
	struct descriptor next = jvm_next_descriptor(ctx, info, pc + 1);
	struct insn insn;

	for (int i = 0; i < MAX_SLOW_PATH && pc < next.pc; i++, pc = insn.end) {
		if (!jvm_decode(info->blob->extent, pc, &insn) || insn.flow != FLOW_NEXT)
			break;
	}
	return pc == next.pc ? next : (struct descriptor) {};
}

/* Where the code at @pc soon jumps to, or 0. */
static uint64_t first_jump(const struct blob *blob, uint64_t pc)
{
	struct insn insn;

	for (int i = 0; i < MAX_REJOIN && jvm_decode(blob->extent, pc, &insn); i++, pc = insn.end) {
		if (insn.flow != FLOW_NEXT)
			return insn.flow == FLOW_JUMP ? insn.target : 0;
	}
	return 0;
}

struct slow_path jvm_slow_path(struct unwind_upcall_context *ctx, const struct debug_info *info,
			       uint64_t pc)
{
	struct descriptor call = first_call(ctx, info, pc);
	struct slow_path path = {};
	struct blob stub;

	/* A branch to a call of a method is no check. It may be the way out of a loop. */
	if (!jvm_find_blob(vm_of(ctx), &stub, jvm_call_target(ctx, call.pc)) || stub.compiled ||
	    !stub.frame_size)
		return path;
	path.scope = call.scope;
	if (jvm_blob_mentions(ctx, &stub, "new_") && !jvm_blob_mentions(ctx, &stub, "multi"))
		path.allocated = first_jump(info->blob, call.pc);
	return path;
}

/* Nothing is decoded, so this also finds what only looks like a jump. */
static bool search_jumps(const struct blob *blob, struct span code, uint64_t pc)
{
	if (code.end - blob->extent.start > MAX_SEARCHED)
		return true;
	for (uint64_t at = blob->extent.start; at + WORD <= code.start; at += WORD) {
		if (load_word(at) == pc)
			return true;
	}
	for (uint64_t at = code.start; at + 4 <= code.end; at++) {
		if (at + 4 + load_int(at) == pc && at + 4 != pc)
			return true;
	}
	for (uint64_t at = pc - SHORT_REACH; at < pc + SHORT_REACH; at++) {
		const uint8_t *bytes = (const uint8_t *)at;

		if (at >= code.start && at + 2 <= code.end && at + 2 + (int8_t)bytes[1] == pc &&
		    (bytes[0] == 0xeb || (bytes[0] & 0xf0) == 0x70))
			return true;
	}
	return false;
}

bool jvm_may_jump_to(struct unwind_upcall_context *ctx, const struct debug_info *info, uint64_t pc)
{
	const struct hotspot *vm = vm_of(ctx);
	struct span code = { info->blob->code, blob_part(info->blob, vm->nmethod_stub_offset) };
	uint64_t key = memo_mix(info->key, pc), found = memo_find(vm->settings.names, key);

	if (found == UNSEARCHED && within(info->blob->extent, code.end)) {
		found = search_jumps(info->blob, code, pc) ? JUMPED_TO : NOT_JUMPED_TO;
		memo_keep(vm->settings.names, key, found);
	}
	return found != NOT_JUMPED_TO;
}

/* The table is a count, and then offsets: of each instruction that may fault, and its handler. */
void jvm_find_null_checks(struct unwind_upcall_context *ctx, const struct debug_info *info,
			  uint64_t pc, struct null_check *before, struct null_check *from)
{
	struct span table = jvm_null_checks(vm_of(ctx), info->blob);
	int32_t left = table.start < table.end ? peek_int(ctx, table.start) : 0;
	uint64_t at = table.start + sizeof(left);
	uint32_t pairs[32][2];

	*before = (struct null_check) {};
	*from = (struct null_check) {};
	for (; left > 0 && left <= MAX_NULL_CHECKS; left -= ARRAY_SIZE(pairs), at += sizeof(pairs)) {
		size_t count = (size_t)left < ARRAY_SIZE(pairs) ? (size_t)left : ARRAY_SIZE(pairs);

		if (vunwind_read(ctx, pairs, at, count * sizeof(pairs[0])))
			return;
		for (size_t i = 0; i < count; i++) {
			struct null_check check = { info->blob->code + pairs[i][0],
						    info->blob->code + pairs[i][1] };

			if (check.pc < pc && check.pc > before->pc)
				*before = check;
			else if (check.pc >= pc && (!from->pc || check.pc < from->pc))
				*from = check;
		}
	}
}
