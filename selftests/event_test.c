// SPDX-License-Identifier: GPL-2.0
/* perf_event_open(): its errors, the sysctls, the depth, and who gets the records. */
#include "harness.h"

TEST(attributes_that_make_no_sense)
{
	struct perf_event_attr attr;

	attr_clock(&attr);
	attr_clear(&attr, ATTR_DEFER_CALLCHAIN);
	EXPECT_EQ(-EINVAL, event_open(&attr, 0, -1));

	attr_clock(&attr);
	attr.sample_type &= ~PERF_SAMPLE_CALLCHAIN;
	EXPECT_EQ(-EINVAL, event_open(&attr, 0, -1));

	attr_clock(&attr);
	attr_set(&attr, ATTR_UNWIND_REPLAY >> 1);
	EXPECT_EQ(-EINVAL, event_open(&attr, 0, -1));

	attr_clock(&attr);
	attr.sample_max_stack = UNWIND_UPCALL_MAX_DEPTH + 1;
	EXPECT_EQ(-EOVERFLOW, event_open(&attr, 0, -1));
}

TEST(sysctl_limits)
{
	EXPECT_EQ(-EINVAL, write_number(SYSCTL_MODE, -1));
	EXPECT_EQ(-EINVAL, write_number(SYSCTL_MODE, 4));
	EXPECT_EQ(-EINVAL, write_number(SYSCTL_MAX_US, 3999));
	EXPECT_EQ(-EINVAL, write_number(SYSCTL_MAX_US, 10000001));
	EXPECT_EQ(0, write_number(SYSCTL_MAX_US, 10000000));
	EXPECT_EQ(0, write_number(SYSCTL_MAX_US, 50000));
	EXPECT_EQ(-EINVAL, write_number(SYSCTL_MAX_KB, 2047));
	EXPECT_EQ(0, write_number(SYSCTL_MAX_KB, 2048));
	become_nobody();
	EXPECT_EQ(-EACCES, write_number(SYSCTL_MAX_KB, 4096));
	EXPECT_EQ(-EACCES, write_number(SYSCTL_MODE, 2));
	EXPECT_EQ(-EACCES, write_number(SYSCTL_MAX_US, 60000));
}

TEST(mode_0_refuses_new_events_and_stops_old_ones)
{
	struct perf_event_attr attr;
	struct sampler s;

	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	ASSERT_EQ(0, write_number(SYSCTL_MODE, 0));
	EXPECT_EQ(0, upcall_info().mode);
	EXPECT_EQ(-EOPNOTSUPP, event_open(&attr, 0, -1));
	EXPECT_CUT(sample_call(&s, 3, trigger, NULL), DISABLED);
	EXPECT_EQ(0, upcall_info().started);

	ASSERT_EQ(0, write_number(SYSCTL_MODE, 1));
	EXPECT_WHOLE(sample_call(&s, 3, trigger, NULL), 3);
}

TEST(only_mode_2_upgrades_a_plain_deferred_event)
{
	struct perf_event_attr attr;
	const struct stack *stack;
	struct sampler s;

	attr_trigger(&attr);
	attr_clear(&attr, ATTR_UNWIND_UPCALL);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	for (int mode = 0; mode < 2; mode++) {
		ASSERT_EQ(0, write_number(SYSCTL_MODE, mode));
		stack = sample_call(&s, 3, trigger, NULL);
		ASSERT_EQ(1, s.nr_samples);
		EXPECT_EQ(DEFERS_FRAME_POINTERS, !!s.samples[0].cookie);
		if (DEFERS_FRAME_POINTERS) {
			EXPECT_EQ(PERF_RECORD_MISC_USER, stack->misc);
			EXPECT_EQ(0, frame_index(stack, trigger));
		}
		EXPECT_DELIVERED(&s);
		EXPECT_EQ(0, upcall_info().started);
	}
	ASSERT_EQ(0, write_number(SYSCTL_MODE, 2));
	EXPECT_WHOLE(sample_call(&s, 3, trigger, NULL), 3);
}

FIXTURE(depth) {};

FIXTURE_VARIANT(depth) {
	int asked, frames;
};

FIXTURE_VARIANT_ADD(depth, three) { 3, 3 };
FIXTURE_VARIANT_ADD(depth, default) { 0, 1024 };
FIXTURE_VARIANT_ADD(depth, largest) { 8000, 8000 };

FIXTURE_SETUP(depth) {}
FIXTURE_TEARDOWN(depth) {}

/* at_depth() adds trigger() and from_root(). */
TEST_F(depth, fits_exactly_and_cuts_one_more)
{
	int fits = variant->frames - 2;
	struct perf_event_attr attr;
	const struct stack *stack;
	struct sampler s;

	attr_trigger(&attr);
	attr.sample_max_stack = variant->asked;
	ASSERT_EQ(0, sampler_start(&s, &attr));
	EXPECT_WHOLE(sample_call(&s, fits, trigger, NULL), fits);

	stack = sample_call(&s, fits + 1, trigger, NULL);
	EXPECT_CUT(stack, DEPTH);
	EXPECT_EQ(variant->frames + 1, stack->nr);
	EXPECT_DELIVERED(&s);
}

