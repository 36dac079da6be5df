// SPDX-License-Identifier: GPL-2.0
/*
 * Reads .gopclntab, which stripping leaves in a Go program. It comes from a file that
 * anyone may have made, so every offset is checked.
 *
 * The functions are a sorted array of pairs, an address and the offset of a record. The
 * record leads to a name, and to two lists of runs of addresses: with the same file, and
 * with the same line.
 */
#include <endian.h>
#include <string.h>

#include "go-table.h"

#define MAGIC_1_18	0xfffffff0
#define MAGIC_1_20	0xfffffff1

/* In the header. */
#define QUANTUM		6
#define POINTER_SIZE	7
#define NR_FUNCTIONS	8
#define FIRST_PART	32

#define PAIR_SIZE	8

/* In a function's record. */
#define RECORD_NAME	4
#define RECORD_FILES	20
#define RECORD_LINES	24
#define RECORD_UNIT	32

#define MAX_NAME	4096

/* Gives a value that is too large for any offset, if the table does not have that one. */
static u64 read_u32(const struct go_table *table, u64 at)
{
	u32 value;

	if (at > table->size - sizeof(value))
		return table->size;
	memcpy(&value, table->data + at, sizeof(value));
	return le32toh(value);
}

static const char *read_string(const struct go_table *table, enum go_part part, u64 offset)
{
	u64 at = table->parts[part] + offset, room = table->size - at;

	if (at >= table->size || !table->data[at] ||
	    !memchr(table->data + at, 0, room < MAX_NAME ? room : MAX_NAME))
		return NULL;
	return (const char *)table->data + at;
}

static u64 read_header(const struct go_table *table, u64 at)
{
	return read_u32(table, at) | read_u32(table, at + 4) << 32;
}

bool go_table__init(struct go_table *table, const void *data, size_t size)
{
	*table = (struct go_table){ .data = data, .size = size };

	if (size < FIRST_PART + GO_NR_PARTS * sizeof(u64) ||
	    (read_u32(table, 0) != MAGIC_1_18 && read_u32(table, 0) != MAGIC_1_20) ||
	    !table->data[QUANTUM] || table->data[POINTER_SIZE] != sizeof(u64))
		return false;

	for (int part = 0; part < GO_NR_PARTS; part++) {
		table->parts[part] = read_header(table, FIRST_PART + part * sizeof(u64));
		if (table->parts[part] >= size)
			return false;
	}
	/* Half a pair more gives the end of the last. */
	table->nr_functions = read_header(table, NR_FUNCTIONS);
	return table->nr_functions < (size - table->parts[GO_FUNCTIONS]) / PAIR_SIZE;
}

static u64 start_of(const struct go_table *table, u64 index)
{
	return read_u32(table, table->parts[GO_FUNCTIONS] + index * PAIR_SIZE);
}

static u64 field_of(const struct go_table *table, u64 index, unsigned int field)
{
	u64 functions = table->parts[GO_FUNCTIONS];

	return read_u32(table,
			functions + read_u32(table, functions + index * PAIR_SIZE + 4) + field);
}

const char *go_table__function(const struct go_table *table, u64 index, u32 *start, u32 *end)
{
	*start = start_of(table, index);
	*end = start_of(table, index + 1);
	if (*start >= *end)
		return NULL;
	return read_string(table, GO_NAMES, field_of(table, index, RECORD_NAME));
}

static bool read_varint(const struct go_table *table, u64 *at, u32 *value)
{
	*value = 0;
	for (unsigned int shift = 0; shift < 32 && *at < table->size; shift += 7) {
		u8 byte = table->data[(*at)++];

		*value |= (u32)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return true;
	}
	return false;
}

/* A run is a change of the value, with its sign in the lowest bit, and then a length. */
static s32 value_at(const struct go_table *table, u64 runs, u64 offset)
{
	u64 at = table->parts[GO_VALUES] + runs, end = 0;
	u32 value = -1, change, length;

	while (runs && read_varint(table, &at, &change) && (change || !end) &&
	       read_varint(table, &at, &length) && length) {
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += (u64)length * table->data[QUANTUM];
		if (offset < end)
			return value;
	}
	return -1;
}

const char *go_table__line(const struct go_table *table, u64 addr, unsigned int *line)
{
	u64 index = 0, limit = table->nr_functions;
	s32 file, number;

	if (addr < start_of(table, 0) || addr >= start_of(table, limit))
		return NULL;
	while (limit - index > 1) {
		u64 middle = index + (limit - index) / 2;

		if (start_of(table, middle) <= addr)
			index = middle;
		else
			limit = middle;
	}

	addr -= start_of(table, index);
	file = value_at(table, field_of(table, index, RECORD_FILES), addr);
	number = value_at(table, field_of(table, index, RECORD_LINES), addr);
	if (file < 0 || number < 0)
		return NULL;
	*line = number;
	return read_string(table, GO_FILES,
			   read_u32(table, table->parts[GO_UNITS] +
				    (field_of(table, index, RECORD_UNIT) + file) * sizeof(u32)));
}
