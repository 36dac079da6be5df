// SPDX-License-Identifier: GPL-2.0
/*
 * Walks through libraries that object.c makes: where their parts may lie, and
 * which of two tables is believed. The truth is libgcc's stack from the caller.
 */
#include <execinfo.h>
#include <sys/mman.h>

#include "lib/tap.h"
#include "object.h"
#include "unwind/cache.h"

#define PAGE		4096UL
#define MIB		(1UL << 20)
#define R		PF_R
#define RX		(PF_R | PF_X)
#define RW		(PF_R | PF_W)

#define ROOT		UNWIND_UPCALL_ROOT
#define OBJECT(...)	object_load((struct object){ __VA_ARGS__ })
#define AT(offset, vaddr, size, flags)	{ { offset, vaddr }, size, flags }
#define SAME(offset, size, flags)	AT(offset, offset, size, flags)

static struct vunwind_slot *slot;
static void (*in_callee)(void);
static u64 truth[32];
static unsigned int depth;
static int wanted;
/* The flags that the status must have. */
static u32 flags;

/* Calls its third argument with the first two, and keeps its own CFA in rbx. */
__asm__(".text\n"
	"call_with_rbx:\n"
	"	.cfi_startproc\n"
	"	push	%rbx\n"
	"	.cfi_def_cfa_offset 16\n"
	"	.cfi_offset %rbx, -16\n"
	"	mov	%rsp, %rbx\n"
	"	.cfi_def_cfa_register %rbx\n"
	"	call	*%rdx\n"
	"after_call_with_rbx:\n"
	"	pop	%rbx\n"
	"	.cfi_def_cfa %rsp, 8\n"
	"	ret\n"
	"	.cfi_endproc\n"
	/* The same with neither a use for rbx nor a frame pointer to fall back on. */
	"call_plainly:\n"
	"	.cfi_startproc\n"
	"	push	%rbp\n"
	"	.cfi_def_cfa_offset 16\n"
	"	.cfi_offset %rbp, -16\n"
	"	mov	$1, %ebp\n"
	"	call	*%rdx\n"
	"after_call_plainly:\n"
	"	pop	%rbp\n"
	"	.cfi_def_cfa_offset 8\n"
	"	ret\n"
	"	.cfi_endproc\n");

typedef void caller_fn(void (*callee)(void), u64 filler, object_fn *function);
#pragma GCC visibility push(hidden)
caller_fn call_with_rbx, call_plainly;
extern const char after_call_with_rbx[], after_call_plainly[];
#pragma GCC visibility pop

/* A return address that would pass any check, in a function that is not on the stack. */
#define DECOY		((u64)after_call_with_rbx)

static noinline void callee(void)
{
	process_capture(slot);
	in_callee();
	barrier();
}

static noinline void run(object_fn *function, u64 filler, caller_fn *caller, void (*check)(void))
{
	depth = backtrace((void **)&truth[3], ARRAY_SIZE(truth) - 3) + 3;
	truth[1] = (u64)function + OBJECT_CALL_END;
	truth[2] = (u64)(caller == call_plainly ? after_call_plainly : after_call_with_rbx);
	slot = process_slot(VUNWIND_DEFAULT_CACHE);
	in_callee = check;
	caller(callee, filler, function);
	barrier();
}

/* A stack that is cut must be right as far as it goes. */
static void check_result(int reason)
{
	unsigned int i;

	CHECK_EQ(reason, wanted);
	CHECK_EQ(slot->status & ~UNWIND_UPCALL_MISC_REASON_MASK, flags);
	CHECK(wanted == ROOT ? slot->nr == depth : slot->nr >= 2 && slot->nr <= 3);
	/* The fourth frame is run()'s, at another call than that of backtrace(). */
	for (i = 1; i < slot->nr && i < depth; i++)
		if (i != 3)
			CHECK_EQ(slot->frames[i], truth[i] - 1);
}

static unsigned int from_sframe, untabled;

