// SPDX-License-Identifier: GPL-2.0
/* Tasks and events come, go, move and freeze, with upcalls in flight. */
#include <linux/io_uring.h>
#include <poll.h>

#include "harness.h"
#include "hold.h"
#include "load.h"

static void provoke_often(void *unused)
{
	for (int i = 0; i < 8; i++)
		provoke();
}

static int provoke_and_exec(void *path)
{
	static const char * const argv[] = { "subject", "exit", NULL };

	provoke_often(NULL);
	return raw_syscall(SYS_execve, path, argv, NULL);
}

static void exec_from_thread(void *path)
{
	CHECK(!provoke_and_exec(path));
}

static void exec_among_threads(void *path)
{
	start_thread(provoke_for_ever, NULL);
	start_thread(exec_from_thread, path);
	provoke_for_ever(NULL);
}

static void exit_among_threads(void *unused)
{
	start_thread(provoke_for_ever, NULL);
	provoke_often(NULL);
}

LOAD_FIXTURE();

TEST_UNDER_LOAD(fork_exec_exit_kill)
{
	char *stack = map_anon(16 * PAGE), *path = (char *)tool_path("subject");
	pid_t pid;

	for (int i = 0; another_round(); i++) {
		switch (i % 4) {
		case 0:
			pid = clone(provoke_and_exec, stack + 16 * PAGE,
				    CLONE_VM | CLONE_VFORK | SIGCHLD, path);
			CHECK(!reap(pid));
			break;
		case 1:
			CHECK(!reap(spawn(exec_among_threads, path)));
			break;
		case 2:
			CHECK(!reap(spawn(exit_among_threads, NULL)));
			break;
		default:
			pid = spawn(provoke_for_ever, NULL);
			sleep_ms(random() % 8);
			CHECK(!kill(pid, SIGKILL) && reap(pid) == SIGKILL);
		}
	}
}

static pid_t wanderer;

static void wander(void *unused)
{
	store(wanderer, raw_syscall(SYS_gettid));
	provoke_for_ever(NULL);
}

/* Another session, on a thread that is moved from CPU to CPU. */
TEST_UNDER_LOAD(sessions_come_and_go)
{
	struct perf_event_attr attr;
	int cpus = nr_cpus();
	struct sampler s;
	cpu_set_t set;

	start_thread(wander, NULL);
	CHECK(await(load(wanderer)));
	attr_clock(&attr);
	for (int i = 0; another_round(); i++) {
		CHECK(!sampler_open(&s, &attr, wanderer, -1));
		sampler_enable(&s);
		CPU_ZERO(&set);
		CPU_SET(i % cpus, &set);
		CHECK(!sched_setaffinity(wanderer, sizeof(set), &set));
		sleep_ms(2);
		if (i % 2)
			sampler_stop(&s);
		CHECK(!s.nr_malformed);
		sampler_close(&s);
	}
}

FIXTURE(in_flight) {
	struct hold *h;
};

FIXTURE_SETUP(in_flight)
{
	self->h = hold_new();
}

FIXTURE_TEARDOWN(in_flight) {}

TEST_F(in_flight, sigkill)
{
	struct hold *h = self->h;

	hold_child(h);
	kill(h->tid, SIGKILL);
	EXPECT_EQ(SIGKILL, reap(h->tid));
	EXPECT_EQ(1, sampler_drain(&h->sampler));
	EXPECT_CUT(sampler_last(&h->sampler), EXIT);
	EXPECT_EQ(0, frame_index(sampler_last(&h->sampler), trigger));
}

static void hold_and_exec(void *h)
{
	hold_thread(h);
	exec_subject("fresh");
}

TEST_F(in_flight, exec_by_another_thread)
{
	EXPECT_EQ(0, reap(spawn(hold_and_exec, self->h)));
	EXPECT_FALSE(self->h->resumed);
}

static void sample_self(void *unused)
{
	struct perf_event_attr attr;
	struct sampler s;

	attr_trigger(&attr);
	CHECK(!sampler_start(&s, &attr));
	CHECK(stack_has_depth(sample_call(&s, 3, trigger, NULL), 3));
}

TEST_F(in_flight, fork_by_another_thread)
{
	hold_thread(self->h);
	EXPECT_EQ(0, reap(spawn(sample_self, NULL)));
	EXPECT_EQ(0, hold_finish(self->h));
	EXPECT_WHOLE(sampler_last(&self->h->sampler), HOLD_DEPTH);
}

TEST_F(in_flight, event_closed)
{
	struct perf_event_attr attr;

	/* Without another, the area would go and the walk with it. */
	attr_clock(&attr);
	ASSERT_LE(0, event_open(&attr, 0, -1));
	hold_thread(self->h);
	sampler_close(&self->h->sampler);
	EXPECT_EQ(0, hold_finish(self->h));
	EXPECT_TRUE(self->h->resumed);
	EXPECT_EQ(1, upcall_info().stacks[UNWIND_UPCALL_ROOT]);
}

