/* SPDX-License-Identifier: MIT */
/*
 * Node's adapter, which steps and names the frames of V8.
 *
 * Every frame that V8 has built starts as a C function's does, so rbp leads from
 * one to the next. The pc says what a frame is: a builtin, which is in V8's object
 * or in an isolate's copy of the builtins, or code in the isolate's code range.
 *
 * A heap object's address here is tagged, as V8 keeps it. An offset counts from
 * the object's first byte. The heap may be in the middle of a collection.
 */
#ifndef VUNWIND_NODE_H
#define VUNWIND_NODE_H

#include "../core/adapter.h"
#include "../core/text.h"
#include "../core/tls.h"

#define V8_MAX_BUILTINS		4096
#define V8_CODE_ALIGNMENT	64
/* A bound for instructions, for bytecode and for their tables. */
#define V8_MAX_CODE_SIZE	(4 << 20)
/* Where a CodeRange has its start and its size. */
#define V8_CODE_RANGE_BOUNDS	40

#define V8_TAG			1
/* The elements of an array follow its map and its length. */
#define V8_ARRAY_DATA		16
/* No field that is read is further into its object. */
#define V8_MAX_FIELD		120

/* What the frame of JavaScript has below rbp. Any other kind has a number in the first. */
#define V8_SLOT_MARKER		(-1 * WORD)
#define V8_SLOT_FUNCTION	(-2 * WORD)
#define V8_SLOT_BYTECODE	(-4 * WORD)
#define V8_SLOT_OFFSET		(-5 * WORD)

/* How a piece of code treats the stack. */
enum v8_role {
	ROLE_PLAIN,
	/* Native code calls it. */
	ROLE_ENTRY,
	/* It builds an interpreted frame, and calls the handlers. */
	ROLE_INTERPRETER,
	/* It takes over an interpreted frame, from the deoptimizer or for another tier. */
	ROLE_RESUME,
	/* It takes over a builtin's frame from the deoptimizer. */
	ROLE_CONTINUE,
	/* It executes one bytecode. */
	ROLE_HANDLER,
	/* Code that has no frame may call it. */
	ROLE_LEAF,
	/* It builds the frame of its caller, which is baseline code. */
	ROLE_PROLOGUE,
	/* It rewrites frames. */
	ROLE_UNSURE,

	/* The rest are not builtins. This one is the collector's assembly code. */
	ROLE_SCANNER,
	ROLE_BASELINE,
	ROLE_MAGLEV,
	ROLE_TURBOFAN,
	ROLE_REGEXP,
	/* It only jumps to a builtin. */
	ROLE_TRAMPOLINE,
	ROLE_WASM,
};

struct v8_builtin {
	uint32_t offset;
	uint16_t id;
	uint16_t role;
};

/**
 * struct v8_release - what a release of V8 does not export about itself
 * @major: its version
 * @minor: the same
 * @node: the Node that has it
 * @first_entry: where an isolate has the address of its first builtin
 * @builtin_size: the size of a builtin's description in the embedded data
 * @stream: instructions are in an object of their own, and not in their Code
 * @bare_scanner: the collector runs below a function that has no unwind table
 * @translates: translation.c can read its deoptimization points
 * @kind_builtin: CodeKind::BUILTIN. REGEXP is the next.
 * @code_deopt: a Code's deoptimization data
 * @code_positions: its table of source positions, or of bytecode offsets
 * @code_flags: its flags, with the kind in the lowest four bits
 * @code_size: the length of its instructions
 * @deopt_literals: an index into the deoptimization data, as are the next three
 * @deopt_id: the number of the compilation
 * @deopt_function: the function that was compiled
 * @deopt_inlinings: the calls that were inlined
 * @safepoints_length: where a table of safepoints has its length
 * @bytecode_positions: a BytecodeArray's table of source positions
 * @position_flags: how many bits of flags an entry of such a table has
 * @scope_start: where a ScopeInfo has its start, or 0 if that follows its names
 * @script_url: a Script's sourceURL, which follows its flags
 */
