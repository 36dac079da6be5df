// SPDX-License-Identifier: MIT
/* Where things are in each version of CPython, and in one loaded copy of it. */
#include "python.h"

#define RELEASE_FINAL		0xf
#define MAX_PROLOGUE		512

static const struct python_layout layouts[] = {
	{
		.minor = 11, .code_size = 184, .lists = { 40, 0, 16 },
		.thread_id = 152, .thread_top = 56,
		.has_cframe = true, .cframe_frame = 8, .cframe_previous = 16,
		.frame_code = 32, .frame_previous = 48, .frame_function = 0, .frame_owner = 69,
		.ascii_size = 48, .compact_size = 72,
	}, {
		.minor = 12, .code_size = 192, .lists = { 40, 0, 72 },
		.thread_id = 136, .thread_top = 56,
		.has_cframe = true, .cframe_frame = 0, .cframe_previous = 8,
		.frame_code = 0, .frame_previous = 8, .frame_function = 16, .frame_owner = 70,
		.has_shim = true, .ascii_size = 40, .compact_size = 56,
	}, {
		.minor = 13, .code_size = 200, .lists = { 40, 64, 72 }, .has_debug_offsets = true,
		.thread_id = 152, .thread_whence = 36, .thread_top = 72,
		.frame_code = 0, .frame_previous = 8, .frame_function = 16, .frame_owner = 70,
		.has_shim = true, .ascii_size = 40, .compact_size = 56,
	}, {
		.minor = 14, .code_size = 208, .lists = { 40, 64, 72 }, .has_debug_offsets = true,
		.thread_id = 152, .thread_whence = 40, .thread_top = 72,
		.frame_code = 0, .frame_previous = 8, .frame_function = 16, .frame_owner = 74,
		.has_shim = true, .ascii_size = 40, .compact_size = 56,
	},
};

static struct python_layout find_layout(uint64_t version)
{
	bool release = version >> 24 == 3 && (version >> 4 & 0xf) == RELEASE_FINAL;

	for (size_t i = 0; release && i < ARRAY_SIZE(layouts); i++) {
		if (layouts[i].minor == (version >> 16 & 0xff))
			return layouts[i];
	}
	return (struct python_layout) {};
}

/* Up to the first indirect jump, which dispatches a bytecode. */
static uint64_t prologue_size(uint64_t eval)
{
	uint8_t code[MAX_PROLOGUE + 1] = {};
	uint64_t size = 0;

	target_read(code, eval, sizeof(code));
	while (size < MAX_PROLOGUE &&
	       (code[size] != 0xff || ((code[size + 1] & 0xf8) != 0xe0 && code[size + 1] != 0x24)))
		size++;
	return size;
}

static struct python_lists read_lists(const struct python *python)
{
	struct python_lists lists = python->layout.lists;

	if (python->layout.has_debug_offsets) {
		lists.runtime_head = target_word(python->runtime + lists.runtime_head);
		lists.interpreter_next = target_word(python->runtime + lists.interpreter_next);
		lists.interpreter_head = target_word(python->runtime + lists.interpreter_head);
	}
	return lists;
}

bool python_describe(struct python *python, const struct object *object)
{
	/* Py_Version came with 3.11. */
	python->version_at = object_variable(object, "Py_Version");
	python->version = target_word(python->version_at);
	python->layout = find_layout(python->version);
	python->runtime = object_variable(object, "_PyRuntime");
	python->code_type = object_variable(object, "PyCode_Type");
	python->none = object_variable(object, "_Py_NoneStruct");
	python->eval = object_export(object, "_PyEval_EvalFrameDefault", STT_FUNC);

	if (!python->layout.minor || !python->runtime || !python->code_type || !python->none ||
	    !python->eval ||
	    target_word(python->code_type + TYPE_BASICSIZE) != python->layout.code_size)
		return false;
	python->layout.lists = read_lists(python);
	python->eval_prologue = prologue_size(python->eval);
	return true;
}

void python_refuse(const struct python *python, const char *version)
{
	int len = (int)strcspn(version, " ");

	if (python->layout.minor)
		adapter_refuse(&python_adapter,
			       "this build of Python %.*s is not supported: its objects have another layout, as in a free-threaded build",
			       len, version);
	else
		adapter_refuse(&python_adapter,
			       "Python %.*s is not supported, only releases of 3.%d to 3.%d",
			       len, version, layouts[0].minor,
			       layouts[ARRAY_SIZE(layouts) - 1].minor);
}
