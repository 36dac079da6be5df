// SPDX-License-Identifier: GPL-2.0
/* See path.h. */
#include "path.h"

/* No frame is this large. */
#define MAX_SP		(1 << 30)
/* The code may have changed since the search, so a second reading needs a bound too. */
#define MAX_PATH	(16 << 10)
#define MANY_BLOCKS	192

bool vunwind_functions_have(const struct vunwind_functions *set, u64 function)
{
	unsigned int i;

	for (i = 0; i < vunwind_min(set->count, VUNWIND_MAX_FUNCTIONS); i++)
		if (set->each[i] == function)
			return true;
	return false;
}

void vunwind_search_start(struct vunwind_search *search, u64 origin, u64 goal)
{
	unsigned int i;

	search->origin = origin;
	search->goal = goal;
	search->blocks[0] = (struct vunwind_block){};
	search->count = 1;
	search->first = 0;
	search->fresh = true;
	search->exhausted = false;
	search->switches = false;
	search->leaves = false;
	for (i = 0; i < VUNWIND_PATH_BUCKETS; i += 4)
		WRITE_ONCE(*(u64 *)&search->buckets[i], 0);
}

/* Notes that block @parent leads to @pc. That is searched next, or after all the others. */
static void add(struct vunwind_search *search, u16 parent, u64 pc, bool later)
{
	u16 *bucket = &search->buckets[pc % VUNWIND_PATH_BUCKETS], index;
	struct vunwind_block *blocks = search->blocks;
	s64 at = pc - search->origin;

	if (!at)
		return;
	for (index = *bucket; index; index = blocks[index].chain)
		if (blocks[index].at == at)
			return;
	if (at != (s32)at || !vunwind_within(pc, 1, search->text.start, search->text.end)) {
		search->leaves = true;
		return;
	}
	if (search->count == search->capacity) {
		search->exhausted = true;
		return;
	}

	index = search->count++;
	blocks[index] = (struct vunwind_block){ at, search->sp, .parent = parent,
						.chain = *bucket };
	if (search->exit.flow == VUNWIND_FLOW_CALL && search->exit.target)
		blocks[index].callee = search->exit.target - search->origin;
	*bucket = index;
	if (!search->first) {
		search->first = index;
		search->last = index;
	} else if (later) {
		blocks[search->last].link = index;
		search->last = index;
	} else {
		blocks[index].link = search->first;
		search->first = index;
	}
}

/* Adds what follows block @index, which ends in search->exit. */
static void add_successors(struct vunwind_search *search, u16 index)
{
	const struct vunwind_insn *insn = &search->exit;
	/* The way out of a loop, and the short way to anywhere, is to skip what can be. */
	bool skip = insn->target > insn->next && (!search->goal || insn->target <= search->goal);

	switch (insn->flow) {
	case VUNWIND_FLOW_BRANCH:
		add(search, index, skip ? insn->next : insn->target, false);
		add(search, index, skip ? insn->target : insn->next, false);
		break;
	case VUNWIND_FLOW_JUMP:
		add(search, index, insn->target, false);
		break;
	case VUNWIND_FLOW_CALL:
		/* A scheduler that is called on another stack comes back in its own way. */
		search->switches |= search->sp == VUNWIND_SP_LOST && !insn->target;
		if (!vunwind_functions_have(search->noreturn, insn->target))
			add(search, index, insn->next, true);
		break;
	case VUNWIND_FLOW_SWITCH:
		/* Compilers put one of the cases next. */
		add(search, index, insn->next, true);
		search->switches = true;
		break;
	case VUNWIND_FLOW_INDIRECT:
	case VUNWIND_FLOW_TAIL:
		search->leaves = true;
	}
}

static s32 move_sp(s32 sp, const struct vunwind_insn *insn)
{
	s64 moved = (s64)sp + insn->sp_offset;

	if (sp == VUNWIND_SP_LOST || insn->sp_base != VUNWIND_SP ||
	    moved < -MAX_SP || moved > MAX_SP)
		return VUNWIND_SP_LOST;
	return moved;
}

/* A call ends a block so that paths without one come first, but only while there is room. */
static bool goes_on(const struct vunwind_search *search)
{
	const struct vunwind_insn *insn = &search->exit;

	return insn->flow == VUNWIND_FLOW_NEXT ||
	       (insn->flow == VUNWIND_FLOW_CALL && search->count > MANY_BLOCKS &&
		!vunwind_functions_have(search->noreturn, insn->target));
}

/* Returns whether a path ends in block @index. */
static bool search_block(struct vunwind_search *search, u16 index)
{
	u64 pc = search->origin + search->blocks[index].at;
	struct vunwind_insn *insn = &search->exit;

	search->end = index;
	search->sp = search->blocks[index].sp;
	do {
		if (search->budget <= 0) {
			search->exhausted = true;
			search->first = 0;
			return false;
		}
		search->budget--;
		vunwind_decode(&search->text, pc, insn);
		if (search->goal - pc < insn->next - pc)
			return true;
		search->sp = move_sp(search->sp, insn);
		pc = insn->next;
	} while (goes_on(search));

	/* A tail call finds sp as it was at the entry, and has not pushed anything to get there. */
	if (insn->flow == VUNWIND_FLOW_INDIRECT && search->sp <= 0 &&
	    (search->sp - search->entry_sp) % VUNWIND_STACK_ALIGN)
		insn->flow = VUNWIND_FLOW_SWITCH;
	add_successors(search, index);
	return !search->goal && insn->flow >= VUNWIND_FLOW_RETURN &&
	       insn->flow != VUNWIND_FLOW_STOP;
}

bool vunwind_search_next(struct vunwind_search *search)
{
	while (search->fresh || search->first) {
		u16 index = search->first;

		search->first = search->blocks[index].link;
		search->fresh = false;
		if (search_block(search, index))
			return true;
	}
	return false;
}

struct vunwind_path vunwind_path_start(struct vunwind_search *search)
{
	struct vunwind_block *blocks = search->blocks;
	u16 index = search->end;

	blocks[index].link = 0;
	for (; index; index = blocks[index].parent)
		blocks[blocks[index].parent].link = index;
	return (struct vunwind_path){ .search = search, .pc = search->origin, .left = MAX_PATH };
}

bool vunwind_path_next(struct vunwind_path *path, struct vunwind_insn *insn)
{
	const struct vunwind_search *search = path->search;
	u64 start;
	u16 link;

	if (!path->left)
		return false;
	path->left--;
	vunwind_decode(&search->text, path->pc, insn);
	if (search->goal - path->pc < insn->next - path->pc)
		return false;
	path->pc = insn->next;
	if (insn->flow == VUNWIND_FLOW_NEXT)
		return true;

	link = search->blocks[path->block].link;
	start = search->origin + search->blocks[link].at;
	if (insn->flow == VUNWIND_FLOW_INDIRECT && link)
		insn->flow = VUNWIND_FLOW_SWITCH;
	if (insn->flow == VUNWIND_FLOW_CALL && (!link || start != insn->next))
		return true;
	path->block = link;
	path->pc = start;
	if (!link)
		path->left = 0;
	return true;
}
