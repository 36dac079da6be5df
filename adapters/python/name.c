// SPDX-License-Identifier: MIT
/*
 * Names a code object, in the callback. It is named anew in every sample,
 * because CPython soon gives a freed code object's address to another.
 */
#include "python.h"

/* In PyASCIIObject. */
#define STRING_LENGTH		16
#define STRING_STATE		32
#define STATE_KIND(state)	((state) >> 2 & 7)
#define STATE_COMPACT		0x20
#define STATE_ASCII		0x40

static void add_character(struct name *name, uint32_t c)
{
	/* This is how a byte of a file name that is not UTF-8 is kept in a str. */
	if (c >= 0xdc80 && c <= 0xdcff)
		name_add_byte(name, c & 0xff);
	else
		name_add_character(name, c);
}

static bool add_wide(struct unwind_upcall_context *ctx, struct name *name,
		     uint64_t data, size_t length, size_t width)
{
	union {
		uint8_t ucs1[sizeof(name->text)];
		uint16_t ucs2[sizeof(name->text)];
		uint32_t ucs4[sizeof(name->text)];
	} copy;

	length = name_room(name, length);
	if (length && vunwind_read(ctx, &copy, data, length * width))
		return false;
	for (size_t i = 0; i < length; i++) {
		if (width == 4)
			add_character(name, copy.ucs4[i]);
		else
			add_character(name, width == 2 ? copy.ucs2[i] : copy.ucs1[i]);
	}
	return true;
}

static bool add_string(struct unwind_upcall_context *ctx, struct name *name, uint64_t string)
{
	const struct python_layout *layout = layout_of(ctx);
	char head[STRING_STATE + sizeof(uint32_t)];
	uint64_t length, data;
	uint32_t state, width;

	if (vunwind_read(ctx, head, string, sizeof(head)))
		return false;
	length = word_at(head, STRING_LENGTH);
	state = int_at(head, STRING_STATE);
	width = STATE_KIND(state);
	if (width != 1 && width != 2 && width != 4)
		return false;

	if (!(state & STATE_COMPACT))
		data = peek(ctx, string + layout->compact_size);
	else if (state & STATE_ASCII)
		data = string + layout->ascii_size;
	else
		data = string + layout->compact_size;

	if (state & STATE_ASCII)
		return name_add_memory(ctx, name, data, length);
	return add_wide(ctx, name, data, length, width);
}

bool python_name(struct unwind_upcall_context *ctx, struct name *name, uint64_t code)
{
	char copy[CODE_QUALNAME + sizeof(uint64_t)];

	if (vunwind_read(ctx, copy, code, sizeof(copy)) ||
	    word_at(copy, OBJECT_TYPE) != python_of(ctx)->code_type)
		return false;

	name_start(name, "py::");
	if (!add_string(ctx, name, word_at(copy, CODE_QUALNAME)))
		return false;
	name_add_byte(name, ':');
	return add_string(ctx, name, word_at(copy, CODE_FILENAME));
}
