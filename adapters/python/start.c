// SPDX-License-Identifier: MIT
/*
 * Recognizes the interpreter when the adapter is loaded, by LD_PRELOAD or by
 * dlopen. In any other program it does nothing. It sets no hook in CPython, so
 * nothing of it runs between samples.
 */
#include <errno.h>

#include "python.h"

#define RELEASE_FINAL		0xf

const struct python_layout *python_layout;
struct vunwind_names *python_names;

static const struct python_layout layouts[] = {
	{
		.minor = 11, .code_size = 184, .thread_top = 56,
		.has_cframe = true, .cframe_frame = 8, .cframe_previous = 16,
		.frame_code = 32, .frame_previous = 48, .frame_function = 0, .frame_entry = 68,
		.ascii_size = 48, .compact_size = 72,
	}, {
		.minor = 12, .code_size = 192, .thread_top = 56,
		.has_cframe = true, .cframe_frame = 0, .cframe_previous = 8,
		.frame_code = 0, .frame_previous = 8, .frame_function = 16, .frame_entry = 70,
		.has_shim = true, .ascii_size = 40, .compact_size = 56,
	}, {
		.minor = 13, .code_size = 200, .thread_top = 72,
		.frame_code = 0, .frame_previous = 8, .frame_function = 16, .frame_entry = 70,
		.has_shim = true, .ascii_size = 40, .compact_size = 56,
	}, {
		.minor = 14, .code_size = 208, .thread_top = 72,
		.frame_code = 0, .frame_previous = 8, .frame_function = 16, .frame_entry = 74,
		.has_shim = true, .ascii_size = 40, .compact_size = 56,
	},
};

static const struct python_layout *find_layout(void)
{
	/* Py_Version came with 3.11. */
	unsigned long version = &Py_Version ? Py_Version : 0;

	if (version >> 24 != 3 || (version >> 4 & 0xf) != RELEASE_FINAL)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		if (layouts[i].minor == (version >> 16 & 0xff))
			return &layouts[i];
	}
	return NULL;
}

static bool is_default_build(const struct python_layout *layout)
{
	return PyCode_Type && _Py_NoneStruct && PyGILState_GetThisThreadState &&
	       PyThread_tss_create && PyThread_tss_get && PyThread_tss_delete &&
	       word_at(PyCode_Type, TYPE_BASICSIZE) == layout->code_size;
}

/* The callback reaches pthread_getspecific() through the interpreter's PLT. */
static void bind_lazy_symbols(void)
{
	uint64_t key = 0;	/* Py_tss_NEEDS_INIT */

	if (PyThread_tss_create(&key))
		return;
	PyThread_tss_get(&key);
	PyThread_tss_delete(&key);
}

static void start(void)
{
	const char *version = Py_GetVersion();
	int len = (int)strcspn(version, " ");

	python_layout = find_layout();
	if (!python_layout) {
		adapter_refuse("python", "Python %.*s is not supported, only releases of 3.%d to 3.%d",
			       len, version, layouts[0].minor,
			       layouts[ARRAY_SIZE(layouts) - 1].minor);
	} else if (!is_default_build(python_layout)) {
		adapter_refuse("python",
			       "this build of Python %.*s is not supported: its objects have another layout, as in a free-threaded build",
			       len, version);
	} else {
		bind_lazy_symbols();
		adapter_start("python", &python_names, python_callback, NULL, 0);
	}
}

__attribute__((constructor)) static void on_load(void)
{
	int saved = errno;

	if (Py_GetVersion)
		start();
	errno = saved;
}
