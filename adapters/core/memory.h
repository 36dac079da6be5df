/* SPDX-License-Identifier: MIT */
/* Addresses, and loads from memory that is known to be there. For any context. */
#ifndef VUNWIND_MEMORY_H
#define VUNWIND_MEMORY_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define WORD			8L

#define likely(condition)	__builtin_expect(!!(condition), 1)
#define unlikely(condition)	__builtin_expect(!!(condition), 0)

struct span {
	uint64_t start;
	uint64_t end;
};

static inline bool within(struct span span, uint64_t addr)
{
	return addr >= span.start && addr < span.end;
}

/* A callback stays out of the C library, where a sanitizer's memcmp() may take a lock. */
static inline bool same_bytes(const char *one, const char *other, size_t len)
{
	while (len && one[len - 1] == other[len - 1])
		len--;
	return !len;
}

/* Fields of a structure that has been copied. */
static inline uint64_t word_at(const void *copy, size_t offset)
{
	uint64_t word;

	memcpy(&word, (const char *)copy + offset, sizeof(word));
	return word;
}

static inline int32_t int_at(const void *copy, size_t offset)
{
	int32_t value;

	memcpy(&value, (const char *)copy + offset, sizeof(value));
	return value;
}

static inline uint64_t load_word(uint64_t addr)
{
	return word_at((const void *)addr, 0);
}

static inline int32_t load_int(uint64_t addr)
{
	return int_at((const void *)addr, 0);
}

static inline uint8_t load_byte(uint64_t addr)
{
	return *(const uint8_t *)addr;
}

#endif /* VUNWIND_MEMORY_H */
