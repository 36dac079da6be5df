// SPDX-License-Identifier: GPL-2.0
/* The areas that recordings cause: who pays for them, and when they go. */
#include "harness.h"
#include "hold.h"
#include "load.h"

#ifndef SYS_mseal
#define SYS_mseal	462
#endif

#define GONE_MS		300
#define TRIES		10

static bool has_area(void)
{
	char *start;

	return find_mapping("[unwind]", &start);
}

static void start_sampled(struct sampler *s)
{
	struct perf_event_attr attr;

	attr_trigger(&attr);
	CHECK(!sampler_start(s, &attr));
	CHECK(stack_has_depth(sample_call(s, 2, trigger, NULL), 2) && has_area());
}

/* A busy host can only make it later, so the bound is on the best of several. */
TEST(area_goes_with_the_last_recording)
{
	struct sampler first, second;
	int tries = 0;

	do {
		start_sampled(&first);
		start_sampled(&second);
		sampler_close(&first);
		sleep_ms(GONE_MS / 2);
		ASSERT_LT(0, upcall_info().area_resident);
		sampler_close(&second);
		sleep_ms(GONE_MS);
	} while (has_area() && ++tries < TRIES);
	EXPECT_FALSE(has_area());
	EXPECT_EQ(0, upcall_info().area_addr);
	EXPECT_TRUE(await(!upcall_info().pool_resident));
}

TEST(so_does_what_is_left_of_one)
{
	struct sampler s;

	start_sampled(&s);
	ASSERT_EQ(0, mprotect((char *)upcall_info().area_addr + 20 * PAGE, PAGE, PROT_READ));
	EXPECT_WHOLE(sample_call(&s, 2, trigger, NULL), 2);
	sampler_close(&s);
	EXPECT_TRUE(await(!has_area() && !upcall_info().pool_resident));
}

TEST(and_one_with_a_walk_in_flight)
{
	struct hold *h = hold_new();

	hold_thread(h);
	sampler_close(&h->sampler);
	EXPECT_TRUE(await(load(h->resumed) && !has_area() && !upcall_info().pool_resident));
}

TEST(and_one_whose_event_may_no_longer_cause_upcalls)
{
	struct sampler s;

	start_sampled(&s);
	ASSERT_EQ(0, write_number(SYSCTL_MODE, 0));
	EXPECT_TRUE(await(!has_area()));
}

TEST(a_sealed_area_is_emptied)
{
	struct unwind_upcall_info info;
	struct sampler s;

	start_sampled(&s);
	info = upcall_info();
	ASSERT_EQ(0, raw_syscall(SYS_mseal, info.area_addr, info.area_size));
	sampler_close(&s);
	EXPECT_TRUE(await(!upcall_info().area_resident));
	start_sampled(&s);
}

TEST(a_registered_area_stays)
{
	struct unwind_upcall_area area = { .size = sizeof(area) };
	struct sampler s;

	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_REGISTER_AREA, &area));
	start_sampled(&s);
	sampler_close(&s);
	sleep_ms(GONE_MS);
	EXPECT_LT(0, upcall_info().area_resident);
}

static void read_a_byte(void *fd)
{
	char byte;

	CHECK(raw_syscall(SYS_read, fd, &byte, 1) == 1 && !has_area());
}

TEST(a_request_that_outlasts_its_recording_makes_no_area)
{
	struct perf_event_attr attr;
	struct sampler s;
	int fds[2];
	pid_t pid;

	ASSERT_EQ(0, pipe(fds));
	pid = spawn_stopped(read_a_byte, (void *)(long)fds[0]);
	ASSERT_EQ(0, attr_tracepoint(&attr, "syscalls/sys_enter_read"));
	ASSERT_EQ(0, sampler_open(&s, &attr, pid, -1));
	sampler_enable(&s);
	kill(pid, SIGCONT);
	ASSERT_TRUE(await((sampler_drain(&s), sampler_unmatched(&s))));
	sampler_close(&s);
	ASSERT_EQ(1, write(fds[1], "", 1));
	EXPECT_EQ(0, reap(pid));
}

