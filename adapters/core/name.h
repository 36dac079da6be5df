/* SPDX-License-Identifier: MIT */
/* Building a frame's name, in a callback. What does not fit is dropped. */
#ifndef VUNWIND_NAME_H
#define VUNWIND_NAME_H

#include "../../libvunwind/internal.h"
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

/* @file may be NULL. The span is as in struct vunwind_function. */
static inline struct vunwind_function function_named(const struct name *name,
						     const struct name *file,
						     uint32_t first_line, uint32_t nr_lines)
{
	return (struct vunwind_function) {
		.name = name->text,
		.name_len = name->len,
		.file = file ? file->text : NULL,
		.file_len = file ? file->len : 0,
		.first_line = first_line,
		.nr_lines = nr_lines,
	};
}

/*
 * Interns a function, for place_address() and place_emit(). It gets at most
 * VUNWIND_LINES_MAX lines. Returns false if the table is full.
 */
static inline bool place_intern(struct vunwind_names *names, struct place *place,
				const struct name *name, const struct name *file,
				uint32_t first_line, uint32_t nr_lines)
{
	struct vunwind_function function = function_named(name, file, first_line, nr_lines);

	return vunwind_names_place(names, place, &function);
}

/* Adds a frame, or the marker of a full table if place_intern() failed. */
static inline int place_emit(struct unwind_upcall_context *ctx, const struct place *place,
			     uint32_t line)
{
	return vunwind_emit_interned(ctx, place_address(place, line));
}

/*
 * The address of any line, for memo_keep() and vunwind_emit_interned(), or 0 if
 * the table is full. Give what is known of the span, so that the function is one
 * symbol: lines outside it go in chunks, which count from @first_line.
 */
static inline uint64_t address_with_line(struct vunwind_names *names, const struct name *name,
					 const struct name *file, uint32_t first_line,
					 uint32_t nr_lines, uint32_t line)
{
	struct vunwind_function function = function_named(name, file, first_line, nr_lines);

	return vunwind_names_intern_line(names, &function, line);
}

static inline int emit_with_line(struct unwind_upcall_context *ctx, struct vunwind_names *names,
				 const struct name *name, const struct name *file,
				 uint32_t first_line, uint32_t nr_lines, uint32_t line)
{
	return vunwind_emit_interned(ctx, address_with_line(names, name, file, first_line,
							    nr_lines, line));
}

#endif /* VUNWIND_NAME_H */
