// SPDX-License-Identifier: MIT
/* Reads Ruby's strings, arrays, IDs and classes, in the callback. The collector may move any. */
#include "ruby.h"

/* The smallest object, and all of one that has what it holds apart. */
#define SLOT_SIZE		40
/* The IDs are in arrays of so many pairs: a String and a Symbol. */
#define IDS_PER_ARRAY		512
/* A class gets its name before most of its instance variables. */
#define MAX_VARIABLES		16

enum variable { ORDINARY = 1, CLASS_NAME, ATTACHED };

struct table_entry {
	uint64_t hash;
	uint64_t key;
	uint64_t value;
};

static bool read_object(struct unwind_upcall_context *ctx, char *copy, uint64_t object,
			uint64_t type)
{
	return object >= SLOT_SIZE && !(object % WORD) &&
	       fetch(ctx, copy, object, SLOT_SIZE) &&
	       (word_at(copy, 0) & OBJECT_TYPE_MASK) == type;
}

bool ruby_add_string(struct unwind_upcall_context *ctx, struct name *name, uint64_t string)
{
	uint64_t flags, length, text = STRING_TEXT;
	char copy[SLOT_SIZE];

	if (!read_object(ctx, copy, string, OBJECT_STRING))
		return false;
	flags = word_at(copy, 0);
	length = word_at(copy, STRING_LENGTH);
	if (flags & STRING_IS_APART)
		return name_fetch(ctx, name, word_at(copy, STRING_TEXT), length);

	if (layout_of(ctx)->has_length_in_flags) {
		length = flags >> STRING_LENGTH_SHIFT & STRING_LENGTH_MASK;
		text = STRING_LENGTH;
	}
	if (length > SLOT_SIZE - text)
		return name_fetch(ctx, name, string + text, length);
	name_add_text(name, copy + text, length);
	return true;
}

uint64_t ruby_array_item(struct unwind_upcall_context *ctx, uint64_t array, uint64_t index)
{
	uint64_t flags, length, items;
	char copy[SLOT_SIZE];

	if (!read_object(ctx, copy, array, OBJECT_ARRAY))
		return 0;
	flags = word_at(copy, 0);
	if (flags & ARRAY_IS_EMBEDDED) {
		length = flags >> ARRAY_LENGTH_SHIFT & layout_of(ctx)->array_length_mask;
		if (!index && length)
			return word_at(copy, ARRAY_OWN_ITEMS);
		items = array + ARRAY_OWN_ITEMS;
	} else {
		length = word_at(copy, ARRAY_LENGTH);
		items = word_at(copy, ARRAY_ITEMS);
	}
	return index < length ? fetch_word(ctx, items + index * WORD) : 0;
}

uint64_t ruby_id_name(struct unwind_upcall_context *ctx, uint64_t id)
{
	uint32_t serial = id > layout_of(ctx)->last_operator ? id >> ID_SERIAL_SHIFT : id;
	uint64_t array = fetch_word(ctx, ruby_of(ctx)->symbols);

	array = ruby_array_item(ctx, array, serial / IDS_PER_ARRAY);
	return ruby_array_item(ctx, array, serial % IDS_PER_ARRAY * 2);
}

#define name_is(name, literal) \
	((name)->len == sizeof(literal) - 1 && same_bytes((name)->text, literal, (name)->len))

/* Ruby makes these two IDs as it starts, so they mean the same in every child of fork. */
static __attribute__((noinline)) enum variable classify(struct unwind_upcall_context *ctx,
							uint64_t id)
{
	const struct ruby *ruby = ruby_of(ctx);
	uint64_t key = memo_mix(ruby->symbols, id);
	enum variable variable = memo_find(ruby->settings.names, key);
	struct name name;

	name.len = 0;
	if (variable || !ruby_add_string(ctx, &name, ruby_id_name(ctx, id)))
		return variable;
	if (name_is(&name, "__classpath__"))
		variable = CLASS_NAME;
	else
		variable = name_is(&name, "__attached__") ? ATTACHED : ORDINARY;
	memo_keep(ruby->settings.names, key, variable);
	return variable;
}

static uint64_t class_variable(struct unwind_upcall_context *ctx, uint64_t class,
			       enum variable wanted)
{
	uint64_t extension = fetch_word(ctx, class + CLASS_EXTENSION);
	uint64_t table = fetch_word(ctx, extension + EXTENSION_VARIABLES), first;
	char copy[TABLE_ENTRIES + WORD];
	struct table_entry entry;

	if (!table || !fetch(ctx, copy, table, sizeof(copy)))
		return 0;
	first = word_at(copy, TABLE_FIRST);
	for (uint64_t i = first; i < word_at(copy, TABLE_END) && i - first < MAX_VARIABLES; i++) {
		if (!fetch(ctx, &entry, word_at(copy, TABLE_ENTRIES) + i * sizeof(entry),
			   sizeof(entry)))
			break;
		if (classify(ctx, entry.key) == wanted)
			return entry.value;
	}
	return 0;
}

/* A class that no constant leads to has none, or one with an address in it. */
static uint64_t class_name(struct unwind_upcall_context *ctx, uint64_t class)
{
	const struct ruby_layout *layout = layout_of(ctx);

	if (!layout->class_name)
		return class_variable(ctx, class, CLASS_NAME);
	if (!can_fetch(ctx, class, layout->class_name + WORD) ||
	    !(load_byte(class + layout->class_named_byte) & 1))
		return 0;
	return load_word(class + layout->class_name);
}

static bool is_module(uint64_t flags)
{
	flags &= OBJECT_TYPE_MASK;
	return flags == OBJECT_CLASS || flags == OBJECT_MODULE;
}

bool ruby_add_owner(struct unwind_upcall_context *ctx, struct name *name, uint64_t class)
{
	const struct ruby_layout *layout = layout_of(ctx);
	uint64_t flags = fetch_word(ctx, class), string;
	char separator = '#';

	if (!is_module(flags))
		return false;
	if ((flags & OBJECT_TYPE_MASK) == OBJECT_CLASS && flags & layout->singleton_flag) {
		class = layout->class_name ? fetch_word(ctx, class + layout->class_attached) :
					     class_variable(ctx, class, ATTACHED);
		if (!class || !is_module(fetch_word(ctx, class)))
			return true;
		separator = '.';
	}

	string = class_name(ctx, class);
	if (!string)
		return true;
	if (!ruby_add_string(ctx, name, string))
		return false;
	name_add_byte(name, separator);
	return true;
}
