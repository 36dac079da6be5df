// SPDX-License-Identifier: MIT
/*
 * Recognizes an object that is CPython. The adapter sets no hook in CPython, so
 * nothing of it runs between samples. The callback calls nothing in CPython
 * either, so the program may unload it.
 */
#include <stdio.h>

#include "python.h"

static enum verdict describe(struct settings *settings, const struct object *object)
{
	struct python *python = (struct python *)settings;
	char version[24];

	if (!object_export(object, "Py_GetVersion", STT_FUNC))
		return ABSENT;
	/* Py_Version came with 3.11. */
	python->version_at = object_variable(object, "Py_Version");
	python->version = target_word(python->version_at);
	python->runtime = object_variable(object, "_PyRuntime");
	python->code_type = object_variable(object, "PyCode_Type");
	python->none = object_variable(object, "_Py_NoneStruct");
	python->eval = object_export(object, "_PyEval_EvalFrameDefault", STT_FUNC);
	python->thread_offset = find_thread_offset();
	python->first_stack = target_auxv(AT_RANDOM);

	python_name_version(version, sizeof(version), object, python->version);
	if (!python_find_layout(python, version))
		return REFUSED;
	if (python->layout.cframe_previous)
		python->eval_prologue = python_prologue_size(object, python->eval);
	/* A free-threaded object has more before its type than a count of references. */
	snprintf(settings->version, sizeof(settings->version), "CPython %s%s", version,
		 python->layout.object_type > WORD ? " free-threaded" : "");
	return DESCRIBED;
}

struct adapter python_adapter = {
	.name		= "python",
	/* A loader's forwarding stubs have the functions, but not the types. */
	.symbol		= "PyCode_Type",
	.symbol_type	= STT_OBJECT,
	.size		= sizeof(struct python),
	.describe	= describe,
	.callback	= python_callback,
};
LIST_ADAPTER(python_adapter);
