/* SPDX-License-Identifier: MIT */
/*
 * The CPython adapter. One binary serves every version that it knows, so it
 * includes none of CPython's headers.
 */
#ifndef VUNWIND_PYTHON_H
#define VUNWIND_PYTHON_H

#include "../core/adapter.h"
#include "../core/name.h"
#include "../core/runs.h"

/* Offsets that are the same in every version. */
#define THREAD_PREV		0
#define THREAD_NEXT		8
#define THREAD_INTERPRETER	16
#define TLBC_ENTRIES		8

/* In a str's state, from the layout's kind_shift on. */
#define STATE_KIND		7
#define STATE_COMPACT		8
#define STATE_ASCII		16
#define STATE_PLAIN		(1 | STATE_COMPACT | STATE_ASCII)

/* The owners of shim frames: this one, and in 3.14 the next one too. */
#define FIRST_SHIM_OWNER	3
/* From 3.14, a reference in a frame carries a tag. */
#define REFERENCE_TAGS		3ULL

/**
 * struct python_layout - offsets in one build's structures
 * @runtime_head: in _PyRuntimeState: interpreters.head
 * @interpreter_next: in PyInterpreterState: next
 * @interpreter_head: in PyInterpreterState: threads.head
 * @interpreter_main: in PyInterpreterState: threads.main; or 0 before 3.13
 * @thread_id: in PyThreadState: thread_id
 * @thread_whence: in PyThreadState: _whence, or 0
 * @thread_top: in PyThreadState: cframe, or current_frame if there is none
 * @cframe_frame: in _PyCFrame: current_frame
 * @cframe_previous: in _PyCFrame: previous; or 0 if runs have no _PyCFrame
 * @frame_code: in _PyInterpreterFrame: f_code, or f_executable
 * @frame_previous: in _PyInterpreterFrame: previous
 * @frame_function: in _PyInterpreterFrame: f_funcobj
 * @frame_instruction: in _PyInterpreterFrame: prev_instr, or instr_ptr
 * @frame_tlbc: in _PyInterpreterFrame: tlbc_index, if there is @code_tlbc
 * @frame_owner: in _PyInterpreterFrame: owner, which follows all of those
 * @frame_versioned: @frame_code, or in 3.11 @frame_function
 * @version: in that object: co_version, or func_version
 * @object_type: in PyObject: ob_type
 * @object_size: in PyVarObject: ob_size
 * @code_first_line: in PyCodeObject: co_firstlineno
 * @code_filename: in PyCodeObject: co_filename
 * @code_qualname: in PyCodeObject: co_qualname
 * @code_lines: in PyCodeObject: co_linetable
 * @code_tlbc: in PyCodeObject: co_tlbc, the threads' copies of the bytecode; or 0
 * @code_size: in PyCodeObject: co_code_adaptive, which follows all of those
 * @bytes_data: in PyBytesObject: ob_sval
 * @object_hash: in PyBytesObject and PyASCIIObject: the hash, which follows the size
 * @string_state: in PyASCIIObject: state
 * @kind_shift: where the kind is in that
 * @ascii_size: sizeof(PyASCIIObject)
 * @compact_size: sizeof(PyCompactUnicodeObject)
 * @has_base_frame: a thread state's outermost frame is a shim inside itself
 *
 * They are words so that the callback can add one to an address in one instruction.
 */
struct python_layout {
	uint64_t runtime_head;
	uint64_t interpreter_next;
	uint64_t interpreter_head;
	uint64_t interpreter_main;
	uint64_t thread_id;
	uint64_t thread_whence;
	uint64_t thread_top;
	uint64_t cframe_frame;
	uint64_t cframe_previous;
	uint64_t frame_code;
	uint64_t frame_previous;
	uint64_t frame_function;
	uint64_t frame_instruction;
	uint64_t frame_tlbc;
	uint64_t frame_owner;
	uint64_t frame_versioned;
	uint64_t version;
	uint64_t object_type;
	uint64_t object_size;
	uint64_t code_first_line;
	uint64_t code_filename;
	uint64_t code_qualname;
	uint64_t code_lines;
	uint64_t code_tlbc;
	uint64_t code_size;
	uint64_t bytes_data;
	uint64_t object_hash;
	uint64_t string_state;
	uint64_t kind_shift;
	uint64_t ascii_size;
	uint64_t compact_size;
	uint64_t has_base_frame;
};

/**
 * struct python - one copy of CPython in the process
 * @settings: the core's part
 * @layout: that of its build. All but the offsets in a runtime and in an
 *	interpreter lead to bytes within WINDOW_REACH.
 * @first_stack: an address at the top of the first thread's stack
 * @thread_offset: for thread_self()
 * @version: its Py_Version
 * @version_at: the address of that, which tells whether it is still loaded
 * @runtime: the address of _PyRuntime
 * @code_type: that of PyCode_Type
 * @none: that of None
 * @eval: that of the eval loop
 * @eval_prologue: how many bytes of that come before its first bytecode, if runs have a
 *	_PyCFrame
 */
