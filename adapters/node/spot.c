// SPDX-License-Identifier: MIT
/*
 * Finds what describes a pc in optimized code. TurboFan's table of positions is enough.
 * Maglev's is missing before V8 14, and there has the loop's own line for all of a loop
 * whose first round was peeled off. So its frames come from deoptimization points, as
 * those of Error.stack do. Most calls are such points, and so is every check.
 */
#include "insn.h"
#include "node.h"

#define MAX_POINT		0x7ffe
#define MAX_SAFEPOINTS		(1 << 16)
#define MAGLEV_SAFEPOINTS	16
#define EXIT_SIZE		4
/* How deep slow paths may nest, and how much code is searched for a jump. */
#define MAX_DETOURS		4
#define MAX_SEARCH		(256 << 10)

/* Reads the table that follows the instructions. An entry that lacks one of the last two has -1. */
struct safepoints {
	struct v8_reader reader;
	uint32_t pc_size, point_size, rest;
	int64_t offset, point, exit;
};

/* Reads the jumps of four bytes in a piece of code. Other bytes seldom look like a useful one. */
struct jumps {
	struct v8_reader reader;
	uint64_t recent;
	int64_t next, target;
};

static int64_t read_sized(struct v8_reader *reader, uint32_t size)
{
	int64_t value = 0;

	for (uint32_t i = 0; i < size; i++)
		value |= (int64_t)v8_read_byte(reader) << 8 * i;
	return value;
}

static void open_safepoints(struct safepoints *table, struct unwind_upcall_context *ctx,
			    const struct v8_code *code)
{
	uint64_t head = code->text.end + v8_of(ctx)->release.safepoints_length;
	uint64_t word = peek(ctx, head), start, size;
	uint32_t nr = word, sizes = word >> 32;
	bool maglev = code->role == ROLE_MAGLEV;

	table->rest = (sizes >> 1 & 7) + maglev;
	table->pc_size = sizes >> 4 & 7;
	table->point_size = sizes >> 7 & 7;
	start = maglev ? code->text.end + MAGLEV_SAFEPOINTS : head + WORD;
	size = 2 * table->pc_size + table->point_size + table->rest;
	/* The lowest bit says that it has points at all. */
	if (!(sizes & 1) || nr > MAX_SAFEPOINTS)
		nr = 0;
	v8_reader_start(&table->reader, ctx, (struct span) { start, start + nr * size });
}

static bool next_safepoint(struct safepoints *table)
{
	if (v8_reader_done(&table->reader))
		return false;
	table->offset = read_sized(&table->reader, table->pc_size);
	table->point = read_sized(&table->reader, table->point_size) - 1;
	table->exit = read_sized(&table->reader, table->pc_size) - 1;
	for (uint32_t i = 0; i < table->rest; i++)
		v8_read_byte(&table->reader);
	return !table->reader.failed;
}

static void open_jumps(struct jumps *jumps, struct unwind_upcall_context *ctx,
		       const struct v8_code *code, int64_t from, int64_t to)
{
	jumps->recent = 0;
	jumps->next = from;
	v8_reader_start(&jumps->reader, ctx, (struct span) {
		code->text.start + from, code->text.start + (to - from > MAX_SEARCH ? from : to)
	});
}

static bool next_jump(struct jumps *jumps)
{
	while (!v8_reader_done(&jumps->reader)) {
		uint16_t op;

		jumps->recent = jumps->recent >> 8 | (uint64_t)v8_read_byte(&jumps->reader) << 56;
		jumps->target = ++jumps->next + ((int64_t)jumps->recent >> 32);
		op = jumps->recent >> 16;
		if (op >> 8 == OP_JUMP_32 || (op & 0xf0ff) == 0x800f)
			return true;
	}
	return false;
}

/*
 * Slow paths follow the body, and have no positions. The one that has @offset starts at
 * the last place after @floor that a jump leads to. Returns where that jump is, or @offset.
 */
static int64_t detour_start(struct unwind_upcall_context *ctx, const struct v8_code *code,
			    int64_t floor, int64_t offset)
{
	int64_t source = offset;
	struct jumps jumps;

	open_jumps(&jumps, ctx, code, 0, offset);
	while (next_jump(&jumps)) {
		if (jumps.target > floor && jumps.target <= offset && jumps.target >= jumps.next) {
			floor = jumps.target;
			source = jumps.next - 1;
		}
	}
	return source;
}

