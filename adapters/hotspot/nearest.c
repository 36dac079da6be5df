// SPDX-License-Identifier: MIT
/*
 * Guesses an instruction's scope from safepoints alone, in the callback.
 *
 * The next one by address is often in a cold block that has nothing to do with it.
 * So this follows the code. Checks are far more frequent than calls, and serve as
 * well: each branches to a slow path, whose safepoint has the check's scope.
 */
#include "../core/memo.h"
#include "frame.h"

/* In instructions. */
#define MAX_FOLLOWED		128
#define MAX_SLOW_PATH		32
/* In bytes. */
#define MAX_BEHIND		1024
#define MAX_CHECKS_BEHIND	4

/* The scope of the safepoint to which the code at @pc runs straight, or 0. */
static uint32_t check_scope(struct unwind_upcall_context *ctx, const struct debug_info *info,
			    uint64_t pc)
{
	struct descriptor next = jvm_next_descriptor(ctx, info, pc + 1);
	struct insn insn;

	for (int i = 0; i < MAX_SLOW_PATH && pc < next.pc; i++, pc = insn.end) {
		if (!jvm_decode(info->blob->extent, pc, &insn) || insn.flow != FLOW_NEXT)
			return 0;
	}
	return pc == next.pc ? next.scope : 0;
}

/* test [REG], eax */
static bool is_poll(const struct blob *blob, uint64_t pc)
{
	return CODE_IS(blob->extent, pc, "\x85") || CODE_IS(blob->extent, pc, "\x41\x85");
}

/*
 * The scope of the first safepoint or check from @pc on, or 0. *@in_loop says that
 * it lies beyond the end of a loop that has @pc, and is not that loop's own poll.
 */
static uint32_t scope_ahead(struct unwind_upcall_context *ctx, const struct debug_info *info,
			    uint64_t pc, bool *in_loop)
{
	struct descriptor next = jvm_next_descriptor(ctx, info, pc);
	uint64_t start = pc;
	uint32_t scope = 0;
	struct insn insn;

	*in_loop = false;
	for (int i = 0; i < MAX_FOLLOWED && !scope && pc != next.pc; i++) {
		if (!jvm_decode(info->blob->extent, pc, &insn) || insn.flow == FLOW_LEAVE)
			return 0;
		pc = insn.end;
		if (insn.flow == FLOW_JUMP) {
			pc = insn.target;
			/* A descriptor that ends there is of a call that the jump passes by. */
			next = jvm_next_descriptor(ctx, info, pc + !is_poll(info->blob, pc));
		} else if (insn.flow == FLOW_BRANCH && insn.target > pc) {
			scope = check_scope(ctx, info, insn.target);
		} else if (insn.flow == FLOW_BRANCH && insn.target <= start) {
			*in_loop = true;
		}
	}
	if (scope || pc != next.pc)
		return scope;
	if (is_poll(info->blob, pc))
		*in_loop = false;
	return next.scope;
}

/* The scope of the last check before @end, with no safepoint between them; or 0. */
static uint32_t check_behind(struct unwind_upcall_context *ctx, const struct debug_info *info,
			     uint64_t end)
{
	uint64_t pc = jvm_verified_entry(vm_of(ctx), info->blob), targets[MAX_CHECKS_BEHIND] = {};
	struct descriptor last;
	uint32_t scope = 0, count = 0;
	struct insn insn;

	/* Code can be decoded only from where an instruction is known to start. */
	last = jvm_next_descriptor(ctx, info, end - pc > MAX_BEHIND ? end - MAX_BEHIND : pc);
	for (int i = 0; i < MAX_FOLLOWED && last.pc && last.pc <= end; i++) {
		pc = last.pc;
		last = jvm_next_descriptor(ctx, info, pc + 1);
	}
	if (end - pc > MAX_BEHIND)
		return 0;
	for (; pc < end && jvm_decode(info->blob->extent, pc, &insn); pc = insn.end) {
		if (insn.flow == FLOW_BRANCH && insn.target > end)
			targets[count++ % MAX_CHECKS_BEHIND] = insn.target;
	}
	for (int i = 0; i < MAX_CHECKS_BEHIND && count && !scope; i++)
		scope = check_scope(ctx, info, targets[--count % MAX_CHECKS_BEHIND]);
	return scope;
}

/* The first of a scope and its callers whose method has a loop, or 0. */
static uint32_t looping_scope(struct unwind_upcall_context *ctx, const struct debug_info *info,
			      uint32_t offset)
{
	for (int i = 0; offset && i < MAX_SCOPES; i++) {
		struct scope scope = jvm_read_scope(ctx, info, offset);
		struct method method;

		if (jvm_read_method(ctx, &method, scope.method) && jvm_seems_to_loop(ctx, &method))
			return offset;
		offset = scope.caller;
	}
	return 0;
}

uint32_t jvm_nearest_scope(struct unwind_upcall_context *ctx, const struct debug_info *info,
			   uint64_t pc)
{
	struct vunwind_names *names = vm_of(ctx)->settings.names;
	uint64_t key = memo_mix(~info->key, ~pc);
	uint32_t scope = memo_find(names, key);
	bool in_loop;

	if (scope || !within(info->blob->extent, pc))
		return scope;
	scope = scope_ahead(ctx, info, pc, &in_loop);
	/*
	 * A loop with no poll is known only by its checks, which are often moved in front
	 * of it. What comes after it must not take the blame for all its time.
	 */
	if (in_loop)
		scope = looping_scope(ctx, info, check_behind(ctx, info, pc)) ?:
			looping_scope(ctx, info, scope);
	else if (!scope)
		scope = jvm_next_descriptor(ctx, info, pc).scope;
	memo_keep(names, key, scope);
	return scope;
}
