// SPDX-License-Identifier: MIT
/*
 * Finds an instruction's scope from safepoints alone, in the callback.
 *
 * The next one by address is often in a cold block that has nothing to do with it.
 * So this follows the code to the landmarks on both sides: safepoints and checks.
 * An inlined method is named only if both are in it, or it has the loop that is
 * running. Otherwise it would take the blame for a neighbour that has no landmark.
 */
#include "../core/memo.h"
#include "frame.h"

/* In instructions. */
#define MAX_FOLLOWED		128
/* In bytes. */
#define MAX_BEHIND		1024
#define MAX_BRANCHES_BEHIND	4

/* Beside a scope in the memo. */
#define MEMO_SURE		(1ULL << 32)
#define MEMO_KNOWN		(1ULL << 33)

/* A @scope of 0 stands for the host's entry or return, or for none. @distance is in bytes. */
struct landmark {
	uint32_t scope;
	uint64_t distance;
};

/**
 * struct ahead - what an instruction runs on to
 * @first: the first landmark
 * @touches: the instruction is that landmark, or the comparison for it
 * @in_loop: a loop has the instruction
 * @past_loop: the landmark is beyond that loop, and is not its poll
 */
struct ahead {
	struct landmark first;
	bool touches;
	bool in_loop;
	bool past_loop;
};

/**
 * struct behind - what lies in front of an instruction, since the last safepoint
 * @start: that safepoint; or else the method's entry, with no scope
 * @block: from where the code runs straight to the instruction
 * @branches: the last that lead beyond it, in a ring
 * @count: how many there were
 */
struct behind {
	struct descriptor start;
	uint64_t block;
	struct {
		uint64_t pc, target;
	} branches[MAX_BRANCHES_BEHIND];
	uint32_t count;
};

/* The scope of @insn, which is at @pc, if it is a landmark. */
static uint32_t landmark_scope(struct unwind_upcall_context *ctx, const struct debug_info *info,
			       uint64_t pc, const struct insn *insn, struct descriptor next,
			       struct null_check null)
{
	if (next.pc == pc || (next.pc == insn->end && jvm_call_target(ctx, insn->end)))
		return next.scope;
	if (null.pc == pc)
		return jvm_slow_path(ctx, info, null.handler).scope;
	if (insn->flow == FLOW_BRANCH && insn->target > pc)
		return jvm_slow_path(ctx, info, insn->target).scope;
	return 0;
}

/* Goes on after the first landmark, to see whether the code comes back. */
static struct ahead look_ahead(struct unwind_upcall_context *ctx, const struct debug_info *info,
			       uint64_t start)
{
	struct insn insn = { .flow = FLOW_JUMP };
	struct null_check passed, null = {};
	struct descriptor next = {};
	struct ahead ahead = {};
	uint64_t pc = start;

	for (int i = 0; i < MAX_FOLLOWED && !(ahead.first.scope && ahead.in_loop); i++) {
		bool polls = jvm_is_poll(info->blob, pc);

		if (!ahead.first.scope && (insn.flow == FLOW_JUMP || (next.pc && next.pc < pc))) {
			/* A descriptor that ends at @pc is of a call that has been passed by. */
			next = jvm_next_descriptor(ctx, info, pc + !polls);
			jvm_find_null_checks(ctx, info, pc, &passed, &null);
		}
		if (!jvm_decode(info->blob->extent, pc, &insn) || insn.flow == FLOW_LEAVE)
			break;
		if (!ahead.first.scope) {
			ahead.first.scope = landmark_scope(ctx, info, pc, &insn, next, null);
			ahead.first.distance += insn.end - pc;
			ahead.touches = i <= (insn.flow == FLOW_BRANCH);
			ahead.past_loop = ahead.in_loop && !polls;
		}
		pc = insn.flow == FLOW_JUMP ? insn.target : insn.end;
		ahead.in_loop |= pc == start || (insn.flow == FLOW_BRANCH && insn.target <= start &&
						 insn.end > start);
		if (pc == start)
			break;
	}
	ahead.past_loop |= ahead.in_loop && !ahead.first.scope;
	return ahead;
}

/* Code can be decoded only forwards, from where an instruction is known to start. */
static struct behind look_behind(struct unwind_upcall_context *ctx, const struct debug_info *info,
				 uint64_t end)
{
	uint64_t pc = jvm_verified_entry(vm_of(ctx), info->blob);
	struct behind behind = { .start.pc = pc };
	struct descriptor next;
	struct insn insn;

	next = jvm_next_descriptor(ctx, info, end - pc > MAX_BEHIND ? end - MAX_BEHIND : pc);
	for (int i = 0; i < MAX_FOLLOWED && next.pc && next.pc <= end; i++) {
		behind.start = next;
		next = jvm_next_descriptor(ctx, info, next.pc + 1);
	}
	behind.block = behind.start.pc;
	for (pc = behind.start.pc; end - pc <= MAX_BEHIND && pc < end; pc = insn.end) {
		if (!jvm_decode(info->blob->extent, pc, &insn))
			break;
		if (insn.flow == FLOW_BRANCH && insn.target > end) {
			behind.branches[behind.count % MAX_BRANCHES_BEHIND].pc = pc;
			behind.branches[behind.count++ % MAX_BRANCHES_BEHIND].target = insn.target;
		} else if (insn.flow == FLOW_LEAVE ||
			   (insn.flow == FLOW_JUMP && (insn.target < pc || insn.target > end))) {
			behind.block = insn.end;
		}
	}
	return pc == end ? behind : (struct behind) { .block = end };
}

