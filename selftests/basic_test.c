// SPDX-License-Identifier: GPL-2.0
/* One sample each, of code with frame pointers: these need no unwind table. */
#include "harness.h"

DECLARE_FRAME(inner);
DECLARE_FRAME(outer);

static void FRAME(inner)(void)
{
	asm volatile("" : : "r" (__builtin_frame_address(0)));
	poke(trigger_page[0]);
}

static void FRAME(outer)(void *unused)
{
	inner();
	asm volatile("" : : "r" (__builtin_frame_address(0)));
}

FIXTURE(basic) {
	struct sampler s;
};

FIXTURE_SETUP(basic)
{
	struct perf_event_attr attr;

	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&self->s, &attr));
}

FIXTURE_TEARDOWN(basic)
{
	const struct stack *stack = sampler_last(&self->s);

	EXPECT_DELIVERED(&self->s);
	EXPECT_EQ(0, frame_index(stack, inner));
	EXPECT_EQ(1, frame_index(stack, outer));
	EXPECT_EQ(2, frame_index(stack, descend));
}

TEST_F(basic, cookie_leads_to_the_frames)
{
	sample_call(&self->s, 1, outer, NULL);
	ASSERT_EQ(1, self->s.nr_samples);
	EXPECT_EQ(sampler_last(&self->s), sampler_stack_of(&self->s, &self->s.samples[0]));
}

TEST_F(basic, refusal_is_counted)
{
	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_OPT_OUT, 1));
	EXPECT_EQ(UNWIND_UPCALL_OPTED_OUT, sample_call(&self->s, 1, outer, NULL)->reason);
	EXPECT_EQ(1, upcall_info().stacks[UNWIND_UPCALL_OPTED_OUT]);
}

TEST_F(basic, refusal_is_marked)
{
	ASSERT_EQ(0, write_number(SYSCTL_MODE, 0));
	EXPECT_CUT(sample_call(&self->s, 1, outer, NULL), DISABLED);
}

TEST_F(basic, thread_comes_back_from_the_vdso)
{
	sample_call(&self->s, 1, outer, NULL);
	EXPECT_EQ(1, upcall_info().completed);
}

TEST_F(basic, walker_finds_the_frames)
{
	sample_call(&self->s, 1, outer, NULL);
	EXPECT_EQ(1, sampler_walked(&self->s));
}

TEST_HARNESS_MAIN