static void walk_in_each_way(void)
{
	check_result(process_walk(slot));
	CHECK_EQ(slot->sframe_lookups + slot->eh_frame_lookups + untabled, slot->misses);
	from_sframe = slot->sframe_lookups;
	check_result(process_walk(slot));
	check_result(process_walk_carefully(slot));
	check_result(process_walk(slot));
	slot->generation++;
	check_result(process_walk_carefully(slot));
	check_result(process_walk(slot));
}

static void expect(object_fn *function, u64 filler, int reason)
{
	wanted = reason;
	run(function, filler, call_plainly, walk_in_each_way);
}

static void expect_whole(object_fn *function)
{
	expect(function, DECOY, ROOT);
}

static void expect_derived(object_fn *function)
{
	flags = UNWIND_UPCALL_MISC_DERIVED;
	untabled = 1;
	expect(function, DECOY, ROOT);
	flags = 0;
	untabled = 0;
}

/* Which table */

static void either_table_alone_serves(void)
{
	expect_whole(OBJECT(.eh_cfa = OBJECT_CFA));
	CHECK_EQ(from_sframe, 0);
	expect_whole(OBJECT(.sframe_version = 2, .sframe_cfa = OBJECT_CFA));
	CHECK_EQ(from_sframe, 1);
	expect_whole(OBJECT(.sframe_version = 3, .sframe_cfa = OBJECT_CFA));
	CHECK_EQ(from_sframe, 1);
	expect_derived(OBJECT());
}

static void sframe_3_overrules_a_wrong_eh_frame(void)
{
	expect_whole(OBJECT(.sframe_version = 3, .sframe_cfa = OBJECT_CFA,
			    .eh_cfa = OBJECT_BAD_CFA));
	CHECK_EQ(from_sframe, 1);
	expect_whole(OBJECT(.sframe_version = 3, .sframe_cfa = OBJECT_CFA,
			    .eh_cfa = OBJECT_CFA, .eh_root = true));
	CHECK_EQ(from_sframe, 1);
}

static void eh_frame_overrules_older_sframe(void)
{
	expect_whole(OBJECT(.sframe_version = 2, .sframe_cfa = OBJECT_BAD_CFA,
			    .eh_cfa = OBJECT_CFA));
	CHECK_EQ(from_sframe, 0);
}

static void eh_frame_fills_the_holes_of_sframe_3(void)
{
	expect_whole(OBJECT(.sframe_version = 3, .eh_cfa = OBJECT_CFA));
	CHECK_EQ(from_sframe, 0);
}

static void eh_frame_mends_an_implausible_step(void)
{
	const struct object object = {
		.sframe_version = 3, .sframe_cfa = OBJECT_BAD_CFA, .eh_cfa = OBJECT_CFA,
	};

	/* Not an address, not code, and code that follows no call. */
	expect(object_load(object), 0, ROOT);
	expect(object_load(object), (u64)truth, ROOT);
	expect(object_load(object), (u64)call_plainly + 1, ROOT);
}

static void the_code_mends_a_wrong_table(void)
{
	const struct object object = { .eh_cfa = OBJECT_BAD_CFA };

	flags = UNWIND_UPCALL_MISC_DERIVED;
	expect(object_load(object), 0, ROOT);
	expect(object_load(object), (u64)truth, ROOT);
	expect(object_load(object), (u64)call_plainly + 1, ROOT);
	flags = 0;
}

static void walk_until_warm(void)
{
	walk_in_each_way();
	/* This time the rule is first cached without the other registers. */
	slot->generation++;
	process_walk(slot);
	process_walk(slot);
	CHECK_EQ(slot->sframe_lookups, 0);
}

static void eh_frame_restores_the_other_registers(void)
{
	wanted = ROOT;
	run(OBJECT(.sframe_version = 3, .sframe_cfa = OBJECT_CFA, .eh_cfa = OBJECT_CFA), 0,
	    call_with_rbx, walk_until_warm);
	CHECK(from_sframe);

	/* But not from a row that has another CFA. Then the caller's code has to tell. */
	flags = UNWIND_UPCALL_MISC_DERIVED;
	run(OBJECT(.sframe_version = 3, .sframe_cfa = OBJECT_CFA, .eh_cfa = OBJECT_BAD_CFA), 0,
	    call_with_rbx, walk_in_each_way);
	flags = 0;
}

