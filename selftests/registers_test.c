// SPDX-License-Identifier: GPL-2.0
/* Nothing that a thread keeps in registers or below its stack pointer changes. */
#include "harness.h"
#include "load.h"
#include "state.h"

/* Probes with @room bytes between the stack pointer and a page that faults. */
static void probe_on_stack(size_t room)
{
	static char pattern[4 * PAGE];
	char *guard = map_anon(PAGE + sizeof(pattern)), *stack = guard + PAGE;

	CHECK(guard && !mprotect(guard, PAGE, PROT_NONE));
	fill_random(pattern, sizeof(pattern));
	memcpy(stack, pattern, sizeof(pattern));
	probe_prepare();
	while (another_round()) {
		probe_with_sp((__u64)stack + room);
		CHECK(!memcmp(stack, pattern, sizeof(pattern)));
	}
}

LOAD_FIXTURE();

TEST_UNDER_LOAD(registers_and_red_zone)
{
	probe_on_stack(3 * PAGE);
}

TEST_UNDER_LOAD(tiny_stack)
{
	probe_on_stack(16);
}

TEST_UNDER_LOAD(junk_stack_pointer)
{
	static const __u64 junk[] = {
		0, 1, -1ULL, -8ULL, 0x7ffffffff000, 0x8000000000000000, 0xffffffff81000000,
		0xffffffffff600000, 0xdeadbeefdeadbeef,
	};

	probe_prepare();
	for (size_t i = 0; another_round(); i++)
		probe_with_sp(junk[i % ARRAY_SIZE(junk)]);
}

static int calls;

/* Leaves every other time by a trap, so that no epilogue can tidy up. */
static int clobber(struct unwind_upcall_context *ctx)
{
	vandalize(increment(calls) % 2);
	return UNWIND_UPCALL_DECLINED;
}

TEST_UNDER_LOAD(callback_clobbers_everything)
{
	vandal_prepare();
	CHECK(add_callback(clobber, NULL) > 0);

	probe_on_stack(3 * PAGE);

	CHECK(load(calls) > 1);
	vandal_check();
}

TEST_HARNESS_MAIN
