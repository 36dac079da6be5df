// SPDX-License-Identifier: MIT
/*
 * Where things are in each build of CPython. From 3.13 _PyRuntime starts with
 * _Py_DebugOffsets, which says. That is groups of words, whose places vary by version.
 */
#include "python.h"

#define FIRST_MINOR		11
#define FIRST_DEBUG_MINOR	13
#define LAST_MINOR		15
#define RELEASE_FINAL		0xf

#define DEBUG_WORDS		96
#define DEBUG_COOKIE		"xdebugpy"
#define DEBUG_VERSION		1
#define DEBUG_FREE_THREADED	2
#define DEBUG_RUNTIME_HEAD	5
#define DEBUG_INTERPRETER	6

/* From ob_size in a PyTypeObject. */
#define TYPE_BASICSIZE		16
#define MAX_RUNTIME_OFFSET	(1 << 24)

#define OLD_COMMON								\
	.runtime_head = 40, .interpreter_next = 0, .thread_top = 56,		\
	.frame_instruction = 56, .object_type = 8, .object_size = 16,		\
	.code_filename = 112, .code_qualname = 128, .code_lines = 136,		\
	.bytes_data = 32, .object_hash = 24, .string_state = 32, .kind_shift = 2

static const struct python_layout old_layouts[] = {
	{
		OLD_COMMON, .interpreter_head = 16, .thread_id = 152,
		.cframe_frame = 8, .cframe_previous = 16,
		.frame_code = 32, .frame_previous = 48, .frame_function = 0, .frame_owner = 69,
		.frame_versioned = 0, .version = 128, .code_first_line = 72, .code_size = 184,
		.ascii_size = 48, .compact_size = 72,
	}, {
		OLD_COMMON, .interpreter_head = 72, .thread_id = 136,
		.cframe_frame = 0, .cframe_previous = 8,
		.frame_code = 0, .frame_previous = 8, .frame_function = 16, .frame_owner = 70,
		.frame_versioned = 0, .version = 92, .code_first_line = 68, .code_size = 192,
		.ascii_size = 40, .compact_size = 56,
	},
};

/**
 * struct debug_groups - at which word one version's _Py_DebugOffsets has its groups
 * @thread: thread_state
 * @thread_id: that group's thread_id
 * @frame: interpreter_frame
 * @code: code_object
 * @object: pyobject
 * @bytes: bytes_object
 * @string: unicode_object
 * @whence: the offset of _whence in PyThreadState, which it does not give
 */
static const struct debug_groups {
	uint8_t thread, thread_id, frame, code, object, bytes, string, whence;
} debug_groups[] = {
	{ 19, 24, 28, 34, 44, 64, 67, 36 },
	{ 22, 27, 31, 39, 50, 74, 77, 40 },
	{ 22, 30, 39, 47, 58, 86, 89, 44 },
};

_Static_assert(ARRAY_SIZE(old_layouts) == FIRST_DEBUG_MINOR - FIRST_MINOR &&
	       ARRAY_SIZE(debug_groups) == LAST_MINOR + 1 - FIRST_DEBUG_MINOR,
	       "each version has one entry");

static struct python_layout from_debug_offsets(const uint64_t *words, int minor)
{
	const struct debug_groups *at = &debug_groups[minor - FIRST_DEBUG_MINOR];
	const uint64_t *interpreter = words + DEBUG_INTERPRETER, *frame = words + at->frame;
	const uint64_t *code = words + at->code, *string = words + at->string;
	bool has_tlbc = minor >= 14 && words[DEBUG_FREE_THREADED];

