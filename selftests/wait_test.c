// SPDX-License-Identifier: GPL-2.0
/*
 * What else an upcall may have to wait for: the mmap lock, swap and memory. Each
 * is held up until the test lets go, so a wait without a limit never ends. Time
 * on a busy host is only ever too long, so each bound is on the best of several.
 */
#include <linux/loop.h>
#include <sys/ioctl.h>
#include <sys/swap.h>

#include "fuse.h"
#include "harness.h"

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif

#define LIMIT_MS	50
#define TRIES		20

/* Samples @fn until it is cut for @reason within twice the limit. */
static bool cut_in_time(struct sampler *s, void (*fn)(void *), void *arg, unsigned int reason)
{
	for (int i = 0; i < TRIES; i++) {
		long long stall = -clock_ns(CLOCK_MONOTONIC);
		const struct stack *stack = sample_call(s, 2, fn, arg);

		stall += clock_ns(CLOCK_MONOTONIC);
		ksft_print_msg("stalled for %lld us\n", stall / 1000);
		if (stack->reason == reason && stack_is_marked(stack) &&
		    stall <= NSEC_PER_MSEC * 2 * LIMIT_MS)
			return true;
		/* Until upcalls are willing to wait again. */
		sleep_ms(5L * LIMIT_MS);
	}
	stack_print(sampler_last(s));
	return false;
}

FIXTURE(lock) {
	struct fuse_file *file;
	struct sampler s;
};

/* This read keeps the mmap lock while it waits for its page. */
static void hold_read_lock(void *page)
{
	char byte;

	raw_syscall(SYS_pread64, open("/proc/self/mem", O_RDONLY), &byte, 1, page);
}

static pid_t writer;
static bool writer_may_start;

static void queue_for_write_lock(void *unused)
{
	store(writer, raw_syscall(SYS_gettid));
	CHECK(await(load(writer_may_start)));
	raw_syscall(SYS_munmap, PAGE, PAGE);
}

static bool writer_waits(void)
{
	char path[64], text[256];

	snprintf(path, sizeof(path), "/proc/%d/status", writer);
	read_text(path, text, sizeof(text));
	return strstr(text, "State:\tD");
}

static void lock_address_space(struct fuse_file *file)
{
	void *page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, open(FUSE_FILE, O_RDONLY), 0);

	CHECK(!write_number(SYSCTL_MAX_US, LIMIT_MS * 1000L));
	/* Nothing that the test does from here on may fault. */
	CHECK(!writer_waits() && !raw_syscall(SYS_mlockall, MCL_CURRENT | MCL_ONFAULT));
	store(file->stalled, true);
	start_thread(hold_read_lock, page);
	CHECK(await(load(file->reads)));
}

FIXTURE_SETUP(lock)
{
	struct perf_event_attr attr;

	self->file = fuse_start(false);
	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&self->s, &attr));
}

FIXTURE_TEARDOWN(lock)
{
	store(self->file->stalled, false);
	ASSERT_EQ(0, write_number(SYSCTL_MAX_US, LARGEST_MAX_US));
	EXPECT_TRUE(await(stack_has_depth(sample_call(&self->s, 2, trigger, NULL), 2)));
	fuse_stop(self->file);
}

TEST_F(lock, first_sample_behind_a_reader)
{
	lock_address_space(self->file);
	EXPECT_TRUE(cut_in_time(&self->s, trigger, NULL, UNWIND_UPCALL_LOCKED));
	EXPECT_EQ(0, frame_index(sampler_last(&self->s), trigger));
	/* No writer of ours is left in the queue, to hold up readers. */
	EXPECT_EQ(0, raw_syscall(SYS_madvise, trigger_page, PAGE, MADV_POPULATE_READ));
}

TEST_F(lock, later_samples_do_not_wait_it_out_again)
{
	long long spent = -clock_ns(CLOCK_MONOTONIC);
	const int samples = 100;

	lock_address_space(self->file);
	for (int i = 0; i < samples; i++)
		EXPECT_CUT(sample_call(&self->s, 2, trigger, NULL), LOCKED);
	spent += clock_ns(CLOCK_MONOTONIC);
	EXPECT_GT(NSEC_PER_MSEC * samples * LIMIT_MS / 2, spent);
}

/* Readers queue behind a writer. A stack that is new to the walker takes a lookup. */
TEST_F(lock, lookup_behind_a_writer)
{
	char *new_stack = memset(map_anon(PAGE), 0, PAGE);

	EXPECT_CUT(sample_call(&self->s, 2, trigger_with_sp, NULL), BAD_STACK);
	EXPECT_WHOLE(sample_call(&self->s, 2, trigger, NULL), 2);
	start_thread(queue_for_write_lock, NULL);
	ASSERT_TRUE(await(load(writer)));
	/* Swap would be in the way, and so would a mapping merged with a known one. */
	ASSERT_EQ(0, mprotect(new_stack, PAGE, PROT_READ));
	lock_address_space(self->file);
	store(writer_may_start, true);
	ASSERT_TRUE(await(writer_waits()));

	EXPECT_TRUE(cut_in_time(&self->s, trigger_with_sp, new_stack, UNWIND_UPCALL_LOCKED));
}

FIXTURE(swap) {
	struct fuse_file *file;
	char device[32];
	int loop;
};

