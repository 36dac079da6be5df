// SPDX-License-Identifier: GPL-2.0
/* See fuzz.h. */
#include <errno.h>
#include <setjmp.h>

#include "fuzz.h"
#include "unwind/apply.h"
#include "unwind/packed.h"

#define MAX_MAPS	8

const char vunwind_markers[UNWIND_UPCALL_MAX_REASONS * VUNWIND_MARKER_SIZE];
u64 *fuzz_stack;

static struct vunwind_slot *slot;
static struct vunwind_map maps[MAX_MAPS];
static unsigned int nr_maps;
static sigjmp_buf *innermost;
static int abandoned_for;

long vunwind_service(unsigned long service, u64 operand)
{
	unsigned int i;

	if (service == VUNWIND_SERVICE_SAVE_FPU)
		return 0;
	/* Pieces of a file follow each other, so the one above is the one at. */
	if (service == VUNWIND_SERVICE_BELOW)
		operand--;
	for (i = 0; service != VUNWIND_SERVICE_URETPROBE && i < nr_maps; i++) {
		if (operand >= maps[i].start && operand < maps[i].end) {
			slot->map = maps[i];
			return 0;
		}
	}
	return -ENOENT;
}

int vunwind_try(struct vunwind_slot *unused, void (*fn)(void *), void *arg)
{
	sigjmp_buf here, *outer = innermost;

	if (sigsetjmp(here, 0)) {
		innermost = outer;
		return abandoned_for;
	}
	innermost = &here;
	fn(arg);
	innermost = outer;
	return 0;
}

void fuzz_abandon(int cause)
{
	abandoned_for = cause;
	siglongjmp(*innermost, 1);
}

int vunwind_call(struct unwind_upcall_context *ctx, u64 callback)
{
	return ((int (*)(struct unwind_upcall_context *))callback)(ctx);
}

void fuzz_map(const struct vunwind_map *map)
{
	fuzz_assert(nr_maps < MAX_MAPS);
	maps[nr_maps++] = *map;
}

struct vunwind_slot *fuzz_begin(void)
{
	struct vunwind_map stack = { .flags = VUNWIND_MAP_READ };
	unsigned int i;

	if (!slot) {
		slot = calloc(1, VUNWIND_SLOT_SIZE + VUNWIND_DEFAULT_CACHE);
		fuzz_stack = calloc(FUZZ_STACK_WORDS, sizeof(*fuzz_stack));
		fuzz_assert(slot && fuzz_stack);
	}
	stack.start = (u64)fuzz_stack;
	stack.end = (u64)(fuzz_stack + FUZZ_STACK_WORDS);
	nr_maps = 0;
	fuzz_map(&stack);

	slot->generation++;
	slot->start_stack = stack.end - 16;
	slot->cache_size = VUNWIND_DEFAULT_CACHE;
	slot->max_frames = 16;
	/* Among the registers that no frame has may be a mask. */
	__builtin_memset(slot->regs, 0xff, sizeof(slot->regs));
	for (i = 0; i < VUNWIND_NR_REGS; i++)
		slot->regs[i] = (u64)&fuzz_stack[32 + (i == VUNWIND_SP ? 0 : i)];
	return slot;
}

void fuzz_use_row(const struct vunwind_row *row, u64 pc)
{
	struct vunwind_walk walk = { .slot = slot, .cache = vunwind_cache_of(slot) };
	struct vunwind_frame frame = { .valid = VUNWIND_ALL_REGS, .exact = true };
	union vunwind_packed_rule rule = vunwind_pack(row);
	u64 sp = slot->regs[VUNWIND_SP], cfa;

	fuzz_assert(row->start <= pc && pc < row->end);
	fuzz_assert(!(row->ruled & ~VUNWIND_ALL_REGS) &&
		    (VUNWIND_HAS_LINK || (row->ruled & VUNWIND_REG(VUNWIND_RA))));

	__builtin_memcpy(frame.regs, slot->regs, sizeof(frame.regs));
	if (!vunwind_apply(&walk, &frame, row, &cfa) && rule.kind == VUNWIND_KIND_SP)
		fuzz_assert(frame.regs[VUNWIND_SP] ==
			    sp + vunwind_rule_locals(rule) + 8 + vunwind_rule_above(rule));
}
