// SPDX-License-Identifier: GPL-2.0
/*
 * Whole walks of this process: limits, signals, bad stacks and a bad cache. A
 * walker reads other frames and may load from anywhere, so ASan is no use here.
 */
#include <execinfo.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "lib/tap.h"
#include "process.h"
#include "shapes.h"
#include "unwind/map.h"

#define DEPTH		40
#define PAGE		4096UL
#define UNTOUCHED	0x5a5a5a5a5a5a5a5aULL

static struct vunwind_slot *slot;
static void (*at_bottom)(void);

static long descend(long n)
{
	static long (*const shapes[])(shape_fn, long) = {
		shape_variable, shape_aligned, shape_tail,
	};

	if (n <= 0) {
		at_bottom();
		return 0;
	}
	return shapes[n % 3](descend, n - 2) + 1;
}

static void run_deep(void (*fn)(void))
{
	at_bottom = fn;
	descend(DEPTH);
}

/* Walks cold, warm and carefully, and compares with backtrace(). */
static noinline void compare_with_libgcc(void)
{
	void *theirs[4 * DEPTH];
	int count = backtrace(theirs, ARRAY_SIZE(theirs)), round, i;

	process_refresh();
	process_capture(slot);
	for (round = 0; round < 3; round++) {
		CHECK_EQ(round < 2 ? process_walk(slot) : process_walk_carefully(slot), UNWIND_UPCALL_ROOT);
		CHECK(!(slot->status & UNWIND_UPCALL_MISC_GUESSED));
		CHECK_EQ(slot->nr, count);
		for (i = 1; i < count; i++)
			CHECK((u64)theirs[i] - slot->frames[i] <= 1);
	}
}

static void every_cache_size_gives_the_same_stack(void)
{
	static const u32 sizes[] = {
		UNWIND_UPCALL_MIN_CACHE, 124 << 10, 128 << 10, VUNWIND_DEFAULT_CACHE,
		UNWIND_UPCALL_MAX_CACHE,
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		slot = process_slot(sizes[i]);
		run_deep(compare_with_libgcc);
	}
}

static noinline void walk_twice(void)
{
	unsigned long lookups;

	process_capture(slot);
	process_walk(slot);
	CHECK(slot->misses);
	lookups = process_lookups;
	CHECK_EQ(process_walk(slot), UNWIND_UPCALL_ROOT);
	CHECK_EQ(slot->misses, 0);
	CHECK_EQ(process_lookups, lookups);
}

static void a_warm_walk_asks_nothing_until_the_next_generation(void)
{
	slot = process_slot(VUNWIND_DEFAULT_CACHE);
	run_deep(walk_twice);
	slot->generation++;
	run_deep(walk_twice);
}

static noinline void try_each_limit(void)
{
	u32 whole, limit;

	process_capture(slot);
	process_walk(slot);
	whole = slot->nr;
	CHECK(whole > DEPTH);

	for (limit = 1; limit <= whole + 1; limit++) {
		slot->max_frames = limit;
		slot->frames[limit] = UNTOUCHED;
		CHECK_EQ(process_walk(slot),
			 limit < whole ? UNWIND_UPCALL_DEPTH : UNWIND_UPCALL_ROOT);
		CHECK_EQ(slot->nr, vunwind_min(limit, whole));
		CHECK_EQ(slot->frames[limit], UNTOUCHED);
	}
}

static void the_depth_limit_is_exact(void)
{
	slot = process_slot(VUNWIND_DEFAULT_CACHE);
	run_deep(try_each_limit);
}

static void on_signal(int sig)
{
	if (sig == SIGUSR1)
		raise(SIGUSR2);
	else
		compare_with_libgcc();
	barrier();
}

static void raise_nested(void)
{
	raise(SIGUSR1);
}

