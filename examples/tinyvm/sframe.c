// SPDX-License-Identifier: MIT
/* Describes one compiled function as an SFrame section of version 2. */
#include "vm.h"

#define SFRAME_MAGIC		0xdee2
#define SFRAME_SORTED		1
#define SFRAME_AMD64		3
#define SFRAME_16_BIT_ROWS	1
/* The CFA is sp plus the row's one offset, which has 8 bits. */
#define SFRAME_SP_PLUS_BYTE	(1 | 1 << 1)
#define NR_ROWS			3

struct __attribute__((packed)) row {
	uint16_t start;
	uint8_t info;
	int8_t cfa_offset;
};

struct __attribute__((packed)) table {
	struct __attribute__((packed)) {
		uint16_t magic;
		uint8_t version, flags, abi;
		int8_t bp_offset, return_offset;
		uint8_t auxiliary_size;
		uint32_t nr_functions, nr_rows, rows_size, functions_at, rows_at;
	} header;
	struct __attribute__((packed)) {
		int32_t start;		/* from the start of the table */
		uint32_t size, first_row, nr_rows;
		uint8_t info, padding[3];
	} function;
	struct row rows[NR_ROWS];
};

const void *sframe_describe(const struct function *function, uint32_t *size)
{
	struct table *table = jit_allocate(sizeof(*table));

	if (!table)
		return NULL;
	*table = (struct table) {
		.header = {
			.magic = SFRAME_MAGIC, .version = 2, .flags = SFRAME_SORTED,
			.abi = SFRAME_AMD64, .return_offset = -8,
			.nr_functions = 1, .nr_rows = NR_ROWS,
			.rows_size = sizeof(table->rows), .rows_at = sizeof(table->function),
		},
		.function = {
			.start = (int32_t)((intptr_t)function->machine_code - (intptr_t)table),
			.size = function->machine_size,
			.nr_rows = NR_ROWS, .info = SFRAME_16_BIT_ROWS,
		},
		.rows = {
			{ 0, SFRAME_SP_PLUS_BYTE, 8 },
			{ JIT_PROLOGUE, SFRAME_SP_PLUS_BYTE, 8 + JIT_FRAME },
			{ function->machine_size - 1, SFRAME_SP_PLUS_BYTE, 8 },
		},
	};
	*size = sizeof(*table);
	return table;
}
