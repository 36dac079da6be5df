// SPDX-License-Identifier: MIT
/*
 * Emits frames, in the callback, from the memo where it can. CPython soon gives a
 * freed code object's address to another, so no key rests on an address alone.
 *
 * The first key is the frame's instruction and a version: the serial number that
 * CPython gives a code object or, in 3.11, a function that is called often. Children
 * of fork go on counting from the same number, so each process adds its own salt.
 *
 * The second key is a hash of all that decides the name and the line. It serves
 * what has no version, and what another process has met before.
 */
#include "../core/memo.h"
#include "python.h"

#define SEED			0xa0761d6478bd642fULL
#define NO_HASH			(~0ULL)
/* A version takes the lower half of a salted word. */
#define SALT_SHIFT		32
#define BATCH_SIZE		64

/**
 * struct frame - what is loaded only once of a _PyInterpreterFrame
 * @addr: where it is
 * @versioned: the object that has its version
 * @instruction: the address of its instruction
 */
struct frame {
	uint64_t addr;
	uint64_t versioned;
	uint64_t instruction;
};

/**
 * struct batch - frames that are yet to be emitted
 * @salt: for first keys, or 0
 * @versioned: the last frame had a first key, so the next is likely to
 * @next: the end of @addresses so far
 * @addresses: theirs
 */
struct batch {
	uint64_t salt;
	bool versioned;
	uint64_t *next;
	uint64_t addresses[BATCH_SIZE];
};

static int flush(struct python_reader *reader, struct batch *batch)
{
	size_t nr = batch->next - batch->addresses;

	batch->next = batch->addresses;
	return emit_many(reader->ctx, batch->addresses, nr);
}

uint64_t python_new_salt(const struct python *python)
{
	uint64_t *tickets = &memo_of(python->settings.names)->tickets;
	uint64_t ticket = __atomic_add_fetch(tickets, 1, __ATOMIC_RELAXED);

	/* An odd factor keeps tickets apart, and spreads them over the bits. */
	return ticket >> SALT_SHIFT ? 0 : ticket * 0x9e3779b1 << SALT_SHIFT;
}

