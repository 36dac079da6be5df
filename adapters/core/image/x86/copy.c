// SPDX-License-Identifier: MIT
/* memcpy() and memset() by string instructions. */
#include <string.h>

void *memcpy(void *dest, const void *src, size_t n)
{
	void *to = dest;

	asm volatile("rep movsb" : "+D" (to), "+S" (src), "+c" (n) : : "memory");
	return dest;
}

void *memset(void *s, int c, size_t n)
{
	void *to = s;

	asm volatile("rep stosb" : "+D" (to), "+c" (n) : "a" (c) : "memory");
	return s;
}