struct v8_release {
	uint8_t major, minor, node;
	uint8_t first_entry, builtin_size;
	bool stream, bare_scanner, translates;
	uint8_t kind_builtin;
	uint8_t code_deopt, code_positions, code_flags, code_size;
	uint8_t deopt_literals, deopt_id, deopt_function, deopt_inlinings;
	uint8_t safepoints_length;
	uint8_t bytecode_positions, position_flags;
	uint8_t scope_start, script_url;
};

/* What it does export, for debuggers: offsets, and then instance types. */
struct v8_exported {
	int32_t function_shared, shared_name, shared_script, shared_flags;
	int32_t scope_first_local, bytecode_data, code_header, kind_baseline;
	int32_t type_code, type_holder, type_bytecode, type_shared, type_wrapper;
	int32_t type_scope, type_script, type_debug_info;
};

/**
 * struct v8 - all that the callback knows
 * @settings: the core's
 * @release: see there
 * @dbg: see there
 * @isolate_key: the address of the pthread key under which a thread has its isolate, or 0
 * @isolate: otherwise the variable that has it
 * @code_range: where an isolate has its CodeRange
 * @bytecode_sizes: the address of each bytecode's size, for each of three operand widths
 * @nr_bytecodes: how many bytecodes there are
 * @scanner: the function of @release's bare_scanner, or empty
 * @blob: the builtins in V8's object
 * @builtin_names: the address of the first one's pointer to its name
 * @name_stride: how far on the next one's is
 * @first_offset: the offset of builtin 0 in @blob
 * @first_handler: the id of bytecode 0's handler
 * @nr_builtins: the length of @builtins
 * @builtins: sorted by offset
 */
struct v8 {
	struct settings settings;
	struct v8_release release;
	struct v8_exported dbg;
	uint64_t isolate_key;
	struct tls_variable isolate;
	uint32_t code_range;
	uint64_t bytecode_sizes;
	uint32_t nr_bytecodes;
	struct span scanner;
	struct span blob;
	uint64_t builtin_names;
	uint32_t name_stride;
	uint32_t first_offset;
	uint32_t first_handler;
	uint32_t nr_builtins;
	struct v8_builtin builtins[V8_MAX_BUILTINS];
};

/**
 * struct v8_walk - the context's scratch
 * @code_range: that of the thread's isolate, or empty
 * @copy: where that isolate has the builtins, or 0
 * @next_sp: the sp of a frame that V8's code was found to return to
 * @callee: the role of that code
 * @bytecode_offset: what a handler knew better than its interpreted frame
 * @counted: how many characters of source this walk has read
 * @started: the first two are set
 */
struct v8_walk {
	struct span code_range;
	uint64_t copy;
	uint64_t next_sp;
	uint64_t callee;
	int64_t bytecode_offset;
	uint64_t counted;
	uint64_t started;
} __attribute__((may_alias));

/**
 * struct v8_code - the code that holds a pc
 * @text: its instructions
 * @role: see there
 * @builtin: its id, if it is a builtin
 * @deopt: otherwise its deoptimization data
 * @positions: and its table of positions
 */
struct v8_code {
	struct span text;
	enum v8_role role;
	uint32_t builtin;
	uint64_t deopt;
	uint64_t positions;
};

struct v8_frame {
	uint64_t pc;
	uint64_t sp;
	uint64_t bp;
};

/**
 * struct v8_script - a script
 * @key: a hash that no other script has, in any isolate
 * @source: its text
 * @name: its file or URL
 * @url: what its sourceURL comment says
 * @line_offset: how many lines come before its first
 * @evaluated: it was given to eval() or Function()
 */
struct v8_script {
	uint64_t key;
	uint64_t source;
	uint64_t name;
	uint64_t url;
	int32_t line_offset;
	bool evaluated;
};

/**
 * struct v8_function - a function's SharedFunctionInfo
 * @key: a hash that no other function has
 * @name: its name, or a ScopeInfo that has it
 * @top_level: it is the script itself
 * @script: see there
 */
