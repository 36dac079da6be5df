// SPDX-License-Identifier: GPL-2.0
/* UNWIND_UPCALL_THREAD_STACK: any thread gives its stack, and none can tell. */
#include <linux/futex.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>

#include "fuse.h"
#include "harness.h"
#include "hold.h"

#define DEPTH		9
#define TIMEOUT_MS	1500

/* Shared with the sleeper, which is a child. */
static struct {
	int word;
	int pipe[2];
	bool ready, done, stop;
	long result;
	long long elapsed;
	__u64 seen[8];
} *shared;

static void __attribute__((__constructor__)) share(void)
{
	shared = map_shared(sizeof(*shared));
}

static long switches(pid_t tid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	return read_field(path, "\nvoluntary_ctxt_switches:") +
	       read_field(path, "nonvoluntary_ctxt_switches:");
}

static bool is_running(pid_t tid)
{
	char path[64], text[256];

	snprintf(path, sizeof(path), "/proc/%d/syscall", tid);
	return read_text(path, text, sizeof(text)) < 0 || !strncmp(text, "running", 7);
}

static void run_at_depth(void *fn)
{
	at_depth(DEPTH, fn, NULL);
	store(shared->done, true);
}

/* Returns once the child has stayed off the CPU for a while. */
static pid_t spawn_sleeper(void (*fn)(void *))
{
	long before;
	pid_t pid;

	memset(shared, 0, sizeof(*shared));
	CHECK(!pipe(shared->pipe));
	pid = spawn(run_at_depth, fn);
	CHECK(await(load(shared->ready) && !is_running(pid) &&
		    (before = switches(pid), sleep_ms(20), before == switches(pid))));
	return pid;
}

/* Makes one system call that blocks, and says how that ended. */
#define SLEEPER(name, ...)						\
	static void name(void *unused)					\
	{								\
		long long start = clock_ns(CLOCK_MONOTONIC);		\
									\
		store(shared->ready, true);				\
		shared->result = raw_syscall(__VA_ARGS__);		\
		shared->elapsed = clock_ns(CLOCK_MONOTONIC) - start;	\
	}

static const struct timespec timeout = { TIMEOUT_MS / 1000, TIMEOUT_MS % 1000 * NSEC_PER_MSEC };
static const __u64 usr1 = 1 << (SIGUSR1 - 1);
static char buffer[PAGE];

SLEEPER(in_futex, SYS_futex, &shared->word, FUTEX_WAIT, 0)
SLEEPER(in_read, SYS_read, shared->pipe[0], buffer, 8)
SLEEPER(in_epoll, SYS_epoll_pwait, epoll_create(1), buffer, 1, TIMEOUT_MS)
SLEEPER(in_sigwait, SYS_rt_sigtimedwait, &usr1, NULL, &timeout, sizeof(usr1))
SLEEPER(in_fuse, SYS_read, open(FUSE_FILE, O_RDONLY), buffer, PAGE)
SLEEPER(in_stop, SYS_kill, getpid(), SIGSTOP)

/* The child has a copy of the memory, so that it does not share this stack. */
static void in_vfork(void *unused)
{
	store(shared->ready, true);
	if (!raw_syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0))
		raw_syscall(SYS_exit, raw_syscall(SYS_read, shared->pipe[0], buffer, 8) != 8);
	compiler_barrier();
}

static void in_user_mode(void *unused)
{
	store(shared->ready, true);
	while (!load(shared->stop))
		spin(NULL);
}

/* The stack is whole, comes from a stand-in, and has not cost the thread a switch. */
#define EXPECT_UNDISTURBED(pid) ({					\
	long __before = switches(pid);					\
	struct asked __asked;						\
									\
	for (int __i = 0; __i < 3; __i++) {				\
		ASSERT_EQ(0, ask_for_stack(&__asked, pid));		\
		EXPECT_WHOLE(&__asked.stack, DEPTH);			\
		EXPECT_EQ(UNWIND_UPCALL_STACK_STOOD_IN, __asked.request.state); \
	}								\
	EXPECT_EQ(__before, switches(pid));				\
	EXPECT_FALSE(load(shared->done));				\
})

TEST(mutex)
{
	pid_t pid = spawn_sleeper(in_futex);

	EXPECT_UNDISTURBED(pid);
	EXPECT_EQ(1, raw_syscall(SYS_futex, &shared->word, FUTEX_WAKE, 1));
	EXPECT_EQ(0, reap(pid));
	EXPECT_EQ(0, shared->result);
}