TEST(idle_pages_are_freed_while_the_recording_goes_on)
{
	long long idle = -clock_ns(CLOCK_MONOTONIC);
	struct sampler s;

	start_sampled(&s);
	ASSERT_TRUE(await(!upcall_info().area_resident));
	idle += clock_ns(CLOCK_MONOTONIC);
	EXPECT_GT(10000 * NSEC_PER_MSEC, idle);
	EXPECT_TRUE(has_area());
	EXPECT_WHOLE(sample_call(&s, 2, trigger, NULL), 2);
}

/* The shrinker is asked for pages in batches, so the pool needs a few hundred. */
static void sample_and_stop(void *unused)
{
	struct sampler s;

	start_sampled(&s);
	raise(SIGSTOP);
}

TEST(areas_go_when_memory_is_short)
{
	struct sampler s;
	int status;

	for (int i = 0; i < 8; i++)
		ASSERT_LT(0, waitpid(spawn(sample_and_stop, NULL), &status, WUNTRACED));
	start_sampled(&s);
	EXPECT_TRUE(await(!write_number("/proc/sys/vm/drop_caches", 2) && !has_area()));
	EXPECT_WHOLE(sample_call(&s, 2, trigger, NULL), 2);
}

#define NR_WORKERS	100
#define WORKER_BYTES	(64 << 10)

static struct crowd {
	int ready, done;
	__u64 most, stacks[UNWIND_UPCALL_MAX_REASONS];
} *crowd;

/* Long enough that an emulated machine has time left for the test itself. */
static long work_period_ms(void)
{
	return load_upcalls() < 100 ? 1000 : 200;
}

static void work(void *unused)
{
	size_t bytes = load_upcalls() < 100 ? PAGE : WORKER_BYTES;
	char *memory = map_anon(bytes);

	for (int round = 0;; round++) {
		memset(memory, 1, bytes);
		raw_syscall(SYS_madvise, memory, bytes, MADV_DONTNEED);
		sleep_ms(work_period_ms());
		if (!round)
			increment(crowd->ready);
	}
}

/* Waits for as long as the count keeps rising. */
static bool await_count(int *count, int goal)
{
	for (int seen = -1; seen < load(*count);) {
		seen = load(*count);
		if (await(load(*count) == goal))
			return true;
	}
	return false;
}

static void start_workers(void *unused)
{
	CHECK(!write_number(cgroup_file("cgroup.procs"), 0));
	for (int i = 0; i < NR_WORKERS; i++)
		spawn(work, NULL);
	CHECK(wait(NULL) < 0);
}

static long group_memory(void)
{
	long least = read_number(cgroup_file("memory.current"));

	/* It swings with the workers, and with the charges that CPUs keep in stock. */
	for (int i = 0; i < 20; i++) {
		long now = read_number(cgroup_file("memory.current"));

		least = now < least ? now : least;
		sleep_ms(5);
	}
	return least;
}

TEST(a_group_near_its_limit_pays_nothing)
{
	/* Well over what the group has to spare. */
	const size_t wanted = PAGE * 16 * NR_WORKERS;
	const char *cgroup = cgroup_create();
	struct perf_event_attr attr;
	bool enough = false;
	long before, after;
	struct sampler s;
	pid_t pid;

	crowd = map_shared(sizeof(*crowd));
	ASSERT_EQ(0, write_number(cgroup_file("memory.swap.max"), 0));
	pid = spawn(start_workers, NULL);
	ASSERT_TRUE(await_count(&crowd->ready, NR_WORKERS));
	before = group_memory();
	ASSERT_EQ(0, write_number(cgroup_file("memory.max"),
				  read_number(cgroup_file("memory.peak")) + before / 4));

	attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 1);
	ASSERT_EQ(0, sampler_open(&s, &attr, -1, EACH_CPU));
	sampler_enable(&s);
	for (int i = 0; i < 100 && !(enough = upcall_info().pool_resident > wanted); i++)
		sleep_ms(work_period_ms());
	EXPECT_TRUE(enough);
	sleep_ms(3 * work_period_ms());
	sampler_close(&s);
	sleep_ms(400);
	after = group_memory();

	TH_LOG("the group used %ld KiB before, and %ld after", before >> 10, after >> 10);
	EXPECT_EQ(0, read_field(cgroup_file("memory.events"), "oom_kill "));
	EXPECT_GE(before + before / 20, after);
	ASSERT_EQ(0, write_number(cgroup_file("cgroup.kill"), 1));
	reap(pid);
	EXPECT_TRUE(await(!rmdir(cgroup)));
}