static void find_position(struct unwind_upcall_context *ctx, const struct v8_code *code,
			  int64_t offset, struct v8_spot *spot)
{
	struct v8_positions table;

	for (int i = 0; i <= MAX_DETOURS && v8_positions_open(&table, ctx, code->positions); i++) {
		int64_t before = offset;

		spot->position = 0;
		while (v8_positions_next(&table) && table.offset <= offset)
			spot->position = table.position;
		spot->has_position = !table.reader.failed;
		if (table.offset <= offset)
			offset = detour_start(ctx, code, table.offset, offset);
		if (offset == before)
			break;
	}
}

/* The first point from @from up to @to, or if @last the last one; or -1. */
static int64_t point_within(struct unwind_upcall_context *ctx, const struct v8_code *code,
			    int64_t from, int64_t to, bool last)
{
	int64_t exits = v8_exit_offset(ctx, code, 0), point = -1;
	struct safepoints table;
	struct jumps jumps;

	open_safepoints(&table, ctx, code);
	while (next_safepoint(&table) && table.offset <= to) {
		if (table.offset > from && table.point >= 0) {
			point = table.point;
			*(last ? &from : &to) = table.offset;
		}
	}
	open_jumps(&jumps, ctx, code, from, to);
	while (exits >= 0 && next_jump(&jumps)) {
		uint64_t index = (uint64_t)(jumps.target - exits) / EXIT_SIZE;

		if (index <= MAX_POINT && v8_exit_offset(ctx, code, index) == jumps.target) {
			point = (int64_t)index;
			if (!last)
				break;
		}
	}
	return point;
}

/* Any point in the same inlined call has the same callers. */
static int64_t point_in_inlining(struct unwind_upcall_context *ctx, const struct v8_code *code,
				 int32_t inlining)
{
	int64_t from = -1, point = -1;
	struct v8_positions table;

	if (inlining < 0 || !v8_positions_open(&table, ctx, code->positions))
		return -1;
	while (point < 0 && v8_positions_next(&table)) {
		if (v8_inlining(table.position) == inlining) {
			from = from < 0 ? table.offset : from;
		} else if (from >= 0) {
			point = point_within(ctx, code, from, table.offset, true);
			from = -1;
		}
	}
	return point;
}

static int64_t point_near(struct unwind_upcall_context *ctx, const struct v8_code *code,
			  int64_t offset)
{
	int64_t point = point_within(ctx, code, offset,
				     (int64_t)(code->text.end - code->text.start),
				     false);

	return point >= 0 ? point : point_within(ctx, code, 0, offset, true);
}

/*
 * To deoptimize a caller, V8 makes its callee return to an exit at the end of the code.
 * Makes *@offset the true return address. Returns the call's point, or -1.
 */
static int64_t point_of_call(struct unwind_upcall_context *ctx, const struct v8_code *code,
			     int64_t *offset)
{
	struct safepoints table;

	open_safepoints(&table, ctx, code);
	while (next_safepoint(&table)) {
		if (table.offset == *offset || table.exit == *offset) {
			*offset = table.offset;
			return table.point;
		}
	}
	return -1;
}

struct v8_spot v8_find_spot(struct unwind_upcall_context *ctx, const struct v8_code *code,
			    uint64_t pc, bool returning)
{
	int64_t offset = (int64_t)(pc - code->text.start);
	int64_t point = returning ? point_of_call(ctx, code, &offset) : -1;
	struct v8_spot spot = {};

	offset -= returning;
	find_position(ctx, code, offset, &spot);
	if (code->role != ROLE_MAGLEV || !v8_of(ctx)->release.translates)
		return spot;

	if (point >= 0)
		spot.exact = true;
	else if (spot.has_position)
		point = point_in_inlining(ctx, code, v8_inlining(spot.position));
	else
		point = point_near(ctx, code,
				   returning ? detour_start(ctx, code, 0, offset) : offset);
	spot.point = point <= MAX_POINT ? point + 1 : 0;
	return spot;
}
