// SPDX-License-Identifier: GPL-2.0
/* What takes a debug kernel: samples in NMI context, forced signals, failing allocations. */
#include "harness.h"
#include "hold.h"
#include "load.h"

#define DEBUGFS "/sys/kernel/debug/"
#define SIGBUS_HOOK DEBUGFS "perf_upcall/sigbus"

static pid_t spinner;

static void spin_and_call(void *unused)
{
	for (;;) {
		spin(NULL);
		for (int i = 0; i < 4; i++)
			call_getppid(NULL);
	}
}

static void run_on_cpu0(void *fn)
{
	CHECK(!pin_to_cpu(0));
	store(spinner, raw_syscall(SYS_gettid));
	at_depth(12, fn, NULL);
}

/*
 * One at a time, so that nothing but the NMI itself, or the kernel's own kick, can
 * start the upcall before the thread runs on.
 */
TEST(nmi_in_user_and_kernel_mode)
{
	struct perf_event_attr attr;
	int user = 0, kernel = 0;
	struct sampler s;

	if (access(NMI_HOOK, F_OK) || nr_cpus() < 2)
		SKIP(return, "needs the hook that sends NMIs, and two CPUs");
	start_thread(run_on_cpu0, spin_and_call);
	ASSERT_EQ(0, pin_to_cpu(1));
	ASSERT_TRUE(await(load(spinner)));
	attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, 1);
	ASSERT_EQ(0, sampler_open(&s, &attr, spinner, -1));
	sampler_enable(&s);

	while (user < 50 || kernel < 50) {
		const struct sample *sample = &s.samples[0];
		const struct stack *stack;

		sampler_forget(&s);
		ASSERT_EQ(0, write_number(NMI_HOOK, 0));
		sleep_ms(1);
		ASSERT_TRUE(await((sampler_drain(&s), !sampler_unmatched(&s))));
		if (!s.nr_samples)
			continue;
		stack = sampler_stack_of(&s, sample);
		EXPECT_WHOLE(stack, 12);
		/* Unless it came in the last one's upcall, or on the way out of it. */
		user += sample->user && stack->ips[0] == sample->ip;
		kernel += !sample->user && sample->nr_kernel;
		if (sample->user && sample->ip >= (__u64)__start_frame_spin &&
		    sample->ip < (__u64)__stop_frame_spin)
			ASSERT_EQ(sample->ip, stack->ips[0]);
	}
}

static void spin_in_user_mode(void *unused)
{
	for (;;)
		spin(NULL);
}

/* A nohz_full CPU needs a timer for each upcall, but this kernel has booted with none. */
TEST(nmi_from_user_mode_needs_no_self_interrupt)
{
	struct perf_event_attr attr;
	struct sampler s;
	long before;

	if (access(NMI_HOOK, F_OK) || nr_cpus() < 2)
		SKIP(return, "needs the hook that sends NMIs, and two CPUs");
	start_thread(run_on_cpu0, spin_in_user_mode);
	ASSERT_EQ(0, pin_to_cpu(1));
	ASSERT_TRUE(await(load(spinner)));
	attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, 1);
	attr.exclude_kernel = 1;
	ASSERT_EQ(0, sampler_open(&s, &attr, spinner, -1));
	sampler_enable(&s);

	before = self_interrupts(0);
	while (sampler_walked(&s) < 200) {
		ASSERT_EQ(0, write_number(NMI_HOOK, 0));
		sleep_ms(1);
		ASSERT_TRUE(await((sampler_drain(&s), !sampler_unmatched(&s))));
	}
	EXPECT_GT(20, self_interrupts(0) - before);
	EXPECT_EQ(s.nr_stacks, sampler_count(&s, UNWIND_UPCALL_ROOT));
}

static struct hold *poisoned;
static bool sigbus_in_flight;
static int sigbuses;

static void on_sigbus(int sig)
{
	store(sigbus_in_flight, !load(poisoned->released));
	increment(sigbuses);
}

/* As a machine check's does. */
TEST(signal_that_task_work_forces_reaches_the_program)
{
	if (access(SIGBUS_HOOK, F_OK))
		SKIP(return, "needs CONFIG_PERF_UPCALL_TEST");
	signal(SIGBUS, on_sigbus);
	poisoned = hold_new();
	hold_thread(poisoned);
	ASSERT_EQ(0, write_number(SIGBUS_HOOK, poisoned->tid));
	sleep_ms(50);
	EXPECT_EQ(0, hold_finish(poisoned));
	EXPECT_EQ(1, sigbuses);
	EXPECT_FALSE(sigbus_in_flight);
	EXPECT_WHOLE(sampler_last(&poisoned->sampler), HOLD_DEPTH);
}

FIXTURE(failing) {};

static const struct {
	const char *path, *value;
} injection[] = {
	{ DEBUGFS "failslab/ignore-gfp-wait", "0" },
	{ DEBUGFS "failslab/verbose", "0" },
	{ DEBUGFS "fail_page_alloc/ignore-gfp-wait", "0" },
	{ DEBUGFS "fail_page_alloc/ignore-gfp-highmem", "0" },
	{ DEBUGFS "fail_page_alloc/min-order", "0" },
	{ DEBUGFS "fail_page_alloc/verbose", "0" },
	{ DEBUGFS "fail_usercopy/verbose", "0" },
};

static char old_injection[ARRAY_SIZE(injection)][16];

FIXTURE_SETUP(failing)
{
	/* A failure that hits the kernel's update of glibc's rseq area is fatal. */
	unregister_rseq();

	for (size_t i = 0; i < ARRAY_SIZE(injection); i++) {
		if (read_text(injection[i].path, old_injection[i], sizeof(old_injection[i])) < 0)
			SKIP(return, "needs fault injection");
		ASSERT_EQ(0, write_text(injection[i].path, injection[i].value));
	}
}

