// SPDX-License-Identifier: GPL-2.0
/* Samples from a counter's overflow, which is an NMI under irqchip.gicv3_pseudo_nmi=1. */
#include "harness.h"
#include "load.h"

#define DEPTH		12
#define NR_SAMPLES	50

FIXTURE(cycles) {
	struct sampler s;
};

FIXTURE_VARIANT(cycles) {
	__u64 flags;
};

FIXTURE_VARIANT_ADD(cycles, upcall) { 0 };
FIXTURE_VARIANT_ADD(cycles, replay) { ATTR_UNWIND_REPLAY };

FIXTURE_SETUP(cycles)
{
	struct perf_event_attr attr;

	if (!has_pmu())
		SKIP(return, "needs a PMU");
	attr_cycles(&attr);
	attr_set(&attr, variant->flags);
	ASSERT_EQ(0, sampler_open(&self->s, &attr, 0, -1));
}

FIXTURE_TEARDOWN(cycles)
{
}

/* Every sample between the two ioctl()s is of this stack. */
static void spin_and_call(void *arg)
{
	const struct sampler *s = arg;

	raw_syscall(SYS_ioctl, s->fds[0], PERF_EVENT_IOC_ENABLE);
	for (int i = 0; i < 200; i++) {
		spin(NULL);
		for (int j = 0; j < 20; j++)
			call_getppid(NULL);
	}
	raw_syscall(SYS_ioctl, s->fds[0], PERF_EVENT_IOC_DISABLE);
	compiler_barrier();
}

TEST_F(cycles, in_user_and_kernel_mode)
{
	int user = 0, kernel = 0, replayed = 0;
	struct sampler *s = &self->s;

	while (user < NR_SAMPLES || kernel < NR_SAMPLES) {
		sample_call(s, DEPTH, spin_and_call, s);
		ASSERT_EQ(0, s->nr_lost + s->nr_malformed);
		replayed += s->nr_replayed;
		for (size_t i = 0; i < s->nr_samples; i++) {
			const struct sample *sample = &s->samples[i];
			const struct stack *stack = sampler_stack_of(s, sample);

			/* The last system call switches the event off before its record. */
			if (!stack) {
				ASSERT_EQ(s->samples[s->nr_samples - 1].cookie, sample->cookie);
				continue;
			}
			EXPECT_WHOLE(stack, DEPTH);
			kernel += !sample->user && sample->nr_kernel;
			if (sample->ip < (__u64)__start_frame_spin ||
			    sample->ip >= (__u64)__stop_frame_spin)
				continue;
			ASSERT_EQ(sample->ip, stack->ips[0]);
			user++;
		}
	}
	EXPECT_EQ(!!variant->flags, !!replayed);
}

static void spin_long(void *unused)
{
	for (int i = 0; i < 100; i++)
		spin(NULL);
}

/* Even an NMI leaves for user mode by the exit loop. */
TEST(sample_in_user_mode_needs_no_self_interrupt)
{
	struct perf_event_attr attr;
	struct sampler s;
	long before;

	if (!has_pmu())
		SKIP(return, "needs a PMU");
	ASSERT_EQ(0, pin_to_cpu(0));
	attr_cycles(&attr);
	attr.exclude_kernel = 1;
	ASSERT_EQ(0, sampler_start(&s, &attr));

	before = self_interrupts(0);
	while (upcall_info().completed < 200)
		at_depth(DEPTH, spin_long, NULL);
	EXPECT_GT(20, self_interrupts(0) - before);
}

TEST_HARNESS_MAIN
