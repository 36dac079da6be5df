// SPDX-License-Identifier: MIT
/*
 * Names a frame, in the callback. Perl numbers its statements as it compiles them,
 * but each thread and each child of fork counts for itself. So the memo also goes
 * by the file's name, and by the hashes that Perl keeps of the sub's.
 */
#include "../core/text.h"
#include "perl.h"

/* A string is read in aligned pieces, which cannot cross into another page. */
#define PIECE			64
#define EVAL_FILE		"(eval "

/**
 * struct identity - what a frame is called
 * @package: the HEK of its package's name, or 0
 * @name: that of its sub's, or 0
 * @start: its sub's first op, or 0
 * @kind: what it is
 */
struct identity {
	uint64_t package;
	uint64_t name;
	uint64_t start;
	enum { PROGRAM, EVAL, REQUIRE, SUB, LEXICAL_SUB } kind;
};

/* Returns the SV's body, or 0. */
static uint64_t read_value(struct unwind_upcall_context *ctx, uint64_t addr, uint32_t *flags)
{
	char copy[VALUE_FLAGS + sizeof(*flags)];

	if (!addr || !fetch(ctx, copy, addr, sizeof(copy)))
		return 0;
	*flags = int_at(copy, VALUE_FLAGS);
	return word_at(copy, VALUE_BODY);
}

bool perl_read_sub(struct unwind_upcall_context *ctx, struct perl_sub *sub, uint64_t addr)
{
	char copy[SUB_FLAGS + sizeof(uint32_t)];
	uint32_t type = 0;
	uint64_t body = read_value(ctx, addr, &type);

	type &= VALUE_TYPE_MASK;
	if ((type != VALUE_IS_SUB && type != VALUE_IS_FORMAT) ||
	    !fetch(ctx, copy, body, sizeof(copy)))
		return false;
	*sub = (struct perl_sub) {
		.stash	= word_at(copy, SUB_STASH),
		.glob	= word_at(copy, SUB_GLOB),
		.flags	= int_at(copy, SUB_FLAGS),
	};
	if (!(sub->flags & SUB_IS_NATIVE)) {
		sub->start = word_at(copy, SUB_START);
		sub->root = word_at(copy, SUB_ROOT);
	}
	return true;
}

static uint64_t stash_name(struct unwind_upcall_context *ctx, uint64_t stash)
{
	char copy[STASH_NR_NAMES + sizeof(int32_t)];
	uint32_t flags = 0;
	uint64_t body = read_value(ctx, stash, &flags), name;

	if (!(flags & VALUE_HAS_NAME) || !fetch(ctx, copy, body, sizeof(copy)))
		return 0;
	name = word_at(copy, STASH_NAME);
	return name && int_at(copy, STASH_NR_NAMES) ? fetch_word(ctx, name) : name;
}

static bool identify_sub(struct unwind_upcall_context *ctx, struct identity *identity,
			 uint64_t addr)
{
	char glob[GLOB_STASH + WORD];
	struct perl_sub sub;

	if (!perl_read_sub(ctx, &sub, addr))
		return false;
	if (sub.flags & SUB_HAS_NO_GLOB || !sub.glob) {
		identity->name = sub.glob;
	} else {
		if (!fetch(ctx, glob, fetch_word(ctx, sub.glob + VALUE_BODY), sizeof(glob)))
			return false;
		identity->name = word_at(glob, GLOB_NAME);
		sub.stash = word_at(glob, GLOB_STASH);
	}
	identity->kind = sub.flags & SUB_IS_LEXICAL ? LEXICAL_SUB : SUB;
	identity->package = stash_name(ctx, sub.stash);
	identity->start = sub.start;
	return true;
}

static bool identify(struct unwind_upcall_context *ctx, struct identity *identity,
		     const struct perl_context *context)
{
	*identity = (struct identity) { .kind = context ? EVAL : PROGRAM };
	if (context && context->type != TYPE_EVAL)
		return identify_sub(ctx, identity, context->sub);
	if (context && is_compiled_eval(context) &&
	    (context->opcode == OPCODE_REQUIRE || context->opcode == OPCODE_DOFILE))
		identity->kind = REQUIRE;
	return true;
}