struct python {
	struct settings settings;
	struct python_layout layout;
	uint64_t first_stack;
	uint64_t thread_offset;
	uint64_t version;
	uint64_t version_at;
	uint64_t runtime;
	uint64_t code_type;
	uint64_t none;
	uint64_t eval;
	uint64_t eval_prologue;
};

/**
 * struct python_reader - what one call of the callback has learned
 * @ctx: its context
 * @python: its argument
 * @states: on thread states, interpreters and _PyCFrames
 * @frames: on frames
 * @objects: on objects
 * @filename: the file name that was hashed last
 * @filename_hash: the hash of that
 */
struct python_reader {
	struct unwind_upcall_context *ctx;
	const struct python *python;
	struct window states;
	struct window frames;
	struct window objects;
	uint64_t filename;
	uint64_t filename_hash;
};

/**
 * struct python_text - the content of a str
 * @data: its address
 * @length: how many characters it has
 * @width: the bytes in each
 * @ascii: none is above 127
 */
struct python_text {
	uint64_t data;
	uint64_t length;
	uint32_t width;
	bool ascii;
};

/**
 * struct python_place - an instruction of a code object
 * @code: that object, which can be loaded from
 * @index: the instruction's, in units of two bytes, or -1 before the first
 */
struct python_place {
	uint64_t code;
	int64_t index;
};

/* A part of a list of frames: from @first up to, and without, @stop. */
struct python_frames {
	uint64_t first;
	uint64_t stop;
};

extern struct adapter python_adapter;

static inline const struct python *python_of(const struct unwind_upcall_context *ctx)
{
	return (const struct python *)ctx->arg;
}

/* Whether the fields of the object at @addr can be loaded, given that it has @size bytes. */
static inline bool can_load_object(struct python_reader *reader, uint64_t addr, uint64_t size)
{
	return can_load(reader->ctx, &reader->objects, addr, size);
}

static inline uint32_t string_state(const struct python_layout *layout, uint64_t string)
{
	return (uint32_t)load_int(string + layout->string_state) >> layout->kind_shift &
	       (STATE_KIND | STATE_COMPACT | STATE_ASCII);
}

/* Finds the text of a str. Returns false if it is none. */
static inline bool python_text(struct python_reader *reader, struct python_text *text,
			       uint64_t string)
{
	const struct python_layout *layout = &reader->python->layout;
	uint32_t state;

	if (!can_load_object(reader, string, layout->ascii_size))
		return false;
	state = string_state(layout, string);
	text->length = load_word(string + layout->object_size);
	text->width = state & STATE_KIND;
	text->ascii = state & STATE_ASCII;
	if (state & STATE_COMPACT)
		text->data = string + (text->ascii ? layout->ascii_size : layout->compact_size);
	else
		text->data = peek(reader->ctx, string + layout->compact_size);
	return text->width == 1 || text->width == 2 || text->width == 4;
}

/* layout.c. Fills in the layout for python->version, or says why not and returns false. */
bool python_find_layout(struct python *python, const char *version);

/* version.c. Writes what the runtime calls itself, as "3.14.0rc1". */
void python_name_version(char *to, size_t size, const struct object *object, uint64_t version);

/* prologue.c. The bytes up to the first indirect jump, which dispatches a bytecode. */
uint64_t python_prologue_size(const struct object *object, uint64_t eval);

/* walk.c */
int python_callback(struct unwind_upcall_context *ctx);

/*
 * threads.c. Adds each state's innermost run. Returns false if the lists kept changing.
 * Clears *@lasting unless all the runs' code objects have versions that are never reused.
 */
bool python_find_runs(struct python_reader *reader, bool *lasting);

/* run.c */

/* The innermost run of a thread state that has @top. Returns false if it is broken. */
bool python_first_run(struct python_reader *reader, struct run *run, uint64_t thread, uint64_t top);
/* Finds the @frames of @run, and makes it the next run. Returns false if either is broken. */
bool python_take_run(struct python_reader *reader, struct run *run, struct python_frames *frames);
/* Drops the frames of a run whose _PyCFrame is published but not filled in yet. */
void python_check_new_run(struct python_reader *reader, struct python_frames *frames);

/* The list of frames could be a cycle. No profiler asks for as many as this. */
#define PYTHON_MAX_FRAMES	(2 * UNWIND_UPCALL_MAX_DEPTH)

/* frames.c */

/* Returns a number that no other process which shares the memo has, or 0. */
uint64_t python_new_salt(const struct python *python);
/* Emits the frames from @addr up to, and without, @stop. With no @salt, versions are not used. */
enum run_outcome python_emit_frames(struct python_reader *reader, uint64_t addr, uint64_t stop,
				    uint64_t salt);

/* name.c. Interns "py::qualname:file", with the line. Returns false if the object is broken. */
bool python_intern(struct python_reader *reader, const struct python_place *place,
		   uint64_t *address);

/* lines.c */

/* No line is taken from a longer table. */
#define PYTHON_MAX_TABLE	(1 << 20)

/*
 * Returns the line of instruction @index by a location table, or 0 if it has none.
 * Sets *@last to the function's last line.
 */
uint32_t python_line(const uint8_t *table, size_t size, uint32_t first, int64_t index,
		     uint32_t *last);

#endif /* VUNWIND_PYTHON_H */