/* The slow path of the last check that @behind has. *@pc is where that check is, or 0. */
static struct slow_path last_check(struct unwind_upcall_context *ctx, const struct debug_info *info,
				   const struct behind *behind, uint64_t *pc)
{
	for (uint32_t i = 1; i <= MAX_BRANCHES_BEHIND && i <= behind->count; i++) {
		uint32_t at = (behind->count - i) % MAX_BRANCHES_BEHIND;
		struct slow_path path = jvm_slow_path(ctx, info, behind->branches[at].target);

		*pc = behind->branches[at].pc;
		if (path.scope)
			return path;
	}
	*pc = 0;
	return (struct slow_path) {};
}

/* The landmark that runs last before @pc. @check is the last that is a branch. */
static struct landmark last_landmark(struct unwind_upcall_context *ctx,
				     const struct debug_info *info, const struct behind *behind,
				     struct descriptor check, uint64_t pc)
{
	struct descriptor last = check.pc ? check : behind->start;
	struct null_check null, later;

	jvm_find_null_checks(ctx, info, pc, &null, &later);
	if (null.pc > last.pc)
		last = (struct descriptor) { null.pc, jvm_slow_path(ctx, info, null.handler).scope };
	return (struct landmark) { last.pc >= behind->block ? last.scope : 0, pc - last.pc };
}

static int depth_of(struct unwind_upcall_context *ctx, const struct debug_info *info,
		    uint32_t offset)
{
	int depth = 0;

	for (; offset && depth < MAX_SCOPES; depth++)
		offset = jvm_read_scope(ctx, info, offset).caller;
	return depth;
}

/* The innermost of @one and its callers that @other is in too. Everything is in the host. */
static uint32_t shared_scope(struct unwind_upcall_context *ctx, const struct debug_info *info,
			     uint32_t one, uint32_t other)
{
	int depth = depth_of(ctx, info, one), other_depth = depth_of(ctx, info, other);
	uint32_t shared = 0;

	for (; other_depth > depth; other_depth--)
		other = jvm_read_scope(ctx, info, other).caller;
	for (; depth; depth--) {
		struct scope mine = jvm_read_scope(ctx, info, one), theirs = {};

		if (depth <= other_depth) {
			theirs = jvm_read_scope(ctx, info, other);
			other = theirs.caller;
		}
		if (depth > 1 && mine.method != theirs.method)
			shared = 0;
		else if (!shared || mine.bci != theirs.bci)
			shared = one;
		one = mine.caller;
	}
	return shared;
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

/* The line is that of the nearer landmark. */
static uint32_t scope_between(struct unwind_upcall_context *ctx, const struct debug_info *info,
			      struct landmark last, struct landmark first)
{
	if (!first.scope || (last.scope && last.distance < first.distance))
		return shared_scope(ctx, info, last.scope, first.scope);
	return shared_scope(ctx, info, first.scope, last.scope);
}

static struct nearest find_nearest(struct unwind_upcall_context *ctx, const struct debug_info *info,
				   uint64_t pc)
{
	struct behind behind = look_behind(ctx, info, pc);
	struct descriptor check;
	struct slow_path path = last_check(ctx, info, &behind, &check.pc);
	uint32_t between, loop = 0;
	struct ahead ahead;

	/* C1 emits an allocation in one piece. C2 may move other work into it. */
	if (pc < path.allocated && (check.pc >= behind.block || jvm_is_c1(vm_of(ctx), info->blob)))
		return (struct nearest) { path.scope, jvm_is_c1(vm_of(ctx), info->blob) };

	ahead = look_ahead(ctx, info, pc);
	if (ahead.first.scope && ahead.touches)
		return (struct nearest) { .scope = ahead.first.scope };
	check.scope = path.scope;
	between = scope_between(ctx, info, last_landmark(ctx, info, &behind, check, pc),
				ahead.first);

	/* A loop with no poll is known only by its checks, which are often moved in front of it. */
	if (ahead.in_loop)
		loop = looping_scope(ctx, info, ahead.past_loop ? check.scope : ahead.first.scope);
	if (loop && depth_of(ctx, info, loop) > depth_of(ctx, info, between))
		return (struct nearest) { .scope = loop };
	return (struct nearest) { .scope = between };
}

struct nearest jvm_nearest_scope(struct unwind_upcall_context *ctx, const struct debug_info *info,
				 uint64_t pc)
{
	struct vunwind_names *names = vm_of(ctx)->settings.names;
	uint64_t key = memo_mix(~info->key, ~pc), kept = memo_find(names, key);
	struct nearest nearest = { (uint32_t)kept, kept & MEMO_SURE };

	if (kept || !within(info->blob->extent, pc))
		return nearest;
	nearest = find_nearest(ctx, info, pc);
	memo_keep(names, key, nearest.scope | (nearest.sure ? MEMO_SURE : 0) | MEMO_KNOWN);
	return nearest;
}
