// SPDX-License-Identifier: GPL-2.0
/* Rules from instructions: the cases of bare.S, the cache, and code that must not be read. */
#include <string.h>
#include <sys/mman.h>

#include "bare.h"
#include "lib/tap.h"
#include "process.h"

#define PAGE		4096UL
#define STACK_WORDS	1024
#define FLAGS(status)	((status) & ~UNWIND_UPCALL_MISC_REASON_MASK)

/* A function with a table, which the frames that have made a call are in. */
__asm__(".text; callee: .cfi_startproc; ret; .cfi_endproc");
extern const char callee[] __attribute__((visibility("hidden")));

static u64 stack[STACK_WORDS] __attribute__((aligned(16)));
static struct vunwind_slot *slot;

/* Every word but the true one is a decoy, if a wrong rule is to be seen; or else is 0. */
static void enter(const struct bare_case *c)
{
	u64 *sp = &stack[17 - c->words % 2];
	unsigned int i;

	for (i = 0; i < STACK_WORDS; i++)
		stack[i] = c->outcome == NONE ? 0 : (u64)bare_decoy;
	sp[c->words] = c->caller;
	for (i = 0; i < VUNWIND_NR_REGS; i++)
		slot->regs[i] = (u64)(sp + BARE_OTHERS);
	slot->regs[VUNWIND_FP] = 0;
	if (c->flags & CALLED)
		*--sp = c->pc;
	slot->regs[VUNWIND_PC] = c->flags & CALLED ? (u64)callee : c->pc;
	slot->regs[VUNWIND_SP] = (u64)sp;
}

static bool has_outcome(const struct bare_case *c, int reason)
{
	u32 frames = c->flags & CALLED ? 3 : 2;

	if (c->outcome == NONE)
		return reason == UNWIND_UPCALL_NO_TABLE ||
		       FLAGS(slot->status) == UNWIND_UPCALL_MISC_GUESSED;
	return reason == UNWIND_UPCALL_ROOT && slot->nr == frames &&
	       slot->frames[frames - 1] == c->caller - 1 &&
	       FLAGS(slot->status) == (c->outcome == PLAIN ? 0 : UNWIND_UPCALL_MISC_DERIVED);
}

static void each_case_cold_warm_and_carefully(void)
{
	const struct bare_case *c;

	slot = process_slot(VUNWIND_DEFAULT_CACHE);
	for (c = bare_cases; c->name; c++) {
		slot->generation++;
		enter(c);
		check_equal(has_outcome(c, process_walk(slot)), true, c->name, __LINE__);
		check_equal(has_outcome(c, process_walk(slot)), true, c->name, __LINE__);
		check_equal(slot->misses, 0, c->name, __LINE__);
		check_equal(has_outcome(c, process_walk_carefully(slot)), true, c->name, __LINE__);
	}
	CHECK(c - bare_cases > 20);
}

static void a_refuted_rule_is_not_sought_again(void)
{
	struct bare_case c = bare_cases[0];

	slot = process_slot(VUNWIND_DEFAULT_CACHE);
	c.outcome = NONE;
	c.caller = 0;
	enter(&c);
	CHECK_EQ(process_walk(slot), UNWIND_UPCALL_NO_TABLE);
	CHECK_EQ(process_walk(slot), UNWIND_UPCALL_NO_TABLE);
	CHECK_EQ(slot->misses, 0);
}

static void a_new_thread_does_not_get_its_parents_rule(void)
{
	struct bare_case c = bare_cases[0];

	slot = process_slot(VUNWIND_DEFAULT_CACHE);
	c.words = 0;
	for (c.pc = (u64)bare_clone; c.pc <= (u64)bare_clone + 2; c.pc += 2) {
		enter(&c);
		CHECK(has_outcome(&c, process_walk(slot)));
	}
	slot->regs[VUNWIND_X86_AX] = 0;
	CHECK_EQ(process_walk(slot), UNWIND_UPCALL_ROOT);
	CHECK_EQ(slot->nr, 1);
}

/* Returns a case for a copy of @bytes at the end of a page, which then gets @prot. */
static struct bare_case compile(const char *bytes, size_t size, int prot)
{
	char *page = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct bare_case c = bare_cases[0];

	c.pc = (u64)memcpy(page + PAGE - size, bytes, size);
	CHECK(!mprotect(page, PAGE, prot) && !mprotect(page + PAGE, PAGE, PROT_NONE));
	slot = process_slot(VUNWIND_DEFAULT_CACHE);
	return c;
}

static void the_rule_of_a_jits_stub_is_not_kept(void)
{
	/* call *%rcx; add $8,%rsp; ret */
	struct bare_case c = compile("\xff\xd1\x48\x83\xc4\x08\xc3", 7,
				     PROT_READ | PROT_WRITE | PROT_EXEC);

	c.pc += 2;
	c.flags = CALLED;
	c.outcome = DERIVED;
	for (c.words = 1; c.words < 6; c.words += 2) {
		((u8 *)c.pc)[3] = 8 * c.words;
		enter(&c);
		CHECK(has_outcome(&c, process_walk(slot)));
	}
}

static void check_unread(const char *bytes, size_t size, int prot)
{
	struct bare_case c = compile(bytes, size, prot);
	unsigned long faults = process_faults;

	c.words = 1;
	c.outcome = NONE;
	enter(&c);
	CHECK_EQ(process_walk(slot), UNWIND_UPCALL_NO_TABLE);
	CHECK_EQ(process_faults, faults);
}

static void execute_only_code_is_not_read(void)
{
	check_unread("\x5b\xc3", 2, PROT_EXEC);
}

static void nothing_is_read_beyond_the_mapping(void)
{
	check_unread("\x5b\x48\x81\xc4", 4, PROT_READ | PROT_EXEC);
	check_unread("\x5b\xeb\x10", 3, PROT_READ | PROT_EXEC);
}

static void a_guess_outweighs_a_derived_rule(void)
{
	const u32 guessed = UNWIND_UPCALL_MISC_GUESSED, derived = UNWIND_UPCALL_MISC_DERIVED;

	CHECK_EQ(vunwind_status_flags(derived), guessed | derived);
	CHECK_EQ(vunwind_status_flags(guessed | derived), guessed);
	CHECK_EQ(vunwind_status_flags(UNWIND_UPCALL_MISC_GAP), UNWIND_UPCALL_MISC_GAP);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(each_case_cold_warm_and_carefully),
		TEST(a_refuted_rule_is_not_sought_again),
		TEST(a_new_thread_does_not_get_its_parents_rule),
		TEST(the_rule_of_a_jits_stub_is_not_kept),
		TEST(execute_only_code_is_not_read),
		TEST(nothing_is_read_beyond_the_mapping),
		TEST(a_guess_outweighs_a_derived_rule),
	};

	return run_tests(tests, ARRAY_SIZE(tests));
}
