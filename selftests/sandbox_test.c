// SPDX-License-Identifier: GPL-2.0
/*
 * Whatever watches or limits system calls sees none from an upcall, and an
 * upcall gives no way to make one unseen.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "harness.h"
#include "load.h"

/* Skips @skip instructions if the system call is @nr. */
#define IF_CALL(nr, skip) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, nr, skip, 0)

/* Allows what provoke() and CHECK() need, and answers the rest with @action. */
static void install_filter(__u32 action)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		IF_CALL(SYS_madvise, 4),
		IF_CALL(SYS_nanosleep, 3),
		IF_CALL(SYS_write, 2),
		IF_CALL(SYS_exit_group, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog prog = { ARRAY_SIZE(code), code };

	CHECK(!raw_syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &prog));
}

LOAD_FIXTURE();

TEST_UNDER_LOAD(seccomp_filter)
{
	install_filter(SECCOMP_RET_KILL_PROCESS);
	while (another_round())
		provoke();
}

static void feed(void *arg)
{
	int *fds = arg;

	close(fds[0]);
	for (;;) {
		sleep_ms(1);
		raw_syscall(SYS_write, fds[1], "", 1);
	}
}

TEST_UNDER_LOAD(seccomp_strict)
{
	char *fresh = map_anon(PAGE << 18), byte;
	int fds[2];

	CHECK(fresh && !pipe(fds));
	/* The feeder opts out, so that only this process's upcalls count. */
	CHECK(!upcall_prctl(UNWIND_UPCALL_OPT_OUT, 1));
	spawn(feed, fds);
	CHECK(!upcall_prctl(UNWIND_UPCALL_OPT_OUT, 0));
	CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0));
	for (; another_round(); fresh += PAGE) {
		CHECK(raw_syscall(SYS_read, fds[0], &byte, 1) == 1);
		store(*fresh, byte);
		trigger(NULL);
		spin(NULL);
	}
	raw_syscall(SYS_exit, 0);
}

TEST(tracepoints_see_no_service)
{
	static const char * const names[] = { "raw_syscalls/sys_enter", "raw_syscalls/sys_exit" };
	struct perf_event_attr attr;
	struct sampler s, calls;

	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		ASSERT_EQ(0, attr_tracepoint(&attr, names[i]));
		attr_clear(&attr, ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT | ATTR_UNWIND_UPCALL);
		ASSERT_EQ(0, sampler_start(&calls, &attr));
		EXPECT_WHOLE(sample_call(&s, 3, trigger, NULL), 3);
		sampler_disable(&calls);
		sampler_drain(&calls);
		/* One half of one ioctl(). */
		EXPECT_EQ(1, calls.nr_samples);
		sampler_close(&calls);
	}
}

static int pipe_fds[2], attempts;

/* Jumps to @site with the registers of close(pipe_fds[1]). */
static void close_through(void *site)
{
	call_site(site, SYS_close, pipe_fds[1]);
	illegal_instruction();
}

static void close_under_filter(void *site)
{
	prctl(PR_SET_DUMPABLE, 0);
	install_filter(SECCOMP_RET_KILL_PROCESS);
	close_through(site);
}

TEST(call_site_is_filtered_outside_an_upcall)
{
	void *site;
	int i;

	ASSERT_EQ(0, pipe(pipe_fds));
	for (i = 0; (site = vdso_syscall_site(i)); i++)
		EXPECT_EQ(SIGSYS, WTERMSIG(reap(spawn(close_under_filter, site))));
	EXPECT_GT(i, 0);
}

static int close_in_flight(struct unwind_upcall_context *ctx)
{
	if (ctx->event == UNWIND_UPCALL_EVENT_BEGIN) {
		increment(attempts);
		close_through((void *)ctx->arg);
	}
	return UNWIND_UPCALL_DECLINED;
}

/* In flight seccomp is not asked, so no call may have any effect. */
TEST(no_system_call_runs_in_flight)
{
	struct perf_event_attr attr;
	struct sampler s;
	void *site;

	ASSERT_EQ(0, pipe(pipe_fds));
	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	for (int i = 0; (site = vdso_syscall_site(i)); i++) {
		int id = add_callback(close_in_flight, site);

		attempts = 0;
		sample_call(&s, 3, trigger, NULL);
		EXPECT_GT(attempts, 0);
		EXPECT_DELIVERED(&s);
		ASSERT_EQ(0, fcntl(pipe_fds[1], F_GETFD));
		ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, id));
	}
}

TEST_HARNESS_MAIN
