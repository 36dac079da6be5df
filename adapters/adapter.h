/* SPDX-License-Identifier: MIT */
/* What the adapters share: starting up, and building a name in a callback. */
#ifndef VUNWIND_ADAPTER_H
#define VUNWIND_ADAPTER_H

#include <stdbool.h>
#include <string.h>

#include <vunwind.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))

/* Tells the user why @runtime's frames will be missing. The program goes on. */
void adapter_refuse(const char *runtime, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/*
 * Opens *@names unless it is open, or says why not and returns false. On a
 * kernel without upcalls it says nothing.
 */
bool adapter_open(const char *runtime, struct vunwind_names **names);

/* Registers @callback, and @range if there is one. Returns the id, or 0 after saying why. */
int adapter_register(const char *runtime, vunwind_callback *callback, void *arg,
		     const struct unwind_upcall_range *range);

/* One byte more than a name can have, so that the library sees it was cut. */
struct name {
	size_t len;
	char text[VUNWIND_NAME_MAX + 1];
};

static inline size_t name_room(const struct name *name, size_t wanted)
{
	size_t room = sizeof(name->text) - name->len;

	return wanted < room ? wanted : room;
}

static inline void name_add_byte(struct name *name, uint32_t byte)
{
	if (name_room(name, 1))
		name->text[name->len++] = (char)byte;
}

/* Appends a code point as UTF-8. */
static inline void name_add_character(struct name *name, uint32_t c)
{
	static const uint8_t lead[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);

	name_add_byte(name, lead[more] | c >> (6 * more));
	while (more--)
		name_add_byte(name, 0x80 | (c >> (6 * more) & 0x3f));
}

static inline void name_start(struct name *name, const char *prefix)
{
	name->len = strlen(prefix);
	memcpy(name->text, prefix, name->len);
}

/* Appends @len bytes of the program's memory. Returns false if it cannot be read. */
static inline bool name_add_memory(struct unwind_upcall_context *ctx, struct name *name,
				   uint64_t addr, size_t len)
{
	len = name_room(name, len);
	if (len && vunwind_read(ctx, name->text + name->len, addr, len))
		return false;
	name->len += len;
	return true;
}

/* The word at @addr, or 0 if it cannot be read. */
static inline uint64_t peek(struct unwind_upcall_context *ctx, uint64_t addr)
{
	uint64_t word;

	return vunwind_read(ctx, &word, addr, sizeof(word)) ? 0 : word;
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

#endif /* VUNWIND_ADAPTER_H */
