// SPDX-License-Identifier: MIT
/* Turns a function into "js::name:file", and V8's own code into "jsvm::name". */
#include "node.h"

#define SCRIPT_SOURCE		8
#define SCRIPT_NAME		16
#define SCRIPT_LINE_OFFSET	24
#define SCRIPT_ID		64
#define SCRIPT_EVAL		1
#define DEBUG_INFO_SCRIPT	24
#define WRAPPER_SHARED		8
/* From a SharedFunctionInfo's flags to its number within its script. */
#define FLAGS_TO_NUMBER		4

#define SCOPE_NR_LOCALS		24
/* From this many on, a ScopeInfo has their names in a table apart. */
#define MANY_LOCALS		75
/* The words that follow the locals. */
enum { SCOPE_NAME, SCOPE_INFERRED_NAME = 2, SCOPE_START };

#define FILE_URL		"file://"
#define STUB_KEY		0x6a73766d

static bool load_script(struct unwind_upcall_context *ctx, uint64_t addr, struct v8_script *script)
{
	const struct v8 *v8 = v8_of(ctx);
	int type = v8_type(ctx, &addr);
	char fields[V8_MAX_FIELD + WORD];

	if (type == v8->dbg.type_debug_info) {
		addr = v8_field(ctx, addr, DEBUG_INFO_SCRIPT);
		type = v8_type(ctx, &addr);
	}
	if (type != v8->dbg.type_script ||
	    vunwind_read(ctx, fields, addr - V8_TAG, v8->release.script_url + WORD))
		return false;
	script->source = word_at(fields, SCRIPT_SOURCE);
	script->name = word_at(fields, SCRIPT_NAME);
	script->url = word_at(fields, v8->release.script_url);
	script->line_offset = v8_small(word_at(fields, SCRIPT_LINE_OFFSET));
	script->evaluated = v8_small(word_at(fields, v8->release.script_url - WORD)) & SCRIPT_EVAL;
	/* An isolate never reuses an id, and the addresses tell isolates apart. */
	script->key = memo_mix(memo_mix(addr, script->source), word_at(fields, SCRIPT_ID));
	return true;
}

bool v8_load_function(struct unwind_upcall_context *ctx, uint64_t shared,
		      struct v8_function *function)
{
	const struct v8_exported *dbg = &v8_of(ctx)->dbg;
	int type = v8_type(ctx, &shared);
	char fields[V8_MAX_FIELD + WORD];
	int32_t number;

	if (type == dbg->type_wrapper) {
		shared = v8_field(ctx, shared, WRAPPER_SHARED);
		type = v8_type(ctx, &shared);
	}
	if (type != dbg->type_shared ||
	    vunwind_read(ctx, fields, shared - V8_TAG, dbg->shared_flags + WORD) ||
	    !load_script(ctx, word_at(fields, dbg->shared_script), &function->script))
		return false;
	number = int_at(fields, dbg->shared_flags + FLAGS_TO_NUMBER);
	function->key = memo_mix(function->script.key, ~(uint64_t)number);
	function->name = word_at(fields, dbg->shared_name);
	function->top_level = !number;
	return true;
}

static void add_unit(struct name *name, uint32_t unit, uint32_t *high)
{
	if (*high && (unit & 0xfc00) == 0xdc00)
		unit = 0x10000 + ((*high & 0x3ff) << 10 | (unit & 0x3ff));
	else if (*high)
		name_add_character(name, *high);
	*high = unit >> 10 == 0xd800 >> 10 ? unit : 0;
	if (!*high)
		name_add_character(name, unit);
}

/* Returns false if the string cannot be read. What is no string adds nothing. */
static bool add_string(struct unwind_upcall_context *ctx, struct name *name, uint64_t string)
{
	int32_t length = v8_string_length(ctx, string);
	struct v8_reader reader;
	struct v8_piece piece;
	uint32_t high = 0;

	for (int64_t index = 0; index < length && name_room(name, 1); index += piece.length) {
		if (!v8_string_piece(ctx, string, index, &piece))
			return false;
		v8_reader_start(&reader, ctx, (struct span) {
			piece.addr, piece.addr + ((uint64_t)piece.length << piece.wide)
		});
		while (!v8_reader_done(&reader) && name_room(name, 1)) {
			uint32_t unit = v8_read_byte(&reader);

			add_unit(name, piece.wide ? unit | v8_read_byte(&reader) << 8 : unit,
				 &high);
		}
		if (reader.failed)
			return false;
	}
	return true;
}

