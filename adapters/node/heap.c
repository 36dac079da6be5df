// SPDX-License-Identifier: MIT
/*
 * Reads objects in a heap that may be in the middle of a collection. The collector
 * copies an object, and then puts the new address in place of the old one's map.
 * Old copies last until every pointer is mended, and only the sampled thread moves
 * the collector from one phase to the next.
 */
#include "node.h"

#define MAP_TYPE		12

/* Instance types below this are strings, whose bits say how they are kept. */
#define FIRST_NON_STRING	0x80
#define STRING_FORM		0x07
#define STRING_NARROW		0x08
#define STRING_UNCACHED		0x10
enum { FLAT, JOINED, EXTERNAL, SLICE, THIN = 5 };

#define MAX_STRING_DEPTH	256

struct string {
	uint64_t map;
	uint32_t hash;
	int32_t length;
	/* The two halves; a parent and an offset; or a resource and its characters. */
	uint64_t first, second;
};

int v8_type(struct unwind_upcall_context *ctx, uint64_t *object)
{
	uint64_t map;
	uint16_t type;

	if (v8_is_small(*object))
		return -1;
	map = v8_field(ctx, *object, 0);
	if (map && v8_is_small(map)) {
		*object = map + V8_TAG;
		map = v8_field(ctx, *object, 0);
	}
	if (v8_is_small(map) || vunwind_read(ctx, &type, map - V8_TAG + MAP_TYPE, sizeof(type)))
		return -1;
	return type;
}

bool v8_load(struct unwind_upcall_context *ctx, uint64_t object, int type, void *to, size_t len)
{
	return v8_type(ctx, &object) == type && !vunwind_read(ctx, to, object - V8_TAG, len);
}

static int32_t array_length(struct unwind_upcall_context *ctx, uint64_t *array)
{
	return v8_type(ctx, array) < FIRST_NON_STRING ? -1 : v8_small(v8_field(ctx, *array, WORD));
}

uint64_t v8_element(struct unwind_upcall_context *ctx, uint64_t array, uint32_t index)
{
	if (array_length(ctx, &array) <= (int64_t)index)
		return 0;
	return v8_field(ctx, array, V8_ARRAY_DATA + index * WORD);
}

/* Returns its type, or -1. */
static int load_string(struct unwind_upcall_context *ctx, uint64_t *addr, struct string *string)
{
	int type = v8_type(ctx, addr);
	size_t size = sizeof(*string);

	if (type < 0 || type >= FIRST_NON_STRING)
		return -1;
	if ((type & STRING_FORM) == FLAT || type & STRING_UNCACHED)
		size = offsetof(struct string, first);
	else if ((type & STRING_FORM) == THIN)
		size = offsetof(struct string, second);
	return vunwind_read(ctx, string, *addr - V8_TAG, size) || string->length < 0 ? -1 : type;
}

int32_t v8_string_length(struct unwind_upcall_context *ctx, uint64_t string)
{
	struct string head;

	return load_string(ctx, &string, &head) < 0 ? -1 : head.length;
}

bool v8_string_piece(struct unwind_upcall_context *ctx, uint64_t string, uint32_t index,
		     struct v8_piece *piece)
{
	piece->length = UINT32_MAX;
	for (int depth = 0; depth < MAX_STRING_DEPTH; depth++) {
		struct string head = {};
		int type = load_string(ctx, &string, &head);
		uint32_t left;

		if (type < 0 || index >= (uint32_t)head.length)
			return false;
		if (piece->length > head.length - index)
			piece->length = head.length - index;
		piece->wide = !(type & STRING_NARROW);

		switch (type & STRING_FORM) {
		case FLAT:
			head.second = string - V8_TAG + offsetof(struct string, first);
			__attribute__((fallthrough));
		case EXTERNAL:
			piece->addr = head.second + ((uint64_t)index << piece->wide);
			return head.second;
		case JOINED:
			left = v8_string_length(ctx, head.first);
			string = index < left ? head.first : head.second;
			index -= index < left ? 0 : left;
			break;
		case SLICE:
			index += v8_small(head.second);
			__attribute__((fallthrough));
		default:
			string = head.first;
		}
	}
	return false;
}

void v8_reader_start(struct v8_reader *reader, struct unwind_upcall_context *ctx, struct span span)
{
	reader->ctx = ctx;
	reader->left = span;
	reader->at = 0;
	reader->len = 0;
	reader->failed = false;
}

bool v8_reader_open(struct v8_reader *reader, struct unwind_upcall_context *ctx, uint64_t array)
{
	int32_t length = array_length(ctx, &array);
	uint64_t data = array - V8_TAG + V8_ARRAY_DATA;

	v8_reader_start(reader, ctx, (struct span) { data, data + length });
	return length > 0 && length <= V8_MAX_CODE_SIZE;
}

bool v8_reader_fill(struct v8_reader *reader)
{
	uint64_t len = reader->left.end - reader->left.start;

	if (len > sizeof(reader->buffer))
		len = sizeof(reader->buffer);
	if (!len || vunwind_read(reader->ctx, reader->buffer, reader->left.start, len))
		reader->failed = true;
	reader->left.start += len;
	reader->at = 0;
	reader->len = reader->failed ? 0 : len;
	return !reader->failed;
}

uint64_t v8_read_number(struct v8_reader *reader)
{
	uint64_t number = 0;

	for (int shift = 0; shift < 64; shift += 7) {
		uint8_t byte = v8_read_byte(reader);

		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return number;
}