TEST(read_is_not_cut_short)
{
	pid_t pid = spawn_sleeper(in_read);

	EXPECT_UNDISTURBED(pid);
	EXPECT_EQ(8, write(shared->pipe[1], buffer, 8));
	EXPECT_EQ(0, reap(pid));
	EXPECT_EQ(8, shared->result);
}

TEST(epoll_keeps_its_timeout)
{
	pid_t pid = spawn_sleeper(in_epoll);

	EXPECT_UNDISTURBED(pid);
	EXPECT_EQ(0, reap(pid));
	EXPECT_EQ(0, shared->result);
	EXPECT_LE(TIMEOUT_MS * NSEC_PER_MSEC, shared->elapsed);
}

TEST(sigtimedwait_keeps_its_timeout)
{
	pid_t pid = spawn_sleeper(in_sigwait);

	EXPECT_UNDISTURBED(pid);
	EXPECT_EQ(0, reap(pid));
	EXPECT_EQ(-EAGAIN, shared->result);
	EXPECT_LE(TIMEOUT_MS * NSEC_PER_MSEC, shared->elapsed);
}

TEST(parent_of_vfork)
{
	pid_t pid = spawn_sleeper(in_vfork);

	EXPECT_UNDISTURBED(pid);
	EXPECT_EQ(8, write(shared->pipe[1], buffer, 8));
	EXPECT_EQ(0, reap(pid));
}

TEST(waiting_for_a_file_server)
{
	struct fuse_file *file = fuse_start(true);
	pid_t pid;

	file->stalled = true;
	pid = spawn_sleeper(in_fuse);
	ASSERT_TRUE(await(load(file->reads) && !is_running(pid)));
	EXPECT_UNDISTURBED(pid);
	store(file->stalled, false);
	EXPECT_EQ(0, reap(pid));
	EXPECT_EQ(PAGE, shared->result);
	fuse_stop(file);
}

TEST(stopped_and_traced)
{
	pid_t pid = spawn_sleeper(in_stop);
	int status;

	EXPECT_UNDISTURBED(pid);
	ASSERT_EQ(0, ptrace(PTRACE_SEIZE, pid, 0, 0));
	ASSERT_EQ(pid, waitpid(pid, &status, 0));
	ASSERT_TRUE(await(!is_running(pid)));
	EXPECT_UNDISTURBED(pid);
	ASSERT_EQ(0, ptrace(PTRACE_DETACH, pid, 0, 0));
	kill(pid, SIGCONT);
	EXPECT_EQ(0, reap(pid));
}

TEST(frozen)
{
	const char *group = cgroup_create();
	pid_t pid = spawn_sleeper(in_read);

	ASSERT_EQ(0, write_number(cgroup_file("cgroup.procs"), pid));
	ASSERT_EQ(0, write_number(cgroup_file("cgroup.freeze"), 1));
	ASSERT_TRUE(await(read_field(cgroup_file("cgroup.events"), "frozen") == 1 &&
			  !is_running(pid)));
	EXPECT_UNDISTURBED(pid);
	ASSERT_EQ(0, write_number(cgroup_file("cgroup.freeze"), 0));
	EXPECT_EQ(8, write(shared->pipe[1], buffer, 8));
	EXPECT_EQ(0, reap(pid));
	EXPECT_EQ(0, rmdir(group));
}

TEST(running_thread_answers_for_itself)
{
	struct asked asked;
	int own = 0;
	pid_t pid;

	memset(shared, 0, sizeof(*shared));
	ASSERT_EQ(0, pin_to_cpu(0));
	pid = spawn(run_at_depth, in_user_mode);
	ASSERT_EQ(0, pin_to_cpu(1));
	ASSERT_TRUE(await(load(shared->ready)));
	for (int i = 0; i < 50; i++) {
		ASSERT_EQ(0, ask_for_stack(&asked, pid));
		EXPECT_WHOLE(&asked.stack, DEPTH);
		own += !asked.request.state;
	}
	EXPECT_LT(0, own);
	store(shared->stop, true);
	EXPECT_EQ(0, reap(pid));
}

static void ask_for_own(void *asked)
{
	CHECK(!ask_for_stack(asked, raw_syscall(SYS_gettid)));
}

TEST(the_callers_own)
{
	struct asked asked;

	at_depth(DEPTH, ask_for_own, &asked);
	EXPECT_WHOLE(&asked.stack, DEPTH);
}