struct v8_function {
	uint64_t key;
	uint64_t name;
	bool top_level;
	struct v8_script script;
};

/* In place of an offset in a script, or in bytecode. */
#define V8_AT_START		(-1)
#define V8_UNKNOWN		(-2)
/* In struct v8_walk: the interpreted frame has it. */
#define V8_AS_SAVED		(-3)

static inline const struct v8 *v8_of(const struct unwind_upcall_context *ctx)
{
	return (const struct v8 *)ctx->arg;
}

static inline struct v8_walk *v8_walk_of(struct unwind_upcall_context *ctx)
{
	return (struct v8_walk *)ctx->scratch;
}

static inline bool v8_is_builtin(const struct v8_code *code)
{
	return code->role < ROLE_SCANNER;
}

static inline bool v8_is_small(uint64_t word)
{
	return !(word & V8_TAG);
}

static inline int32_t v8_small(uint64_t word)
{
	return (int32_t)(word >> 32);
}

/* A SourcePosition has an offset in a script, or V8_AT_START, and the inlining that it is in. */
static inline int32_t v8_script_offset(uint64_t position)
{
	return (int32_t)(position >> 1 & 0x3fffffff) - 1;
}

static inline int32_t v8_inlining(uint64_t position)
{
	return (int32_t)(position >> 31 & 0xffff) - 1;
}

static inline uint64_t v8_field(struct unwind_upcall_context *ctx, uint64_t object, uint64_t offset)
{
	return peek(ctx, object - V8_TAG + offset);
}

extern struct adapter node_adapter;

/* layout.c, accessor.c and builtins.c. Each returns what it could not find, or NULL. */
const struct v8_release *v8_find_release(int major, int minor);
const char *v8_describe_heap(struct v8 *v8, const struct object *object);
const char *v8_describe_isolate(struct v8 *v8, const struct object *object);
const char *v8_describe_builtins(struct v8 *v8, const struct object *object);
/* What an accessor returns for @argument, or 0; and the address that it read last. */
uint64_t v8_evaluate(uint64_t function, uint64_t argument, uint64_t *source);

/* heap.c */
/* The instance type of *@object, which becomes its new address if it has moved; or -1. */
int v8_type(struct unwind_upcall_context *ctx, uint64_t *object);
/* Copies the start of an object, if it has this type. */
bool v8_load(struct unwind_upcall_context *ctx, uint64_t object, int type, void *to, size_t len);
/* An array's element, or 0. */
uint64_t v8_element(struct unwind_upcall_context *ctx, uint64_t array, uint32_t index);
/* A string's length, or -1 if it is no string. */
int32_t v8_string_length(struct unwind_upcall_context *ctx, uint64_t string);

/* A stretch of a string's characters that are next to each other in memory. */
struct v8_piece {
	uint64_t addr;
	uint32_t length;
	bool wide;
};

bool v8_string_piece(struct unwind_upcall_context *ctx, uint64_t string, uint32_t index,
		     struct v8_piece *piece);

/* Reads memory a byte at a time. */
struct v8_reader {
	struct unwind_upcall_context *ctx;
	struct span left;
	uint32_t at, len;
	bool failed;
	uint8_t buffer[256];
};

void v8_reader_start(struct v8_reader *reader, struct unwind_upcall_context *ctx, struct span span);
/* The same for an array of bytes. */
bool v8_reader_open(struct v8_reader *reader, struct unwind_upcall_context *ctx, uint64_t array);
bool v8_reader_fill(struct v8_reader *reader);
/* One that takes seven bits from each byte. */
uint64_t v8_read_number(struct v8_reader *reader);

static inline bool v8_reader_done(const struct v8_reader *reader)
{
	return reader->failed ||
	       (reader->at == reader->len && reader->left.start >= reader->left.end);
}

/* Past the end it gives 0, and the reader has failed. */
static inline uint8_t v8_read_byte(struct v8_reader *reader)
{
	if (reader->at == reader->len && !v8_reader_fill(reader))
		return 0;
	return reader->buffer[reader->at++];
}

