// SPDX-License-Identifier: GPL-2.0
/* A walk that needs a page of a file whose server never answers. */
#include "fuse.h"
#include "harness.h"

static struct fuse_file *file;
static int *handled;

FIXTURE(stalled) {
	void *page;
};

FIXTURE_SETUP(stalled)
{
	handled = map_shared(sizeof(*handled));
	file = fuse_start(false);
	file->stalled = true;
	self->page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, open(FUSE_FILE, O_RDONLY), 0);
	ASSERT_NE(MAP_FAILED, self->page);
}

FIXTURE_TEARDOWN(stalled)
{
	fuse_stop(file);
}

TEST_F(stalled, walk_times_out)
{
	struct perf_event_attr attr;
	struct sampler s;

	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	EXPECT_WHOLE(sample_call(&s, 2, trigger, NULL), 2);
	ASSERT_EQ(0, write_number(SYSCTL_MAX_US, 300000));
	for (int i = 0; i < 3; i++) {
		ASSERT_TRUE(await(!(upcall_info().state & UNWIND_UPCALL_STATE_BACKED_OFF)));
		EXPECT_CUT(sample_call(&s, 2, trigger_with_sp, self->page), NOT_RESIDENT);
	}
	EXPECT_TRUE(await(load(file->reads) == 1));
	ASSERT_EQ(0, write_number(SYSCTL_MAX_US, LARGEST_MAX_US));
	/* Nothing holds the mmap lock, and other walks go on. */
	EXPECT_NE(NULL, map_anon(PAGE));
	EXPECT_WHOLE(sample_call(&s, 2, trigger, NULL), 2);
}

static void note(int sig)
{
	increment(*handled);
}

static void walk_into(void *page)
{
	static char room[64 << 10];
	stack_t alt = { .ss_sp = room, .ss_size = sizeof(room) };
	struct sigaction sa = { .sa_handler = note, .sa_flags = SA_ONSTACK };

	CHECK(!sigaltstack(&alt, NULL) && !sigaction(SIGUSR1, &sa, NULL));
	trigger_with_sp(page);
}

/* Returns the child's wait status, well within the time-out. */
static int signal_stalled_child(void *page, int sig)
{
	pid_t pid = spawn_stopped(walk_into, page);
	struct perf_event_attr attr;
	struct sampler s;
	long long start;
	int status;

	attr_trigger(&attr);
	CHECK(!sampler_open(&s, &attr, pid, -1));
	sampler_enable(&s);
	kill(pid, SIGCONT);
	CHECK(await(load(file->reads)));

	start = clock_ns(CLOCK_MONOTONIC);
	kill(pid, sig);
	CHECK(waitpid(pid, &status, WUNTRACED) == pid);
	CHECK(clock_ns(CLOCK_MONOTONIC) - start < 7000 * NSEC_PER_MSEC);
	CHECK(sampler_drain(&s) == 1 + (WATCHPOINT_REPEATS && sig == SIGUSR1));
	CHECK(!sampler_count(&s, UNWIND_UPCALL_ROOT));
	return status;
}

TEST_F(stalled, signal_ends_the_wait)
{
	EXPECT_EQ(0, signal_stalled_child(self->page, SIGUSR1));
	EXPECT_EQ(1, *handled);
}

TEST_F(stalled, stop_ends_the_wait)
{
	int status = signal_stalled_child(self->page, SIGSTOP);

	EXPECT_TRUE(WIFSTOPPED(status));
}

TEST_F(stalled, kill_ends_the_wait)
{
	EXPECT_EQ(SIGKILL, signal_stalled_child(self->page, SIGKILL));
}

TEST_HARNESS_MAIN
