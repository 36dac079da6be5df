// SPDX-License-Identifier: MIT
/* What a copy of CPython calls itself, found without running any of it. */
#include <stdio.h>

#include "python.h"

/* Py_GetVersion() names its text within so many bytes. */
#define MAX_CODE		96
#define MAX_TEXT		16

static void name_number(char *to, size_t size, uint64_t version)
{
	static const char levels[16][3] = { [0xa] = "a", [0xb] = "b", [0xc] = "rc" };
	const char *level = levels[version >> 4 & 0xf];
	int len = snprintf(to, size, "%d.%d.%d", (uint8_t)(version >> 24), (uint8_t)(version >> 16),
			   (uint8_t)(version >> 8));

	if (*level)
		snprintf(to + len, size - len, "%s%d", level, (int)(version & 0xf));
}

static bool name_text(char *to, size_t size, const struct object *object, uint64_t addr)
{
	const Elf64_Phdr *segment = object_segment(object, PT_LOAD, addr);
	char text[MAX_TEXT + 1] = {};

	if (!segment || !(segment->p_flags & PF_R))
		return false;
	for (int i = 0; i < MAX_TEXT && object_segment(object, PT_LOAD, addr + i) == segment; i++)
		target_read(&text[i], addr + i, 1);
	if ((text[0] != '2' && text[0] != '3') || text[1] != '.')
		return false;
	snprintf(to, size, "%.*s", (int)strspn(text, "0123456789.abrc+"), text);
	return true;
}

/* Before 3.11 there is only a string, whose address is an operand, relative or absolute. */
static void name_old(char *to, size_t size, const struct object *object)
{
	uint64_t start = object_export(object, "Py_GetVersion", STT_FUNC);

	for (uint64_t end = start + 4; end < start + MAX_CODE; end++) {
		int32_t operand;

		if (!object_segment(object, PT_LOAD, end))
			break;
		operand = target_int(end - 4);
		if (name_text(to, size, object, end + operand) ||
		    name_text(to, size, object, operand))
			return;
	}
	snprintf(to, size, "before 3.11");
}

void python_name_version(char *to, size_t size, const struct object *object, uint64_t version)
{
	if (version)
		name_number(to, size, version);
	else
		name_old(to, size, object);
}