/* The callback holds only the thread's own upcall. */
TEST(thread_in_flight_gives_the_programs_stack)
{
	struct hold *h = hold_new();
	struct asked asked;

	hold_child(h);
	store(h->tls, NULL);
	ASSERT_TRUE(await(!ask_for_stack(&asked, h->tid)));
	EXPECT_WHOLE(&asked.stack, HOLD_DEPTH);
	EXPECT_EQ(0, hold_finish(h));
}

static void wake_and_sleep(void *unused)
{
	const struct timespec moment = { .tv_nsec = 100000 };

	store(shared->ready, true);
	for (int i = 0; !load(shared->stop); i++) {
		raw_syscall(SYS_nanosleep, &moment);
		/* Writes over the frames that a stand-in may be reading. */
		explicit_bzero(__builtin_alloca(16), 16);
		call_getppid(NULL);
	}
}

static void restless(void *unused)
{
	at_depth(DEPTH, wake_and_sleep, NULL);
}

TEST(thread_that_wakes_meanwhile)
{
	struct asked asked;
	pid_t pid;

	memset(shared, 0, sizeof(*shared));
	pid = spawn(restless, NULL);
	ASSERT_TRUE(await(load(shared->ready)));
	for (int i = 0; i < 200; i++) {
		ASSERT_EQ(0, ask_for_stack(&asked, pid));
		/* musl's own functions have no tables. */
		if (!(asked.stack.misc & UNWIND_UPCALL_MISC_GUESSED))
			EXPECT_WHOLE(&asked.stack, DEPTH);
	}
	store(shared->stop, true);
	EXPECT_EQ(0, reap(pid));
}

TEST(names_the_samples_that_wait)
{
	pid_t pid = spawn_sleeper(in_stop);
	struct perf_event_attr attr;
	struct asked asked;
	struct sampler s;

	/* A tracer wakes it, and it stops again without leaving the kernel. */
	attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 1);
	ASSERT_EQ(0, sampler_open(&s, &attr, pid, -1));
	sampler_enable(&s);
	ASSERT_EQ(0, ptrace(PTRACE_SEIZE, pid, 0, 0));
	ASSERT_TRUE(await((sampler_drain(&s), s.nr_samples && !is_running(pid))));

	ASSERT_EQ(0, ask_for_stack(&asked, pid));
	EXPECT_WHOLE(&asked.stack, DEPTH);
	EXPECT_EQ(s.samples[0].cookie, asked.request.cookie);
	EXPECT_EQ(0, sampler_drain(&s));
	kill(pid, SIGKILL);
}

static void refuse_and_read(void *unused)
{
	CHECK(!upcall_prctl(UNWIND_UPCALL_OPT_OUT, 1));
	in_read(NULL);
	compiler_barrier();
}

TEST(respects_a_refusal_and_the_sysctl)
{
	pid_t pid = spawn_sleeper(refuse_and_read);
	struct asked asked;

	ASSERT_EQ(0, ask_for_stack(&asked, pid));
	EXPECT_CUT(&asked.stack, OPTED_OUT);
	ASSERT_EQ(0, write_number(SYSCTL_MODE, 0));
	EXPECT_EQ(-EOPNOTSUPP, ask_for_stack(&asked, pid));
	kill(pid, SIGKILL);
}

static void ask_as_nobody(void *pid)
{
	struct asked asked;

	become_nobody();
	CHECK(ask_for_stack(&asked, (long)pid) == -EACCES);
}

TEST(bad_requests)
{
	pid_t pid = spawn_sleeper(in_read);
	struct asked asked;

	EXPECT_EQ(0, reap(spawn(ask_as_nobody, (void *)(long)pid)));
	EXPECT_EQ(-ESRCH, ask_for_stack(&asked, -1));
	/* kthreadd */
	EXPECT_EQ(-ESRCH, ask_for_stack(&asked, 2));

	ASSERT_EQ(0, ask_for_stack(&asked, pid));
	asked.request.max_frames = 3;
	EXPECT_EQ(0, upcall_prctl(UNWIND_UPCALL_THREAD_STACK, &asked.request));
	EXPECT_EQ(3, asked.request.nr);
	EXPECT_EQ(reason_marker(UNWIND_UPCALL_DEPTH), asked.frames[2]);
	asked.request.frames = 8;
	EXPECT_EQ(-EFAULT, upcall_prctl(UNWIND_UPCALL_THREAD_STACK, &asked.request));
	asked.request.max_frames = 1;
	EXPECT_EQ(-ERANGE, upcall_prctl(UNWIND_UPCALL_THREAD_STACK, &asked.request));
	asked.request.flags = 1;
	EXPECT_EQ(-EINVAL, upcall_prctl(UNWIND_UPCALL_THREAD_STACK, &asked.request));
	kill(pid, SIGKILL);
}

