// SPDX-License-Identifier: MIT
/*
 * Looking things up in the code cache, from the callback. Other threads are
 * changing it, and @pc may be a guess, so every answer is checked.
 */
#include "hotspot.h"

/* In a heap's segment map. Any other value is how far back to look next. */
#define SEGMENT_FIRST		0
#define SEGMENT_FREE		0xff

static struct span committed(uint64_t space)
{
	return (struct span) {
		.start	= load_word(space + vm.VirtualSpace_low),
		.end	= load_word(space + vm.VirtualSpace_high),
	};
}

/* The HeapBlock that holds @pc, or 0. */
static uint64_t find_block(uint64_t heap, struct span memory, uint64_t pc)
{
	struct span map = committed(heap + vm.CodeHeap_segmap);
	int shift = load_int(heap + vm.CodeHeap_log2_segment_size);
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

static bool read_blob(struct blob *blob, struct span memory, uint64_t block)
{
	int32_t frame_words;

	blob->extent.start = block + vm.HeapBlock_sizeof;
	if (!block || blob->extent.start + vm.nmethod_sizeof > memory.end ||
	    !*(const volatile uint8_t *)(block + vm.HeapBlock_used))
		return false;

	blob->extent.end = blob->extent.start + (uint32_t)blob_int(blob, vm.CodeBlob_size);
	blob->code = blob_word(blob, vm.CodeBlob_code_begin);
	blob->compiled = blob_int(blob, vm.CodeBlob_header_size) == (int32_t)vm.nmethod_sizeof;
	frame_words = blob_int(blob, vm.CodeBlob_frame_size);
	blob->frame_size = frame_words > 0 ? frame_words * WORD : 0;
	return blob->extent.end <= memory.end && within(blob->extent, blob->code);
}

bool find_blob(struct blob *blob, uint64_t pc)
{
	for (int i = 0; i < vm.nr_heaps; i++) {
		struct span memory = committed(vm.heaps[i] + vm.CodeHeap_memory);

		if (within(memory, pc))
			return read_blob(blob, memory, find_block(vm.heaps[i], memory, pc)) &&
			       pc >= blob->code && pc < blob->extent.end;
	}
	return false;
}

bool code_is(struct span code, uint64_t addr, const char *bytes, size_t len)
{
	return within(code, addr) && len <= code.end - addr &&
	       same_bytes((const char *)addr, bytes, len);
}

uint64_t find_descriptor(const struct blob *blob, uint64_t pc)
{
	uint32_t begin = blob_int(blob, vm.nmethod_scopes_pcs_offset);
	uint32_t end = blob_int(blob, vm.nmethod_dependencies_offset);
	uint64_t table = blob->extent.start + begin;
	uint64_t count, first = 0, limit;

	if (begin > end || end > blob->extent.end - blob->extent.start || !within(blob->extent, pc))
		return 0;
	count = (end - begin) / vm.PcDesc_sizeof;
	for (limit = count; first < limit;) {
		uint64_t middle = first + (limit - first) / 2;

		if (load_int(table + middle * vm.PcDesc_sizeof + vm.PcDesc_pc_offset) <
		    (int64_t)(pc - blob->code))
			first = middle + 1;
		else
			limit = middle;
	}
	return first < count ? table + first * vm.PcDesc_sizeof : 0;
}

bool has_descriptor(const struct blob *blob, uint64_t pc)
{
	uint64_t descriptor = find_descriptor(blob, pc);

	return descriptor && blob->code + load_int(descriptor + vm.PcDesc_pc_offset) == pc;
}

bool blob_is(struct unwind_upcall_context *ctx, const struct blob *blob, const char *prefix)
{
	char name[16];

	if (blob->compiled ||
	    vunwind_read(ctx, name, blob_word(blob, vm.CodeBlob_name), sizeof(name)))
		return false;
	for (size_t i = 0; prefix[i]; i++) {
		if (i == sizeof(name) || name[i] != prefix[i])
			return false;
	}
	return true;
}

uint64_t original_pc(struct unwind_upcall_context *ctx, const struct blob *blob,
		     const struct frame *frame)
{
	if (frame->pc != blob_word(blob, vm.CompiledMethod_deopt_handler_begin) &&
	    frame->pc != blob_word(blob, vm.CompiledMethod_deopt_mh_handler_begin))
		return frame->pc;
	return peek(ctx, frame->sp + blob_int(blob, vm.nmethod_orig_pc_offset));
}
