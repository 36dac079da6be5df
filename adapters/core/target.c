// SPDX-License-Identifier: MIT
/* Words and strings, by target_read(). Nothing is read past the end of a string. */
#include "target.h"

uint64_t target_word(uint64_t addr)
{
	uint64_t word;

	return target_read(&word, addr, sizeof(word)) ? word : 0;
}

int32_t target_int(uint64_t addr)
{
	int32_t value;

	return target_read(&value, addr, sizeof(value)) ? value : 0;
}

bool target_string(char *to, size_t size, uint64_t addr)
{
	size_t len = 0;
	char c = 1;

	while (target_read(&c, addr + len, 1) && c && len + 1 < size)
		to[len++] = c;
	to[len] = '\0';
	return !c;
}

bool target_equals(uint64_t addr, const char *text)
{
	char c;

	while (target_read(&c, addr++, 1) && c == *text) {
		if (!*text++)
			return true;
	}
	return false;
}