/* code.c */
void v8_enter_isolate(struct unwind_upcall_context *ctx);
bool v8_find_builtin(struct unwind_upcall_context *ctx, uint64_t pc, struct v8_code *code);
/* Any code of the thread's isolate, except for WebAssembly. */
bool v8_find_code(struct unwind_upcall_context *ctx, uint64_t pc, struct v8_code *code);

/* interrupted.c */
enum v8_frame_state { FRAME_BUILT, FRAME_ABSENT, FRAME_UNKNOWN };

/* Whether rbp is the frame of @code. If it has none, *@frame becomes its caller's. */
enum v8_frame_state v8_frame_state(struct unwind_upcall_context *ctx, const struct v8_code *code,
				   struct v8_frame *frame);

/* position.c. Reads a table of SourcePositions, each of which holds from an offset on. */
struct v8_positions {
	struct v8_reader reader;
	int64_t offset;
	uint64_t position;
};

bool v8_positions_open(struct v8_positions *table, struct unwind_upcall_context *ctx,
		       uint64_t array);
bool v8_positions_next(struct v8_positions *table);
/* An offset in a function's bytecode, or V8_UNKNOWN. */
int64_t v8_baseline_offset(struct unwind_upcall_context *ctx, const struct v8_code *code,
			   uint64_t pc, uint64_t bytecode);
/* An offset in the script, or V8_UNKNOWN. */
int32_t v8_bytecode_position(struct unwind_upcall_context *ctx, uint64_t bytecode, int64_t offset);

/**
 * struct v8_spot - what is known of a pc in optimized code; one word for the memo
 * @position: its SourcePosition
 * @has_position: that is known. Then it tells the innermost function and its line.
 * @exact: @point is the pc itself, and not one nearby
 * @point: one more than the index of a deoptimization point, or 0
 */
struct v8_spot {
	uint64_t position:47;
	uint64_t has_position:1;
	uint64_t exact:1;
	uint64_t point:15;
};

/* spot.c */
struct v8_spot v8_find_spot(struct unwind_upcall_context *ctx, const struct v8_code *code,
			    uint64_t pc, bool returning);

/* A frame as the interpreter would have it. The first two are indexes of literals. */
struct v8_activation {
	int32_t function;
	int32_t bytecode;
	int32_t offset;
};

/* translation.c. Those at a deoptimization point, outermost first. Returns how many, or 0. */
int v8_translate(struct unwind_upcall_context *ctx, const struct v8_code *code, uint32_t point,
		 struct v8_activation *frames, int room);
/* Where the code has the exit for that point, or -1. */
int64_t v8_exit_offset(struct unwind_upcall_context *ctx, const struct v8_code *code,
		       uint32_t point);

/* lines.c. The line of an offset in a script, or 0. */
uint32_t v8_line(struct unwind_upcall_context *ctx, const struct v8_script *script,
		 int32_t position);

/* name.c */
bool v8_load_function(struct unwind_upcall_context *ctx, uint64_t shared,
		      struct v8_function *function);
/* Emits what is kept under @key, if anything is. */
bool v8_emit_kept(struct unwind_upcall_context *ctx, uint64_t key);
/* Emits a function at an offset in its script, and keeps that frame under @key. */
void v8_emit_function(struct unwind_upcall_context *ctx, const struct v8_function *function,
		      int32_t position, uint64_t key);
/* Emits code that is not JavaScript. */
void v8_emit_stub(struct unwind_upcall_context *ctx, const struct v8_code *code);

/* emit.c. Each emits a marker if it cannot tell what function the frame has. */
void v8_emit_interpreted(struct unwind_upcall_context *ctx, uint64_t bp, int64_t offset);
/* @bp is 0 if the code has no frame yet, or has none any more. */
void v8_emit_baseline(struct unwind_upcall_context *ctx, const struct v8_code *code, uint64_t bp);
void v8_emit_optimized(struct unwind_upcall_context *ctx, const struct v8_code *code, uint64_t bp);

/* walk.c */
int node_callback(struct unwind_upcall_context *ctx);

#endif /* VUNWIND_NODE_H */
