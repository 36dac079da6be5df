// SPDX-License-Identifier: GPL-2.0
/* Each kind of sample, in each kind of task, gets the stack that it was taken on. */
#include "harness.h"
#include "load.h"

#define NR_WORKERS	3
#define NR_SAMPLES	30

/* Each worker spins at a depth of its own. */
static struct worker {
	int depth;
	pid_t tid;
	bool stop;
} *workers;

static void work(void *arg)
{
	struct worker *worker = arg;

	store(worker->tid, raw_syscall(SYS_gettid));
	while (!load(worker->stop))
		at_depth(worker->depth, spin, NULL);
}

static struct worker *new_worker(int index)
{
	workers = workers ?: map_shared(NR_WORKERS * sizeof(*workers));
	workers[index].depth = 10 + 70 * index;
	return &workers[index];
}

/* Checks the stack of each sample that @worker took in spin(), and counts them. */
static int check_worker(struct sampler *s, const struct worker *worker)
{
	int n = 0;

	sampler_drain(s);
	for (size_t i = 0; i < s->nr_samples; i++) {
		const struct sample *sample = &s->samples[i];
		const struct stack *stack = sampler_stack_of(s, sample);

		if (sample->tid != (__u32)load(worker->tid) || !stack ||
		    sample->ip < (__u64)__start_frame_spin ||
		    sample->ip >= (__u64)__stop_frame_spin)
			continue;
		CHECK(sample->user && !sample->nr_kernel && stack->pid == sample->pid);
		CHECK(stack_has_depth(stack, worker->depth) && stack->ips[0] == sample->ip);
		n++;
	}
	return n;
}

static bool all_workers_sampled(struct sampler *s)
{
	for (int i = 0; i < NR_WORKERS; i++)
		if (check_worker(s, &workers[i]) < NR_SAMPLES)
			return false;
	return !s->nr_malformed;
}