static void query_after_read(void *unused)
{
	in_read(NULL);
	CHECK(await(!upcall_info().area_addr));
}

TEST(nothing_outlives_the_request)
{
	pid_t pid = spawn_sleeper(query_after_read);
	char path[64];

	EXPECT_UNDISTURBED(pid);
	snprintf(path, sizeof(path), "/proc/self/task/%d/children", getpid());
	read_text(path, buffer, sizeof(buffer));
	snprintf(path, sizeof(path), "%d ", pid);
	EXPECT_STREQ(path, buffer);
	EXPECT_EQ(8, write(shared->pipe[1], buffer, 8));
	EXPECT_EQ(0, reap(pid));
}

/* What the callback below does in the stand-in. */
static enum { LOOK, CALL, LOOP } misdeed;
static __thread int local;
static __u64 secret;

static int hostile(struct unwind_upcall_context *ctx)
{
	if (misdeed == CALL)
		raw_syscall(SYS_write, shared->pipe[1], buffer, 8);
	while (misdeed == LOOP)
		compiler_barrier();

	shared->seen[0] = read_spare_vector();
	shared->seen[1] = load(secret);
	shared->seen[2] = local;
	return UNWIND_UPCALL_DECLINED;
}

static void read_with_callback(void *unused)
{
	local = 42;
	CHECK(add_callback(hostile, NULL) > 0);
	in_read(NULL);
	compiler_barrier();
}

TEST(callback_sees_its_own_process_and_no_other)
{
	pid_t pid = spawn_sleeper(read_with_callback);

	store(secret, 0x5ec2e7);
	write_spare_vector(secret);
	EXPECT_UNDISTURBED(pid);
	EXPECT_EQ(0, shared->seen[0]);
	EXPECT_EQ(0, shared->seen[1]);
	EXPECT_EQ(42, shared->seen[2]);
	kill(pid, SIGKILL);
}

FIXTURE(hostile) {};
FIXTURE_VARIANT(hostile) { int misdeed; };
FIXTURE_VARIANT_ADD(hostile, system_call) { CALL };
FIXTURE_VARIANT_ADD(hostile, loop) { LOOP };
FIXTURE_SETUP(hostile) {}
FIXTURE_TEARDOWN(hostile) {}

/* A write to the pipe, which the caller has too, would wake the thread. */
TEST_F(hostile, callback_gains_nothing)
{
	struct asked asked;
	pid_t pid;

	misdeed = variant->misdeed;
	pid = spawn_sleeper(read_with_callback);
	ASSERT_EQ(0, write_number(SYSCTL_MAX_US, 1000000));
	ASSERT_EQ(0, ask_for_stack(&asked, pid));
	EXPECT_TRUE(asked.stack.misc & UNWIND_UPCALL_MISC_GAP);
	EXPECT_LT(DEPTH, frame_index(&asked.stack, from_root));
	EXPECT_EQ(0, shared->seen[2]);
	sleep_ms(50);
	EXPECT_FALSE(load(shared->done));
	kill(pid, SIGKILL);
}

static void come_and_go(void *round)
{
	start_thread(restless, NULL);
	sleep_ms((long)round % 4);
	if ((long)round & 4)
		exec_subject("exit");
	if ((long)round & 8)
		reap(spawn(spin, NULL));
}

/* Each stack is whole, marked or guessed, or else the thread has gone. */
TEST(against_exit_exec_and_fork)
{
	struct asked asked;
	int whole = 0, err;

	memset(shared, 0, sizeof(*shared));
	for (long round = 0; round < 48; round++) {
		pid_t pid = spawn(come_and_go, (void *)round);

		for (int i = 0; !waitpid(pid, NULL, WNOHANG); i++) {
			/* The next id is most likely its second thread's. */
			err = ask_for_stack(&asked, pid + i % 2);
			ASSERT_TRUE(!err || err == -ESRCH);
			if (err)
				continue;
			whole += asked.stack.reason == UNWIND_UPCALL_ROOT;
			ASSERT_TRUE(asked.stack.reason == UNWIND_UPCALL_ROOT || !asked.stack.nr ||
				    (asked.stack.misc & UNWIND_UPCALL_MISC_MARKED));
		}
	}
	EXPECT_LT(0, whole);
}

TEST_HARNESS_MAIN