static void nested_signals_and_an_alternate_stack(void)
{
	static char other[256 << 10];
	struct sigaction action = { .sa_handler = on_signal };
	stack_t stack = { .ss_sp = other, .ss_size = sizeof(other) }, old;

	slot = process_slot(VUNWIND_DEFAULT_CACHE);
	CHECK_EQ(sigaction(SIGUSR1, &action, NULL), 0);
	action.sa_flags = SA_ONSTACK;
	CHECK_EQ(sigaction(SIGUSR2, &action, NULL), 0);
	CHECK_EQ(sigaltstack(&stack, &old), 0);
	run_deep(raise_nested);
	sigaltstack(&old, NULL);
}

static void in_coroutine(void)
{
	u64 start = (u64)__builtin_return_address(0);

	/* A sample just after the coroutine's return address caches that code's row. */
	process_capture(slot);
	slot->regs[VUNWIND_PC] = start + 3;
	process_walk(slot);

	process_capture(slot);
	CHECK_EQ(process_walk(slot), UNWIND_UPCALL_ROOT);
	CHECK_EQ(slot->nr, 2);
	CHECK_EQ(slot->frames[1], start);
}

static void a_cached_row_does_not_hide_a_coroutines_root(void)
{
	static char stack[64 << 10];
	ucontext_t here, there;

	slot = process_slot(VUNWIND_DEFAULT_CACHE);
	CHECK_EQ(getcontext(&there), 0);
	there.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	there.uc_link = &here;
	makecontext(&there, in_coroutine, 0);
	CHECK_EQ(swapcontext(&here, &there), 0);
	CHECK_EQ(slot->nr, 2);
}

/* Sets the slot to the first instruction of a function, on a stack of one page. */
static u64 *enter_on_new_stack(void)
{
	char *pages = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	u64 *sp = (u64 *)(pages + PAGE + PAGE / 2);

	CHECK_EQ(mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE), 0);
	slot = process_slot(VUNWIND_DEFAULT_CACHE);
	slot->regs[VUNWIND_PC] = (u64)shape_leaf;
	slot->regs[VUNWIND_SP] = (u64)sp;
	return sp;
}

static void check_cut(int reason, u32 frames)
{
	int round;

	for (round = 0; round < 2; round++) {
		CHECK_EQ(process_walk(slot), reason);
		CHECK_EQ(slot->nr, frames);
	}
}

static void bad_addresses_end_the_walk_without_a_fault(void)
{
	u64 *sp = enter_on_new_stack();
	const u64 junk[] = { 0, 1, 0x4141414141414141, ~0ULL, (u64)sp };
	unsigned long faults = process_faults;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(junk); i++) {
		*sp = junk[i];
		check_cut(UNWIND_UPCALL_BAD_PC, 1);
	}

	/* This return address leads to itself, until the stack ends. */
	for (i = 0; i < PAGE / 16; i++)
		sp[i] = (u64)shape_leaf + 1;
	check_cut(UNWIND_UPCALL_BAD_STACK, PAGE / 16 + 1);

	for (i = 0; i < ARRAY_SIZE(junk) - 1; i++) {
		slot->regs[VUNWIND_SP] = junk[i];
		check_cut(UNWIND_UPCALL_BAD_STACK, 1);
	}
	CHECK_EQ(process_faults, faults);
}

static void a_stack_that_has_gone_faults_once(void)
{
	u64 *sp = enter_on_new_stack();
	unsigned long faults = process_faults;

	check_cut(UNWIND_UPCALL_BAD_PC, 1);
	CHECK_EQ(munmap((char *)sp - PAGE / 2, PAGE), 0);
	CHECK_EQ(process_refresh(), slot->generation);
	check_cut(UNWIND_UPCALL_BAD_STACK, 1);
	CHECK_EQ(process_faults, faults + 1);
}

/*
 * Code that is looked at and never run. Nothing at no_table tells what its frame
 * is. Each after_ label follows a call, in a function that calls itself outermost.
 */
