// SPDX-License-Identifier: GPL-2.0
/* Sleeps, restarts and signals work as they do without upcalls. */
#include <linux/futex.h>
#include <sys/epoll.h>

#include "arch_context.h"
#include "harness.h"
#include "hold.h"
#include "load.h"

#define SIGSET_BYTES	8

static char *vdso;
static size_t vdso_size;
static int handled;
static pid_t main_tid;

/* These tests enter the vDSO only to leave a handler, and their callbacks are never stopped. */
static void check_context(const ucontext_t *uc)
{
	struct unwind_upcall_info info = upcall_info();

	CHECK(context_pc(uc) - (__u64)vdso >= vdso_size || context_is_in_restorer(uc));
	CHECK(context_sp(uc) - info.area_addr >= info.area_size);
}

static void count_signal(int sig, siginfo_t *info, void *uc)
{
	check_context(uc);
	increment(handled);
}

static void install(int sig, void (*handler)(int, siginfo_t *, void *), int flags)
{
	struct sigaction sa = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags };

	vdso_size = find_mapping("[vdso]", &vdso);
	main_tid = raw_syscall(SYS_gettid);
	CHECK(vdso_size && !sigaction(sig, &sa, NULL));
}

static __u64 change_mask(int how, __u64 set)
{
	__u64 old = 0;

	CHECK(!raw_syscall(SYS_rt_sigprocmask, how, &set, &old, SIGSET_BYTES));
	return old;
}

static __u64 bit(int sig)
{
	return 1ULL << (sig - 1);
}

/* Each of these fails with EINTR for as little as a stop and a SIGCONT. */
static long sleep_somehow(int how, int epoll)
{
	struct timespec ms = { .tv_nsec = NSEC_PER_MSEC };
	struct epoll_event event;
	__u64 set = bit(SIGUSR2);
	int word = 0;

	switch (how % 5) {
	case 0:
		return raw_syscall(SYS_epoll_pwait, epoll, &event, 1, 1);
	case 1:
		return raw_syscall(SYS_rt_sigtimedwait, &set, NULL, &ms, SIGSET_BYTES) + EAGAIN;
	case 2:
		return raw_syscall(SYS_futex, &word, FUTEX_WAIT, 0, &ms) + ETIMEDOUT;
	case 3:
		return raw_syscall(SYS_ppoll, NULL, 0, &ms);
	default:
		return raw_syscall(SYS_nanosleep, &ms);
	}
}

LOAD_FIXTURE();

TEST_UNDER_LOAD(sleeps_run_their_time)
{
	int epoll = epoll_create1(0);

	for (int i = 0; another_round(); i++) {
		long long start = clock_ns(CLOCK_MONOTONIC);

		CHECK(sleep_somehow(i, epoll) == 0);
		CHECK(clock_ns(CLOCK_MONOTONIC) - start >= NSEC_PER_MSEC);
		provoke();
	}
}

static void interrupt_then_feed(void *arg)
{
	for (long i = 0; another_round(); i++) {
		provoke();
		CHECK(!raw_syscall(SYS_tkill, main_tid, SIGUSR1));
		provoke();
		CHECK(raw_syscall(SYS_write, arg, &i, sizeof(i)) == sizeof(i));
	}
	raw_syscall(SYS_close, arg);
}

TEST_UNDER_LOAD(read_restarts)
{
	long value, len;
	int fds[2];

	install(SIGUSR1, count_signal, SA_RESTART);
	CHECK(!pipe(fds));
	start_thread(interrupt_then_feed, (void *)(long)fds[1]);
	for (long i = 0; (len = raw_syscall(SYS_read, fds[0], &value, sizeof(value))); i++) {
		CHECK(len == sizeof(value) && value == i);
		provoke();
	}
	CHECK(handled);
}

static void sleep_for_ever(void *unused)
{
	for (;;) {
		struct timespec time = { .tv_nsec = 3 * NSEC_PER_MSEC };
		long long start = clock_ns(CLOCK_MONOTONIC);

		CHECK(!raw_syscall(SYS_nanosleep, &time));
		CHECK(clock_ns(CLOCK_MONOTONIC) - start >= time.tv_nsec);
		provoke();
	}
}

/* A stop restarts nanosleep() through restart_syscall(). */
TEST_UNDER_LOAD(sleep_restarts_after_stop)
{
	pid_t pid = spawn(sleep_for_ever, NULL);
	int status;

	while (another_round()) {
		provoke();
		kill(pid, SIGSTOP);
		CHECK(waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status));
		kill(pid, SIGCONT);
	}
	kill(pid, SIGKILL);
	CHECK(reap(pid) == SIGKILL);
}

static void expect_in_order(int sig, siginfo_t *info, void *uc)
{
	CHECK(info->si_value.sival_int == handled);
	count_signal(sig, info, uc);
}

static int sent;
static bool all_sent;

