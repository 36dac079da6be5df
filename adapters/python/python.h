/* SPDX-License-Identifier: MIT */
/*
 * The CPython adapter. One binary serves every version that it knows, so it
 * includes none of CPython's headers and describes their layouts itself.
 */
#ifndef VUNWIND_PYTHON_H
#define VUNWIND_PYTHON_H

#include "../adapter.h"

/* Offsets that are the same in every version. */
#define OBJECT_TYPE		8
#define TYPE_BASICSIZE		32
#define CODE_FILENAME		112
#define CODE_QUALNAME		128

/**
 * struct python_layout - offsets in one version's structures
 * @minor: the N of 3.N
 * @code_size: PyCode_Type.tp_basicsize, which gives away a build with another layout
 * @thread_top: in PyThreadState: cframe, or current_frame if there is none
 * @has_cframe: each run of the eval loop has a _PyCFrame on the C stack
 * @cframe_frame: in _PyCFrame: current_frame
 * @cframe_previous: in _PyCFrame: previous
 * @frame_code: in _PyInterpreterFrame: f_code, or f_executable
 * @frame_previous: in _PyInterpreterFrame: previous
 * @frame_function: in _PyInterpreterFrame: f_funcobj
 * @frame_entry: in _PyInterpreterFrame: is_entry, or owner if @has_shim
 * @has_shim: a run starts with a frame of its own on the C stack
 * @ascii_size: sizeof(PyASCIIObject)
 * @compact_size: sizeof(PyCompactUnicodeObject)
 */
struct python_layout {
	uint8_t minor;
	uint8_t code_size;
	uint8_t thread_top;
	bool has_cframe;
	uint8_t cframe_frame;
	uint8_t cframe_previous;
	uint8_t frame_code;
	uint8_t frame_previous;
	uint8_t frame_function;
	uint8_t frame_entry;
	bool has_shim;
	uint8_t ascii_size;
	uint8_t compact_size;
};

/* All weak: the adapter is loaded into programs that are not Python too. */
#define FROM_PYTHON	__attribute__((weak, visibility("default")))

extern const unsigned long Py_Version FROM_PYTHON;
extern const char PyCode_Type[] FROM_PYTHON;
extern const char _Py_NoneStruct[] FROM_PYTHON;
const char *Py_GetVersion(void) FROM_PYTHON;
void *PyGILState_GetThisThreadState(void) FROM_PYTHON;
int PyThread_tss_create(void *key) FROM_PYTHON;
void *PyThread_tss_get(void *key) FROM_PYTHON;
void PyThread_tss_delete(void *key) FROM_PYTHON;

/* Set once, before the callback is registered. */
extern const struct python_layout *python_layout;
extern struct vunwind_names *python_names;

int python_callback(struct unwind_upcall_context *ctx);

/* Builds "py::qualname:file". Returns false if @code is not a code object. */
bool python_name(struct unwind_upcall_context *ctx, struct name *name, uint64_t code);

#endif /* VUNWIND_PYTHON_H */