static int gates[2][2];

static void be_sampled(void *unused)
{
	struct unwind_upcall_info info;
	char byte;

	for (int round = 0; round < 2; round++) {
		CHECK(raw_syscall(SYS_read, gates[round][0], &byte, 1) == 1);
		at_depth(10, call_getppid, NULL);
		info = upcall_info();
		if (info.pool_resident > load(crowd->most))
			store(crowd->most, info.pool_resident);
		for (int i = 0; round && i < UNWIND_UPCALL_MAX_REASONS; i++)
			__atomic_add_fetch(&crowd->stacks[i], info.stacks[i], __ATOMIC_SEQ_CST);
		increment(crowd->done);
	}
	pause();
}

/* All are woken at once, twice, and want four times the budget. */
TEST(two_thousand_processes_share_the_budget)
{
	const long nr = load_upcalls() < 100 ? 20 * load_upcalls() : 2000, budget_kb = 32 * nr;
	static const char bytes[2000];
	struct perf_event_attr attr;
	struct sampler s;

	crowd = map_shared(sizeof(*crowd));
	ASSERT_EQ(0, pipe(gates[0]) || pipe(gates[1]));
	ASSERT_EQ(0, write_number(SYSCTL_MAX_KB, budget_kb));
	for (int i = 0; i < nr; i++)
		spawn(be_sampled, NULL);
	ASSERT_EQ(0, attr_tracepoint(&attr, GETPPID));
	ASSERT_EQ(0, sampler_open(&s, &attr, -1, EACH_CPU));
	sampler_enable(&s);

	for (int round = 1; round <= 2; round++) {
		ASSERT_EQ(nr, write(gates[round - 1][1], bytes, nr));
		ASSERT_TRUE(await_count(&crowd->done, round * nr));
	}
	TH_LOG("%llu of %ld stacks whole, in at most %llu of %ld KiB",
	       crowd->stacks[UNWIND_UPCALL_ROOT], 2 * nr, crowd->most >> 10, budget_kb);
	for (int reason = UNWIND_UPCALL_ROOT + 1; reason < UNWIND_UPCALL_MAX_REASONS; reason++)
		if (crowd->stacks[reason])
			TH_LOG("%llu cut: %s", crowd->stacks[reason], reason_name(reason));
	EXPECT_EQ(2 * nr, crowd->stacks[UNWIND_UPCALL_ROOT]);
	EXPECT_GE(budget_kb << 10, crowd->most);
	EXPECT_LT(budget_kb << 9, crowd->most);

	sampler_close(&s);
	EXPECT_TRUE(await(!upcall_info().pool_resident));
}

static void map_for_ever(void *unused)
{
	for (;;)
		CHECK(!munmap(memset(map_anon(PAGE), 1, PAGE), PAGE));
}

static void trigger_for_ever(void *unused)
{
	for (;;)
		at_depth(9, trigger, NULL);
}

static void be_busy(void *unused)
{
	start_thread(map_for_ever, NULL);
	start_thread(map_for_ever, NULL);
	start_thread(trigger_for_ever, NULL);
	trigger_for_ever(NULL);
}

/* Its mmap lock is never free, and it is always in flight. */
TEST(recordings_come_and_go_on_a_busy_process)
{
	struct perf_event_attr attr;
	pid_t pid = spawn(be_busy, NULL);
	struct sampler s;

	attr_trigger(&attr);
	for (int round = 0; round < 20; round++) {
		ASSERT_EQ(0, sampler_open(&s, &attr, pid, -1));
		sampler_enable(&s);
		ASSERT_TRUE(await(sampler_drain(&s) > 3));
		for (size_t i = 0; i < s.nr_stacks; i++)
			EXPECT_WHOLE(&s.stacks[i], 9);
		sampler_close(&s);
		if (round % 2)
			ASSERT_TRUE(await(!upcall_info().pool_resident));
	}
	kill(pid, SIGKILL);
	EXPECT_EQ(SIGKILL, reap(pid));
}

TEST_HARNESS_MAIN