static void queue_signals(void *unused)
{
	siginfo_t info = { .si_signo = SIGRTMIN, .si_code = SI_QUEUE };

	while (another_round()) {
		for (int i = 0; i < 4 && sent - load(handled) < 16; i++) {
			info.si_value.sival_int = sent++;
			CHECK(!raw_syscall(SYS_rt_tgsigqueueinfo, main_tid, main_tid, SIGRTMIN,
					   &info));
		}
		provoke();
	}
	store(all_sent, true);
}

TEST_UNDER_LOAD(queued_signals_all_arrive)
{
	install(SIGRTMIN, expect_in_order, 0);
	start_thread(queue_signals, NULL);
	while (!load(all_sent))
		provoke();
	CHECK(await(load(handled) == sent));
}

/* The kernel restores the mask after the handler, so it must remember to. */
TEST_UNDER_LOAD(temporary_mask_is_restored)
{
	__u64 none = 0;

	install(SIGUSR1, count_signal, 0);
	change_mask(SIG_SETMASK, bit(SIGUSR1));
	for (int i = 0; another_round(); i++) {
		CHECK(!raw_syscall(SYS_tkill, main_tid, SIGUSR1) && handled == i);
		CHECK(raw_syscall(SYS_ppoll, NULL, 0, NULL, &none, SIGSET_BYTES) == -EINTR);
		CHECK(handled == i + 1 && change_mask(SIG_BLOCK, 0) == bit(SIGUSR1));
		provoke();
	}
}

static int crashes;

static int crash(struct unwind_upcall_context *ctx)
{
	if (increment(crashes) % 2)
		read_byte((void *)8);
	illegal_instruction();
	return UNWIND_UPCALL_DECLINED;
}

/* Forcing a blocked signal unblocks it and resets its handler. */
TEST_UNDER_LOAD(faults_in_flight_force_no_signal)
{
	const __u64 mask = bit(SIGSEGV) | bit(SIGILL);
	struct sigaction sa;
	__u64 pending;

	install(SIGSEGV, count_signal, 0);
	signal(SIGILL, SIG_IGN);
	change_mask(SIG_SETMASK, mask);
	CHECK(add_callback(crash, NULL) > 0);
	while (another_round())
		provoke();
	CHECK(crashes > 1 && !handled && change_mask(SIG_BLOCK, 0) == mask);
	CHECK(!raw_syscall(SYS_rt_sigpending, &pending, SIGSET_BYTES) && !pending);
	CHECK(!sigaction(SIGSEGV, NULL, &sa) && sa.sa_sigaction == count_signal);
	CHECK(!sigaction(SIGILL, NULL, &sa) && sa.sa_handler == SIG_IGN);
}

static char *barrier_page;

static void open_barrier(int sig, siginfo_t *info, void *context)
{
	CHECK(info->si_code == SEGV_ACCERR && info->si_addr == barrier_page);
	CHECK(context_is_write_fault(context, barrier_page));
	CHECK(!raw_syscall(SYS_mprotect, barrier_page, PAGE, PROT_READ | PROT_WRITE));
	count_signal(sig, info, context);
}

/* An upcall that faults runs between the program's own fault and its handler. */
TEST_UNDER_LOAD(own_faults_keep_their_details)
{
	barrier_page = map_anon(PAGE);
	install(SIGSEGV, open_barrier, 0);
	CHECK(add_callback(crash, NULL) > 0);
	for (int i = 1; another_round(); i++) {
		CHECK(!mprotect(barrier_page, PAGE, PROT_NONE));
		poke(*barrier_page);
		CHECK(load(handled) == i);
		provoke();
	}
}

TEST(signal_waits_for_the_upcall)
{
	struct hold *h = hold_new();

	install(SIGUSR1, count_signal, 0);
	hold_thread(h);
	ASSERT_EQ(0, pthread_kill(h->thread, SIGUSR1));
	sleep_ms(50);
	EXPECT_EQ(0, load(handled));
	EXPECT_EQ(0, hold_finish(h));
	EXPECT_EQ(1, handled);
	EXPECT_WHOLE(sampler_last(&h->sampler), HOLD_DEPTH);
}

static void sample_in_handler(int sig, siginfo_t *info, void *uc)
{
	trigger(NULL);
	compiler_barrier();
}

static void raise_usr1(void *unused)
{
	raw_syscall(SYS_tkill, main_tid, SIGUSR1);
	compiler_barrier();
}

TEST(walk_leaves_the_alternate_stack)
{
	stack_t alt = { .ss_size = 16 * PAGE, .ss_sp = map_anon(16 * PAGE) };
	struct perf_event_attr attr;
	struct sampler s;

	ASSERT_EQ(0, sigaltstack(&alt, NULL));
	install(SIGUSR1, sample_in_handler, SA_ONSTACK);
	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	EXPECT_WHOLE(sample_call(&s, 4, raise_usr1, NULL), 4);
}

TEST_HARNESS_MAIN
