// SPDX-License-Identifier: MIT
/*
 * From an offset in a script to its line. V8 makes a table of lines only when it needs
 * one, so they are counted in the source. The memo keeps the count at regular marks, and
 * a walk reads only so much: a huge script gets its lines after a few samples.
 */
#include "node.h"

#define BLOCK			2048
#define MARK			(16 << 10)
#define WALK_BUDGET		(1 << 20)

#define LINE_SEPARATOR		0x2028

/* A word holds several characters. @ones has a 1 in each, and so has the result where equal. */
static inline uint64_t equal(uint64_t word, uint64_t character, uint64_t ones, int bits)
{
	uint64_t low = (ones << (bits - 1)) - ones;

	word ^= character * ones;
	return ~(((word & low) + low) | word) >> (bits - 1) & ones;
}

/* A carriage return ends a line, and then a line feed after it does not. */
static inline uint32_t count_words(const uint64_t *words, size_t nr, bool after_return, int bits)
{
	uint64_t ones = UINT64_MAX / ((1U << bits) - 1), carry = after_return;
	uint32_t count = 0;

	for (size_t i = 0; i < nr; i++) {
		uint64_t returns = equal(words[i], '\r', ones, bits);
		uint64_t ends = equal(words[i], '\n', ones, bits) & ~(returns << bits | carry);

		if (bits > 8)
			ends |= equal(words[i] & ~ones, LINE_SEPARATOR, ones, bits);
		count += (ends | returns) * ones >> (64 - bits);
		carry = returns >> (64 - bits);
	}
	return count;
}

/* How many lines end from @start up to @end if nothing came before, or -1. */
static int32_t count_alone(struct unwind_upcall_context *ctx, uint64_t source, uint32_t start,
			   uint32_t end)
{
	bool after_return = false;
	int32_t count = 0;

	while (start < end) {
		uint64_t words[BLOCK * 2 / WORD + 1];
		const uint8_t *last = (uint8_t *)words;
		struct v8_piece piece;
		size_t size;

		if (!v8_string_piece(ctx, source, start, &piece))
			return -1;
		size = end - start < BLOCK ? end - start : BLOCK;
		size = size < piece.length ? size : piece.length;
		start += size;
		last += (size - 1) << piece.wide;
		size <<= piece.wide;
		words[size / WORD] = 0;
		if (vunwind_read(ctx, words, piece.addr, size))
			return -1;
		if (piece.wide)
			count += count_words(words, size / WORD + 1, after_return, 16);
		else
			count += count_words(words, size / WORD + 1, after_return, 8);
		after_return = *last == '\r' && !(piece.wide && last[1]);
	}
	return count;
}

/* The same in its context, which is one character. */
static int32_t count_ends(struct unwind_upcall_context *ctx, uint64_t source, uint32_t start,
			  uint32_t end)
{
	uint32_t before = start - !!start;
	int32_t all, context;

	v8_walk_of(ctx)->counted += end - start;
	if (v8_walk_of(ctx)->counted > WALK_BUDGET)
		return -1;
	all = count_alone(ctx, source, before, end);
	context = count_alone(ctx, source, before, start);
	return all < 0 || context < 0 ? -1 : all - context;
}

uint32_t v8_line(struct unwind_upcall_context *ctx, const struct v8_script *script,
		 int32_t position)
{
	struct vunwind_names *names = v8_of(ctx)->settings.names;
	int32_t length = v8_string_length(ctx, script->source), count;
	uint32_t mark = position / MARK;
	int64_t line = 0;

	if (position < 0 || position > length)
		return 0;
	while (mark && !line) {
		line = (int64_t)memo_find(names, memo_mix(script->key, mark));
		mark -= !line;
	}
	for (line = line ?: 1; mark < (uint32_t)position / MARK; mark++) {
		count = count_ends(ctx, script->source, mark * MARK, (mark + 1) * MARK);
		if (count < 0)
			return 0;
		line += count;
		memo_keep(names, memo_mix(script->key, mark + 1), line);
	}
	count = count_ends(ctx, script->source, mark * MARK, position);
	line += count + script->line_offset;
	return count < 0 || line < 0 ? 0 : line;
}
