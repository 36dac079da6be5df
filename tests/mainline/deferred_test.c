// SPDX-License-Identifier: GPL-2.0
/* Upcalls beside Linux 7.3's own deferred unwinder, and its optimized uprobes. */
#include <sys/auxv.h>

#include "../../selftests/harness.h"
#include "../../selftests/hold.h"

/* kernel/unwind/ puts the CPU's number, plus one, in a cookie's low half. */
static bool is_mainline_cookie(__u64 cookie)
{
	return (__u32)cookie - 1 < (__u32)nr_cpus() && !(cookie >> 62);
}

static int start_getppid(struct sampler *s, bool upcall)
{
	struct perf_event_attr attr;

	CHECK(!attr_tracepoint(&attr, GETPPID));
	if (!upcall)
		attr_clear(&attr, ATTR_UNWIND_UPCALL);
	return sampler_start(s, &attr);
}

TEST(a_plain_event_is_left_to_the_kernel)
{
	const struct stack *stack;
	struct sampler s;
	char *area;

	ASSERT_EQ(0, start_getppid(&s, false));
	stack = sample_call(&s, 3, call_getppid, NULL);
	ASSERT_EQ(1, s.nr_samples);
	EXPECT_EQ(1, s.nr_stacks);
	EXPECT_DELIVERED(&s);
	EXPECT_TRUE(is_mainline_cookie(stack->cookie));
	EXPECT_EQ(PERF_RECORD_MISC_USER, stack->misc);
	EXPECT_EQ(0, upcall_info().started);
	EXPECT_EQ(0, find_mapping("[unwind]", &area));
}

FIXTURE(both) {};
FIXTURE_VARIANT(both) { bool upcall_first; };
FIXTURE_VARIANT_ADD(both, upcall_first) { true };
FIXTURE_VARIANT_ADD(both, plain_first) { false };
FIXTURE_SETUP(both) {}
FIXTURE_TEARDOWN(both) {}

/* With two cookies, perf would give up on one sample at the other's record. */
TEST_F(both, one_entry_has_one_cookie)
{
	struct sampler s[2];

	ASSERT_EQ(0, start_getppid(&s[0], variant->upcall_first));
	ASSERT_EQ(0, start_getppid(&s[1], !variant->upcall_first));
	at_depth(3, call_getppid, NULL);

	for (int i = 0; i < 2; i++) {
		sampler_stop(&s[i]);
		ASSERT_EQ(1, s[i].nr_samples);
		ASSERT_GE(s[i].nr_stacks, 1);
		EXPECT_WHOLE(&s[i].stacks[0], 3);
		for (size_t j = 0; j < s[i].nr_stacks; j++) {
			EXPECT_EQ(s[0].samples[0].cookie, s[i].stacks[j].cookie);
			EXPECT_EQ(s[i].stacks[0].ips[0], s[i].stacks[j].ips[0]);
		}
		EXPECT_DELIVERED(&s[i]);
	}
	EXPECT_EQ(1, upcall_info().completed);
	/* Only where the kernel's unwinder was asked first does it answer too. */
	EXPECT_EQ(1 + is_mainline_cookie(s[0].samples[0].cookie), s[0].nr_stacks);
}

TEST(a_plain_sample_in_flight_gets_the_programs_stack)
{
	struct hold *h = hold_new();
	struct perf_event_attr attr;
	struct sampler s;

	hold_thread(h);
	attr_clock(&attr);
	attr_clear(&attr, ATTR_UNWIND_UPCALL);
	ASSERT_EQ(0, sampler_open(&s, &attr, h->tid, -1));
	sampler_enable(&s);
	ASSERT_TRUE(await((sampler_drain(&s), s.nr_samples >= 5)));
	EXPECT_EQ(0, s.nr_stacks);
	ASSERT_EQ(0, hold_finish(h));
	sampler_drain(&s);

	for (int i = 0; i < 5; i++) {
		ASSERT_NE(NULL, sampler_stack_of(&s, &s.samples[i]));
		EXPECT_WHOLE(sampler_stack_of(&s, &s.samples[i]), HOLD_DEPTH);
	}
}

/* A probe on this nop becomes a call of a trampoline once it has been hit. */
static OPAQUE __attribute__((__aligned__(16))) void probed(void *unused)
{
	asm volatile(".byte 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0");
}

TEST(an_optimized_uprobe_gives_a_whole_stack)
{
	const unsigned char *nop = (void *)probed;
	long type = read_number("/sys/bus/event_source/devices/uprobe/type");
	struct perf_event_attr attr;
	struct sampler s;

	ASSERT_EQ(0x66, *nop);
	attr_init(&attr, type, 0, 1);
	attr.uprobe_path = getauxval(AT_EXECFN);
	/* The program headers are in the first page of the file. */
	attr.probe_offset = (unsigned long)nop - (getauxval(AT_PHDR) & -PAGE);
	ASSERT_EQ(0, sampler_start(&s, &attr));

	for (int depth = 1; depth < 5; depth++) {
		EXPECT_WHOLE(sample_call(&s, depth, probed, NULL), depth);
		EXPECT_EQ(1, s.nr_samples);
		/* A lea, and neither the nop nor an int3. */
		EXPECT_EQ(0x48, load(*nop));
	}
}

TEST_HARNESS_MAIN
