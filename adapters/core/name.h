/* SPDX-License-Identifier: MIT */
/* Building a frame's name, in a callback. What does not fit is dropped. */
#ifndef VUNWIND_NAME_H
#define VUNWIND_NAME_H

#include "callback.h"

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

/* Adds a frame of that name. Returns what vunwind_emit_name() does. */
static inline int name_emit(struct unwind_upcall_context *ctx, struct vunwind_names *names,
			    const struct name *name)
{
	return vunwind_emit_name(ctx, names, name->text, name->len);
}

#endif /* VUNWIND_NAME_H */
