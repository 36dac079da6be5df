// SPDX-License-Identifier: MIT
/*
 * Finds a frame's line, in the callback.
 *
 * Perl never begins the one statement of a short block, so the last that it has
 * begun is the "if" around it. The statement stays in the tree of ops, though,
 * and Perl's own messages look for it there. So does this.
 */
#include "perl.h"

#define MAX_DEPTH		128
#define MAX_NODES		4096

/* What matters of an op. @child and @sibling may be 0. */
struct node {
	uint64_t next;
	uint64_t sibling;
	uint64_t child;
	uint16_t opcode;
	bool was_statement;
};

/* An op that is still to be visited, and the statement that it is in. */
struct branch {
	uint64_t op;
	uint64_t statement;
};

static bool read_node(struct unwind_upcall_context *ctx, struct node *node, uint64_t op)
{
	uint8_t copy[NODE_FIRST_CHILD];
	uint32_t bits;

	if (!fetch(ctx, copy, op, sizeof(copy)))
		return false;
	bits = int_at(copy, NODE_BITS);
	node->next = word_at(copy, NODE_NEXT);
	node->sibling = bits & BITS_HAS_SIBLING ? word_at(copy, NODE_SIBLING) : 0;
	node->child = copy[NODE_FLAGS] & FLAGS_HAS_CHILDREN ?
		      fetch_word(ctx, op + NODE_FIRST_CHILD) : 0;
	node->opcode = bits & BITS_OPCODE;
	node->was_statement = node->opcode == OPCODE_NULL &&
			      word_at(copy, NODE_FORMER_OPCODE) == OPCODE_NEXTSTATE;
	return true;
}

static bool is_wanted(const struct perl_place *place, const struct node *node, uint64_t op)
{
	if (place->is_after)
		return node->next == place->op && node->opcode != OPCODE_SCOPE;
	return op == place->op;
}

/* Searches the tree that follows the statement, parents first. 0 if it is too large. */
static uint64_t find_statement(struct unwind_upcall_context *ctx, const struct perl_place *place)
{
	struct branch pending[MAX_DEPTH];
	struct node node;
	int count = 0;

	if (place->op && read_node(ctx, &node, place->statement) && node.sibling)
		pending[count++] = (struct branch) { node.sibling, place->statement };

	for (int visits = 0; count; visits++) {
		struct branch at = pending[--count];

		if (visits == MAX_NODES || count + 2 > MAX_DEPTH)
			return 0;
		if (!read_node(ctx, &node, at.op))
			break;
		if (node.was_statement)
			at.statement = at.op;
		if (is_wanted(place, &node, at.op))
			return at.statement;
		/* The root's siblings are the next statements. */
		if (node.sibling && visits)
			pending[count++] = (struct branch) { node.sibling, at.statement };
		if (node.child)
			pending[count++] = (struct branch) { node.child, at.statement };
	}
	return place->statement;
}

uint32_t perl_line(struct unwind_upcall_context *ctx, const struct perl_place *place)
{
	uint64_t statement = find_statement(ctx, place);

	return statement ? fetch_word(ctx, statement + STATEMENT_LINE) : 0;
}
