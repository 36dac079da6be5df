// SPDX-License-Identifier: GPL-2.0
/* Upcalls on a CPU whose tick is stopped. Boot with nohz_full=1. */
#include "harness.h"
#include "vunwind_slot.h"

FIXTURE(nohz) {
	struct sampler s;
};

FIXTURE_SETUP(nohz)
{
	struct perf_event_attr attr;

	if (read_number("/sys/devices/system/cpu/nohz_full") != 1)
		SKIP(return, "needs nohz_full=1");
	ASSERT_EQ(0, pin_to_cpu(1));
	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&self->s, &attr));
	EXPECT_WHOLE(sample_call(&self->s, 3, trigger, NULL), 3);
}

FIXTURE_TEARDOWN(nohz) {}

/* Not trigger(): its trap counts as an NMI, and so does interrupt the CPU. */
TEST_F(nohz, upcalls_do_not_kick_the_cpu)
{
	const long samples = 500;
	struct perf_event_attr attr;
	char *pages = map_anon(samples * PAGE);
	__u64 completed = upcall_info().completed;
	struct sampler s;
	long kicks;

	attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	kicks = -self_interrupts(1);
	for (long i = 0; i < samples; i++)
		store(pages[i * PAGE], 1);
	kicks += self_interrupts(1);
	EXPECT_LE(completed + samples, upcall_info().completed);
	EXPECT_GT(samples / 5, kicks);
}

TEST_F(nohz, an_endless_walk_still_ends_in_time)
{
	long long used;
	int tries = 0;

	ASSERT_EQ(0, write_number(SYSCTL_MAX_US, 50000));
	ASSERT_LT(0, add_callback(loop_as_walker, NULL));
	do {
		ASSERT_TRUE(await(!(upcall_info().state & UNWIND_UPCALL_STATE_BACKED_OFF)));
		used = -clock_ns(CLOCK_THREAD_CPUTIME_ID);
		EXPECT_CUT(sample_call(&self->s, 3, trigger, NULL), TIMEOUT);
		used += clock_ns(CLOCK_THREAD_CPUTIME_ID);
	} while (used > 100 * NSEC_PER_MSEC && ++tries < 10);
	EXPECT_GE(100 * NSEC_PER_MSEC, used);
}

TEST_HARNESS_MAIN
