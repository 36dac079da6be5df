// SPDX-License-Identifier: MIT
/* Names a place in a code object, in the callback, when the memo lacks it. */
#include "python.h"

static void add_character(struct name *name, uint32_t c)
{
	/* This is how a byte of a file name that is not UTF-8 is kept in a str. */
	if (c >= 0xdc80 && c <= 0xdcff)
		name_add_byte(name, c & 0xff);
	else
		name_add_character(name, c);
}

static bool add_wide(struct unwind_upcall_context *ctx, struct name *name,
		     const struct python_text *text)
{
	union {
		uint8_t ucs1[sizeof(name->text)];
		uint16_t ucs2[sizeof(name->text)];
		uint32_t ucs4[sizeof(name->text)];
	} copy;
	size_t length = name_room(name, text->length);

	if (length && vunwind_read(ctx, &copy, text->data, length * text->width))
		return false;
	for (size_t i = 0; i < length; i++) {
		if (text->width == 4)
			add_character(name, copy.ucs4[i]);
		else
			add_character(name, text->width == 2 ? copy.ucs2[i] : copy.ucs1[i]);
	}
	return true;
}

static bool add_string(struct python_reader *reader, struct name *name, uint64_t string)
{
	struct python_text text;

	if (!python_text(reader, &text, string))
		return false;
	if (text.ascii)
		return name_add_memory(reader->ctx, name, text.data, text.length);
	return add_wide(reader->ctx, name, &text);
}

bool python_intern(struct python_reader *reader, const struct python_place *place,
		   uint64_t *address)
{
	const struct python_layout *layout = &reader->python->layout;
	uint64_t filename = load_word(place->code + layout->code_filename);
	uint64_t table = load_word(place->code + layout->code_lines), size;
	uint32_t first = load_int(place->code + layout->code_first_line), last, line;
	struct name name, file;

	name_start(&name, "py::");
	if (!add_string(reader, &name, load_word(place->code + layout->code_qualname)))
		return false;
	name_add_byte(&name, ':');
	file.len = 0;
	if (!add_string(reader, &name, filename) || !add_string(reader, &file, filename) ||
	    !can_load_object(reader, table, layout->bytes_data))
		return false;

	size = load_word(table + layout->object_size);
	if (size > PYTHON_MAX_TABLE)
		size = 0;
	table += layout->bytes_data;
	if (!can_load_any(reader->ctx, &reader->objects, table, size))
		return false;
	line = python_line((const uint8_t *)table, size, first, place->index, &last);
	*address = address_with_line(reader->python->settings.names, &name, &file, first,
				     last - first + 1, line);
	return true;
}
