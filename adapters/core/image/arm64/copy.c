// SPDX-License-Identifier: MIT
/* memcpy() and memset() by general registers. The former goes upwards, as memmove() needs. */
#include <stdint.h>
#include <string.h>

typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;

void *memcpy(void *dest, const void *src, size_t n)
{
	const char *from = src;
	char *to = dest;

	for (; n >= sizeof(any_word); n -= sizeof(any_word)) {
		*(any_word *)to = *(const any_word *)from;
		to += sizeof(any_word);
		from += sizeof(any_word);
	}
	while (n--)
		*to++ = *from++;
	return dest;
}

void *memset(void *s, int c, size_t n)
{
	char *to = s;

	for (; n >= sizeof(any_word); n -= sizeof(any_word)) {
		*(any_word *)to = (uint8_t)c * 0x0101010101010101;
		to += sizeof(any_word);
	}
	while (n--)
		*to++ = (char)c;
	return s;
}
