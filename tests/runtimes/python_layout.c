// SPDX-License-Identifier: GPL-2.0
/*
 * Compares the layout that the adapter finds with an interpreter's own headers. It is
 * linked with the adapter in place of the kernel, and preloaded into that interpreter.
 */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

#include "../../adapters/python/python.h"

#define IS(field, value)	check(#field, layout->field, value)
#define AT(field, type, member)	IS(field, offsetof(type, member))

static bool wrong;

static void check(const char *name, uint64_t found, uint64_t wanted)
{
	if (found != wanted) {
		printf("%s is %lu, not %lu\n", name, found, wanted);
		wrong = true;
	}
}

static void check_states(const struct python_layout *layout)
{
	AT(runtime_head, _PyRuntimeState, interpreters.head);
	AT(interpreter_next, PyInterpreterState, next);
	AT(interpreter_head, PyInterpreterState, threads.head);
	AT(thread_id, PyThreadState, thread_id);
	check("prev", THREAD_PREV, offsetof(PyThreadState, prev));
	check("next", THREAD_NEXT, offsetof(PyThreadState, next));
	check("interp", THREAD_INTERPRETER, offsetof(PyThreadState, interp));
#if PY_MINOR_VERSION < 13
	AT(thread_top, PyThreadState, cframe);
	AT(cframe_frame, _PyCFrame, current_frame);
	AT(cframe_previous, _PyCFrame, previous);
#else
	AT(interpreter_main, PyInterpreterState, threads.main);
	AT(thread_top, PyThreadState, current_frame);
	AT(thread_whence, PyThreadState, _whence);
	IS(cframe_previous, 0);
#endif
}

static void check_frames(const struct python_layout *layout)
{
	AT(frame_previous, _PyInterpreterFrame, previous);
	AT(frame_owner, _PyInterpreterFrame, owner);
	check("the last owner", FIRST_SHIM_OWNER - 1, FRAME_OWNED_BY_FRAME_OBJECT);
#if PY_MINOR_VERSION < 13
	AT(frame_code, _PyInterpreterFrame, f_code);
	AT(frame_instruction, _PyInterpreterFrame, prev_instr);
#else
	AT(frame_code, _PyInterpreterFrame, f_executable);
	AT(frame_instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION == 11
	AT(frame_function, _PyInterpreterFrame, f_func);
	IS(frame_versioned, layout->frame_function);
	AT(version, PyFunctionObject, func_version);
#else
	AT(frame_function, _PyInterpreterFrame, f_funcobj);
	IS(frame_versioned, layout->frame_code);
	AT(version, PyCodeObject, co_version);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
	AT(frame_tlbc, _PyInterpreterFrame, tlbc_index);
	AT(code_tlbc, PyCodeObject, co_tlbc);
	check("entries", TLBC_ENTRIES, offsetof(_PyCodeArray, entries));
#else
	IS(code_tlbc, 0);
#endif
}

static void check_objects(const struct python_layout *layout)
{
	PyASCIIObject string = { .state = { .kind = 1, .compact = 1, .ascii = 1 } };

	AT(object_type, PyObject, ob_type);
	AT(object_size, PyVarObject, ob_size);
	AT(object_size, PyASCIIObject, length);
	AT(code_first_line, PyCodeObject, co_firstlineno);
	AT(code_filename, PyCodeObject, co_filename);
	AT(code_qualname, PyCodeObject, co_qualname);
	AT(code_lines, PyCodeObject, co_linetable);
	AT(code_size, PyCodeObject, co_code_adaptive);
	AT(bytes_data, PyBytesObject, ob_sval);
	AT(object_hash, PyBytesObject, ob_shash);
	AT(object_hash, PyASCIIObject, hash);
	AT(string_state, PyASCIIObject, state);
	IS(ascii_size, sizeof(PyASCIIObject));
	IS(compact_size, sizeof(PyCompactUnicodeObject));
	check("a str's state", STATE_PLAIN << layout->kind_shift, int_at(&string.state, 0));
}

int vunwind_probe(void)
{
	return 0;
}

int vunwind_names_open(struct vunwind_names **names, const char *runtime, uint32_t max_names,
		       uint32_t flags)
{
	return 0;
}

int vunwind_register(vunwind_callback *callback, void *arg,
		     const struct unwind_upcall_range *ranges, uint32_t nr_ranges)
{
	const struct python *python = arg;

	check_states(&python->layout);
	check_frames(&python->layout);
	check_objects(&python->layout);
	if (!wrong)
		puts("the layout is right");
	exit(0);
}

int vunwind_unregister(int id)
{
	return 0;
}
