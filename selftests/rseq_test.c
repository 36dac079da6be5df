// SPDX-License-Identifier: GPL-2.0
/* A restartable sequence stays atomic, and still commits, with upcalls inside it. */
#include <linux/rseq.h>

#include "assembly.h"
#include "harness.h"
#include "hold.h"
#include "load.h"

#define NR_THREADS	4

/* Registers the calling thread, unless the C library has. */
static struct rseq *thread_rseq(void)
{
	static __thread struct rseq own;

	if (!raw_syscall(SYS_rseq, &own, 32, 0, RSEQ_SIGNATURE))
		return &own;
	CHECK(&__rseq_offset);
	return __builtin_thread_pointer() + __rseq_offset;
}

static long counters[CPU_SETSIZE], commits;

static void count_up(void *unused)
{
	struct rseq *rseq = thread_rseq();

	while (another_round()) {
		rearm_fault_page();
		for (int done = 0; done < 4;) {
			__u32 cpu = load(rseq->cpu_id_start);

			done += try_increment(rseq, cpu, &counters[cpu]);
		}
		__atomic_add_fetch(&commits, 4, __ATOMIC_RELAXED);
		/* Waking up preempts a neighbour, most likely in its sequence. */
		provoke();
	}
}

LOAD_FIXTURE();

TEST_UNDER_LOAD(no_update_is_lost)
{
	pthread_t threads[NR_THREADS];
	long sum = 0;

	for (int i = 0; i < NR_THREADS; i++)
		threads[i] = start_thread(count_up, NULL);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
	for (int i = 0; i < CPU_SETSIZE; i++)
		sum += counters[i];
	CHECK(commits && sum == commits);
}

static __u32 cpu_after;

static void increment_on_cpu0(void *arg)
{
	const struct hold *h = arg;
	struct rseq *rseq = thread_rseq();

	CHECK(!pin_to_cpu(0));
	try_increment(rseq, 0, &counters[0]);
	/* An abort before the breakpoint does not count. */
	while (!load(h->entered))
		try_increment(rseq, 0, &counters[0]);
	cpu_after = load(rseq->cpu_id);
}

TEST(preemption_in_flight_aborts)
{
	struct hold *h = hold_new();

	h->body = increment_on_cpu0;
	h->arg = h;
	hold_thread(h);
	ASSERT_EQ(0, pin_to_cpu(0));
	/* Twice, so that the victim returns to its callback in between. */
	sleep_ms(10);
	sleep_ms(10);
	ASSERT_EQ(0, hold_finish(h));
	EXPECT_EQ(0, counters[0]);
	EXPECT_WHOLE(sampler_last(&h->sampler), HOLD_DEPTH);
}

TEST(migration_in_flight_aborts)
{
	struct hold *h = hold_new();
	cpu_set_t set;

	if (nr_cpus() < 2)
		SKIP(return, "needs two CPUs");
	h->body = increment_on_cpu0;
	h->arg = h;
	hold_thread(h);
	CPU_ZERO(&set);
	CPU_SET(1, &set);
	ASSERT_EQ(0, sched_setaffinity(h->tid, sizeof(set), &set));
	sleep_ms(10);
	ASSERT_EQ(0, hold_finish(h));
	EXPECT_EQ(0, counters[0]);
	EXPECT_EQ(1, cpu_after);
	EXPECT_WHOLE(sampler_last(&h->sampler), HOLD_DEPTH);
}

TEST_HARNESS_MAIN
