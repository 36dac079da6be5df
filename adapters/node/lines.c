// SPDX-License-Identifier: MIT
/*
 * From an offset in a script to its line. V8 makes a table of lines only when it needs
 * one, so they are counted in the source. The memo keeps the count at regular marks, and
 * a walk reads only so much: a huge script gets its lines after a few samples.
 */
#include "node.h"

#define BLOCK			512
#define MARK			(16 << 10)
#define WALK_BUDGET		(2 << 20)

#define LINE_SEPARATOR		0x2028

/* Returns false unless the string has them all. */
static bool read_units(struct unwind_upcall_context *ctx, uint64_t string, uint32_t index,
		       uint16_t *units, uint32_t nr)
{
	while (nr) {
		uint8_t bytes[BLOCK + 1];
		struct v8_piece piece;
		uint32_t len;

		if (!v8_string_piece(ctx, string, index, &piece))
			return false;
		len = piece.length < nr ? piece.length : nr;
		if (vunwind_read(ctx, piece.wide ? (void *)units : bytes, piece.addr,
				 (size_t)len << piece.wide))
			return false;
		/* A constant count lets the compiler take many at once. */
		if (!piece.wide && len > BLOCK) {
			for (uint32_t i = 0; i < BLOCK; i++)
				units[i] = bytes[i];
			units[BLOCK] = bytes[BLOCK];
		} else if (!piece.wide) {
			for (uint32_t i = 0; i < len; i++)
				units[i] = bytes[i];
		}
		index += len;
		units += len;
		nr -= len;
	}
	return true;
}

static uint16_t ends_line(const uint16_t *unit)
{
	return (unit[0] == '\n') | ((unit[0] == '\r') & (unit[1] != '\n')) |
	       ((unit[0] & 0xfffe) == LINE_SEPARATOR);
}

/* How many lines end from @start up to @end, or -1. */
static int32_t count_ends(struct unwind_upcall_context *ctx, uint64_t source, uint32_t length,
			  uint32_t start, uint32_t end)
{
	int32_t count = 0;

	v8_walk_of(ctx)->counted += end - start;
	if (v8_walk_of(ctx)->counted > WALK_BUDGET)
		return -1;
	for (; start < end; start += BLOCK) {
		uint32_t nr = end - start < BLOCK ? end - start : BLOCK;
		uint16_t units[BLOCK + 1], ends = 0;

		units[nr] = 0;
		if (!read_units(ctx, source, start, units, nr + (start + nr < length)))
			return -1;
		if (nr == BLOCK) {
			for (uint32_t i = 0; i < BLOCK; i++)
				ends += ends_line(units + i);
		} else {
			for (uint32_t i = 0; i < nr; i++)
				ends += ends_line(units + i);
		}
		count += ends;
	}
	return count;
}

uint32_t v8_line(struct unwind_upcall_context *ctx, const struct v8_script *script, int32_t position)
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
		count = count_ends(ctx, script->source, length, mark * MARK, (mark + 1) * MARK);
		if (count < 0)
			return 0;
		line += count;
		memo_keep(names, memo_mix(script->key, mark + 1), line);
	}
	count = count_ends(ctx, script->source, length, mark * MARK, position);
	line += count + script->line_offset;
	return count < 0 || line < 0 ? 0 : line;
}