FIXTURE_TEARDOWN(failing)
{
	for (size_t i = 0; i < ARRAY_SIZE(injection); i++)
		write_text(injection[i].path, old_injection[i]);
}

static struct trial {
	int nth;		/* which allocation or user copy fails */
	bool reached;
	long child;
	bool refused;		/* it ended in a fallback or an error */
	int survived;		/* positions at which no attempt did */
} *trial;

/* Runs @fn with the failure armed. */
static void inject(void (*fn)(void *), void *arg)
{
	int fd = open("/proc/thread-self/fail-nth", O_RDWR);
	char text[16] = "", left[16] = "";

	snprintf(text, sizeof(text), "%d", trial->nth);
	CHECK(raw_syscall(SYS_write, fd, text, strlen(text)) > 0);
	at_depth(3, fn, arg);
	trial->reached = raw_syscall(SYS_pread64, fd, left, sizeof(left)) > 0 && left[0] == '0';
	while (raw_syscall(SYS_write, fd, "0", 1) != 1)
		;
	close(fd);
}

/*
 * The allocator's own allocations count too, and come when a slab is full. So
 * one of ours has another number on each attempt, and one pass can step over it.
 */
#define ATTEMPTS	4

/*
 * Fails each allocation in turn, in a new process each time. Returns at how
 * many positions that was refused.
 */
static int sweep(void (*attempt)(void *))
{
	int refusals = 0;
	bool reached;

	trial = map_shared(sizeof(*trial));
	do {
		trial->nth++;
		trial->refused = false;
		reached = false;
		for (int i = 0; i < ATTEMPTS && !trial->refused; i++) {
			CHECK(!reap(spawn(attempt, NULL)));
			reached |= trial->reached;
		}
		refusals += trial->refused;
		trial->survived += reached && !trial->refused;
	} while (reached);
	printf("# failures at %d positions, %d refused\n", trial->nth - 1, refusals);
	fflush(stdout);
	return refusals;
}

static int decline(struct unwind_upcall_context *ctx)
{
	return UNWIND_UPCALL_DECLINED;
}

static void first_upcall(void *unused)
{
	struct perf_event_attr attr;
	const struct stack *stack;
	struct sampler s;

	at_depth(3, trigger, NULL);
	attr_trigger(&attr);
	CHECK(!sampler_start(&s, &attr));
	inject(trigger, NULL);
	CHECK(sampler_drain(&s) == 1 && !sampler_unmatched(&s));
	stack = sampler_last(&s);
	CHECK(frame_index(stack, trigger) == 0);
	if (!stack_has_depth(stack, 3)) {
		CHECK(stack_is_marked(stack) || (stack->misc & UNWIND_UPCALL_MISC_GAP));
		trial->refused = true;
	}
	CHECK(await(stack_has_depth(sample_call(&s, 3, trigger, NULL), 3)));
}

static void first_upcall_with_callback(void *unused)
{
	CHECK(add_callback(decline, NULL) > 0);
	first_upcall(NULL);
}

/*
 * Without one of its structures a stack is cut. A page that the walk touches is
 * tried again by a worker, so it is whole.
 */
TEST_F(failing, first_upcall)
{
	EXPECT_LE(2, sweep(first_upcall));
	EXPECT_LE(8, trial->survived);
}

TEST_F(failing, first_upcall_with_callback)
{
	EXPECT_LE(2, sweep(first_upcall_with_callback));
	EXPECT_LE(8, trial->survived);
}

static long results[3];

static void register_area(void *unused)
{
	struct unwind_upcall_area area = { .size = sizeof(area) };

	results[0] = upcall_prctl(UNWIND_UPCALL_REGISTER_AREA, &area);
}

static void add_runtime(void *unused)
{
	results[1] = add_callback(decline, NULL);
}

static void remove_runtime(void *unused)
{
	results[2] = results[1] < 0 ? 0 : upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, results[1]);
}

/* The call that the failure is armed for. */
static void (*victim)(void *);

static void prctls(void *unused)
{
	void (*const calls[])(void *) = { register_area, add_runtime, remove_runtime };
	struct unwind_upcall_info info;

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		if (calls[i] == victim)
			inject(calls[i], NULL);
		else
			calls[i](NULL);
		CHECK(results[i] >= 0 || results[i] == -ENOMEM || results[i] == -EFAULT);
		trial->refused |= results[i] == -ENOMEM;
	}
	info = upcall_info();
	CHECK(results[0] == -EFAULT || !results[0] == !!info.area_addr);
	CHECK(info.nr_runtimes == (results[2] < 0));
}

/* Two structures, the mapping, and two lists of runtimes. Others depend on the layout. */
TEST_F(failing, prctl)
{
	victim = register_area;
	EXPECT_LE(3, sweep(prctls));
	victim = add_runtime;
	EXPECT_LE(1, sweep(prctls));
	victim = remove_runtime;
	EXPECT_LE(1, sweep(prctls));
}

static void fork_once(void *unused)
{
	long pid = raw_syscall(SYS_clone, SIGCHLD);

	if (!pid)
		raw_syscall(SYS_exit_group, upcall_info().nr_runtimes != 1);
	trial->child = pid;
}

/* A child has its parent's runtime, or there is no child. */
TEST_F(failing, fork)
{
	int refusals = 0;

	ASSERT_LT(0, add_callback(decline, NULL));
	trial = map_shared(sizeof(*trial));
	do {
		trial->nth++;
		inject(fork_once, NULL);
		ASSERT_TRUE(trial->child < 0 || !reap(trial->child));
		refusals += trial->child < 0;
	} while (trial->reached);
	EXPECT_LE(2, refusals);
}

TEST_HARNESS_MAIN