__asm__(".text\n"
	"returns:	.cfi_startproc; ret; .cfi_endproc\n"
	"jumps:		.cfi_startproc; nop; jmp no_table; .cfi_endproc\n"
	"dispatches:	.cfi_startproc; nop; jmp *%rax; .cfi_endproc\n"
	"no_table:	jmp 1f; 1: jmp 1b\n"
	"at_return:	ret\n"
	"	.cfi_startproc; .cfi_undefined %rip\n"
	"	call no_table;	 after_direct:\n"
	"	call jumps;	 after_tail_call:\n"
	"	call dispatches; after_dispatch:\n"
	"	call returns;	 after_other:\n"
	"	call *%rax;	 after_indirect:\n"
	"	.cfi_endproc\n"
	"	.fill 16, 1, 0xf4\n"
	"after_no_call:	.fill 16, 1, 0xf4\n"
	"	.cfi_startproc; .cfi_undefined %rip\n"
	"	call thunk;	 after_thunk:\n"
	"	.cfi_endproc\n"
	"thunk:		{disp32} jmp returns\n");

#pragma GCC visibility push(hidden)
extern const char no_table[], at_return[], after_direct[], after_tail_call[], after_dispatch[];
extern const char after_other[], after_indirect[], after_no_call[], after_thunk[];
#pragma GCC visibility pop

/* Sets the slot to code without a table, and to a stack that is aligned as on entry. */
static u64 *enter_without_table(const char *pc, const char *top)
{
	u64 *sp = enter_on_new_stack() + 1;

	slot->regs[VUNWIND_PC] = (u64)pc;
	slot->regs[VUNWIND_SP] = (u64)sp;
	*sp = (u64)top;
	return sp;
}

static void check_guess(u32 frames, const char *outermost)
{
	check_cut(UNWIND_UPCALL_ROOT, frames);
	CHECK(slot->status & UNWIND_UPCALL_MISC_GUESSED);
	CHECK_EQ(slot->frames[frames - 1], (u64)outermost - 1);
}

static void the_top_of_the_stack_counts_if_its_call_can_lead_here(void)
{
	const char *const proven[] = { after_direct, after_tail_call };
	const char *const good[] = { after_dispatch, after_indirect };
	const char *const stale[] = { after_other, after_thunk };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(proven); i++) {
		enter_without_table(no_table + 2, proven[i]);
		check_cut(UNWIND_UPCALL_ROOT, 2);
		CHECK_EQ(slot->status & ~UNWIND_UPCALL_MISC_REASON_MASK, UNWIND_UPCALL_MISC_DERIVED);
	}
	for (i = 0; i < ARRAY_SIZE(good); i++) {
		enter_without_table(no_table + 2, good[i]);
		check_guess(2, good[i]);
	}
	for (i = 0; i < ARRAY_SIZE(stale); i++) {
		enter_without_table(no_table + 2, stale[i]);
		check_cut(UNWIND_UPCALL_NO_TABLE, 1);
	}
}

/* Makes @count frames at @bp whose return address is @ret, and then the outermost. */
static void make_chain(u64 *bp, unsigned int count, const char *ret)
{
	slot->regs[VUNWIND_FP] = (u64)bp;
	for (; count--; bp += 4) {
		bp[0] = (u64)(bp + 4);
		bp[1] = (u64)ret;
	}
	bp[0] = 0;
	bp[1] = (u64)after_other;
}

static void a_chain_of_frame_pointers_needs_no_calls(void)
{
	u64 *sp = enter_without_table(no_table, NULL);

	make_chain(sp + 1, 3, after_no_call);
	check_guess(5, after_other);

	/* From a return into such a frame. */
	*sp = (u64)after_no_call;
	slot->regs[VUNWIND_PC] = (u64)at_return;
	check_guess(6, after_other);

	/* One link is no chain. */
	sp[1] = 0;
	slot->regs[VUNWIND_PC] = (u64)no_table;
	check_cut(UNWIND_UPCALL_NO_TABLE, 1);
}

static void a_chain_may_lead_to_another_stack_but_not_below_sp(void)
{
	static u64 other[8];
	u64 *sp = enter_without_table(no_table, NULL);

	make_chain(other, 1, after_indirect);
	check_guess(2, after_indirect);
	make_chain(other, 0, NULL);
	check_cut(UNWIND_UPCALL_NO_TABLE, 1);
	make_chain(sp - 31, 1, after_indirect);
	check_cut(UNWIND_UPCALL_NO_TABLE, 1);
}

