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
	uint64_t get_version = object_export(object, "Py_GetVersion", STT_FUNC);
	char version[32] = "before 3.11";
	bool known;

	if (!get_version)
		return ABSENT;
	known = python_describe(python, object);
	if (python->version)
		snprintf(version, sizeof(version), "%d.%d.%d", (uint8_t)(python->version >> 24),
			 (uint8_t)(python->version >> 16), (uint8_t)(python->version >> 8));
	if (!known) {
		python_refuse(python, python_own_version ? python_own_version(get_version) : version);
		return REFUSED;
	}
	snprintf(settings->version, sizeof(settings->version), "CPython %s", version);
	python->first_thread = python_first_thread ? python_first_thread() : 0;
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
