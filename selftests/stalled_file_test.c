// SPDX-License-Identifier: GPL-2.0
/* A walk that needs a page of a file whose server never answers. */
#include <linux/fuse.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "harness.h"

#define FILE_NODE 2

static struct shared {
	int reads, handled;
} *shared;

static void reply(int fd, const struct fuse_in_header *in, int error, void *body, size_t size)
{
	struct fuse_out_header out = { sizeof(out) + size, error, in->unique };
	struct iovec iov[] = { { &out, sizeof(out) }, { body, size } };

	CHECK(writev(fd, iov, 2) == out.len);
}

/* Every name is one file, a page long. */
static void serve(void *arg)
{
	struct fuse_init_out init = { FUSE_KERNEL_VERSION, 31, .max_write = PAGE };
	struct fuse_entry_out entry = {
		.nodeid = FILE_NODE, .entry_valid = 3600, .attr_valid = 3600,
		.attr = { .ino = FILE_NODE, .size = PAGE, .mode = S_IFREG | 0444, .nlink = 1 },
	};
	static __u64 request[FUSE_MIN_READ_BUFFER];
	struct fuse_in_header *in = (void *)request;
	struct fuse_open_out opened = {};
	int fd = (long)arg;

	while (read(fd, request, sizeof(request)) > 0) {
		if (in->opcode == FUSE_INIT)
			reply(fd, in, 0, &init, sizeof(init));
		else if (in->opcode == FUSE_LOOKUP)
			reply(fd, in, 0, &entry, sizeof(entry));
		else if (in->opcode == FUSE_OPEN)
			reply(fd, in, 0, &opened, sizeof(opened));
		else if (in->opcode == FUSE_READ)
			increment(shared->reads);
		else if (in->opcode == FUSE_FLUSH)
			reply(fd, in, 0, NULL, 0);
		else if (in->opcode != FUSE_FORGET && in->opcode != FUSE_INTERRUPT)
			reply(fd, in, -EOPNOTSUPP, NULL, 0);
	}
}

FIXTURE(stalled) {
	pid_t server;
	void *page;
};

FIXTURE_SETUP(stalled)
{
	long fd = open("/dev/fuse", O_RDWR);
	char options[96];

	ASSERT_LE(0, fd);
	shared = map_shared(sizeof(*shared));
	enter_scratch();
	snprintf(options, sizeof(options), "fd=%ld,rootmode=40000,user_id=0,group_id=0", fd);
	ASSERT_EQ(0, mkdir("fuse", 0700));
	ASSERT_EQ(0, mount("stalled", "fuse", "fuse", 0, options));
	self->server = spawn(serve, (void *)fd);
	close(fd);
	self->page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, open("fuse/file", O_RDONLY), 0);
	ASSERT_NE(MAP_FAILED, self->page);
}

FIXTURE_TEARDOWN(stalled)
{
	kill(self->server, SIGKILL);
	EXPECT_EQ(SIGKILL, reap(self->server));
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
	EXPECT_TRUE(await(load(shared->reads) == 1));
	ASSERT_EQ(0, write_number(SYSCTL_MAX_US, LARGEST_MAX_US));
	/* Nothing holds the mmap lock, and other walks go on. */
	EXPECT_NE(NULL, map_anon(PAGE));
	EXPECT_WHOLE(sample_call(&s, 2, trigger, NULL), 2);
}

static void note(int sig)
{
	increment(shared->handled);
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
	CHECK(await(load(shared->reads)));

	start = clock_ns(CLOCK_MONOTONIC);
	kill(pid, sig);
	CHECK(waitpid(pid, &status, WUNTRACED) == pid);
	CHECK(clock_ns(CLOCK_MONOTONIC) - start < 7000 * NSEC_PER_MSEC);
	CHECK(sampler_drain(&s) == 1 && !sampler_count(&s, UNWIND_UPCALL_ROOT));
	return status;
}

TEST_F(stalled, signal_ends_the_wait)
{
	EXPECT_EQ(0, signal_stalled_child(self->page, SIGUSR1));
	EXPECT_EQ(1, shared->handled);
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
