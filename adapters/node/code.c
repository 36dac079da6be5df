// SPDX-License-Identifier: MIT
/*
 * Finds the code that holds a pc. V8's own index of its code is behind a lock and
 * may be half changed, so the code's header is searched for instead.
 */
#include "node.h"

#define PAGE			4096UL
/* In glibc's struct pthread: the blocks of keys, each a sequence number and a value. */
#define THREAD_KEYS		0x510
#define KEYS_IN_BLOCK		32
#define KEY_BLOCKS		32

#define STREAM_CODE		8
#define KIND_MASK		15

static uint64_t thread_isolate(struct unwind_upcall_context *ctx)
{
	uint64_t thread = (uintptr_t)__builtin_thread_pointer(), block;
	const struct v8 *v8 = v8_of(ctx);
	uint32_t key;

	if (!v8->isolate_key)
		return tls_word(ctx, &v8->isolate);
	key = peek(ctx, v8->isolate_key);
	if (key >= KEY_BLOCKS * KEYS_IN_BLOCK)
		return 0;
	block = peek(ctx, thread + THREAD_KEYS + key / KEYS_IN_BLOCK * WORD);
	return block ? peek(ctx, block + (key % KEYS_IN_BLOCK * 2 + 1) * WORD) : 0;
}

void v8_enter_isolate(struct unwind_upcall_context *ctx)
{
	struct v8_walk *walk = v8_walk_of(ctx);
	const struct v8 *v8 = v8_of(ctx);
	uint64_t isolate = thread_isolate(ctx), range, bounds[2], copy;

	walk->started = true;
	range = isolate ? peek(ctx, isolate + v8->code_range) : 0;
	if (!range || vunwind_read(ctx, bounds, range + V8_CODE_RANGE_BOUNDS, sizeof(bounds)))
		return;
	walk->code_range = (struct span) { bounds[0], bounds[0] + bounds[1] };
	copy = peek(ctx, isolate + v8->release.first_entry) - v8->first_offset;
	if (within(walk->code_range, copy))
		walk->copy = copy;
}

bool v8_find_builtin(struct unwind_upcall_context *ctx, uint64_t pc, struct v8_code *code)
{
	const struct v8 *v8 = v8_of(ctx);
	uint64_t base = within(v8->blob, pc) ? v8->blob.start : v8_walk_of(ctx)->copy;
	uint64_t size = v8->blob.end - v8->blob.start;
	uint32_t low = 0, high = v8->nr_builtins;

	if (!base || pc - base >= size)
		return false;
	while (high - low > 1) {
		uint32_t middle = (low + high) / 2;

		if (v8->builtins[middle].offset <= pc - base)
			low = middle;
		else
			high = middle;
	}
	*code = (struct v8_code) {
		.text.start = base + v8->builtins[low].offset,
		.text.end = base + (high < v8->nr_builtins ? v8->builtins[high].offset : size),
		.role = v8->builtins[low].role,
		.builtin = v8->builtins[low].id,
	};
	return true;
}

static enum v8_role role_of(const struct v8 *v8, int kind, uint32_t size)
{
	if (kind == v8->dbg.kind_baseline)
		return ROLE_BASELINE;
	if (kind == v8->dbg.kind_baseline + 1)
		return ROLE_MAGLEV;
	if (kind == v8->dbg.kind_baseline + 2)
		return ROLE_TURBOFAN;
	if (kind == v8->release.kind_builtin + 1)
		return ROLE_REGEXP;
	/* --interpreted-frames-native-stack copies the interpreter's entry for each function. */
	if (kind == v8->release.kind_builtin)
		return size > V8_CODE_ALIGNMENT ? ROLE_INTERPRETER : ROLE_TRAMPOLINE;
	return ROLE_WASM;
}

static bool load_code(struct unwind_upcall_context *ctx, uint64_t start, struct v8_code *code)
{
	const struct v8 *v8 = v8_of(ctx);
	uint64_t object = start - v8->dbg.code_header + V8_TAG;
	char fields[64];
	uint32_t size;

	if (v8->release.stream) {
		if (v8_type(ctx, &object) != v8->dbg.type_holder)
			return false;
		object = v8_field(ctx, object, STREAM_CODE);
	}
	if (!v8_load(ctx, object, v8->dbg.type_code, fields, sizeof(fields)))
		return false;
	size = int_at(fields, v8->release.code_size);
	*code = (struct v8_code) {
		.text = { start, start + size },
		.role = role_of(v8, int_at(fields, v8->release.code_flags) & KIND_MASK, size),
		.deopt = word_at(fields, v8->release.code_deopt),
		.positions = word_at(fields, v8->release.code_positions),
	};
	return true;
}

/* A map, or the address that the collector has moved the code to. */
static bool may_start_header(struct span code_range, uint64_t word)
{
	return (word % WORD == V8_TAG && word >> 32 && !(word >> 47)) || within(code_range, word);
}

/* All from the header up to the pc is one live object, so the nearest header is its own. */
static bool find_generated(struct unwind_upcall_context *ctx, uint64_t pc, struct v8_code *code)
{
	struct span range = v8_walk_of(ctx)->code_range;
	uint64_t header = v8_of(ctx)->dbg.code_header, readable = 0, word;

	for (uint64_t start = pc & -V8_CODE_ALIGNMENT;
	     pc - start < V8_MAX_CODE_SIZE && within(range, start - header);
	     start -= V8_CODE_ALIGNMENT) {
		uint64_t addr = start - header;

		if (addr / PAGE == readable)
			word = load_word(addr);
		else if (vunwind_read(ctx, &word, addr, sizeof(word)))
			return false;
		readable = addr / PAGE;
		if (may_start_header(range, word) && load_code(ctx, start, code))
			return pc <= code->text.end;
	}
	return false;
}

bool v8_find_code(struct unwind_upcall_context *ctx, uint64_t pc, struct v8_code *code)
{
	if (within(v8_of(ctx)->scanner, pc)) {
		*code = (struct v8_code) { .text = v8_of(ctx)->scanner, .role = ROLE_SCANNER };
		return true;
	}
	return v8_find_builtin(ctx, pc, code) || find_generated(ctx, pc, code);
}
