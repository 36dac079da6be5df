// SPDX-License-Identifier: GPL-2.0
/* Stacks that the kernel finds at once, by the rules that upcalls have cached. */
#include <alloca.h>

#include "assembly.h"
#include "harness.h"

#define VERIFY "/sys/module/upcall_replay/parameters/verify"

static void start(struct sampler *s, struct perf_event_attr *attr)
{
	attr_set(attr, ATTR_UNWIND_REPLAY);
	CHECK(!sampler_start(s, attr));
}

FIXTURE(replay) {
	struct sampler s;
};

FIXTURE_SETUP(replay)
{
	struct perf_event_attr attr;

	/* So that no page of it is new to the thread's first upcall. */
	at_depth(UNWIND_UPCALL_DEFAULT_DEPTH, trigger, NULL);
	attr_trigger(&attr);
	start(&self->s, &attr);
}

FIXTURE_TEARDOWN(replay)
{
	write_number(VERIFY, 0);
	EXPECT_DELIVERED(&self->s);
}

/* Takes one sample, whose stack must be whole. Was it replayed? */
static bool replays(struct sampler *s, int depth, void (*fn)(void *))
{
	CHECK(stack_has_depth(sample_call(s, depth, fn, NULL), depth));
	CHECK(s->nr_samples == 1 && s->nr_stacks == 1);
	return s->nr_replayed;
}

#define EXPECT_LEARNS(s, depth, fn) ({			\
	EXPECT_FALSE(replays(s, depth, fn));		\
	EXPECT_TRUE(replays(s, depth, fn));		\
})

TEST_F(replay, second_sample_takes_no_upcall)
{
	struct unwind_upcall_info info;

	EXPECT_LEARNS(&self->s, 5, trigger);
	EXPECT_EQ(0, self->s.samples[0].cookie);
	EXPECT_TRUE(replays(&self->s, 9, trigger));

	info = upcall_info();
	EXPECT_EQ(1, info.started);
	EXPECT_EQ(1, info.stacks[UNWIND_UPCALL_ROOT]);
	EXPECT_EQ(2, info.replayed);
}

TEST(replay_only_on_request)
{
	struct perf_event_attr attr;
	struct sampler s;

	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	for (int i = 0; i < 3; i++)
		EXPECT_FALSE(replays(&s, 5, trigger));
	EXPECT_EQ(3, upcall_info().completed);

	attr_set(&attr, ATTR_UNWIND_REPLAY);
	attr_clear(&attr, ATTR_UNWIND_UPCALL);
	EXPECT_EQ(-EINVAL, event_open(&attr, 0, -1));
}

/* One frame is found by its frame pointer, which the next has saved and changed. */
static OPAQUE void in_between(void)
{
	clobber_fp();
	compiler_barrier();
}

static void with_alloca(void *size)
{
	asm volatile("" : : "r" (alloca(100 + (size_t)size)));
	in_between();
	compiler_barrier();
}

TEST_F(replay, gives_what_an_upcall_gives)
{
	const struct sample *sample = &self->s.samples[0];
	const struct stack *stack;

	EXPECT_LEARNS(&self->s, 5, with_alloca);
	ASSERT_EQ(0, write_number(VERIFY, 1));
	for (size_t size = 0; size < 20000; size += 1000) {
		stack = sample_call(&self->s, 5, with_alloca, (void *)size);
		ASSERT_NE(NULL, sample->replayed);
		ASSERT_NE(stack, sample->replayed);
		EXPECT_WHOLE(stack, 5);
		ASSERT_EQ(stack->nr, sample->replayed->nr);
		EXPECT_EQ(0, memcmp(stack->ips, sample->replayed->ips, stack->nr * sizeof(__u64)));
	}
}

TEST_F(replay, by_derived_rules)
{
	const __u32 flags = UNWIND_UPCALL_MISC_GUESSED | UNWIND_UPCALL_MISC_DERIVED;

	for (int i = 0; i < 2; i++) {
		const struct stack *stack = sample_call(&self->s, 5, without_tables, NULL);

		EXPECT_EQ(i, self->s.nr_replayed);
		EXPECT_EQ(UNWIND_UPCALL_ROOT, stack->reason);
		EXPECT_EQ(flags, stack->misc & flags);
		EXPECT_EQ(8, frame_index(stack, from_root));
	}
	replays(&self->s, 5, trigger);
	EXPECT_TRUE(replays(&self->s, 5, trigger));
}

/* trigger() and from_root() are the other two frames. */
TEST_F(replay, as_deep_as_was_asked)
{
	const int most = UNWIND_UPCALL_DEFAULT_DEPTH - 2;

	EXPECT_LEARNS(&self->s, most, trigger);
	EXPECT_CUT(sample_call(&self->s, most + 1, trigger, NULL), DEPTH);
	EXPECT_EQ(0, self->s.nr_replayed);
}

TEST(deeper_stacks_take_an_upcall)
{
	struct perf_event_attr attr;
	struct sampler s;

	attr_trigger(&attr);
	attr.sample_max_stack = UNWIND_UPCALL_MAX_DEPTH;
	start(&s, &attr);
	EXPECT_FALSE(replays(&s, 2000, trigger));
	EXPECT_FALSE(replays(&s, 2000, trigger));
	EXPECT_TRUE(replays(&s, 1000, trigger));
}

TEST(from_a_system_call)
{
	struct perf_event_attr attr;
	struct sampler s;

	ASSERT_EQ(0, attr_tracepoint(&attr, GETPPID));
	start(&s, &attr);
	EXPECT_LEARNS(&s, 5, call_getppid);
	EXPECT_EQ(1, frame_index(sampler_last(&s), call_getppid));
}

