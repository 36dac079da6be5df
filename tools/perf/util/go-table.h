/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_GO_TABLE_H
#define __PERF_GO_TABLE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

/* The parts of a table, in the order in which its header lists them. */
enum go_part {
	GO_NAMES,
	GO_UNITS,
	GO_FILES,
	GO_VALUES,
	GO_FUNCTIONS,
	GO_NR_PARTS
};

/* The table by which Go's runtime names its own functions. Addresses count from its text. */
struct go_table {
	const u8	*data;
	size_t		size;
	u64		nr_functions;
	u64		parts[GO_NR_PARTS];
};

/* Returns false unless a table of Go 1.18 or later, for a 64-bit machine, starts at @data. */
bool go_table__init(struct go_table *table, const void *data, size_t size);

/* The name and the bounds of the function of this @index, or NULL. */
const char *go_table__function(const struct go_table *table, u64 index, u32 *start, u32 *end);

/* The source file and the line at @addr, or NULL. */
const char *go_table__line(const struct go_table *table, u64 addr, unsigned int *line);

#endif /* __PERF_GO_TABLE_H */