TEST(sessions_share_one_upcall)
{
	struct perf_event_attr attr;
	struct sampler a, b;

	ASSERT_EQ(0, attr_tracepoint(&attr, GETPPID));
	attr.sample_max_stack = 4;
	ASSERT_EQ(0, sampler_start(&a, &attr));
	attr.sample_max_stack = 0;
	ASSERT_EQ(0, sampler_start(&b, &attr));
	EXPECT_WHOLE(sample_call(&b, 30, call_getppid, NULL), 30);
	sampler_drain(&a);

	ASSERT_EQ(1, a.nr_samples);
	EXPECT_EQ(a.samples[0].cookie, b.samples[0].cookie);
	EXPECT_DELIVERED(&a);
	EXPECT_EQ(1, upcall_info().completed);
}

TEST(records_go_where_defer_output_is_set)
{
	struct sampler samples, records;
	struct perf_event_attr attr;

	attr_trigger(&attr);
	attr_clear(&attr, ATTR_DEFER_OUTPUT);
	ASSERT_EQ(0, sampler_start(&samples, &attr));
	attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 1);
	attr_clear(&attr, ATTR_DEFER_CALLCHAIN | ATTR_UNWIND_UPCALL);
	ASSERT_EQ(0, sampler_start(&records, &attr));
	sample_call(&records, 3, trigger, NULL);

	EXPECT_EQ(0, sampler_drain(&samples));
	ASSERT_EQ(1, samples.nr_samples);
	ASSERT_NE(NULL, sampler_stack_of(&records, &samples.samples[0]));
	EXPECT_WHOLE(sampler_last(&records), 3);
}

TEST(no_upcall_without_user_frames)
{
	struct perf_event_attr attr;
	struct sampler s;

	ASSERT_EQ(0, attr_tracepoint(&attr, GETPPID));
	attr.exclude_callchain_user = 1;
	ASSERT_EQ(0, sampler_start(&s, &attr));
	sample_call(&s, 3, call_getppid, NULL);
	ASSERT_EQ(1, s.nr_samples);
	EXPECT_EQ(0, s.samples[0].cookie);
	EXPECT_EQ(0, upcall_info().started);
}

TEST(full_ring_loses_records_whole)
{
	struct perf_event_attr attr;
	struct sampler s;

	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	for (int i = 0; i < 80; i++)
		at_depth(1000, trigger, NULL);
	sampler_drain(&s);
	/* These wrap around the ring's end. */
	for (int i = 0; i < 3; i++)
		EXPECT_WHOLE(sample_call(&s, 1000, trigger, NULL), 1000);
	EXPECT_LT(0, s.nr_lost);
	EXPECT_EQ(0, s.nr_malformed);
}

FIXTURE(nested) {};
FIXTURE_VARIANT(nested) { bool plain_first, opted_out; };
FIXTURE_VARIANT_ADD(nested, upcall_first) { false, false };
FIXTURE_VARIANT_ADD(nested, plain_first) { true, false };
FIXTURE_VARIANT_ADD(nested, fallback_first) { false, true };
FIXTURE_VARIANT_ADD(nested, fallback_second) { true, true };
FIXTURE_SETUP(nested) {}
FIXTURE_TEARDOWN(nested) {}

static void fault_below_frame_pointers(void *page)
{
	asm volatile("" : : "r" (__builtin_frame_address(0)));
	store(*(char *)page, 1);
}

/* The events of one software counter are given one sample's data in turn. */
TEST_F(nested, each_event_gets_its_own_chain)
{
	const size_t faults = 20;
	char *pages = map_anon(faults * PAGE);
	struct sampler s[2], *plain = &s[!variant->plain_first], *upcall = &s[variant->plain_first];
	struct perf_event_attr attr;

	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_OPT_OUT, variant->opted_out));
	for (int i = 0; i < 2; i++) {
		attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
		attr.exclude_kernel = 1;
		if (&s[i] == plain)
			attr_clear(&attr, ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT |
					  ATTR_UNWIND_UPCALL);
		ASSERT_EQ(0, sampler_start(&s[i], &attr));
	}
	for (size_t i = 0; i < faults; i++)
		at_depth(3, fault_below_frame_pointers, pages + i * PAGE);

	for (int i = 0; i < 2; i++)
		sampler_disable(&s[i]);
	for (int i = 0; i < 2; i++) {
		sampler_drain(&s[i]);
		EXPECT_DELIVERED(&s[i]);
		EXPECT_LE(faults, s[i].nr_samples);
		for (size_t j = 0; j < s[i].nr_samples; j++)
			ASSERT_EQ(&s[i] == upcall, !!s[i].samples[j].cookie);
	}
	EXPECT_LE(faults, sampler_count(upcall, variant->opted_out ? UNWIND_UPCALL_OPTED_OUT :
								      UNWIND_UPCALL_ROOT));
}

TEST_HARNESS_MAIN
