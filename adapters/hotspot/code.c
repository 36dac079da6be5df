// SPDX-License-Identifier: MIT
/*
 * Looking things up in the code cache, from the callback. Other threads are
 * changing it, and @pc may be a guess, so every answer is checked.
 */
#include "frame.h"

/* In a heap's segment map. Any other value is how far back to look next. */
#define SEGMENT_FIRST		0
#define SEGMENT_FREE		0xff

static struct span committed(const struct hotspot *vm, uint64_t space)
{
	return (struct span) {
		.start	= load_word(space + vm->VirtualSpace_low),
		.end	= load_word(space + vm->VirtualSpace_high),
	};
}

/* The HeapBlock that holds @pc, or 0. */
static uint64_t find_block(const struct hotspot *vm, uint64_t heap, struct span memory, uint64_t pc)
{
	struct span map = committed(vm, heap + vm->CodeHeap_segmap);
	int shift = load_int(heap + vm->CodeHeap_log2_segment_size);
	uint64_t segment = (pc - memory.start) >> shift;

	while (within(map, map.start + segment)) {
		uint8_t back = *(const volatile uint8_t *)(map.start + segment);

		if (back == SEGMENT_FIRST)
			return memory.start + (segment << shift);
		if (back == SEGMENT_FREE)
			break;
		segment -= back;
	}
	return 0;
}

static bool read_blob(const struct hotspot *vm, struct blob *blob, struct span memory,
		      uint64_t block)
{
	int32_t frame_words;

	blob->extent.start = block + vm->HeapBlock_sizeof;
	if (!block || blob->extent.start + vm->nmethod_sizeof > memory.end ||
	    !*(const volatile uint8_t *)(block + vm->HeapBlock_used))
		return false;

	blob->extent.end = blob_part(blob, vm->CodeBlob_size);
	blob->code = vm->version < 25 ? blob_word(blob, vm->CodeBlob_code_begin) :
					blob_part(blob, vm->CodeBlob_code_offset);
	blob->compiled = (uint16_t)blob_int(blob, vm->CodeBlob_header_size) == vm->nmethod_sizeof;
	frame_words = blob_int(blob, vm->CodeBlob_frame_size);
	blob->frame_size = frame_words > 0 ? frame_words * WORD : 0;
	return blob->extent.end <= memory.end && within(blob->extent, blob->code);
}

bool jvm_find_blob(const struct hotspot *vm, struct blob *blob, uint64_t pc)
{
	for (int i = 0; i < vm->nr_heaps; i++) {
		uint64_t heap = vm->heaps[i];
		struct span memory = committed(vm, heap + vm->CodeHeap_memory);

		if (within(memory, pc))
			return read_blob(vm, blob, memory, find_block(vm, heap, memory, pc)) &&
			       pc >= blob->code && pc < blob->extent.end;
	}
	return false;
}

bool jvm_blob_is(struct unwind_upcall_context *ctx, const struct blob *blob, const char *prefix)
{
	size_t len = strlen(prefix);
	char name[32];

	return !blob->compiled && len <= sizeof(name) &&
	       !vunwind_read(ctx, name, blob_word(blob, vm_of(ctx)->CodeBlob_name), len) &&
	       same_bytes(name, prefix, len);
}

bool jvm_blob_mentions(struct unwind_upcall_context *ctx, const struct blob *blob, const char *word)
{
	size_t len = strlen(word);
	char name[32];

	if (blob->compiled ||
	    vunwind_read(ctx, name, blob_word(blob, vm_of(ctx)->CodeBlob_name), sizeof(name)))
		return false;
	for (size_t at = 0; at + len <= sizeof(name) && name[at]; at++) {
		if (same_bytes(name + at, word, len))
			return true;
	}
	return false;
}

bool jvm_is_entry_barrier(struct unwind_upcall_context *ctx, uint64_t pc)
{
	/* push -1; push rbp; mov rbp, rsp */
	static const char start[] = "\x68\xff\xff\xff\xff\x55\x48\x8b\xec";
	char code[sizeof(start) - 1];

	return within(vm_of(ctx)->code_cache, pc) && !vunwind_read(ctx, code, pc, sizeof(code)) &&
	       same_bytes(code, start, sizeof(code));
}

uint64_t jvm_call_target(struct unwind_upcall_context *ctx, uint64_t ret)
{
	char before[13];

	if (!within(vm_of(ctx)->code_cache, ret) ||
	    vunwind_read(ctx, before, ret - sizeof(before), sizeof(before)))
		return 0;
	/* mov r10, TARGET; call r10 */
	if (same_bytes(before, "\x49\xba", 2) && same_bytes(before + 10, "\x41\xff\xd2", 3))
		return word_at(before, 2);
	/* lea r10, [rip + OFFSET]; call r10 */
	if (same_bytes(before + 3, "\x4c\x8d\x15", 3) && same_bytes(before + 10, "\x41\xff\xd2", 3))
		return ret - 3 + int_at(before, 6);
	return before[8] == '\xe8' ? ret + int_at(before, 9) : 0;
}