TEST_F(in_flight, event_disabled)
{
	hold_thread(self->h);
	sampler_disable(&self->h->sampler);
	EXPECT_EQ(0, hold_finish(self->h));
	EXPECT_TRUE(self->h->resumed);
	EXPECT_EQ(1, upcall_info().stacks[UNWIND_UPCALL_ROOT]);
}

TEST_F(in_flight, opt_out)
{
	hold_thread(self->h);
	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_OPT_OUT, 1));
	ASSERT_TRUE(await(load(self->h->resumed)));
	EXPECT_EQ(0, hold_finish(self->h));
	EXPECT_CUT(sampler_last(&self->h->sampler), OPTED_OUT);
}

TEST_F(in_flight, slot_taken_while_preempted)
{
	struct unwind_upcall_area area = { .size = sizeof(area), .nr_slots = 1 };

	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_REGISTER_AREA, &area));
	ASSERT_EQ(0, pin_to_cpu(0));
	hold_thread(self->h);
	sample_self(NULL);
	EXPECT_EQ(0, hold_finish(self->h));
	EXPECT_WHOLE(sampler_last(&self->h->sampler), HOLD_DEPTH);
	EXPECT_LE(1, upcall_info().restarted);
}

/* /proc/PID/syscall ends in the instruction pointer of a task that is not running. */
static __u64 blocked_ip(pid_t tid)
{
	char path[64], text[256], *last;

	snprintf(path, sizeof(path), "/proc/%d/syscall", tid);
	read_text(path, text, sizeof(text));
	last = strrchr(text, ' ');
	return last ? strtoull(last, NULL, 16) : 0;
}

TEST_F(in_flight, freezer)
{
	const char *cgroup = cgroup_create();
	struct hold *h = self->h;

	hold_child(h);
	ASSERT_EQ(0, write_number(cgroup_file("cgroup.procs"), h->tid));
	ASSERT_EQ(0, write_number(cgroup_file("cgroup.freeze"), 1));
	sleep_ms(20);
	hold_release(h);
	EXPECT_TRUE(await(read_field(cgroup_file("cgroup.events"), "frozen") == 1));
	EXPECT_TRUE(await(blocked_ip(h->tid)));
	EXPECT_FALSE(h->resumed);
	sampler_drain(&h->sampler);
	ASSERT_EQ(1, h->sampler.nr_samples);
	EXPECT_EQ(h->sampler.samples[0].ip, blocked_ip(h->tid));

	ASSERT_EQ(0, write_number(cgroup_file("cgroup.freeze"), 0));
	EXPECT_EQ(0, hold_finish(h));
	EXPECT_WHOLE(sampler_last(&h->sampler), HOLD_DEPTH);
	EXPECT_EQ(0, rmdir(cgroup));
}

static __u32 *completions;

/* Once the pipe is readable, task work makes a worker for the second request. */
static void submit_and_trigger(void *fd)
{
	struct io_uring_params p = {};
	long ring = raw_syscall(SYS_io_uring_setup, 2, &p);
	char *queues = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring, 0);
	struct io_uring_sqe *sqes = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);

	CHECK(queues != MAP_FAILED && sqes != MAP_FAILED);
	sqes[0] = (struct io_uring_sqe) {
		IORING_OP_POLL_ADD, IOSQE_IO_LINK, .fd = (long)fd, .poll_events = POLLIN,
	};
	sqes[1] = (struct io_uring_sqe) { IORING_OP_NOP, IOSQE_ASYNC };
	((__u32 *)(queues + p.sq_off.array))[1] = 1;
	store(*(__u32 *)(queues + p.sq_off.tail), 2);
	completions = (__u32 *)(queues + p.cq_off.tail);
	CHECK(raw_syscall(SYS_io_uring_enter, ring, 2) == 2);
	trigger(NULL);
	CHECK(await(load(*completions) == 2));
}

/* It is the program's work, and could use up the upcall's time. */
TEST_F(in_flight, task_work_waits)
{
	int fds[2];

	ASSERT_EQ(0, pipe(fds));
	self->h->body = submit_and_trigger;
	self->h->arg = (void *)(long)fds[0];
	hold_thread(self->h);
	ASSERT_EQ(1, write(fds[1], "", 1));
	sleep_ms(200);
	EXPECT_EQ(0, load(*completions));
	EXPECT_EQ(0, hold_finish(self->h));
	EXPECT_EQ(2, load(*completions));
	EXPECT_WHOLE(sampler_last(&self->h->sampler), HOLD_DEPTH);
}

TEST_HARNESS_MAIN
