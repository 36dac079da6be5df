// SPDX-License-Identifier: GPL-2.0
/*
 * Linux 7.3 does some work only for a thread that was interrupted in user mode.
 * An upcall ends by system call, and must not make the kernel forget that.
 * The constants are here by number, since these tests build with older headers.
 */
#include "../../selftests/assembly.h"
#include "../../selftests/harness.h"
#include "../../selftests/hold.h"

#define SLICE_EXTENSION_ON	2
#define RSEQ_DEBUG		"/sys/kernel/debug/rseq/debug"

/* Longer than 32 bytes, which selects version 2 of the ABI. */
static struct {
	__u32 cpu_id_start, cpu_id;
	__u64 rseq_cs;
	__u32 flags, node_id, mm_cid;
	__u8 request, granted;
} area __attribute__((__aligned__(64)));

static long commits;
static __u32 cpu_after;

static void register_on_cpu0(int flags)
{
	CHECK(!pin_to_cpu(0));
	CHECK(!raw_syscall(SYS_rseq, &area, 64, flags, RSEQ_SIGNATURE));
}

/* A critical section with a breakpoint in it. */
static OPAQUE void try_commit(void)
{
	asm volatile(".pushsection .data\n"
		     "	.balign 32\n"
		     "9:	.quad 0, 1f, 2f - 1f, 3f\n"
		     ".popsection\n"
		     "	lea 9b(%%rip), %%rax\n"
		     "	mov %%rax, %[cs]\n"
		     "1:	movq $1, trigger_page(%%rip)\n"
		     "	nop\n"
		     "	incq %[commits]\n"
		     "2:	jmp 3f\n"
		     "	.long %c[signature]\n"
		     "3:"
		     : [cs] "=m" (area.rseq_cs), [commits] "+m" (commits)
		     : [signature] "i" (RSEQ_SIGNATURE) : "rax", "memory", "cc");
}

static void commit_once(void *unused)
{
	register_on_cpu0(0);
	/* An abort before the breakpoint does not count. */
	while (!load(trigger_page[0]))
		try_commit();
	cpu_after = load(area.cpu_id);
}

static void ignore(int sig)
{
}

static struct hold *hold_in(void (*body)(void *))
{
	struct hold *h = hold_new();

	h->body = body;
	hold_thread(h);
	return h;
}

static int signal_victim(struct hold *h, void (*handler)(int))
{
	signal(SIGUSR1, handler);
	return raw_syscall(SYS_tkill, h->tid, SIGUSR1);
}

/* The debug mode checks more, and at every system call. */
FIXTURE(rseq) {};
FIXTURE_VARIANT(rseq) { int debug; };
FIXTURE_VARIANT_ADD(rseq, plain) { 0 };
FIXTURE_VARIANT_ADD(rseq, debug) { 1 };

FIXTURE_SETUP(rseq)
{
	ASSERT_EQ(0, write_number(RSEQ_DEBUG, variant->debug));
	ASSERT_EQ(0, pin_to_cpu(1));
}

FIXTURE_TEARDOWN_PARENT(rseq)
{
	write_number(RSEQ_DEBUG, 0);
}

TEST_F(rseq, preemption_in_flight_aborts)
{
	struct hold *h = hold_in(commit_once);

	ASSERT_EQ(0, pin_to_cpu(0));
	/* Twice, so that the victim returns to its callback in between. */
	sleep_ms(10);
	sleep_ms(10);
	ASSERT_EQ(0, hold_finish(h));
	EXPECT_EQ(0, commits);
	EXPECT_WHOLE(sampler_last(&h->sampler), HOLD_DEPTH);
}

TEST_F(rseq, migration_in_flight_aborts)
{
	struct hold *h = hold_in(commit_once);
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(1, &set);
	ASSERT_EQ(0, sched_setaffinity(h->tid, sizeof(set), &set));
	sleep_ms(10);
	ASSERT_EQ(0, hold_finish(h));
	EXPECT_EQ(0, commits);
	EXPECT_EQ(1, cpu_after);
	EXPECT_WHOLE(sampler_last(&h->sampler), HOLD_DEPTH);
}

TEST_F(rseq, held_signal_aborts)
{
	struct hold *h = hold_in(commit_once);

	ASSERT_EQ(0, signal_victim(h, ignore));
	sleep_ms(10);
	ASSERT_EQ(0, hold_finish(h));
	EXPECT_EQ(0, commits);
	EXPECT_WHOLE(sampler_last(&h->sampler), HOLD_DEPTH);
}

static void commit_often(void *unused)
{
	for (int i = 0; i < 200; i++)
		try_commit();
}

TEST_F(rseq, an_upcall_alone_does_not_abort)
{
	struct perf_event_attr attr;
	struct sampler s;

	register_on_cpu0(0);
	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	EXPECT_WHOLE(sample_call(&s, 3, commit_often, NULL), 3);
	EXPECT_GT(commits, 100);
}

static bool slice_left;

static void ask_for_a_slice(void *unused)
{
	register_on_cpu0(SLICE_EXTENSION_ON);
	store(area.request, 1);
	trigger(NULL);
	slice_left = load(area.request) || load(area.granted);
}

/* The victim spins in its upcall until we run, so this is also a test of progress. */
TEST_F(rseq, a_slice_extension_runs_out_in_flight)
{
	struct hold *h = hold_in(ask_for_a_slice);

	ASSERT_EQ(0, pin_to_cpu(0));
	for (int i = 0; i < 10; i++)
		sleep_ms(2);
	ASSERT_EQ(0, hold_finish(h));
	EXPECT_FALSE(slice_left);
	EXPECT_WHOLE(sampler_last(&h->sampler), HOLD_DEPTH);
}

static __u64 pending_op = 1, pending_in_handler = 1;

static void note_pending_op(int sig)
{
	pending_in_handler = pending_op;
}

/* The breakpoint stops it between the unlock and the clearing of pending_op. */
static void unlock_robust_futex(void *unused)
{
	__u32 (*unlock)(void *lock, __u32 tid, __u64 *pending);

	unlock = (void *)vdso_symbol("__vdso_futex_robust_list64_try_unlock");
	CHECK(unlock && unlock(trigger_page, 7, &pending_op) == 7);
}

TEST(held_signal_finishes_a_robust_unlock)
{
	struct hold *h;

	trigger_page[0] = 7;
	h = hold_in(unlock_robust_futex);
	ASSERT_EQ(0, signal_victim(h, note_pending_op));
	sleep_ms(10);
	EXPECT_EQ(1, load(pending_op));
	ASSERT_EQ(0, hold_finish(h));
	EXPECT_EQ(0, pending_in_handler);
	EXPECT_WHOLE(sampler_last(&h->sampler), HOLD_DEPTH);
}

TEST_HARNESS_MAIN
