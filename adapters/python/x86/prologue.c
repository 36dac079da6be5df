// SPDX-License-Identifier: MIT
/* Reads the start of the eval loop. */
#include "../python.h"

#define MAX_PROLOGUE		512

uint64_t python_prologue_size(const struct object *object, uint64_t eval)
{
	uint8_t code[MAX_PROLOGUE + 1] = {};
	uint64_t size = 0;

	target_read(code, eval, sizeof(code));
	while (size < MAX_PROLOGUE &&
	       (code[size] != 0xff || ((code[size + 1] & 0xf8) != 0xe0 && code[size + 1] != 0x24)))
		size++;
	return size;
}