static void blank_sframe_is_no_table(void)
{
	expect_whole(OBJECT(.sframe_version = 3, .sframe_blank = true, .eh_cfa = OBJECT_CFA));
	expect_derived(OBJECT(.sframe_version = 3, .sframe_blank = true));
}

/* Where the parts lie */

/* As lld links a small file: each segment maps its first page. */
#define ONE_PAGE							\
	SAME(0, 0x600, R), AT(0x600, 0x1600, 0x1800, RX), AT(0x1e00, 0x3e00, 0x100, RW)
#define ONE_PAGE_TABLES		.tables = { 0x400, 0x400 }

static void program_headers_in_a_later_segment(void)
{
	expect_whole(OBJECT(.loads = { SAME(0, PAGE, R), SAME(PAGE, PAGE, RX),
				       SAME(2 * PAGE, PAGE, R), SAME(3 * PAGE, PAGE, RW),
				       AT(MIB, 2 * MIB, PAGE, R) },
			    .headers = MIB + 64, .eh_cfa = OBJECT_CFA));
	/* In a new segment of code, which has the function and the tables too. */
	expect_whole(OBJECT(.loads = { SAME(0, PAGE, RX), SAME(PAGE, PAGE, RW), SAME(MIB, PAGE, RX) },
			    .headers = MIB, .function = { MIB + 0x400, MIB + 0x400 },
			    .tables = { MIB + 0x800, MIB + 0x800 }, .eh_cfa = OBJECT_CFA));
	expect_whole(OBJECT(.loads = { ONE_PAGE, SAME(MIB, PAGE, R) }, ONE_PAGE_TABLES,
			    .headers = MIB, .eh_cfa = OBJECT_CFA));
}

static void program_headers_that_are_not_mapped(void)
{
	expect_derived(OBJECT(.headers = MIB, .eh_cfa = OBJECT_CFA));
}

static void two_segments_of_code_in_one_page(void)
{
	static const struct place functions[] = { { 0x1000, 0x1000 }, { 0x1800, 0x5800 } };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(functions); i++)
		expect_whole(OBJECT(.loads = { SAME(0, PAGE, R), SAME(PAGE, 0x100, RX),
					       AT(0x1800, 0x5800, 0x100, RX),
					       AT(2 * PAGE, 8 * PAGE, PAGE, R) },
				    .function = functions[i], .tables = { 2 * PAGE, 8 * PAGE },
				    .eh_cfa = OBJECT_CFA));
}

/* Moves @pages pages, from @before pages ahead of the function's. */
static void expect_whole_if_moved(struct object object, u64 before, u64 pages, int prot)
{
	object_fn *function;
	unsigned long watches = process_watches;

	object.eh_cfa = OBJECT_CFA;
	function = object_load(object);
	object_move((void *)(((u64)function & -PAGE) - before * PAGE), pages * PAGE, prot);
	expect_whole(function);
	CHECK(process_watches > watches);
}

static void code_moved_to_anonymous_memory(void)
{
	const int rx = PROT_READ | PROT_EXEC;
	const struct object three_pages = {
		.loads = { SAME(0, PAGE, R), SAME(PAGE, 3 * PAGE, RX), SAME(4 * PAGE, PAGE, R) },
		.function = { 2 * PAGE, 2 * PAGE },
	};
	const struct object behind_data = {
		.loads = { SAME(0, PAGE, RX), SAME(PAGE, PAGE, RW), SAME(2 * PAGE, PAGE, R),
			   SAME(3 * PAGE, PAGE, RX) },
		.function = { 3 * PAGE, 3 * PAGE },
	};

	expect_whole_if_moved(three_pages, 0, 1, rx);
	expect_whole_if_moved(three_pages, 1, 3, rx | PROT_WRITE);
	/* With the headers and the tables. */
	expect_whole_if_moved(three_pages, 2, 5, rx);
	expect_whole_if_moved(behind_data, 0, 1, rx);
	/* This copy starts with an ELF header, but the object does not start there. */
	expect_whole_if_moved((struct object){ .loads = { ONE_PAGE }, ONE_PAGE_TABLES }, 0, 2, rx);
}

