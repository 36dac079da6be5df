// SPDX-License-Identifier: GPL-2.0
/* See callee.h. */
#include "callee.h"
#include "stubs.h"

#define MAX_THUNKS	4
#define MAX_BLOCKS	96
#define MAX_INSNS	512
/* Calls from the frame's function down to one that is seen to trap or to loop. */
#define MAX_DEPTH	4

struct glance {
	struct vunwind_search search;
	struct vunwind_block blocks[MAX_BLOCKS];
};

u64 vunwind_callee(struct vunwind_walk *walk, u64 target, struct vunwind_range *text)
{
	unsigned int i;

	*text = (struct vunwind_range){};
	for (i = 0; i <= MAX_THUNKS; i++) {
		const struct vunwind_code *code = vunwind_code_at(walk, target);
		u64 next;

		if (!code || !(code->map.flags & VUNWIND_MAP_READ))
			break;
		next = vunwind_thunk_target(walk, code, target);
		if (!next) {
			*text = (struct vunwind_range){ code->map.start, code->map.end };
			break;
		}
		target = next;
	}
	return target;
}

/* Returns false if the callee cannot be read. */
static bool begin(struct vunwind_callees *known, struct glance *g, u64 target, u64 goal)
{
	g->search.budget = MAX_INSNS;
	g->search.blocks = g->blocks;
	g->search.capacity = MAX_BLOCKS;
	g->search.noreturn = &known->noreturn;
	g->search.entry_sp = 0;
	vunwind_search_start(&g->search, vunwind_callee(known->walk, target, &g->search.text),
			     goal);
	return g->search.text.end;
}

/* Finds a way out. One that has run on into other code has sp in the wrong place, as a rule. */
static bool find_exit(struct vunwind_search *search)
{
	while (vunwind_search_next(search))
		if (!search->sp ||
		    (search->sp == VUNWIND_SP_LOST && search->exit.flow != VUNWIND_FLOW_INDIRECT))
			return true;
	return false;
}

/* Whether each call on the way to the search's last block can return. */
static bool calls_return(struct vunwind_callees *known, const struct vunwind_search *search)
{
	const struct vunwind_block *block = &search->blocks[search->end];

	for (; block != search->blocks; block = &search->blocks[block->parent])
		if (block->callee && !vunwind_may_return(known, search->origin + block->callee))
			return false;
	return true;
}

static noinline bool search_for_return(struct vunwind_callees *known, u64 target)
{
	struct glance g;
	bool may;

	if (!begin(known, &g, target, 0))
		return true;
	for (;;) {
		may = find_exit(&g.search) || g.search.exhausted || g.search.switches;
		if (!may || known->depth == MAX_DEPTH || calls_return(known, &g.search))
			break;
		if (g.search.budget <= 0) {
			may = false;
			break;
		}
		vunwind_search_start(&g.search, g.search.origin, 0);
	}
	vunwind_spend(known->walk, MAX_INSNS - g.search.budget);
	return may;
}

bool vunwind_may_return(struct vunwind_callees *known, u64 target)
{
	bool may;

	if (vunwind_functions_have(&known->returning, target))
		return true;
	if (vunwind_functions_have(&known->noreturn, target))
		return false;
	known->depth++;
	may = known->walk->budget > 0 && search_for_return(known, target);
	known->depth--;
	vunwind_functions_add(may ? &known->returning : &known->noreturn, target);
	return may;
}

noinline bool vunwind_may_lead_to(struct vunwind_walk *walk, u64 target, u64 pc)
{
	struct vunwind_callees known;
	struct glance g;
	bool found;

	vunwind_callees_init(&known, walk);
	if (!begin(&known, &g, target, pc))
		return vunwind_code_at(walk, g.search.origin);
	found = vunwind_search_next(&g.search);
	vunwind_spend(walk, MAX_INSNS - g.search.budget);
	return found || g.search.exhausted || g.search.switches || g.search.leaves;
}
