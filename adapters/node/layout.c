// SPDX-License-Identifier: MIT
/*
 * Where V8's objects have their fields. The v8dbg_ symbols give what they can. They
 * leave much out, and a line of Node keeps one V8 for life, so a table has the rest.
 */
#include <stdio.h>

#include "node.h"

#define CODE(deopt, positions, flags, size) \
	.code_deopt = (deopt), .code_positions = (positions), \
	.code_flags = (flags), .code_size = (size)
#define DEOPT(literals, id, function, inlinings) \
	.deopt_literals = (literals), .deopt_id = (id), \
	.deopt_function = (function), .deopt_inlinings = (inlinings)

static const struct v8_release releases[] = {
	{
		.major = 10, .minor = 2, .node = 18,
		.first_entry = 64, .builtin_size = 28, .kind_builtin = 2,
		CODE(16, 24, 48, 40), DEOPT(2, 5, 6, 7),
		.bytecode_positions = 32, .position_flags = 1, .script_url = 104,
	}, {
		.major = 11, .minor = 3, .node = 20, .stream = true,
		.first_entry = 72, .builtin_size = 32, .kind_builtin = 2,
		CODE(16, 24, 48, 56), DEOPT(2, 5, 6, 7),
		.bytecode_positions = 32, .position_flags = 1, .script_url = 112,
	}, {
		.major = 12, .minor = 4, .node = 22, .stream = true, .bare_scanner = true,
		.first_entry = 80, .builtin_size = 12, .kind_builtin = 2,
		CODE(8, 16, 48, 52), DEOPT(2, 5, 6, 7),
		.bytecode_positions = 24, .position_flags = 1, .script_url = 112,
	}, {
		.major = 13, .minor = 6, .node = 24, .stream = true, .bare_scanner = true,
		.translates = true,
		.first_entry = 88, .builtin_size = 12, .kind_builtin = 2,
		CODE(8, 16, 52, 56), DEOPT(3, 6, 7, 8), .safepoints_length = 4,
		.bytecode_positions = 24, .position_flags = 1, .scope_start = 32, .script_url = 112,
	}, {
		.major = 14, .minor = 6, .node = 26, .stream = true, .translates = true,
		.first_entry = 88, .builtin_size = 12, .kind_builtin = 3,
		CODE(8, 16, 52, 56), DEOPT(3, 6, 7, 8), .safepoints_length = 4,
		.bytecode_positions = 24, .position_flags = 2, .scope_start = 32, .script_url = 112,
	},
};

/**
 * struct constant - an exported constant
 * @field: where it goes in struct v8_exported
 * @names: what it is called, after "v8dbg_". The first that a release has counts.
 */
struct constant {
	size_t field;
	const char *names[3];
};

#define CONSTANT(field, ...)	{ offsetof(struct v8_exported, field), { __VA_ARGS__ } }
#define SHARED(field)		"class_SharedFunctionInfo__" field

static const struct constant constants[] = {
	CONSTANT(function_shared, "class_JSFunction__shared__SharedFunctionInfo"),
	CONSTANT(shared_name, SHARED("name_or_scope_info__Tagged_NameOrScopeInfoT_"),
		 SHARED("name_or_scope_info__Tagged_Object_"),
		 SHARED("name_or_scope_info__Object")),
	CONSTANT(shared_script, SHARED("script__Tagged_HeapObject_"),
		 SHARED("script_or_debug_info__HeapObject")),
	CONSTANT(shared_flags, SHARED("flags__int")),
	CONSTANT(scope_first_local, "scopeinfo_idx_first_vars"),
	CONSTANT(bytecode_data, "class_BytecodeArray__data__uintptr_t"),
	CONSTANT(code_header, "class_InstructionStream__instruction_start__uintptr_t",
		 "class_Code__instruction_start__uintptr_t"),
	CONSTANT(kind_baseline, "CodeKindBaseline"),
	CONSTANT(type_code, "type_Code__CODE_TYPE"),
	CONSTANT(type_holder, "type_InstructionStream__INSTRUCTION_STREAM_TYPE",
		 "type_Code__CODE_TYPE"),
	CONSTANT(type_bytecode, "type_BytecodeArray__BYTECODE_ARRAY_TYPE"),
	CONSTANT(type_shared, "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE"),
	CONSTANT(type_scope, "type_ScopeInfo__SCOPE_INFO_TYPE"),
	CONSTANT(type_script, "type_Script__SCRIPT_TYPE"),
	CONSTANT(type_debug_info, "type_DebugInfo__DEBUG_INFO_TYPE"),
};

