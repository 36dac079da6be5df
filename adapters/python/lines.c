// SPDX-License-Identifier: MIT
/*
 * Decodes a code object's location table, in the callback. An entry's first byte,
 * and no other, has its top bit set. Below that are four bits for its form, and
 * three for how many instructions it covers, less one.
 */
#include "python.h"

#define ENTRY_START		0x80
#define ENTRY_FORM(byte)	((byte) >> 3 & 15)
#define ENTRY_LENGTH(byte)	(((byte) & 7) + 1U)

/* Forms before the first of these stay on the line. */
enum form {
	FORM_SAME_LINE = 10,	/* and the next two: one and two lines further */
	FORM_NO_COLUMNS = 13,
	FORM_LONG = 14,
	FORM_NO_LINE = 15,
};

/* Six bits to a byte, lowest first; the lowest of all is the sign. */
static uint32_t signed_number(const uint8_t *at, const uint8_t *end)
{
	uint32_t value = 0;

	for (int shift = 0; at < end && shift < 32; shift += 6) {
		value |= (uint32_t)(*at & 0x3f) << shift;
		if (!(*at++ & 0x40))
			break;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

uint32_t python_line(const uint8_t *table, size_t size, uint32_t first, int64_t index,
		     uint32_t *last)
{
	uint32_t line = first, found = index < 0 ? first : 0;
	const uint8_t *end = table + size;

	*last = first;
	while (table < end) {
		uint8_t byte = *table++, form = ENTRY_FORM(byte);

		if (!(byte & ENTRY_START))
			continue;
		if (form == FORM_NO_COLUMNS || form == FORM_LONG)
			line += signed_number(table, end);
		else if (form >= FORM_SAME_LINE && form != FORM_NO_LINE)
			line += form - FORM_SAME_LINE;

		if ((int32_t)line > (int32_t)*last)
			*last = line;
		if ((uint64_t)index < ENTRY_LENGTH(byte) && form != FORM_NO_LINE)
			found = line;
		index -= ENTRY_LENGTH(byte);
	}
	return (int32_t)found > 0 ? found : 0;
}
