// SPDX-License-Identifier: MIT
/* From a pc in baseline code to an offset in bytecode, and from that to one in a script. */
#include "node.h"

/* The prefixes that widen operands, each followed later by its form for breakpoints. */
#define NR_PREFIXES		4

bool v8_positions_open(struct v8_positions *table, struct unwind_upcall_context *ctx,
		       uint64_t array)
{
	table->offset = V8_AT_START;
	table->position = 0;
	return v8_reader_open(&table->reader, ctx, array);
}

/* Each entry is kept as its difference from the one before. */
bool v8_positions_next(struct v8_positions *table)
{
	struct v8_reader *reader = &table->reader;
	uint64_t step;

	if (v8_reader_done(reader))
		return false;
	step = (uint32_t)v8_read_number(reader);
	table->offset += (int64_t)step >> v8_of(reader->ctx)->release.position_flags;
	step = v8_read_number(reader);
	table->position += step >> 1 ^ -(step & 1);
	return !reader->failed;
}

int32_t v8_bytecode_position(struct unwind_upcall_context *ctx, uint64_t bytecode, int64_t offset)
{
	const struct v8 *v8 = v8_of(ctx);
	int32_t position = V8_AT_START;
	struct v8_positions table;

	if (offset == V8_AT_START)
		return V8_AT_START;
	if (offset < 0 || v8_type(ctx, &bytecode) != v8->dbg.type_bytecode ||
	    !v8_positions_open(&table, ctx,
			       v8_field(ctx, bytecode, v8->release.bytecode_positions)))
		return V8_UNKNOWN;
	while (v8_positions_next(&table) && table.offset <= offset)
		position = v8_script_offset(table.position);
	return table.reader.failed ? V8_UNKNOWN : position;
}

/* Returns its size, or 0. */
static uint32_t skip_bytecode(struct v8_reader *reader, const struct v8 *v8, const uint8_t *sizes)
{
	uint32_t op = v8_read_byte(reader), row = 0, size;

	if (op < NR_PREFIXES) {
		row = 1 + op % 2;
		op = v8_read_byte(reader);
	}
	size = op < v8->nr_bytecodes ? sizes[row * v8->nr_bytecodes + op] : 0;
	for (uint32_t i = 1; i < size; i++)
		v8_read_byte(reader);
	return size && !reader->failed ? size + !!row : 0;
}

/* Its table has the length of the prologue, and then that of each bytecode's instructions. */
int64_t v8_baseline_offset(struct unwind_upcall_context *ctx, const struct v8_code *code,
			   uint64_t pc, uint64_t bytecode)
{
	const struct v8 *v8 = v8_of(ctx);
	struct v8_reader lengths, bytecodes;
	uint64_t end, data;
	int64_t offset = 0;

	if (v8_type(ctx, &bytecode) != v8->dbg.type_bytecode ||
	    !v8_reader_open(&lengths, ctx, code->positions))
		return V8_UNKNOWN;
	data = bytecode - V8_TAG + v8->dbg.bytecode_data;
	end = data + (uint32_t)v8_small(v8_field(ctx, bytecode, WORD));
	v8_reader_start(&bytecodes, ctx, (struct span) { data, end });

	end = code->text.start + v8_read_number(&lengths);
	if (pc < end)
		return V8_AT_START;
	while (!v8_reader_done(&lengths)) {
		uint32_t size;

		end += v8_read_number(&lengths);
		if (pc < end)
			return offset;
		size = skip_bytecode(&bytecodes, v8, (const uint8_t *)v8->bytecode_sizes);
		if (!size)
			break;
		offset += size;
	}
	return V8_UNKNOWN;
}