static int hex_digit(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

/* An ES module is named by its URL. */
static void make_path(struct name *file)
{
	size_t from = strlen(FILE_URL), to = 0;

	if (file->len <= from || !same_bytes(file->text, FILE_URL, from))
		return;
	while (from < file->len) {
		const char *at = file->text + from++;
		char c = *at;

		if (c == '%' && from + 2 <= file->len &&
		    (hex_digit(at[1]) | hex_digit(at[2])) >= 0) {
			c = (char)(hex_digit(at[1]) * 16 + hex_digit(at[2]));
			from += 2;
		}
		file->text[to++] = c;
	}
	file->len = to;
}

/* Finds the function's name, or one that V8 has inferred. Returns where the function starts. */
static int32_t read_scope(struct unwind_upcall_context *ctx, const struct v8_function *function,
			  uint64_t *name)
{
	const struct v8 *v8 = v8_of(ctx);
	uint64_t scope = function->name, nr, after;

	*name = function->top_level ? 0 : scope;
	if (function->top_level)
		return 0;
	if (v8_type(ctx, &scope) != v8->dbg.type_scope)
		return V8_UNKNOWN;
	nr = (uint32_t)v8_small(v8_field(ctx, scope, SCOPE_NR_LOCALS));
	after = (1 + v8->dbg.scope_first_local + (nr < MANY_LOCALS ? nr : 1) + nr) * WORD;
	*name = v8_field(ctx, scope, after + SCOPE_NAME * WORD);
	if (v8_string_length(ctx, *name) <= 0)
		*name = v8_field(ctx, scope, after + SCOPE_INFERRED_NAME * WORD);
	return v8_small(v8_field(ctx, scope,
				 v8->release.scope_start ?: after + SCOPE_START * WORD));
}

static bool add_or_anonymous(struct unwind_upcall_context *ctx, struct name *name, uint64_t string)
{
	size_t before = name->len;

	if (!add_string(ctx, name, string))
		return false;
	if (name->len == before)
		name_add_literal(name, "<anonymous>");
	return true;
}

bool v8_emit_kept(struct unwind_upcall_context *ctx, uint64_t key)
{
	uint64_t address = memo_find(v8_of(ctx)->settings.names, key);

	if (address)
		vunwind_emit_interned(ctx, address);
	return address;
}

void v8_emit_function(struct unwind_upcall_context *ctx, const struct v8_function *function,
		      int32_t position, uint64_t key)
{
	struct vunwind_names *names = v8_of(ctx)->settings.names;
	struct v8_script script = function->script;
	uint64_t string, address;
	int32_t start = read_scope(ctx, function, &string);
	uint32_t first_line, line;
	struct name name, file;
	bool readable = true;

	/* A script that names itself counts its own lines. */
	if (v8_string_length(ctx, script.url) > 0) {
		script.name = script.url;
		script.line_offset = 0;
	}
	name_start(&name, "js::");
	name_start(&file, "");
	if (script.evaluated && v8_string_length(ctx, string) <= 0)
		name_add_literal(&name, "eval");
	else
		readable = add_or_anonymous(ctx, &name, string);
	if (!readable || !add_or_anonymous(ctx, &file, script.name)) {
		vunwind_emit_gap(ctx);
		return;
	}
	make_path(&file);
	name_add_byte(&name, ':');
	name_add_text(&name, file.text, file.len);

	first_line = v8_line(ctx, &script, start < 0 ? 0 : start);
	/* Maglev puts a generator's dispatch at the start of the script. */
	line = position == V8_AT_START || (!position && start > 0) ? first_line :
	       v8_line(ctx, &script, position);
	address = address_with_line(names, &name, &file, first_line ?: 1, 0, line);
	/* Another walk may get further, or find that V8 has since made a table of positions. */
	if (line)
		memo_keep(names, key, address);
	vunwind_emit_interned(ctx, address);
}

static bool add_builtin(struct unwind_upcall_context *ctx, struct name *name, uint32_t id)
{
	const struct v8 *v8 = v8_of(ctx);
	uint64_t text = peek(ctx, v8->builtin_names + (uint64_t)id * v8->name_stride);
	struct v8_reader reader;

	v8_reader_start(&reader, ctx, (struct span) { text, text + sizeof(reader.buffer) });
	for (uint8_t c = v8_read_byte(&reader); c; c = v8_read_byte(&reader))
		name_add_byte(name, c);
	return !reader.failed;
}

void v8_emit_stub(struct unwind_upcall_context *ctx, const struct v8_code *code)
{
	struct vunwind_names *names = v8_of(ctx)->settings.names;
	uint64_t key = memo_mix(STUB_KEY + code->role, v8_of(ctx)->blob.start + code->builtin);
	uint64_t address;
	struct name name;

	if (v8_emit_kept(ctx, key))
		return;
	if (code->role == ROLE_REGEXP) {
		name_start(&name, "jsvm::regexp");
	} else if (code->role == ROLE_WASM) {
		name_start(&name, "jsvm::wasm");
	} else if (code->role == ROLE_TRAMPOLINE) {
		name_start(&name, "jsvm::trampoline");
	} else if (code->role == ROLE_INTERPRETER) {
		name_start(&name, "jsvm::InterpreterEntryTrampoline");
	} else {
		name_start(&name, "jsvm::");
		if (!add_builtin(ctx, &name, code->builtin)) {
			vunwind_emit_gap(ctx);
			return;
		}
	}
	address = vunwind_names_intern(names, name.text, name.len);
	memo_keep(names, key, address);
	vunwind_emit_interned(ctx, address);
}
