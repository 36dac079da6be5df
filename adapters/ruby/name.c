// SPDX-License-Identifier: MIT
/*
 * Names a frame, in the callback. Ruby frees and moves its code and its strings,
 * and keeps no hash or number that would tell. So the memo goes by the name's text.
 */
#include "ruby.h"

#define MAX_BLOCK_DEPTH		256
#define POINTER_TAGS		3ULL

/* The words up to the one that an environment's pointer points at. */
struct environment {
	uint64_t method;
	uint64_t outer;
	uint64_t flags;
};

/* Copies the entry of the method that a frame or its block is in. False if there is none. */
static bool read_method(struct unwind_upcall_context *ctx, char *copy, size_t size, uint64_t addr)
{
	struct environment environment;

	for (int i = 0; i < MAX_BLOCK_DEPTH; i++, addr = environment.outer & ~POINTER_TAGS) {
		if (!fetch(ctx, &environment, addr - offsetof(struct environment, flags),
			   sizeof(environment)) || !(environment.flags & FLAG_VALID))
			break;
		if (environment.method && fetch(ctx, copy, environment.method, size)) {
			/* $~ and $_ take the entry's place. */
			if ((word_at(copy, 0) & OBJECT_INTERNAL_MASK) == OBJECT_VARIABLES &&
			    !fetch(ctx, copy, word_at(copy, VARIABLES_METHOD), size))
				return false;
			if ((word_at(copy, 0) & OBJECT_INTERNAL_MASK) == OBJECT_METHOD)
				return true;
		}
		if (environment.flags & FLAG_LOCAL)
			return false;
	}
	/* The environments are being moved to the heap. */
	mark_guessed(ctx);
	return false;
}

static bool add_c_method(struct unwind_upcall_context *ctx, struct name *name,
			 const struct ruby_frame *frame)
{
	char method[METHOD_OWNER + WORD];
	uint64_t id;

	if (!read_method(ctx, method, sizeof(method), frame->environment))
		return false;
	id = fetch_word(ctx, word_at(method, METHOD_DEFINITION) + DEFINITION_ID);
	return ruby_add_owner(ctx, name, word_at(method, METHOD_OWNER)) &&
	       ruby_add_string(ctx, name, ruby_id_name(ctx, id));
}

static bool is_in_method(struct unwind_upcall_context *ctx, const struct ruby_body *body)
{
	uint32_t type = int_at(body, BODY_TYPE);

	if (type != BODY_IS_METHOD) {
		uint64_t outer = fetch_word(ctx, word_at(body, BODY_METHOD) + CODE_BODY);

		type = fetch_word(ctx, outer + BODY_TYPE);
	}
	return type == BODY_IS_METHOD;
}

/* The class goes before the method's own name, as in "block in Class#method". */
static bool add_label(struct unwind_upcall_context *ctx, struct name *name, struct name *scratch,
		      const struct ruby_frame *frame, const struct ruby_body *body)
{
	uint64_t label = word_at(body, BODY_LABEL), base = word_at(body, BODY_BASE_LABEL);
	char method[METHOD_OWNER + WORD];
	size_t start = name->len;

	if (!is_in_method(ctx, body) ||
	    !read_method(ctx, method, sizeof(method), frame->environment))
		return ruby_add_string(ctx, name, label);

	scratch->len = 0;
	if (!ruby_add_string(ctx, scratch, base))
		return false;
	if (label != base) {
		if (!ruby_add_string(ctx, name, label))
			return false;
		if (name->len - start < scratch->len ||
		    !same_bytes(name->text + name->len - scratch->len, scratch->text, scratch->len))
			return true;
		name->len -= scratch->len;
	}
	if (!ruby_add_owner(ctx, name, word_at(method, METHOD_OWNER)))
		return false;
	name_add_text(name, scratch->text, scratch->len);
	return true;
}

static bool has_own_label(const struct ruby_body *body)
{
	uint32_t type = int_at(body, BODY_TYPE);

	return type != BODY_IS_EVAL && type != BODY_IS_RESCUE && type != BODY_IS_ENSURE;
}

/* The body that @body is named after, which may be a copy in @outer. NULL if it is broken. */
static const struct ruby_body *namesake(struct unwind_upcall_context *ctx,
					const struct ruby_body *body, struct ruby_body *outer)
{
	for (int i = 0; layout_of(ctx)->hides_handlers && !has_own_label(body); i++, body = outer) {
		if (i == MAX_BLOCK_DEPTH || !ruby_read_body(ctx, outer, word_at(body, BODY_PARENT)))
			return NULL;
	}
	return body;
}

/* It is a String, or an Array of that and the real path. */
static bool read_path(struct unwind_upcall_context *ctx, struct name *file, uint64_t path)
{
	file->len = 0;
	return ruby_add_string(ctx, file, ruby_array_item(ctx, path, 0) ?: path);
}

static bool emit(struct unwind_upcall_context *ctx, const struct name *name,
		 const struct name *file, int32_t first, int32_t last, uint32_t line)
{
	struct vunwind_names *names = ruby_of(ctx)->settings.names;
	uint64_t key = memo_mix_name(memo_mix(line, (uint64_t)first << 32 | (uint32_t)last), name);
	uint64_t address = memo_find(names, key);

	if (!address) {
		uint32_t count = first > 0 && last >= first ? last - first + 1 : 0;

		address = address_with_line(names, name, file, first > 0 ? first : !!file, count,
					    line);
		memo_keep(names, key, address);
	}
	return !vunwind_emit_interned(ctx, address);
}

bool ruby_emit(struct unwind_upcall_context *ctx, const struct ruby_frame *frame, uint32_t line)
{
	uint32_t extent = layout_of(ctx)->body_extent;
	const struct ruby_body *named;
	struct ruby_body body, outer;
	struct name name, file;

	name_start(&name, "rb::");
	if (!frame->code) {
		if (!add_c_method(ctx, &name, frame))
			return !vunwind_emit_gap(ctx);
		return emit(ctx, &name, NULL, 0, 0, 0);
	}

	named = ruby_read_body(ctx, &body, frame->code) ? namesake(ctx, &body, &outer) : NULL;
	if (!named || !add_label(ctx, &name, &file, frame, named) ||
	    !read_path(ctx, &file, word_at(&body, BODY_PATH)))
		return !vunwind_emit_gap(ctx);
	name_add_byte(&name, ':');
	name_add_text(&name, file.text, file.len);
	return emit(ctx, &name, &file, int_at(&body, extent),
		    int_at(&body, extent + EXTENT_LAST_LINE),
		    line ?: ruby_line(ctx, &body, frame->pc));
}
