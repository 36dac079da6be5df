// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "profile/tree.h"

struct tree {
	const struct profile *profile;
	/* By node. ROOT stands for none. */
	u32 *child, *sibling;
	u64 *total[2];
};

static int by_name(const void *left, const void *right, void *profile)
{
	const struct function *a = function_at((struct profile *)profile, *(const u32 *)left);
	const struct function *b = function_at((struct profile *)profile, *(const u32 *)right);

	return strcmp(text_of(a->name), text_of(b->name)) ?: (int)a->kind - (int)b->kind;
}

/* Chains the nodes of each function, and then gives them to their parents, last name first. */
static void link_nodes(struct tree *tree)
{
	const struct profile *profile = tree->profile;
	u32 nr = profile->functions.nr;
	u32 *order = g_new(u32, nr + 1), *first = g_new0(u32, nr + 1);

	for (u32 node = ROOT + 1; node < profile->nodes.nr; node++) {
		u32 function = frame_at(profile, node_at(profile, node)->frame)->function;

		tree->sibling[node] = first[function];
		first[function] = node;
	}
	for (u32 i = 0; i < nr; i++)
		order[i] = i;
	g_qsort_with_data(order, nr, sizeof(*order), by_name, (void *)profile);

	while (nr--) {
		for (u32 node = first[order[nr]], next; node != ROOT; node = next) {
			u32 parent = node_at(profile, node)->parent;

			next = tree->sibling[node];
			tree->sibling[node] = tree->child[parent];
			tree->child[parent] = node;
		}
	}
	g_free(order);
	g_free(first);
}

static u64 *add_up(const struct profile *profile, u32 series)
{
	u64 *total = g_new0(u64, profile->nodes.nr);

	for (u32 i = 0; i < profile->stacks.nr; i++) {
		const struct stack *stack = stack_at(profile, i);

		if (stack->series == series)
			total[stack->node] += amount_of(profile, stack);
	}
	for (u32 node = profile->nodes.nr - 1; node > ROOT; node--)
		total[node_at(profile, node)->parent] += total[node];
	return total;
}

static void measure(const struct tree *tree, struct visit *visit)
{
	for (int series = 0; series < 2 && tree->total[series]; series++) {
		visit->total[series] = tree->total[series][visit->node];
		visit->self[series] = visit->total[series];
		for (u32 at = tree->child[visit->node]; at != ROOT; at = tree->sibling[at])
			visit->self[series] -= tree->total[series][at];
	}
}

/* Stacks are too deep for recursion. */
void tree_walk(const struct profile *profile, bool (*visitor)(const struct visit *, void *),
	       void *arg)
{
	g_autoptr(GArray) todo = g_array_new(false, true, sizeof(struct visit));
	struct tree tree = {
		.profile = profile,
		.child = g_new0(u32, profile->nodes.nr),
		.sibling = g_new0(u32, profile->nodes.nr),
		.total = { add_up(profile, 0), profile->compared ? add_up(profile, 1) : NULL },
	};

	link_nodes(&tree);
	g_array_set_size(todo, 1);
	while (todo->len) {
		struct visit visit = g_array_index(todo, struct visit, todo->len - 1), next;

		g_array_set_size(todo, todo->len - 1);
		measure(&tree, &visit);
		next = (struct visit){ tree.sibling[visit.node], visit.depth };
		next.before = visit.before + visit.total[0] + visit.total[1];
		if (next.node != ROOT)
			g_array_append_val(todo, next);

		next = (struct visit){ tree.child[visit.node], visit.depth + 1 };
		next.before = visit.before;
		if (visitor(&visit, arg) && next.node != ROOT)
			g_array_append_val(todo, next);
	}

	g_free(tree.child);
	g_free(tree.sibling);
	g_free(tree.total[0]);
	g_free(tree.total[1]);
}