static bool add_key(struct unwind_upcall_context *ctx, struct name *name, uint64_t key)
{
	uint8_t text[sizeof(name->text)], flags;
	uint32_t length;

	if (!key) {
		name_add_literal(name, "__ANON__");
		return true;
	}
	length = fetch_word(ctx, key + KEY_LENGTH);
	if (!fetch(ctx, &flags, key + KEY_TEXT + length + 1, 1))
		return false;
	if (flags & KEY_IS_UTF8)
		return name_fetch(ctx, name, key + KEY_TEXT, length);

	length = name_room(name, length);
	if (length && !fetch(ctx, text, key + KEY_TEXT, length))
		return false;
	for (uint32_t i = 0; i < length; i++)
		name_add_character(name, text[i]);
	return true;
}

static bool add_identity(struct unwind_upcall_context *ctx, struct name *name,
			 const struct identity *identity)
{
	if (identity->kind == SUB) {
		if (!add_key(ctx, name, identity->package))
			return false;
		name_add_literal(name, "::");
	}
	if (identity->kind == PROGRAM)
		name_add_literal(name, "(main)");
	else if (identity->kind == EVAL)
		name_add_literal(name, "(eval)");
	else if (identity->kind == REQUIRE)
		name_add_literal(name, "(require)");
	else
		return add_key(ctx, name, identity->name);
	return true;
}

/* Each eval of a string has a new number, and those would fill the table of names. */
static bool read_file(struct unwind_upcall_context *ctx, struct name *file, uint64_t addr)
{
	size_t len = 0;

	for (file->len = 0; len == file->len && name_room(file, 1);) {
		if (!name_fetch(ctx, file, addr + len, PIECE - (addr + len) % PIECE))
			return false;
		while (len < file->len && file->text[len])
			len++;
	}
	file->len = len;
	if (len > strlen(EVAL_FILE) && same_bytes(file->text, EVAL_FILE, strlen(EVAL_FILE)))
		name_start(file, "(eval)");
	return true;
}

/* A HEK starts with its hash and its length. */
static uint64_t mix_key(struct unwind_upcall_context *ctx, uint64_t key, uint64_t hek)
{
	return hek ? memo_mix(key, fetch_word(ctx, hek + KEY_HASH)) : key;
}

static uint32_t first_line(struct unwind_upcall_context *ctx, uint64_t start)
{
	if (!start || (fetch_short(ctx, start + NODE_BITS) & BITS_OPCODE) != OPCODE_NEXTSTATE)
		return 1;
	return fetch_word(ctx, start + STATEMENT_LINE);
}

static __attribute__((noinline)) bool intern(struct unwind_upcall_context *ctx, uint64_t *address,
					     const struct identity *identity,
					     const struct name *file,
					     const struct perl_place *place)
{
	struct name name;

	name_start(&name, "perl::");
	if (!add_identity(ctx, &name, identity))
		return false;
	name_add_byte(&name, ':');
	name_add_text(&name, file->text, file->len);
	*address = address_with_line(perl_of(ctx)->settings.names, &name, file,
				     first_line(ctx, identity->start), 0, perl_line(ctx, place));
	return true;
}

bool perl_emit(struct unwind_upcall_context *ctx, const struct perl_context *context,
	       const struct perl_place *place)
{
	struct vunwind_names *names = perl_of(ctx)->settings.names;
	char statement[STATEMENT_SERIAL + sizeof(uint32_t)];
	struct identity identity;
	uint64_t key, address;
	struct name file;

	if (!identify(ctx, &identity, context) ||
	    !fetch(ctx, statement, place->statement, sizeof(statement)) ||
	    !read_file(ctx, &file, word_at(statement, STATEMENT_FILE)))
		return !vunwind_emit_gap(ctx);

	key = memo_mix(place->statement + identity.kind, place->op + place->is_after);
	key = memo_mix(key, (uint64_t)int_at(statement, STATEMENT_SERIAL) << 32 |
			    (uint32_t)int_at(statement, STATEMENT_LINE));
	key = mix_key(ctx, mix_key(ctx, key, identity.package), identity.name);
	key = memo_mix_name(key, &file);

	address = memo_find(names, key);
	if (!address) {
		if (!intern(ctx, &address, &identity, &file, place))
			return !vunwind_emit_gap(ctx);
		memo_keep(names, key, address);
	}
	return !vunwind_emit_interned(ctx, address);
}