static void a_frame_pointer_that_is_half_set_up(void)
{
	/* mov %rsp,%rbp; add $16,%rbp; hlt */
	static const u8 prologue[] = { 0x48, 0x8b, 0xec, 0x48, 0x83, 0xc5, 16, 0xf4 };
	char *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	u64 *sp = enter_without_table((char *)memcpy(code, prologue, sizeof(prologue)) + 3, NULL);

	make_chain(sp + 2, 2, after_no_call);
	slot->regs[VUNWIND_FP] = (u64)sp;
	check_guess(4, after_other);
}

static void a_chain_takes_over_from_a_table_that_leads_nowhere(void)
{
	u64 *sp = enter_on_new_stack();

	*sp = 1;
	make_chain(sp + 2, 2, after_no_call);
	check_guess(4, after_other);

	make_chain(sp + 2, 0, NULL);
	check_cut(UNWIND_UPCALL_BAD_PC, 1);
}

static void recursion_does_not_pass_for_a_realigned_frame(void)
{
	u64 *sp = enter_without_table(no_table, NULL), *fp = sp + 5;

	/* A spilled pointer to just above the next record, as if it were a saved CFA. */
	CHECK_EQ((u64)(fp + 2) % 32, 0);
	fp[-1] = (u64)(fp + 6);
	make_chain(fp, 3, after_no_call);
	check_guess(5, after_other);
}

static u64 random_word(void)
{
	static u64 state = 1;

	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return state;
}

/* Spoils some of the words that are in use, and with them all the counters. */
static void scribble(void)
{
	u64 *words = (u64 *)vunwind_cache_of(slot);
	unsigned int i;

	for (i = 1; i < slot->cache_size / 8; i++) {
		u64 dice;

		if (!words[i] && i > VUNWIND_CACHE_HEAD / 8 / 2)
			continue;
		dice = random_word();
		if (dice % 16 == 0)
			words[i] = dice & 16 ? random_word() : words[i] ^ 1ULL << (dice >> 8) % 64;
		else if (dice % 64 == 1)
			words[i] = dice & 64 ? 0 : ~0ULL;
	}
}

static noinline void walk_over_garbage(void)
{
	unsigned int round;

	process_capture(slot);
	slot->max_frames = DEPTH;
	slot->frames[DEPTH] = UNTOUCHED;
	for (round = 0; round < 2000; round++) {
		slot->generation += round % 4 == 0;
		process_walk(slot);
		scribble();
		process_walk(slot);
		CHECK(slot->nr >= 1 && slot->nr <= DEPTH);
	}
	CHECK_EQ(slot->frames[DEPTH], UNTOUCHED);
}

static void garbage_in_the_cache_is_survived(void)
{
	slot = process_slot(VUNWIND_DEFAULT_CACHE);
	run_deep(walk_over_garbage);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(every_cache_size_gives_the_same_stack),
		TEST(nested_signals_and_an_alternate_stack),
		TEST(a_warm_walk_asks_nothing_until_the_next_generation),
		TEST(the_depth_limit_is_exact),
		TEST(a_cached_row_does_not_hide_a_coroutines_root),
		TEST(bad_addresses_end_the_walk_without_a_fault),
		TEST(a_stack_that_has_gone_faults_once),
		TEST(the_top_of_the_stack_counts_if_its_call_can_lead_here),
		TEST(a_chain_of_frame_pointers_needs_no_calls),
		TEST(a_chain_may_lead_to_another_stack_but_not_below_sp),
		TEST(a_frame_pointer_that_is_half_set_up),
		TEST(a_chain_takes_over_from_a_table_that_leads_nowhere),
		TEST(recursion_does_not_pass_for_a_realigned_frame),
		TEST(garbage_in_the_cache_is_survived),
	};

	return run_tests(tests, ARRAY_SIZE(tests));
}
