// SPDX-License-Identifier: MIT
/*
 * Lists the builtins, and finds the sizes of bytecodes. A build either exports V8's
 * internal functions, or hides them and must then have a symbol table.
 */
#define _GNU_SOURCE
#include <fnmatch.h>
#include <stdlib.h>

#include "node.h"

#define INTERNAL(name)		"_ZN2v88internal" name
/* The embedded data starts with three hashes. A builtin's offset and length come first. */
#define DESCRIPTIONS		24
#define MAX_BLOB_SIZE		(64 << 20)
#define MAX_BYTECODES		256

static const struct {
	const char *pattern;
	enum v8_role role;
} roles[] = {
	{ "JSEntry",			ROLE_ENTRY },
	{ "JSConstructEntry",		ROLE_ENTRY },
	{ "JSRunMicrotasksEntry",	ROLE_ENTRY },
	{ "InterpreterEntryTramp*",	ROLE_INTERPRETER },
	{ "InterpreterEnterAt*",	ROLE_RESUME },
	{ "BaselineOrInterpreter*",	ROLE_RESUME },
	{ "Interpreter*_ToBaseline",	ROLE_RESUME },
	{ "ContinueTo*",		ROLE_CONTINUE },
	{ "RecordWrite*",		ROLE_LEAF },
	{ "EphemeronKeyBarrier*",	ROLE_LEAF },
	{ "IndirectPointerBarrier*",	ROLE_LEAF },
	{ "DoubleToI",			ROLE_LEAF },
	{ "BaselineOutOfLinePrologue",	ROLE_PROLOGUE },
	{ "DeoptimizationEntry*",	ROLE_UNSURE },
	{ "NotifyDeoptimized",		ROLE_UNSURE },
	{ "WasmLiftoffFrameSetup",	ROLE_UNSURE },
};

static uint64_t find(const struct object *object, const char *name, int type)
{
	return object_export(object, name, type) ?: object_private(object, name, type);
}

static uint64_t result_of(const struct object *object, const char *accessor)
{
	uint64_t source;

	return v8_evaluate(object_export(object, accessor, STT_FUNC), 0, &source);
}

/* Returns the address of the embedded data. */
static uint64_t find_blob(struct v8 *v8, const struct object *object)
{
	uint64_t code = result_of(object, INTERNAL("23DefaultEmbeddedBlobCodeEv"));
	uint64_t data = result_of(object, INTERNAL("23DefaultEmbeddedBlobDataEv"));
	uint32_t size = result_of(object, INTERNAL("27DefaultEmbeddedBlobCodeSizeEv"));

	if (!code) {
		code = object_private(object, "v8_Default_embedded_blob_code_", STT_NOTYPE);
		data = object_private(object, "v8_Default_embedded_blob_data_", STT_NOTYPE);
		size = target_int(object_private(object, "v8_Default_embedded_blob_code_size_",
						 STT_NOTYPE));
	}
	v8->blob = (struct span) { code, code + size };
	return code && size && size <= MAX_BLOB_SIZE ? data : 0;
}

static bool find_names(struct v8 *v8, const struct object *object)
{
	uint64_t name = find(object, INTERNAL("8Builtins4nameENS0_7BuiltinE"), STT_FUNC);
	uint64_t second = 0;

	if (!v8_evaluate(name, 0, &v8->builtin_names) || !v8_evaluate(name, 1, &second))
		return false;
	v8->name_stride = second - v8->builtin_names;
	return true;
}

static enum v8_role role_of(struct v8 *v8, uint32_t id)
{
	char name[64];

	if (v8->first_handler)
		return ROLE_HANDLER;
	target_string(name, sizeof(name),
		      target_word(v8->builtin_names + (uint64_t)id * v8->name_stride));
	if (!strcmp(name, "WideHandler")) {
		v8->first_handler = id;
		return ROLE_HANDLER;
	}
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		if (*name == *roles[i].pattern && !fnmatch(roles[i].pattern, name, 0))
			return roles[i].role;
	}
	return ROLE_PLAIN;
}

static int by_offset(const void *one, const void *other)
{
	const struct v8_builtin *a = one, *b = other;

	return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Nothing says how many there are, but they fill the blob, each with some padding. */
static bool list_builtins(struct v8 *v8, uint64_t data)
{
	uint64_t size = v8->blob.end - v8->blob.start, filled = 0;

	for (uint32_t id = 0; filled < size && id < V8_MAX_BUILTINS; id++) {
		struct { uint32_t offset, length; } code;

		if (!target_read(&code,
				 data + DESCRIPTIONS + (uint64_t)id * v8->release.builtin_size,
				 sizeof(code)) || code.offset >= size)
			return false;
		v8->builtins[v8->nr_builtins++] = (struct v8_builtin) {
			code.offset, id, role_of(v8, id)
		};
		filled += (code.length | (V8_CODE_ALIGNMENT - 1)) + 1ULL;
	}
	v8->first_offset = v8->builtins[0].offset;
	qsort(v8->builtins, v8->nr_builtins, sizeof(*v8->builtins), by_offset);
	return filled == size && v8->first_handler;
}

static bool find_bytecode_sizes(struct v8 *v8, const struct object *object)
{
	/* Each row starts with the prefixes, and with breakpoints of no, one and two operands. */
	static const uint8_t second_row[] = { 1, 1, 1, 1, 1, 3, 5 };
	uint8_t sizes[MAX_BYTECODES + sizeof(second_row)];
	const uint8_t *row;

	v8->bytecode_sizes = find(object, INTERNAL("11interpreter9Bytecodes14kBytecodeSizesE"),
				  STT_OBJECT);
	if (!target_read(sizes, v8->bytecode_sizes, sizeof(sizes)))
		return false;
	row = memmem(sizes, sizeof(sizes), second_row, sizeof(second_row));
	v8->nr_bytecodes = row ? row - sizes : 0;
	return v8->nr_bytecodes;
}

const char *v8_describe_builtins(struct v8 *v8, const struct object *object)
{
	uint64_t data = find_blob(v8, object);

	if (!data)
		return "a symbol for the builtins";
	if (!find_names(v8, object) || !list_builtins(v8, data))
		return "the list of builtins";
	return find_bytecode_sizes(v8, object) ? NULL : "the sizes of bytecodes";
}
