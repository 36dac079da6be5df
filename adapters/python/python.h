/* SPDX-License-Identifier: MIT */
/*
 * The CPython adapter. One binary serves every version that it knows, so it
 * includes none of CPython's headers and describes their layouts itself.
 */
#ifndef VUNWIND_PYTHON_H
#define VUNWIND_PYTHON_H

#include "../core/adapter.h"
#include "../core/name.h"
#include "../core/runs.h"

/* Offsets that are the same in every version. */
#define OBJECT_TYPE		8
#define TYPE_BASICSIZE		32
#define CODE_FILENAME		112
#define CODE_QUALNAME		128
#define THREAD_PREV		0
#define THREAD_NEXT		8
#define THREAD_INTERPRETER	16

/**
 * struct python_lists - the offsets that lead to every thread state
 * @runtime_head: in _PyRuntimeState: interpreters.head
 * @interpreter_next: in PyInterpreterState: next
 * @interpreter_head: in PyInterpreterState: threads.head
 */
struct python_lists {
	uint32_t runtime_head;
	uint32_t interpreter_next;
	uint32_t interpreter_head;
};

/**
 * struct python_layout - offsets in one version's structures
 * @minor: the N of 3.N
 * @code_size: PyCode_Type.tp_basicsize, which gives away a build with another layout
 * @lists: those offsets, or if @has_debug_offsets, where _PyRuntime keeps them
 * @has_debug_offsets: _PyRuntime starts with _Py_DebugOffsets
 * @thread_id: in PyThreadState: thread_id
 * @thread_whence: in PyThreadState: _whence, or 0
 * @thread_top: in PyThreadState: cframe, or current_frame if there is none
 * @has_cframe: each run of the eval loop has a _PyCFrame on the C stack
 * @cframe_frame: in _PyCFrame: current_frame
 * @cframe_previous: in _PyCFrame: previous
 * @frame_code: in _PyInterpreterFrame: f_code, or f_executable
 * @frame_previous: in _PyInterpreterFrame: previous
 * @frame_function: in _PyInterpreterFrame: f_funcobj
 * @frame_owner: in _PyInterpreterFrame: owner
 * @has_shim: a run starts with a frame of its own on the C stack
 * @ascii_size: sizeof(PyASCIIObject)
 * @compact_size: sizeof(PyCompactUnicodeObject)
 */
struct python_layout {
	uint8_t minor;
	uint8_t code_size;
	struct python_lists lists;
	bool has_debug_offsets;
	uint8_t thread_id;
	uint8_t thread_whence;
	uint8_t thread_top;
	bool has_cframe;
	uint8_t cframe_frame;
	uint8_t cframe_previous;
	uint8_t frame_code;
	uint8_t frame_previous;
	uint8_t frame_function;
	uint8_t frame_owner;
	bool has_shim;
	uint8_t ascii_size;
	uint8_t compact_size;
};

/**
 * struct python - one copy of CPython in the process
 * @settings: the core's part
 * @layout: that of its version, with the lists' own offsets; or zero
 * @first_thread: the thread pointer of the process's first thread, or 0
 * @version: its Py_Version
 * @version_at: the address of that, which tells whether it is still loaded
 * @runtime: the address of _PyRuntime
 * @code_type: that of PyCode_Type
 * @none: that of None
 * @eval: that of the eval loop
 * @eval_prologue: how many bytes of that come before its first bytecode
 *
 * It is the callback's argument and all that the callback knows, and is constant
 * while that is registered.
 */
struct python {
	struct settings settings;
	struct python_layout layout;
	uint64_t first_thread;
	uint64_t version;
	uint64_t version_at;
	uint64_t runtime;
	uint64_t code_type;
	uint64_t none;
	uint64_t eval;
	uint64_t eval_prologue;
};

extern struct adapter python_adapter;

static inline const struct python *python_of(const struct unwind_upcall_context *ctx)
{
	return (const struct python *)ctx->arg;
}

static inline const struct python_layout *layout_of(const struct unwind_upcall_context *ctx)
{
	return &python_of(ctx)->layout;
}

/* layout.c */

/* Fills in @python. Returns false if @object is not a build that the adapter knows. */
bool python_describe(struct python *python, const struct object *object);
/* Says why not, of a @python that calls itself @version. */
void python_refuse(const struct python *python, const char *version);

/* preload.c */
PRELOAD_ONLY uint64_t python_first_thread(void);
PRELOAD_ONLY const char *python_own_version(uint64_t get_version);

/* walk.c */
int python_callback(struct unwind_upcall_context *ctx);

/* threads.c. Adds each state's innermost run. Returns false if the lists kept changing. */
bool python_find_runs(struct unwind_upcall_context *ctx);

/* run.c */

/* The innermost run of a thread state that has @top. Returns false if it is broken. */
bool python_first_run(struct unwind_upcall_context *ctx, struct run *run, uint64_t thread,
		      uint64_t top);
/* Emits @run, and makes it the next one of its thread state. */
enum run_outcome python_emit_run(struct unwind_upcall_context *ctx, struct run *run);
/* Drops the frames of a run whose _PyCFrame is published but not filled in yet. */
void python_check_new_run(struct unwind_upcall_context *ctx, struct run *run);

/* name.c. Builds "py::qualname:file". Returns false if @code is not a code object. */
bool python_name(struct unwind_upcall_context *ctx, struct name *name, uint64_t code);

#endif /* VUNWIND_PYTHON_H */