/* Swap of the highest priority, on a loop device whose reads we can stall. */
FIXTURE_SETUP(swap)
{
	long number = raw_syscall(SYS_ioctl, open("/dev/loop-control", O_RDWR), LOOP_CTL_GET_FREE);
	const __u32 header[] = { 1, FUSE_FILE_SIZE / PAGE - 1 };

	ASSERT_LE(0, number);
	self->file = fuse_start(true);
	memcpy(self->file->data + 1024, header, sizeof(header));
	memcpy(self->file->data + PAGE - 10, "SWAPSPACE2", 10);
	snprintf(self->device, sizeof(self->device), "/dev/loop%ld", number);
	self->loop = open(self->device, O_RDWR);
	ASSERT_EQ(0, raw_syscall(SYS_ioctl, self->loop, LOOP_SET_FD, open(FUSE_FILE, O_RDWR)));
	ASSERT_EQ(0, swapon(self->device, SWAP_FLAG_PREFER | SWAP_FLAG_PRIO_MASK));
}

FIXTURE_TEARDOWN(swap)
{
	store(self->file->stalled, false);
	EXPECT_EQ(0, swapoff(self->device));
	EXPECT_EQ(0, raw_syscall(SYS_ioctl, self->loop, LOOP_CLR_FD));
	close(self->loop);
	fuse_stop(self->file);
}

/* A page stays in the swap cache until it has been written and reclaimed again. */
static bool swap_out(const char *page)
{
	unsigned char resident = 1;

	raw_syscall(SYS_madvise, page, PAGE, MADV_PAGEOUT);
	write_text(cgroup_file("memory.reclaim"), "4096");
	raw_syscall(SYS_mincore, page, PAGE, &resident);
	return !resident;
}

/* A CPU may first use up the places that it has reserved in another swap device. */
static bool swap_out_to(const struct fuse_file *file, const char **page, const char *word)
{
	/* A page that was swapped in may keep its old place. */
	CHECK(!raw_syscall(SYS_madvise, page, PAGE, MADV_DONTNEED));
	store(*page, word);
	CHECK(await(swap_out((char *)page)));
	for (size_t at = PAGE; at < FUSE_FILE_SIZE; at += PAGE)
		if (!memcmp(file->data + at, &word, sizeof(word)))
			return true;
	return false;
}

static void walk_into_swap(void *file)
{
	struct fuse_file *f = file;
	struct perf_event_attr attr;
	const char **page = map_anon(PAGE);
	struct sampler s;

	attr_trigger(&attr);
	CHECK(!pin_to_cpu(0) && !sampler_start(&s, &attr));
	CHECK(stack_has_depth(sample_call(&s, 2, trigger, NULL), 2));
	CHECK(!write_number(SYSCTL_MAX_US, LIMIT_MS * 1000L));

	/* That page is all that the group has to reclaim. */
	CHECK(!raw_syscall(SYS_mlockall, MCL_CURRENT | MCL_ONFAULT) && !munlock(page, PAGE));
	CHECK(!write_number(cgroup_file("cgroup.procs"), 0));
	CHECK(await(swap_out_to(f, page, __start_frame_from_root + 1)));

	store(f->stalled, true);
	CHECK(cut_in_time(&s, trigger_with_sp, page, UNWIND_UPCALL_NOT_RESIDENT));
	CHECK(load(f->reads));
	/* The worker waits without the mmap lock, and its read goes on. */
	CHECK(map_anon(PAGE));
	store(f->stalled, false);
	CHECK(await(sample_call(&s, 2, trigger_with_sp, page)->reason == UNWIND_UPCALL_ROOT));
}

TEST_F(swap, that_does_not_answer)
{
	const char *cgroup = cgroup_create();

	EXPECT_EQ(0, reap(spawn(walk_into_swap, self->file)));
	EXPECT_EQ(0, rmdir(cgroup));
}

#define APPETITE (8 << 20)

static int devour(struct unwind_upcall_context *ctx)
{
	for (size_t at = 0; at < APPETITE; at += PAGE)
		store(((char *)ctx->arg)[at], 1);
	return UNWIND_UPCALL_DECLINED;
}

static void run_out_in_flight(void *unused)
{
	char *food = map_anon(APPETITE);
	struct perf_event_attr attr;
	struct sampler s;

	attr_trigger(&attr);
	CHECK(!sampler_start(&s, &attr));
	CHECK(stack_has_depth(sample_call(&s, 2, trigger, NULL), 2));
	CHECK(add_callback(devour, food) > 0);
	CHECK(!write_number(cgroup_file("cgroup.procs"), 0));
	at_depth(2, trigger, NULL);
	raw_syscall(SYS_madvise, food, APPETITE, MADV_DONTNEED);
	sampler_drain(&s);
	CHECK(sampler_last(&s)->reason == UNWIND_UPCALL_NO_MEMORY);
}

TEST(memory_that_runs_out_in_flight_kills_nobody)
{
	const char *cgroup = cgroup_create();

	ASSERT_EQ(0, write_number(cgroup_file("memory.swap.max"), 0));
	ASSERT_EQ(0, write_number(cgroup_file("memory.max"), 512 << 10));
	EXPECT_EQ(0, reap(spawn(run_out_in_flight, NULL)));
	EXPECT_EQ(0, read_field(cgroup_file("memory.events"), "\noom "));
	EXPECT_EQ(0, rmdir(cgroup));
}

TEST_HARNESS_MAIN