const struct v8_release *v8_find_release(int major, int minor)
{
	for (size_t i = 0; i < ARRAY_SIZE(releases); i++) {
		if (releases[i].major == major && releases[i].minor == minor)
			return &releases[i];
	}
	return NULL;
}

static bool exported(const struct object *object, const char *name, int32_t *value)
{
	char symbol[128];
	uint64_t addr;

	snprintf(symbol, sizeof(symbol), "v8dbg_%s", name);
	addr = object_export(object, symbol, STT_OBJECT);
	return addr && target_read(value, addr, sizeof(*value));
}

static bool find_constant(struct v8 *v8, const struct object *object, const struct constant *wanted)
{
	int32_t *value = (int32_t *)((char *)&v8->dbg + wanted->field);

	for (size_t i = 0; i < ARRAY_SIZE(wanted->names) && wanted->names[i]; i++) {
		if (exported(object, wanted->names[i], value))
			return *value > 0 && *value <= UINT16_MAX;
	}
	return false;
}

/* Whether the constant has this value, if the release exports it at all. */
static bool agrees(const struct object *object, const char *name, int32_t expected)
{
	int32_t value;

	return !exported(object, name, &value) || value == expected;
}

static bool table_agrees(const struct v8 *v8, const struct object *object)
{
	const struct v8_release *release = &v8->release;

	return agrees(object, "class_Code__flags__uint32_t", release->code_flags) &&
	       agrees(object, "class_Code__instruction_size__int", release->code_size) &&
	       agrees(object, "class_Code__deoptimization_data__FixedArray", release->code_deopt) &&
	       agrees(object, "DeoptimizationDataLiteralArrayIndex", release->deopt_literals) &&
	       agrees(object, "DeoptimizationDataOptimizationIdIndex", release->deopt_id) &&
	       agrees(object, "DeoptimizationDataInliningPositionsIndex",
		      release->deopt_inlinings) &&
	       agrees(object, "off_fp_function", V8_SLOT_FUNCTION) &&
	       agrees(object, "off_fp_bytecode_array", V8_SLOT_BYTECODE) &&
	       agrees(object, "off_fp_bytecode_offset", V8_SLOT_OFFSET);
}

const char *v8_describe_heap(struct v8 *v8, const struct object *object)
{
	int32_t tagged_size;

	if (!exported(object, "TaggedSize", &tagged_size))
		return "the v8dbg_ symbols";
	if (tagged_size != WORD)
		return "uncompressed pointers";
	for (size_t i = 0; i < ARRAY_SIZE(constants); i++) {
		if (!find_constant(v8, object, &constants[i]))
			return constants[i].names[0];
	}
	if (!exported(object, "type_SharedFunctionInfoWrapper__SHARED_FUNCTION_INFO_WRAPPER_TYPE",
		      &v8->dbg.type_wrapper))
		v8->dbg.type_wrapper = UINT16_MAX;
	if (!table_agrees(v8, object) || v8->dbg.shared_name > v8->dbg.shared_flags ||
	    v8->dbg.shared_script > v8->dbg.shared_flags || v8->dbg.shared_flags > V8_MAX_FIELD)
		return "the usual layout";
	return NULL;
}