TEST(own_thread)
{
	struct worker *self = new_worker(0);
	struct perf_event_attr attr;
	struct sampler s;

	self->tid = getpid();
	attr_clock(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	while (sampler_drain(&s) < 100 || check_worker(&s, self) < NR_SAMPLES)
		for (int i = 0; i < 100; i++)
			at_depth(self->depth, spin, NULL);
	sampler_stop(&s);
	EXPECT_DELIVERED(&s);
	EXPECT_LE(NR_SAMPLES, upcall_info().completed);
}

/* Upcalls back to back, each on another stack than the last. */
TEST(every_stack_is_exact)
{
	struct perf_event_attr attr;
	struct sampler s;
	int depths[100];

	ASSERT_EQ(0, attr_tracepoint(&attr, GETPPID));
	ASSERT_EQ(0, sampler_start(&s, &attr));
	for (long left = load_upcalls(); left > 0; left -= ARRAY_SIZE(depths)) {
		for (size_t i = 0; i < ARRAY_SIZE(depths); i++) {
			depths[i] = 1 + random() % 100;
			at_depth(depths[i], call_getppid, NULL);
		}
		sampler_drain(&s);
		ASSERT_EQ(ARRAY_SIZE(depths), s.nr_samples);
		ASSERT_EQ(0, sampler_unmatched(&s));
		for (size_t i = 0; i < ARRAY_SIZE(depths); i++)
			EXPECT_WHOLE(sampler_stack_of(&s, &s.samples[i]), depths[i]);
		sampler_forget(&s);
	}
	EXPECT_LE(load_upcalls(), upcall_info().completed);
}

TEST(process_that_is_running_already)
{
	pid_t pid = spawn(work, new_worker(0));
	struct perf_event_attr attr;
	struct sampler s;

	ASSERT_TRUE(await(load(workers[0].tid)));
	attr_clock(&attr);
	ASSERT_EQ(0, sampler_open(&s, &attr, pid, -1));
	sampler_enable(&s);
	EXPECT_TRUE(await(check_worker(&s, &workers[0]) >= NR_SAMPLES));
	store(workers[0].stop, true);
	EXPECT_EQ(0, reap(pid));
	sampler_drain(&s);
	EXPECT_DELIVERED(&s);
}

FIXTURE(tasks) {};

FIXTURE_VARIANT(tasks) {
	pid_t target;
	bool threads;
};

FIXTURE_VARIANT_ADD(tasks, inherited_by_threads) { 0, true };
FIXTURE_VARIANT_ADD(tasks, inherited_by_children) { 0, false };
FIXTURE_VARIANT_ADD(tasks, cpu_wide) { -1, false };

FIXTURE_SETUP(tasks) {}
FIXTURE_TEARDOWN(tasks) {}

TEST_F(tasks, each_gets_its_own_stack)
{
	struct perf_event_attr attr;
	struct sampler s;

	attr_clock(&attr);
	attr.inherit = !variant->target;
	ASSERT_EQ(0, sampler_open(&s, &attr, variant->target, EACH_CPU));
	sampler_enable(&s);
	for (int i = 0; i < NR_WORKERS; i++) {
		if (variant->threads)
			start_thread(work, new_worker(i));
		else
			spawn(work, new_worker(i));
	}
	EXPECT_TRUE(await(all_workers_sampled(&s)));
}

static void touch_fresh_page(void *unused)
{
	store(fault_page[0], 1);
}

static void read_into_fresh_page(void *unused)
{
	raw_syscall(SYS_getcwd, fault_page, PAGE);
}

static void nap(void *unused)
{
	struct timespec time = { .tv_nsec = 20 * NSEC_PER_MSEC };

	raw_syscall(SYS_nanosleep, &time);
}

FIXTURE(kernel) {};

FIXTURE_VARIANT(kernel) {
	void (*cause)(void *arg);
	const char *tracepoint;
	__u64 software;
	bool user_mode;
};

FIXTURE_VARIANT_ADD(kernel, syscall_entry) { call_getppid, "raw_syscalls/sys_enter" };
FIXTURE_VARIANT_ADD(kernel, syscall_exit) { call_getppid, "raw_syscalls/sys_exit" };
FIXTURE_VARIANT_ADD(kernel, sched_switch) { nap, "sched/sched_switch" };
FIXTURE_VARIANT_ADD(kernel, switch) { nap, NULL, PERF_COUNT_SW_CONTEXT_SWITCHES };
FIXTURE_VARIANT_ADD(kernel, user_fault) { touch_fresh_page, NULL, PERF_COUNT_SW_PAGE_FAULTS, true };
FIXTURE_VARIANT_ADD(kernel, kernel_fault) { read_into_fresh_page, NULL, PERF_COUNT_SW_PAGE_FAULTS };

FIXTURE_SETUP(kernel) {}
FIXTURE_TEARDOWN(kernel) {}

TEST_F(kernel, sample_has_both_halves)
{
	struct perf_event_attr attr;
	struct sampler s;
	int found = 0;

	attr_init(&attr, PERF_TYPE_SOFTWARE, variant->software, 1);
	if (variant->tracepoint)
		ASSERT_EQ(0, attr_tracepoint(&attr, variant->tracepoint));
	ASSERT_EQ(0, sampler_start(&s, &attr));
	for (int i = 0; i < 3; i++) {
		rearm_fault_page();
		at_depth(9, variant->cause, NULL);
	}
	sampler_stop(&s);
	EXPECT_DELIVERED(&s);

	for (size_t i = 0; i < s.nr_samples; i++) {
		const struct stack *stack = sampler_stack_of(&s, &s.samples[i]);

		found += stack && stack_has_depth(stack, 9) &&
			 !s.samples[i].nr_kernel == variant->user_mode;
	}
	EXPECT_LE(3, found);
}

static void read_three_pages(void *fd)
{
	char *fresh = (char *)raw_syscall(SYS_mmap, 0, 3 * PAGE, PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(raw_syscall(SYS_read, fd, fresh, 3 * PAGE) == 3 * PAGE);
}

TEST(one_kernel_entry_has_one_cookie)
{
	struct perf_event_attr attr;
	struct sampler s;
	long zero = open("/dev/zero", O_RDONLY);

	attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
	attr.exclude_user = 1;
	ASSERT_EQ(0, sampler_start(&s, &attr));
	EXPECT_WHOLE(sample_call(&s, 2, read_three_pages, (void *)zero), 2);
	ASSERT_EQ(3, s.nr_samples);
	EXPECT_EQ(s.samples[0].cookie, s.samples[2].cookie);
	EXPECT_EQ(1, upcall_info().completed);
}

TEST(new_program_after_exec)
{
	pid_t pid = spawn_stopped(exec_subject, "getppid");
	struct perf_event_attr attr;
	struct sampler s;

	ASSERT_EQ(0, attr_tracepoint(&attr, GETPPID));
	attr.enable_on_exec = 1;
	ASSERT_EQ(0, sampler_open(&s, &attr, pid, -1));
	kill(pid, SIGCONT);
	EXPECT_EQ(0, reap(pid));
	EXPECT_EQ(1, sampler_drain(&s));
	EXPECT_EQ(UNWIND_UPCALL_ROOT, sampler_last(&s)->reason);
	EXPECT_EQ(SUBJECT_FRAMES, sampler_last(&s)->nr);
}

static void wait_for_byte(void *fd)
{
	char byte;

	CHECK(raw_syscall(SYS_read, fd, &byte, 1) == 1);
}

static void wait_at_depth(void *fd)
{
	at_depth(5, wait_for_byte, fd);
}

TEST(sleeper_gets_its_stack_on_waking)
{
	struct perf_event_attr attr;
	struct sampler s;
	int fds[2];
	pid_t pid;

	ASSERT_EQ(0, pipe(fds));
	pid = spawn_stopped(wait_at_depth, (void *)(long)fds[0]);
	ASSERT_EQ(0, attr_tracepoint(&attr, "syscalls/sys_enter_read"));
	ASSERT_EQ(0, sampler_open(&s, &attr, pid, -1));
	sampler_enable(&s);
	kill(pid, SIGCONT);
	ASSERT_TRUE(await((sampler_drain(&s), s.nr_samples)));
	EXPECT_EQ(1, sampler_unmatched(&s));

	ASSERT_EQ(1, write(fds[1], "", 1));
	EXPECT_EQ(0, reap(pid));
	sampler_drain(&s);
	EXPECT_DELIVERED(&s);
	EXPECT_WHOLE(sampler_last(&s), 5);
}

/* Both tracepoints are in the exit loop, in work that an upcall puts off. */
TEST(sample_on_the_way_out_does_not_livelock)
{
	static const char * const names[] = { "signal/signal_deliver", "rseq/rseq_update" };
	struct perf_event_attr attr;
	struct sampler s[3];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		ASSERT_EQ(0, attr_tracepoint(&attr, names[i]));
		ASSERT_EQ(0, sampler_start(&s[i], &attr));
	}
	attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 1);
	ASSERT_EQ(0, sampler_start(&s[2], &attr));
	signal(SIGUSR1, (void (*)(int))spin);
	for (int i = 0; i < 10; i++) {
		raise(SIGUSR1);
		nap(NULL);
	}
	for (int i = 2; i >= 0; i--)
		sampler_disable(&s[i]);
	sampler_drain(&s[0]);
	EXPECT_EQ(10, s[0].nr_samples);
	EXPECT_DELIVERED(&s[0]);
	EXPECT_LE(10, upcall_info().completed);
}

/* A sample of either shares the request that is being served. */
TEST(tracepoints_mark_each_upcall_and_cause_none)
{
	static const char * const names[] = {
		"perf_upcall/perf_upcall_start", "perf_upcall/perf_upcall_end",
	};
	struct perf_event_attr attr;
	struct sampler s, marks[2];

	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(0, attr_tracepoint(&attr, names[i]));
		ASSERT_EQ(0, sampler_start(&marks[i], &attr));
	}
	for (int round = 1; round <= 5; round++) {
		const struct stack *stack = sample_call(&s, 2, trigger, NULL);

		EXPECT_WHOLE(stack, 2);
		for (int i = 0; i < 2; i++) {
			sampler_drain(&marks[i]);
			ASSERT_EQ(round, marks[i].nr_samples);
			EXPECT_EQ(stack->cookie, marks[i].samples[round - 1].cookie);
		}
	}
	EXPECT_EQ(5, upcall_info().completed);
}

TEST_HARNESS_MAIN
