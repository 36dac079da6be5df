// SPDX-License-Identifier: GPL-2.0
/*
 * Walks that do not end. Under emulation a thread's CPU time includes the time
 * for which the host ran something else, so each bound is on the best of several.
 */
#include "harness.h"
#include "vunwind_slot.h"

#define LIMIT_MS 40

static int calls;

static int loop(struct unwind_upcall_context *ctx)
{
	increment(calls);
	for (;;)
		compiler_barrier();
	return UNWIND_UPCALL_DECLINED;
}

FIXTURE(limit) {
	struct sampler s;
};

FIXTURE_SETUP(limit)
{
	struct perf_event_attr attr;

	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&self->s, &attr));
	/* Has the tables read, and the area made, before the limit is short. */
	EXPECT_WHOLE(sample_call(&self->s, 3, trigger, NULL), 3);
	ASSERT_EQ(0, write_number(SYSCTL_MAX_US, LIMIT_MS * 1000));
}

FIXTURE_TEARDOWN(limit) {}

static bool backed_off(void)
{
	return upcall_info().state & UNWIND_UPCALL_STATE_BACKED_OFF;
}

static long long cpu_time_of_a_sample(struct sampler *s)
{
	long long used;

	CHECK(await(!backed_off()));
	used = -clock_ns(CLOCK_THREAD_CPUTIME_ID);
	at_depth(3, trigger, NULL);
	used += clock_ns(CLOCK_THREAD_CPUTIME_ID);
	sampler_drain(s);
	return used;
}

/* Taking the sample and writing the record come on top of the limit. */
TEST_F(limit, upcall_ends_at_the_limit)
{
	long long allowed = LIMIT_MS * NSEC_PER_MSEC + cpu_time_of_a_sample(&self->s), used;
	int tries = 0;

	ASSERT_LT(0, add_callback(loop_as_walker, NULL));
	do {
		used = cpu_time_of_a_sample(&self->s);
		EXPECT_CUT(sampler_last(&self->s), TIMEOUT);
		EXPECT_EQ(0, frame_index(sampler_last(&self->s), trigger));
	} while (used > allowed && ++tries < 30);
	EXPECT_LE(used, allowed);
}

TEST_F(limit, slow_callback_is_cut_off_then_retired)
{
	const struct stack *stack;
	int before;

	ASSERT_LT(0, add_callback(loop, NULL));
	for (int i = 0; i < 40 && !upcall_info().nr_retired; i++) {
		ASSERT_TRUE(await(!backed_off()));
		stack = sample_call(&self->s, 3, trigger, NULL);
		EXPECT_TRUE((stack->misc & UNWIND_UPCALL_MISC_GAP) ||
			    stack->reason == UNWIND_UPCALL_TIMEOUT);
	}
	ASSERT_EQ(1, upcall_info().nr_retired);
	EXPECT_LE(4, calls);

	before = calls;
	EXPECT_TRUE(await(frame_index(sample_call(&self->s, 3, trigger, NULL), from_root) > 0));
	EXPECT_EQ(before, calls);
}

TEST_F(limit, back_off_comes_and_goes)
{
	int id = add_callback(loop_as_walker, NULL);

	EXPECT_TRUE(await(sample_call(&self->s, 3, trigger, NULL)->reason ==
			  UNWIND_UPCALL_BACKOFF));
	EXPECT_CUT(sampler_last(&self->s), BACKOFF);
	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, id));
	EXPECT_TRUE(await(stack_has_depth(sample_call(&self->s, 3, trigger, NULL), 3)));
}

static __u64 slow_ticks;

static int dawdle(struct unwind_upcall_context *ctx)
{
	for (__u64 start = read_ticks(); read_ticks() - start < slow_ticks;)
		compiler_barrier();
	return UNWIND_UPCALL_DECLINED;
}

/* Each takes a fifth of the limit. A busy host needs a long one. */
TEST_F(limit, slow_walks_that_finish_back_off_only_if_they_go_on)
{
	const long limit_ms = 200;
	long long start = clock_ns(CLOCK_MONOTONIC);

	slow_ticks = -read_ticks();
	sleep_ms(20);
	slow_ticks += read_ticks();
	slow_ticks = slow_ticks * NSEC_PER_MSEC * limit_ms / 5 /
		     (clock_ns(CLOCK_MONOTONIC) - start);
	ASSERT_EQ(0, write_number(SYSCTL_MAX_US, limit_ms * 1000));
	ASSERT_LT(0, add_callback(dawdle, NULL));

	for (int i = 0; i < 10; i++)
		EXPECT_WHOLE(sample_call(&self->s, 3, trigger, NULL), 3);
	EXPECT_TRUE(await(sample_call(&self->s, 3, trigger, NULL)->reason ==
			  UNWIND_UPCALL_BACKOFF));
}

/* Calls of spin() in 20 limits' worth of CPU time, under cpu-clock. */
static long work_done(bool upcall)
{
	long long end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 20 * LIMIT_MS * NSEC_PER_MSEC;
	struct perf_event_attr attr;
	struct sampler s;
	long done = 0;

	attr_clock(&attr);
	if (!upcall)
		attr_clear(&attr, ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT | ATTR_UNWIND_UPCALL);
	CHECK(!sampler_start(&s, &attr));
	for (; done % 16 || clock_ns(CLOCK_THREAD_CPUTIME_ID) < end; done++)
		spin(NULL);
	sampler_close(&s);
	return done;
}

TEST_F(limit, endless_walks_at_most_halve_the_speed)
{
	long plain, looping;
	int tries = 0;

	sampler_close(&self->s);
	ASSERT_LT(0, add_callback(loop_as_walker, NULL));
	do {
		plain = work_done(false);
		looping = work_done(true);
		TH_LOG("%ld rounds under frame pointers, %ld under endless walks", plain, looping);
	} while (2 * looping < plain && ++tries < 8);
	EXPECT_GE(2 * looping, plain);
	EXPECT_LE(2, upcall_info().stacks[UNWIND_UPCALL_TIMEOUT]);
	EXPECT_LT(0, upcall_info().stacks[UNWIND_UPCALL_BACKOFF]);
}

TEST_HARNESS_MAIN