	return (struct python_layout) {
		.runtime_head		= words[DEBUG_RUNTIME_HEAD],
		.interpreter_next	= interpreter[2],
		.interpreter_head	= interpreter[3],
		.interpreter_main	= minor >= 14 ? interpreter[4] : interpreter[3] + WORD,
		.thread_id		= words[at->thread_id],
		.thread_whence		= at->whence,
		.thread_top		= words[at->thread + 4],
		.frame_code		= frame[2],
		.frame_previous		= frame[1],
		.frame_function		= frame[1] + WORD,
		.frame_instruction	= frame[3],
		.frame_tlbc		= has_tlbc ? frame[7] : 0,
		.frame_owner		= frame[5],
		.frame_versioned	= frame[2],
		/* It comes before co_localsplusnames. */
		.version		= code[7] - sizeof(uint32_t),
		.object_type		= words[at->object + 1],
		.object_size		= words[at->bytes + 1],
		.code_first_line	= code[5],
		.code_filename		= code[1],
		.code_qualname		= code[3],
		.code_lines		= code[4],
		.code_tlbc		= has_tlbc ? code[10] : 0,
		.code_size		= code[9],
		.bytes_data		= words[at->bytes + 2],
		.object_hash		= string[2] + WORD,
		.string_state		= string[1],
		/* There the bits for interning have a byte to themselves. */
		.kind_shift		= has_tlbc ? 8 : 2,
		.ascii_size		= string[3],
		.compact_size		= string[3] + 2 * WORD,
		.has_base_frame		= minor >= 15,
	};
}

/* Whether each of @nr fields starts before @limit, and ends within a window's reach. */
static bool all_below(const uint64_t *fields, size_t nr, uint64_t limit)
{
	for (size_t i = 0; i < nr; i++) {
		if (fields[i] >= limit || fields[i] > WINDOW_REACH - WORD)
			return false;
	}
	return true;
}

#define ALL_BELOW(limit, ...) \
	all_below((uint64_t[]) { __VA_ARGS__ }, ARRAY_SIZE(((uint64_t[]) { __VA_ARGS__ })), limit)

/* The callback checks the last field of a structure, and loads any before it. */
static bool is_sound(const struct python_layout *l)
{
	return (l->runtime_head | l->interpreter_next | l->interpreter_head |
		l->interpreter_main) < MAX_RUNTIME_OFFSET &&
	       ALL_BELOW(WINDOW_REACH, l->thread_id, l->thread_top, l->frame_owner, l->code_size,
			 l->bytes_data, l->compact_size) &&
	       ALL_BELOW(l->frame_owner, l->frame_code, l->frame_previous, l->frame_function,
			 l->frame_instruction, l->frame_tlbc) &&
	       ALL_BELOW(l->code_size, l->version, l->object_type, l->code_first_line,
			 l->code_filename, l->code_qualname, l->code_lines, l->code_tlbc) &&
	       l->object_hash == l->object_size + WORD && l->bytes_data == l->object_hash + WORD &&
	       l->string_state == l->bytes_data && l->ascii_size > l->string_state;
}

static bool read_layout(struct python *python, int minor)
{
	uint64_t words[DEBUG_WORDS];

	if (minor < FIRST_DEBUG_MINOR) {
		python->layout = old_layouts[minor - FIRST_MINOR];
		return true;
	}
	if (!target_read(words, python->runtime, sizeof(words)) ||
	    !same_bytes((char *)words, DEBUG_COOKIE, WORD) ||
	    words[DEBUG_VERSION] != python->version)
		return false;
	python->layout = from_debug_offsets(words, minor);
	return true;
}

bool python_find_layout(struct python *python, const char *version)
{
	const struct python_layout *layout = &python->layout;
	int minor = (uint8_t)(python->version >> 16);

	if (python->version >> 24 != 3 || (python->version >> 4 & 0xf) != RELEASE_FINAL ||
	    minor < FIRST_MINOR || minor > LAST_MINOR) {
		adapter_refuse(&python_adapter,
			       "Python %s is not supported, only releases of 3.%d to 3.%d", version,
			       FIRST_MINOR, LAST_MINOR);
		return false;
	}
	if (!python->runtime || !python->none || !python->eval || !read_layout(python, minor) ||
	    !is_sound(layout) ||
	    target_word(python->code_type + layout->object_size + TYPE_BASICSIZE) !=
	    layout->code_size) {
		adapter_refuse(&python_adapter,
			       "this build of Python %s is not supported: its objects have another layout",
			       version);
		return false;
	}
	return true;
}