static void nap(void *unused)
{
	struct timespec moment = { .tv_nsec = 20 * NSEC_PER_MSEC };

	raw_syscall(SYS_nanosleep, &moment);
	compiler_barrier();
}

TEST(below_kernel_frames)
{
	struct perf_event_attr attr;
	bool found = false;
	struct sampler s;

	attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 1);
	start(&s, &attr);
	for (int i = 0; i < 3; i++)
		sample_call(&s, 5, nap, NULL);

	/* Any other sample is of a preemption. */
	for (size_t i = 0; i < s.nr_samples; i++)
		found |= s.samples[i].nr_kernel > 2 && s.samples[i].replayed &&
			 stack_has_depth(s.samples[i].replayed, 5);
	EXPECT_TRUE(found);
}

TEST(system_call_needs_no_self_interrupt)
{
	struct perf_event_attr attr;
	struct sampler s;
	long before;

	ASSERT_EQ(0, attr_tracepoint(&attr, GETPPID));
	ASSERT_EQ(0, sampler_start(&s, &attr));
	ASSERT_EQ(0, pin_to_cpu(0));
	before = self_interrupts(0);
	for (int i = 0; i < 1000; i++)
		ASSERT_FALSE(replays(&s, 5, call_getppid));
	EXPECT_GT(20, self_interrupts(0) - before);
}

static int decline(struct unwind_upcall_context *ctx)
{
	return UNWIND_UPCALL_DECLINED;
}

TEST_F(replay, what_bars_an_upcall_bars_it)
{
	EXPECT_LEARNS(&self->s, 5, trigger);

	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_OPT_OUT, 1));
	EXPECT_CUT(sample_call(&self->s, 5, trigger, NULL), OPTED_OUT);
	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_OPT_OUT, 0));

	ASSERT_EQ(0, write_number(SYSCTL_MODE, 0));
	EXPECT_CUT(sample_call(&self->s, 5, trigger, NULL), DISABLED);
	EXPECT_EQ(1, upcall_info().replayed);
}

TEST_F(replay, not_past_a_runtime)
{
	EXPECT_LEARNS(&self->s, 5, trigger);
	ASSERT_EQ(1, add_callback(decline, NULL));
	EXPECT_FALSE(replays(&self->s, 5, trigger));
	EXPECT_FALSE(replays(&self->s, 5, trigger));
	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, 1));
	EXPECT_TRUE(replays(&self->s, 5, trigger));
}

TEST_F(replay, not_by_rules_for_code_that_has_gone)
{
	void *own = (void *)((__u64)__start_frame_descend & -PAGE);
	__u64 misses;

	EXPECT_LEARNS(&self->s, 5, trigger);
	misses = upcall_info().cache_misses;
	ASSERT_EQ(0, mprotect(own, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC));
	ASSERT_EQ(0, mprotect(own, PAGE, PROT_READ | PROT_EXEC));
	EXPECT_LEARNS(&self->s, 5, trigger);
	EXPECT_LT(misses, upcall_info().cache_misses);
}

/* A copy of the cache, at the same address, is only the program's memory. */
TEST_F(replay, not_from_an_area_that_has_gone)
{
	struct unwind_upcall_info info;
	void *area, *copy;

	EXPECT_LEARNS(&self->s, 5, trigger);
	info = upcall_info();
	area = (void *)info.area_addr;
	copy = memcpy(map_anon(info.area_size), area, info.area_size);
	ASSERT_EQ(area, mremap(copy, info.area_size, info.area_size,
			       MREMAP_MAYMOVE | MREMAP_FIXED, area));
	EXPECT_LEARNS(&self->s, 5, trigger);
}

/* The area stands in for a device, as in stack_test.c. */
TEST_F(replay, only_from_the_threads_stack)
{
	struct unwind_upcall_info info;
	const char *word = __start_frame_from_root + 1, **device;

	for (int i = 0; i < 2; i++)
		sample_call(&self->s, 1, trigger_with_sp, &word);
	EXPECT_EQ(1, self->s.nr_replayed);

	info = upcall_info();
	device = (void *)(info.area_addr + info.area_size - PAGE);
	*device = word;
	EXPECT_CUT(sample_call(&self->s, 1, trigger_with_sp, device), BAD_STACK);
}

static void learn_on_cpu1(void *unused)
{
	struct perf_event_attr attr;
	struct sampler s;

	CHECK(!pin_to_cpu(1));
	attr_trigger(&attr);
	start(&s, &attr);
	CHECK(!replays(&s, 5, with_alloca));
	sampler_close(&s);
}

TEST_F(replay, threads_share_their_rules)
{
	ASSERT_EQ(0, pin_to_cpu(0));
	EXPECT_LEARNS(&self->s, 5, trigger);
	pthread_join(start_thread(learn_on_cpu1, NULL), NULL);
	/* Ending a thread loads a library with some C libraries. */
	replays(&self->s, 5, trigger);
	EXPECT_TRUE(replays(&self->s, 5, with_alloca));
}

TEST_F(replay, keeps_its_cache_from_the_pool)
{
	long long end = clock_ns(CLOCK_MONOTONIC) + 3500 * NSEC_PER_MSEC;

	EXPECT_LEARNS(&self->s, 5, trigger);
	while (clock_ns(CLOCK_MONOTONIC) < end) {
		ASSERT_TRUE(replays(&self->s, 5, trigger));
		sleep_ms(20);
	}
}

TEST_HARNESS_MAIN
