// SPDX-License-Identifier: MIT
/*
 * Names a function, in the callback. PHP frees a request's functions at its end,
 * so the memo goes by the hashes that PHP keeps of their names.
 */
#include "../core/memo.h"
#include "php.h"

bool php_read_function(struct unwind_upcall_context *ctx, struct php_function *function,
		       uint64_t addr)
{
	uint8_t copy[FUNCTION_LAST_LINE + sizeof(uint32_t)];

	/* An internal function is shorter, and may be the last thing in its mapping. */
	if (!fetch(ctx, copy, addr, sizeof(copy)) &&
	    (!fetch(ctx, copy, addr, FUNCTION_CLASS + WORD) ||
	     copy[FUNCTION_TYPE] != TYPE_INTERNAL))
		return false;

	*function = (struct php_function) {
		.name	= word_at(copy, FUNCTION_NAME),
		.class	= word_at(copy, FUNCTION_CLASS),
	};
	if (copy[FUNCTION_TYPE] != TYPE_USER && copy[FUNCTION_TYPE] != TYPE_EVAL)
		return copy[FUNCTION_TYPE] == TYPE_INTERNAL;

	function->file = word_at(copy, FUNCTION_FILE);
	function->ops.start = word_at(copy, FUNCTION_OPS);
	function->ops.end = function->ops.start + OP_SIZE * (uint64_t)int_at(copy, FUNCTION_NR_OPS);
	function->first_line = int_at(copy, FUNCTION_FIRST_LINE);
	function->last_line = int_at(copy, FUNCTION_LAST_LINE);
	function->is_trampoline = int_at(copy, FUNCTION_FLAGS) & FLAG_TRAMPOLINE;
	return function->file;
}

static bool add_string(struct unwind_upcall_context *ctx, struct name *name, uint64_t string)
{
	uint64_t length;

	return fetch(ctx, &length, string + STRING_LENGTH, sizeof(length)) &&
	       name_fetch(ctx, name, string + STRING_TEXT, length);
}

/* An anonymous class has more after a NUL. A backslash would be shown as an escape. */
static bool add_identifier(struct unwind_upcall_context *ctx, struct name *name, uint64_t string)
{
	size_t at = name->len;

	if (!add_string(ctx, name, string))
		return false;
	for (; at < name->len && name->text[at]; at++) {
		if (name->text[at] == '\\')
			name->text[at] = '/';
	}
	name->len = at;
	return true;
}

static bool build_name(struct unwind_upcall_context *ctx, struct name *name,
		       const struct php_function *function, uint64_t class_name)
{
	name_start(name, function->name ? "php::" : "php::{main}");
	if (class_name) {
		if (!add_identifier(ctx, name, class_name))
			return false;
		name_add_byte(name, ':');
		name_add_byte(name, ':');
	}
	if (function->name && !add_identifier(ctx, name, function->name))
		return false;
	if (!function->file)
		return true;
	name_add_byte(name, ':');
	return add_string(ctx, name, function->file);
}

/* A key of 0 stays 0, and is the answer for a string that PHP has not hashed. */
static uint64_t mix_string(struct unwind_upcall_context *ctx, uint64_t key, uint64_t string)
{
	uint64_t hash;

	if (!key || !string)
		return key;
	hash = fetch_word(ctx, string + STRING_HASH);
	return hash ? memo_mix(memo_mix(key, string), hash) : 0;
}

static __attribute__((noinline)) bool intern(struct unwind_upcall_context *ctx, uint64_t *address,
					     const struct php_function *function,
					     uint64_t class_name, uint32_t line)
{
	uint32_t first = function->first_line, last = function->last_line;
	struct name name, file;

	name_start(&file, "");
	if (!build_name(ctx, &name, function, class_name) ||
	    (function->file && !add_string(ctx, &file, function->file)))
		return false;
	*address = address_with_line(php_of(ctx)->settings.names, &name,
				     function->file ? &file : NULL, first,
				     first && last >= first ? last - first + 1 : 0, line);
	return true;
}

bool php_emit(struct unwind_upcall_context *ctx, const struct php_function *function,
	      uint32_t line)
{
	struct vunwind_names *names = php_of(ctx)->settings.names;
	uint64_t class_name = 0, key, address;

	/* A file that a method includes has that method's class. */
	if (function->name && function->class)
		class_name = fetch_word(ctx, function->class + CLASS_NAME);

	key = memo_mix(line + 1, (uint64_t)function->first_line << 32 | function->last_line);
	key = mix_string(ctx, key, function->name);
	key = mix_string(ctx, key, class_name);
	key = mix_string(ctx, key, function->file);

	address = key ? memo_find(names, key) : 0;
	if (!address) {
		if (!intern(ctx, &address, function, class_name, line))
			return !vunwind_emit_gap(ctx);
		if (key)
			memo_keep(names, key, address);
	}
	return !vunwind_emit_interned(ctx, address);
}
