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
 * Opens *@names and registers @callback for the life of the process, or says
 * why not. On a kernel without upcalls it does and says nothing.
 */
void adapter_start(const char *runtime, struct vunwind_names **names, vunwind_callback *callback,
		   const struct unwind_upcall_range *ranges, uint32_t nr_ranges);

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
