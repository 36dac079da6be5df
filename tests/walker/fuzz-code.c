// SPDX-License-Identifier: GPL-2.0
/*
 * The input is machine code, which starts with a few bytes that choose a frame in it and
 * fill the stack. Each of its last bytes is decoded, and a row is derived for that frame.
 */
#include "fuzz.h"
#include "unwind/cache.h"
#include "unwind/derive.h"
#include "unwind/go.h"
#include "unwind/insn.h"
#include "unwind/step.h"

#define CONTROL		8
#define MAX_DECODED	64
#define MAX_LENGTH	15
/* The last search may finish after the budget has run out. */
#define OVERDRAFT	(VUNWIND_BUDGET / 2)

static void check_decoder(const struct vunwind_range *text)
{
	struct vunwind_insn insn;
	u64 pc;

	for (pc = text->end - vunwind_min(MAX_DECODED, text->end - text->start) - 1;
	     pc <= text->end; pc++) {
		vunwind_decode(text, pc, &insn);
		fuzz_assert(insn.next > pc && insn.next - pc <= MAX_LENGTH);
		fuzz_assert(insn.flow == VUNWIND_FLOW_STOP ||
			    (pc >= text->start && insn.next <= text->end));
		fuzz_assert(!(insn.clobbers & (~VUNWIND_ALL_REGS | VUNWIND_SP_PC)));
		fuzz_assert(insn.sp_base <= VUNWIND_NO_REG && insn.reg <= VUNWIND_NO_REG &&
			    insn.base < VUNWIND_NO_REG);
		fuzz_assert(insn.reg != VUNWIND_NO_REG || insn.move == VUNWIND_MOVE_STORE);
		fuzz_assert(!VUNWIND_MOVES_PAIRS ||
			    insn.pair <= VUNWIND_NO_REG + (insn.move == VUNWIND_MOVE_STORE));
	}
}

static void check_derivation(struct vunwind_slot *slot, u64 pc, bool exact)
{
	struct vunwind_walk walk = { .slot = slot, .budget = VUNWIND_BUDGET };
	struct vunwind_frame frame = { .valid = VUNWIND_ALL_REGS, .exact = exact };
	const struct vunwind_code *code;
	struct vunwind_row row;

	vunwind_cache_open(&walk, slot->cache_size);
	vunwind_maps_reset(&walk);
	__builtin_memcpy(frame.regs, slot->regs, sizeof(frame.regs));
	frame.regs[VUNWIND_PC] = pc;
	if (vunwind_derive(&walk, &frame, false, &row) >= VUNWIND_DERIVE_UNCALLED &&
	    row.start != row.end)
		fuzz_use_row(&row, vunwind_frame_address(&frame));
	fuzz_assert(walk.budget >= -OVERDRAFT);

	code = vunwind_code_at(&walk, pc);
	if (code)
		vunwind_go_switch(&walk, code, &frame);

	/* A step tries the stubs and the guesses too. */
	vunwind_cache_reset(&walk);
	walk.budget = VUNWIND_BUDGET;
	vunwind_step(&walk, &frame, &pc);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct vunwind_map map = { .start = (u64)data, .end = (u64)data + size };
	struct vunwind_slot *slot = fuzz_begin();
	unsigned int i;

	if (size < CONTROL)
		return 0;
	map.flags = VUNWIND_MAP_READ | VUNWIND_MAP_EXEC | (data[0] & 6 ? VUNWIND_MAP_OBJECT : 0);
	fuzz_map(&map);
	for (i = 0; i < FUZZ_STACK_WORDS; i++)
		fuzz_stack[i] = data[1] >> i % 8 & 1 ? (u64)&fuzz_stack[i * 7 % FUZZ_STACK_WORDS] :
				map.start + vunwind_u16(map.start + 4 + i % 2 * 2ULL) % size;

	check_decoder(&(struct vunwind_range){ map.start, map.end });
	check_derivation(slot, map.start + vunwind_u16(map.start + 2) % size, data[0] & 1);
	return 0;
}