/* No .eh_frame_hdr */

static void eh_frame_is_found_at_either_end_of_the_constants(void)
{
	static const u64 places[] = { 2 * PAGE, 64 * MIB - PAGE };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(places); i++)
		expect_whole(OBJECT(.loads = { SAME(0, PAGE, R), SAME(PAGE, PAGE, RX),
					       SAME(2 * PAGE, 64 * MIB - 2 * PAGE, R) },
				    .tables = { places[i], places[i] },
				    .eh_cfa = OBJECT_CFA, .no_eh_header = true));
}

static void a_library_of_data_is_not_read_through(void)
{
	static unsigned char resident[64 * MIB / PAGE];
	object_fn *function = OBJECT(.loads = { SAME(0, PAGE, R), SAME(PAGE, PAGE, RX),
						SAME(2 * PAGE, 64 * MIB, R) });
	unsigned int i, pages = 0;

	expect_derived(function);
	CHECK_EQ(mincore((char *)function + PAGE, 64 * MIB, resident), 0);
	for (i = 0; i < ARRAY_SIZE(resident); i++)
		pages += resident[i] & 1;
	/* The file may have huge pages, of which it takes one at each end and one more. */
	CHECK(pages && pages <= 3 * 2 * MIB / PAGE);
}

static unsigned int postponed;

static void walk_until_done(void)
{
	struct vunwind_walk walk = { .slot = slot };

	vunwind_cache_open(&walk, slot->cache_size);
	for (postponed = 0; postponed < 100; postponed++) {
		process_walk(slot);
		if (vunwind_cached_call(&walk, truth[1]))
			break;
		/* Meanwhile a short way to the return serves. */
		CHECK_EQ(slot->status, ROOT << UNWIND_UPCALL_MISC_REASON_SHIFT |
				       UNWIND_UPCALL_MISC_DERIVED);
		CHECK_EQ(slot->nr, depth);
	}
	check_result(UNWIND_UPCALL_MISC_REASON(slot->status));
}

static void a_long_index_or_search_is_spread_over_walks(void)
{
	const u32 others = 5 * VUNWIND_BUDGET / 2;
	struct object object = {
		.loads = { SAME(0, PAGE, R), SAME(PAGE, 8 * MIB, RX),
			   SAME(9 * MIB, 24 * others + PAGE, R) },
		.eh_cfa = OBJECT_CFA, .no_eh_header = true, .others = others,
	};

	/* Two and a half budgets for the index, and as many for a lookup among cold code. */
	wanted = ROOT;
	run(object_load(object), 0, call_plainly, walk_until_done);
	CHECK(postponed == 4 || postponed == 5);

	object.eh_cfa = 0;
	object.loads[2].size = 7 * MIB;
	flags = UNWIND_UPCALL_MISC_DERIVED;
	run(object_load(object), 0, call_plainly, walk_until_done);
	flags = 0;
	CHECK_EQ(postponed, 3);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(either_table_alone_serves),
		TEST(sframe_3_overrules_a_wrong_eh_frame),
		TEST(eh_frame_overrules_older_sframe),
		TEST(eh_frame_fills_the_holes_of_sframe_3),
		TEST(eh_frame_mends_an_implausible_step),
		TEST(the_code_mends_a_wrong_table),
		TEST(eh_frame_restores_the_other_registers),
		TEST(blank_sframe_is_no_table),
		TEST(program_headers_in_a_later_segment),
		TEST(program_headers_that_are_not_mapped),
		TEST(two_segments_of_code_in_one_page),
		TEST(code_moved_to_anonymous_memory),
		TEST(eh_frame_is_found_at_either_end_of_the_constants),
		TEST(a_library_of_data_is_not_read_through),
		TEST(a_long_index_or_search_is_spread_over_walks),
	};

	return run_tests(tests, ARRAY_SIZE(tests));
}
