// SPDX-License-Identifier: GPL-2.0
/*
 * usage: print-walks FILE... <STACKS
 *
 * Maps each FILE as a loader would, and walks made-up stacks through them. Their code
 * never runs, so it can be another machine's.
 *
 * A line of input is a stack. Its words are "rN=VALUE" for one of the slot's registers,
 * and "sOFFSET=VALUE" for a word in memory; all else is zero. A value is "BASE:OFFSET".
 * Base 0 is zero, 1 the stack and 2 the first file. Offsets are in hexadecimal.
 *
 * A line of output has a result for each way to walk: cold, warm, careful, and by the
 * kernel's replay. A result is a reason, the status's flags, the count of misses and the
 * frames. Last come the callee-saved registers of the outermost frame. "|" parts them.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "process.h"
#include "unwind/cache.h"
#include "unwind/step.h"

#define rules_load(x, address, label)					\
	do {								\
		if (!(address))						\
			goto label;					\
		(x) = vunwind_load(address, sizeof(x));			\
	} while (0)
#include "../../kernel/events/upcall_rules.h"

#define STACK_SIZE	(1 << 20)
#define USER_MASK	((1ULL << 48) - 1)
#define MAX_BASES	8
#define MAX_WORDS	256
#define MAX_FRAMES	64

static u64 stack[STACK_SIZE / 8] __attribute__((aligned(4096)));
static u64 bases[MAX_BASES], *written[MAX_WORDS];
static int nr_bases, nr_written;

static void read_stack(char *line, u64 *regs)
{
	while (nr_written)
		*written[--nr_written] = 0;
	memset(regs, 0, VUNWIND_SLOT_REGS * sizeof(*regs));

	for (char *word = strtok(line, "\n "); word; word = strtok(NULL, "\n ")) {
		bool is_reg = *word == 'r';
		u64 place = strtoull(word + 1, &word, is_reg ? 10 : 16);
		u64 base = strtoull(word + 1, &word, 10), *to;

		if (place >= (is_reg ? VUNWIND_SLOT_REGS : STACK_SIZE) || base >= (u64)nr_bases ||
		    *word != ':' || nr_written == MAX_WORDS)
			errx(2, "bad input");
		to = is_reg ? &regs[place] : &stack[place / 8];
		*to = bases[base] + strtoull(word + 1, NULL, 16);
		if (!is_reg)
			written[nr_written++] = to;
	}
}

static void print_value(u64 value)
{
	int best = 0;

	for (int i = 1; i < nr_bases; i++)
		if (value - bases[i] < value - bases[best])
			best = i;
	printf(" %d:%llx", best, value - bases[best]);
}

static void print_result(int reason, u32 flags, u32 misses, const u64 *frames, u64 nr)
{
	printf("%d %u %u", reason, flags, misses);
	while (nr--)
		print_value(*frames++);
	putchar('|');
}

static void print_slot(const struct vunwind_slot *slot)
{
	print_result(UNWIND_UPCALL_MISC_REASON(slot->status), vunwind_status_flags(slot->status),
		     slot->misses, slot->frames, slot->nr);
}

static void replay(struct vunwind_slot *slot)
{
	const struct vunwind_scope scope = {
		.parts		= vunwind_parts_of((u64)vunwind_cache_of(slot), slot->cache_size),
		.stack_start	= bases[1] + RULES_REACH,
		.stack_end	= bases[1] + STACK_SIZE,
		.user_mask	= USER_MASK,
	};
	u64 frames[MAX_FRAMES] = {};
	struct rules_frame frame = {
		.pc	= slot->regs[VUNWIND_PC],
		.sp	= slot->regs[VUNWIND_SP],
		.fp	= slot->regs[VUNWIND_FP],
		.lr	= slot->regs[VUNWIND_RA],
		.out	= frames,
	};

	if (rules_walk(&scope, &frame, frames + MAX_FRAMES - 1, RULES_UNFILED_CALLS) != RULES_ROOT)
		print_result(UNWIND_UPCALL_UNKNOWN, 0, 0, frames, 0);
	else
		print_result(UNWIND_UPCALL_ROOT,
			     vunwind_status_flags(frame.derived ? UNWIND_UPCALL_MISC_DERIVED : 0),
			     0, frames, frame.out - frames + 1);
}

/* A careful walk has just been made, so most of the saves come from packed rules. */
static void print_registers(void *arg)
{
	struct vunwind_walk walk = { .slot = arg, .careful = true, .budget = VUNWIND_BUDGET };
	struct vunwind_frame frame = { .valid = VUNWIND_ALL_REGS, .exact = true }, caller;
	u64 cfa;

	vunwind_cache_open(&walk, walk.slot->cache_size);
	memcpy(frame.regs, walk.slot->regs, sizeof(frame.regs));
	for (int i = 0; i < MAX_FRAMES; i++, frame = caller) {
		caller = frame;
		if (vunwind_step(&walk, &caller, &cfa) || vunwind_check_return(&walk, &caller))
			break;
	}
	for (unsigned int reg = 0; reg < VUNWIND_NR_REGS; reg++)
		if (VUNWIND_CALLEE_SAVED & VUNWIND_REG(reg))
			print_value(vunwind_frame_has(&frame, reg) ? frame.regs[reg] : 0);
}

int main(int argc, char **argv)
{
	struct vunwind_slot *cold, *warm;
	char *line = NULL;
	size_t size;

	if (argc < 2 || argc >= MAX_BASES)
		errx(2, "usage: print-walks FILE... <STACKS");
	bases[1] = (u64)stack;
	for (nr_bases = 2; nr_bases <= argc; nr_bases++)
		bases[nr_bases] = process_load(argv[nr_bases - 1]);
	cold = process_slot(VUNWIND_DEFAULT_CACHE);
	warm = process_slot(VUNWIND_DEFAULT_CACHE);

	while (getline(&line, &size, stdin) > 0) {
		read_stack(line, cold->regs);
		memcpy(warm->regs, cold->regs, sizeof(warm->regs));

		cold->generation++;
		process_walk(cold);
		print_slot(cold);
		process_walk(warm);
		process_walk(warm);
		print_slot(warm);
		process_walk_carefully(warm);
		print_slot(warm);
		replay(warm);
		vunwind_try(warm, print_registers, warm);
		putchar('\n');
	}
	return 0;
}