/* Half the work of two memo_mix(). @hash must look random, so that neither factor is small. */
static inline uint64_t mix_pair(uint64_t hash, uint64_t one, uint64_t other)
{
	unsigned __int128 product = (unsigned __int128)(hash ^ one) * (other ^ 0xd6e8feb86659fd93);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The salt has the upper bits of one factor, and an address is never small. */
static inline uint64_t first_key_of(uint64_t salt, uint64_t version, uint64_t instruction)
{
	unsigned __int128 product = (unsigned __int128)(salt ^ version) * instruction;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Apart, so that it has the registers to itself. */
static __attribute__((noinline)) uint64_t sum_data(uint64_t data, uint64_t last)
{
	uint64_t sum = SEED;

	for (; data < last; data += 2 * WORD)
		sum = mix_pair(sum, load_word(data), load_word(data + WORD));
	return mix_pair(sum, load_word(last), load_word(last + WORD));
}

/* Data follows its object's header, so a short one may be taken with the bytes before it. */
static inline bool hash_data(struct python_reader *reader, uint64_t *hash, uint64_t data,
			     uint64_t size)
{
	if (!can_load_any(reader->ctx, &reader->objects, data - 2 * WORD, size + 2 * WORD))
		return false;
	*hash = sum_data(data, data + size - 2 * WORD);
	return true;
}

static __attribute__((noinline)) bool hash_any_string(struct python_reader *reader, uint64_t *hash,
						      uint64_t string)
{
	struct python_text text;

	if (!python_text(reader, &text, string))
		return false;
	if (text.length > VUNWIND_NAME_MAX)
		text.length = VUNWIND_NAME_MAX + 1;
	return hash_data(reader, hash, text.data, text.length * text.width);
}

/* CPython keeps a hash of its own in most names, and in the tables that it has just compiled. */
static inline bool hash_string(struct python_reader *reader, uint64_t *hash, uint64_t string)
{
	const struct python_layout *layout = &reader->python->layout;
	uint64_t length;

	if (!can_load_object(reader, string, layout->ascii_size))
		return false;
	*hash = load_word(string + layout->object_hash);
	length = load_word(string + layout->object_size);
	if (*hash == NO_HASH &&
	    !(string_state(layout, string) == STATE_PLAIN && length <= VUNWIND_NAME_MAX ?
	      hash_data(reader, hash, string + layout->ascii_size, length) :
	      hash_any_string(reader, hash, string)))
		return false;
	/* Two strings can have the same bytes, and differ in the width of their characters. */
	*hash += length;
	return true;
}

static inline bool hash_table(struct python_reader *reader, uint64_t *hash, uint64_t table)
{
	const struct python_layout *layout = &reader->python->layout;
	uint64_t size;

	if (!can_load_object(reader, table, layout->bytes_data))
		return false;
	*hash = load_word(table + layout->object_hash);
	size = load_word(table + layout->object_size);
	if (*hash == NO_HASH && size <= PYTHON_MAX_TABLE &&
	    !hash_data(reader, hash, table + layout->bytes_data, size))
		return false;
	*hash += size;
	return true;
}

static bool hash_place(struct python_reader *reader, uint64_t *key,
		       const struct python_place *place)
{
	const struct python_layout *layout = &reader->python->layout;
	uint64_t filename = load_word(place->code + layout->code_filename);
	uint64_t first = (uint32_t)load_int(place->code + layout->code_first_line), name, table;

	if (filename != reader->filename || !filename) {
		if (!hash_string(reader, &reader->filename_hash, filename))
			return false;
		reader->filename = filename;
	}
	/* The table is the likelier to be in the window that has the code. */
	if (!hash_table(reader, &table, load_word(place->code + layout->code_lines)) ||
	    !hash_string(reader, &name, load_word(place->code + layout->code_qualname)))
		return false;
	*key = mix_pair(mix_pair(SEED, name, reader->filename_hash), table,
			first << 32 | (uint32_t)place->index);
	return true;
}

/* In a free-threaded build, each thread runs a copy of its own. */
static uint64_t bytecode_of(struct python_reader *reader, uint64_t frame, uint64_t code)
{
	const struct python_layout *layout = &reader->python->layout;
	int64_t index = layout->code_tlbc ? load_int(frame + layout->frame_tlbc) : 0;

	if (!index)
		return code + layout->code_size;
	return peek(reader->ctx, load_word(code + layout->code_tlbc) + TLBC_ENTRIES + index * WORD);
}

/*
 * A stand-in runs while its thread may wake and free the code object, so the key is
 * made again. The first key needs no such care: it would never be looked for.
 */
static __attribute__((noinline)) bool learn(struct python_reader *reader, uint64_t key,
					    struct python_place place, uint64_t *address)
{
	uint64_t again;

	reader->filename = 0;
	if (!python_intern(reader, &place, address) || !hash_place(reader, &again, &place) ||
	    again != key)
		return false;
	memo_keep(reader->python->settings.names, key, *address);
	return true;
}

/* Finds the frame by its second key, and keeps it under @first_key unless that is 0. */
static inline bool find_by_content(struct python_reader *reader, const struct frame *frame,
				   uint64_t first_key, uint64_t *address)
{
	const struct python *python = reader->python;
	const struct python_layout *layout = &python->layout;
	struct python_place place = { .code = frame->versioned };
	uint64_t key, length, bytecode;

	if (layout->frame_versioned != layout->frame_code)
		place.code = load_word(frame->addr + layout->frame_code);
	if (!can_load_object(reader, place.code, layout->code_size) ||
	    load_word(place.code + layout->object_type) != python->code_type)
		return false;

	length = load_word(place.code + layout->object_size);
	bytecode = bytecode_of(reader, frame->addr, place.code);
	place.index = (int64_t)(frame->instruction - bytecode) >> 1;
	/* It is being moved to another thread's copy. */
	if (unlikely((uint64_t)place.index + 1 > length)) {
		place.index = (int64_t)length;
		first_key = 0;
		mark_guessed(reader->ctx);
	}

	if (!hash_place(reader, &key, &place))
		return false;
	*address = memo_find(python->settings.names, key);
	if (!*address && !learn(reader, key, place, address))
		return false;
	if (first_key)
		memo_keep(python->settings.names, first_key, *address);
	return true;
}

static inline struct frame load_frame(const struct python_layout *layout, uint64_t addr)
{
	return (struct frame) {
		.addr		= addr,
		.versioned	= load_word(addr + layout->frame_versioned) & ~REFERENCE_TAGS,
		.instruction	= load_word(addr + layout->frame_instruction),
	};
}

static inline uint64_t version_of(const struct python_layout *layout, const struct frame *frame)
{
	return (uint32_t)load_int(frame->versioned + layout->version);
}

/* Any one frame, by any means. */
static inline enum run_outcome take_frame(struct python_reader *reader, struct batch *batch,
					  uint64_t addr)
{
	const struct python *python = reader->python;
	const struct python_layout *layout = &python->layout;
	uint64_t version, key = 0, address = 0;
	struct frame frame;

	if (!can_load(reader->ctx, &reader->frames, addr, layout->frame_owner + 1))
		return RUN_BROKEN;
	/* The frame that checks the result of an inlined __init__ is in no traceback either. */
	if (load_byte(addr + layout->frame_owner) >= FIRST_SHIM_OWNER ||
	    (load_word(addr + layout->frame_function) & ~REFERENCE_TAGS) == python->none)
		return RUN_WHOLE;

	frame = load_frame(layout, addr);
	if (!can_load_object(reader, frame.versioned, layout->version + sizeof(uint32_t)))
		return RUN_BROKEN;
	version = version_of(layout, &frame);
	batch->versioned = version && batch->salt;
	if (batch->versioned) {
		key = first_key_of(batch->salt, version, frame.instruction);
		address = memo_find(python->settings.names, key);
	}
	if (!address && !find_by_content(reader, &frame, key, &address))
		return RUN_BROKEN;
	if (likely(address)) {
		*batch->next++ = address;
		return RUN_WHOLE;
	}
	return flush(reader, batch) || vunwind_emit_interned(reader->ctx, 0) ? RUN_NO_ROOM :
									      RUN_WHOLE;
}

/*
 * Most of a warm sample: takes frames by their first key while that needs no call.
 * Returns the frame at which it stops, and leaves room for that.
 */
static __attribute__((noinline)) uint64_t take_known(const struct python_reader *reader,
						     struct batch *batch, uint64_t addr,
						     uint64_t stop)
{
	const struct python_layout *layout = &reader->python->layout;
	const uint64_t *last = batch->addresses + BATCH_SIZE - 1, salt = batch->salt;
	const struct window *frames = &reader->frames, *objects = &reader->objects;
	struct memo *memo = memo_of(reader->python->settings.names);
	/* The loop works with offsets into the windows, which are quicker to check. */
	const uint64_t versioned = frames->start + layout->frame_versioned;
	const uint64_t instruction = frames->start + layout->frame_instruction;
	const uint64_t previous = frames->start + layout->frame_previous;
	const uint64_t version = objects->start + layout->version;
	uint64_t *next = batch->next, at = addr - frames->start;

	/* A shim has no key, so it needs no test of its own. */
	for (stop -= frames->start; at != stop && next < last && at < frames->room;
	     at = load_word(previous + at) - frames->start) {
		uint64_t object = (load_word(versioned + at) & ~REFERENCE_TAGS) - objects->start;
		uint64_t address;

		if (unlikely(object >= objects->room))
			break;
		address = memo_find_in(memo, first_key_of(salt, (uint32_t)load_int(version + object),
							  load_word(instruction + at)));
		if (unlikely(!address))
			break;
		*next++ = address;
	}
	batch->next = next;
	return frames->start + at;
}

/* Puts the windows where the first frame needs them, if it is a frame. */
static inline bool aim_at(struct python_reader *reader, uint64_t addr)
{
	const struct python_layout *layout = &reader->python->layout;

	return can_load(reader->ctx, &reader->frames, addr, layout->frame_owner + 1) &&
	       can_load_object(reader, load_frame(layout, addr).versioned, 1);
}

__attribute__((flatten)) enum run_outcome
python_emit_frames(struct python_reader *reader, uint64_t addr, uint64_t stop, uint64_t salt)
{
	enum run_outcome outcome = RUN_WHOLE;
	struct batch batch;

	batch.salt = salt;
	batch.versioned = false;
	batch.next = batch.addresses;
	if (salt && addr != stop && aim_at(reader, addr))
		addr = take_known(reader, &batch, addr, stop);
	for (int left = PYTHON_MAX_FRAMES; addr != stop; left--) {
		if (batch.next == batch.addresses + BATCH_SIZE && flush(reader, &batch))
			return RUN_NO_ROOM;
		outcome = left ? take_frame(reader, &batch, addr) : RUN_BROKEN;
		if (outcome != RUN_WHOLE)
			break;
		addr = load_word(addr + reader->python->layout.frame_previous);
		if (batch.versioned)
			addr = take_known(reader, &batch, addr, stop);
	}
	return flush(reader, &batch) ? RUN_NO_ROOM : outcome;
}
