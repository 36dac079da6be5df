// SPDX-License-Identifier: MIT
/*
 * Finds a frame's line, in the callback. An iseq has an entry for each position at
 * which something changes, and an index that counts the entries up to a position.
 */
#include "ruby.h"

/* The first positions have their counts written out, nine to a word. */
#define NR_DIRECT		54
#define DIRECT_PER_WORD		9
#define DIRECT_BITS		7
#define BLOCK_WORDS		8
#define WORD_COUNT_BITS		9
#define MAX_LINELESS		4

/**
 * struct block - the index of 512 later positions
 * @before: how many entries come before them
 * @word_counts: how many more come before each word of @bits but the first
 * @bits: one for each position that has an entry
 */
struct block {
	uint32_t before;
	uint64_t word_counts;
	uint64_t bits[BLOCK_WORDS];
};

bool ruby_read_body(struct unwind_upcall_context *ctx, struct ruby_body *body, uint64_t code)
{
	return fetch(ctx, body, fetch_word(ctx, code + CODE_BODY), sizeof(*body));
}

static uint32_t field(uint64_t word, uint32_t index, uint32_t bits)
{
	return word >> (index * bits) & ((1U << bits) - 1);
}

static uint32_t count_entries(struct unwind_upcall_context *ctx, uint64_t index, uint32_t position)
{
	struct block block;
	uint32_t word, count;

	if (position < NR_DIRECT)
		return field(fetch_word(ctx, index + position / DIRECT_PER_WORD * WORD),
			     position % DIRECT_PER_WORD, DIRECT_BITS);

	index += NR_DIRECT / DIRECT_PER_WORD * WORD;
	position -= NR_DIRECT;
	if (!fetch(ctx, &block, index + position / (64 * BLOCK_WORDS) * sizeof(block),
		   sizeof(block)))
		return 0;
	word = position / 64 % BLOCK_WORDS;
	count = block.before + (word ? field(block.word_counts, word - 1, WORD_COUNT_BITS) : 0);
	for (uint64_t bits = block.bits[word] << (63 - position % 64); bits; bits &= bits - 1)
		count++;
	return count;
}

uint32_t ruby_line(struct unwind_upcall_context *ctx, const struct ruby_body *body, uint64_t pc)
{
	const char *lines = body->bytes + layout_of(ctx)->body_lines;
	uint64_t position = (pc - word_at(body, BODY_INSTRUCTIONS)) / WORD;
	uint32_t total = int_at(lines, LINES_COUNT), count = total;
	int32_t line = 0;

	if (position > (uint32_t)int_at(body, BODY_SIZE))
		return 0;
	if (total > 1)
		count = count_entries(ctx, word_at(lines, LINES_INDEX), position - !!position);

	/* What the compiler adds at the end of an ensure clause has no line of its own. */
	for (int i = 0; !line && count && count <= total && i < MAX_LINELESS; i++, count--)
		line = fetch_word(ctx, word_at(lines, LINES_ENTRIES) +
				  (count - 1UL) * LINES_ENTRY_SIZE);
	return line > 0 ? line : 0;
}
