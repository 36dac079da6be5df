// SPDX-License-Identifier: MIT
/* With copy.c, all of the C library that an image has: what the compiler may call by itself. */
#include <string.h>

void *memmove(void *dest, const void *src, size_t n)
{
	if ((size_t)dest - (size_t)src >= n)
		return memcpy(dest, src, n);
	while (n--)
		((char *)dest)[n] = ((const char *)src)[n];
	return dest;
}

int memcmp(const void *s1, const void *s2, size_t n)
{
	for (const unsigned char *one = s1, *other = s2; n; n--, one++, other++) {
		if (*one != *other)
			return *one - *other;
	}
	return 0;
}

size_t strlen(const char *s)
{
	size_t len = 0;

	while (s[len])
		len++;
	return len;
}
