// SPDX-License-Identifier: GPL-2.0
/*
 * The input is an ELF file, mapped whole and executable. Its last bytes also
 * say where the mapping is split and what is on the stack. Whole walks run over
 * it, so this covers discovery, the cache and guessing too: cold, warm, and
 * with every register tracked.
 */
#include "fuzz.h"

#define CONTROL		32
#define CODE		(VUNWIND_MAP_READ | VUNWIND_MAP_EXEC | VUNWIND_MAP_OBJECT)

static void map_file(u64 start, u64 size, u64 split)
{
	struct vunwind_map map = {
		.start = start, .end = start + split, .flags = CODE,
		.header = start, .header_end = start + split,
	};

	fuzz_map(&map);
	map.start += split;
	map.offset = split;
	map.end = start + size;
	fuzz_map(&map);
}

static void walk(struct vunwind_slot *slot, void (*entry)(struct vunwind_slot *))
{
	slot->nr = 0;
	slot->status = 0;
	entry(slot);
	fuzz_assert(slot->nr >= 1 && slot->nr <= slot->max_frames);
	fuzz_assert(UNWIND_UPCALL_MISC_REASON(slot->status) >= UNWIND_UPCALL_ROOT &&
		    UNWIND_UPCALL_MISC_REASON(slot->status) <= UNWIND_UPCALL_NO_REGISTER);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct vunwind_slot *slot = fuzz_begin();
	u64 start = (u64)data, control = start + size - CONTROL, split;
	unsigned int i;

	if (size < CONTROL)
		return 0;
	split = vunwind_u16(control);
	map_file(start, size, split && split < size ? split : size);

	for (i = 0; i < FUZZ_STACK_WORDS; i++) {
		u64 word = vunwind_u16(control + 4 + 2ULL * (i % 14));

		if (word & 0x8000)
			fuzz_stack[i] = (u64)&fuzz_stack[(i + word) % FUZZ_STACK_WORDS];
		else
			fuzz_stack[i] = start + word % size;
	}
	slot->regs[VUNWIND_PC] = start + vunwind_u16(control + 2) % size;

	walk(slot, vunwind_main);
	walk(slot, vunwind_main);
	walk(slot, vunwind_restart);
	return 0;
}
