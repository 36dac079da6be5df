// SPDX-License-Identifier: GPL-2.0
/* UNWIND_UPCALL_ATTACH: a callback for a process that has not asked for one. */
#include <linux/futex.h>

#include "fuse.h"
#include "harness.h"

#define DEPTH		4
#define PLACE		0x3000c0de0000UL
#define TOKEN		0x70cef000UL
#define IMAGE_NAME	"/memfd:image"

/* Counts its walks in the page at ctx->arg, and adds TOKEN after the innermost frame. */
static __attribute__((__used__)) int FRAME(image)(struct unwind_upcall_context *ctx)
{
	if (ctx->event == UNWIND_UPCALL_EVENT_BEGIN) {
		__atomic_fetch_add((int *)ctx->arg, 1, __ATOMIC_RELAXED);
		ctx->anchor = ctx->regs[UPCALL_REG_SP];
		return UNWIND_UPCALL_DECLINED;
	}
	((int (*)(void *, __u64))ctx->emit)(ctx, TOKEN);
	return UNWIND_UPCALL_ADDED;
}

DECLARE_FRAME(image);

FIXTURE(attach) {
	struct unwind_upcall_piece pieces[2];
	struct unwind_upcall_runtime runtime;
	struct unwind_upcall_attach request;
	pid_t pid;
	char maps[16384];
};

enum order { WAIT, FORK, EXEC, UNMAP, OPT_OUT, SAMPLE };

static struct {
	int order;
	pid_t child;
} *shared;

static void sample_own_stack(void)
{
	struct perf_event_attr attr;
	struct sampler s;

	attr_trigger(&attr);
	CHECK(!sampler_start(&s, &attr));
	CHECK(stack_find(sample_call(&s, 1, trigger, NULL), (char *)TOKEN, (char *)TOKEN + 1) == 1);
	sampler_close(&s);
}

/* It dies if its wait is ever interrupted. */
static void obey(void *unused)
{
	for (;;) {
		long ret = raw_syscall(SYS_futex, &shared->order, FUTEX_WAIT, WAIT);

		CHECK(!ret || ret == -EAGAIN);
		switch (load(shared->order)) {
		case FORK:
			if (!fork()) {
				store(shared->child, getpid());
				for (;;)
					raw_syscall(SYS_ppoll);
			}
			break;
		case EXEC:
			execlp("sleep", "sleep", "100", NULL);
			break;
		case UNMAP:
			CHECK(mmap((void *)PLACE, PAGE, PROT_READ | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
			break;
		case OPT_OUT:
			CHECK(!upcall_prctl(UNWIND_UPCALL_OPT_OUT, 1));
			break;
		case SAMPLE:
			sample_own_stack();
		}
		store(shared->order, WAIT);
	}
}

static void serve(void *unused)
{
	at_depth(DEPTH, obey, NULL);
}

static const char *proc_file(pid_t pid, const char *name)
{
	static char path[64], text[16384];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return read_text(path, text, sizeof(text)) < 0 ? "" : text;
}

static bool is_in(pid_t pid, long call)
{
	return strtol(proc_file(pid, "syscall"), NULL, 10) == call;
}

static void tell(pid_t pid, enum order order)
{
	store(shared->order, order);
	raw_syscall(SYS_futex, &shared->order, FUTEX_WAKE, 1);
	if (order != EXEC)
		CHECK(await(load(shared->order) == WAIT && is_in(pid, SYS_futex)));
}

static bool has_image(pid_t pid)
{
	return strstr(proc_file(pid, "maps"), IMAGE_NAME);
}

/* How many frames the callback adds to the stack of @pid. */
static int tokens(pid_t pid)
{
	struct asked asked;
	int nr = 0;

	CHECK(!ask_for_stack(&asked, pid));
	CHECK(asked.stack.reason == UNWIND_UPCALL_ROOT &&
	      !(asked.stack.misc & UNWIND_UPCALL_MISC_GAP));
	for (__u32 i = 0; i < asked.stack.nr; i++)
		nr += asked.stack.ips[i] == TOKEN;
	return nr;
}

FIXTURE_SETUP(attach)
{
	int image = memfd_create("image", 0), data = memfd_create("data", 0);

	shared = map_shared(sizeof(*shared));
	self->pid = spawn(serve, NULL);
	ASSERT_TRUE(await(is_in(self->pid, SYS_futex)));
	snprintf(self->maps, sizeof(self->maps), "%s", proc_file(self->pid, "maps"));

	ASSERT_LT(0, write(image, __start_frame_image, __stop_frame_image - __start_frame_image));
	ASSERT_EQ(0, ftruncate(data, PAGE));
	self->pieces[0] = (struct unwind_upcall_piece){
		PLACE, PAGE, 0, image, PROT_READ | PROT_EXEC
	};
	self->pieces[1] = (struct unwind_upcall_piece){
		PLACE + PAGE, PAGE, 0, data, PROT_READ | PROT_WRITE
	};
	self->runtime = (struct unwind_upcall_runtime){
		.size = sizeof(self->runtime), .callback = PLACE, .arg = PLACE + PAGE,
	};
	self->request = (struct unwind_upcall_attach){
		.size = sizeof(self->request), .tid = self->pid, .key = 1,
		.nr_pieces = 2, .pieces = (__u64)self->pieces, .runtime = (__u64)&self->runtime,
	};
}

FIXTURE_TEARDOWN(attach)
{
	if (shared->child)
		kill(shared->child, SIGKILL);
	kill(self->pid, SIGKILL);
	EXPECT_EQ(SIGKILL, reap(self->pid));
}

#define attach() upcall_prctl(UNWIND_UPCALL_ATTACH, &self->request)
#define detach(pid) upcall_prctl(UNWIND_UPCALL_DETACH, pid)
#define EXPECT_AS_BEFORE() EXPECT_TRUE(await(!strcmp(self->maps, proc_file(self->pid, "maps"))))

TEST_F(attach, lasts_as_long_as_its_descriptor)
{
	char before[2048];
	int fd, walks;

	snprintf(before, sizeof(before), "%s", strstr(proc_file(self->pid, "status"), "voluntary"));
	fd = attach();
	ASSERT_LE(0, fd);
	EXPECT_EQ(PLACE, self->request.addr);
	EXPECT_EQ(1, tokens(self->pid));
	ASSERT_EQ(sizeof(walks), pread(self->pieces[1].fd, &walks, sizeof(walks), 0));
	EXPECT_LE(1, walks);

	close(fd);
	EXPECT_FALSE(has_image(self->pid));
	EXPECT_EQ(0, tokens(self->pid));
	EXPECT_AS_BEFORE();
	EXPECT_STREQ(before, strstr(proc_file(self->pid, "status"), "voluntary"));
}

TEST_F(attach, serves_samples)
{
	ASSERT_LE(0, attach());
	tell(self->pid, SAMPLE);
}

TEST_F(attach, a_recording_that_began_earlier_is_told_once)
{
	struct perf_event_attr attr;
	struct sampler s;

	self->request.tid = getpid();
	attr_trigger(&attr);
	attr.mmap = 1;
	ASSERT_EQ(0, sampler_start(&s, &attr));
	EXPECT_WHOLE(sample_call(&s, 1, trigger, NULL), 1);
	ASSERT_LE(0, attach());
	EXPECT_EQ(0, s.nr_mappings);

	for (int i = 0; i < 2; i++) {
		sample_call(&s, 1, trigger, NULL);
		EXPECT_EQ(1, s.nr_mappings);
	}
}

TEST_F(attach, kept_until_detached)
{
	self->request.flags = UNWIND_UPCALL_ATTACH_KEEP;
	ASSERT_EQ(0, close(attach()));
	EXPECT_EQ(1, tokens(self->pid));
	EXPECT_EQ(1, detach(self->pid));
	EXPECT_FALSE(has_image(self->pid));
	EXPECT_EQ(0, detach(self->pid));
	EXPECT_AS_BEFORE();
}

/* This read keeps the mmap lock of the parent while it waits for its page. */
static void lock_parent(void *page)
{
	char path[32], byte;

	snprintf(path, sizeof(path), "/proc/%d/mem", getppid());
	raw_syscall(SYS_pread64, open(path, O_RDONLY), &byte, 1, page);
}

static void detach_parent(void *unused)
{
	CHECK(detach(getppid()) == -ETIMEDOUT);
	/* By now a writer waits for the lock, and so would any reader. */
	CHECK(detach(getppid()) == 0);
}

TEST_F(attach, detach_does_not_wait_out_a_held_lock)
{
	struct fuse_file *file = fuse_start(false);
	void *page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, open(FUSE_FILE, O_RDONLY), 0);
	pid_t detacher = spawn_stopped(detach_parent, NULL);
	pid_t locker = spawn_stopped(lock_parent, page);

	self->request.tid = getpid();
	self->request.flags = UNWIND_UPCALL_ATTACH_KEEP;
	ASSERT_EQ(0, close(attach()));
	ASSERT_EQ(0, raw_syscall(SYS_mlockall, MCL_CURRENT | MCL_ONFAULT));
	store(file->stalled, true);
	kill(locker, SIGCONT);
	ASSERT_TRUE(await(load(file->reads)));

	kill(detacher, SIGCONT);
	EXPECT_EQ(0, reap(detacher));
	store(file->stalled, false);
	EXPECT_EQ(0, reap(locker));
	EXPECT_TRUE(await(!has_image(getpid())));
	fuse_stop(file);
}

TEST_F(attach, one_key_is_one_attachment)
{
	int first = attach(), second;

	self->pieces[0].addr += 16 * PAGE;
	second = attach();
	ASSERT_LE(0, second);
	EXPECT_EQ(PLACE, self->request.addr);
	EXPECT_EQ(1, tokens(self->pid));
	close(first);
	EXPECT_EQ(1, tokens(self->pid));
	close(second);
	EXPECT_FALSE(has_image(self->pid));
}

TEST_F(attach, comes_and_goes_with_fork)
{
	int fd = attach();

	tell(self->pid, FORK);
	ASSERT_TRUE(await(load(shared->child) && is_in(shared->child, SYS_ppoll)));
	EXPECT_EQ(1, tokens(shared->child));
	close(fd);
	EXPECT_FALSE(has_image(shared->child));
	EXPECT_EQ(0, tokens(shared->child));
}

/* Nothing else holds the file, so its lock tells when the kernel has let go. */
TEST_F(attach, exec_drops_it)
{
	struct flock lock = { .l_type = F_WRLCK };
	char path[32];
	int again;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", self->pieces[1].fd);
	again = open(path, O_RDWR);
	self->pieces[1].fd = open(path, O_RDWR);
	ASSERT_EQ(0, fcntl(self->pieces[1].fd, F_OFD_SETLK, &lock));
	self->request.flags = UNWIND_UPCALL_ATTACH_KEEP;
	ASSERT_EQ(0, close(attach()));
	close(self->pieces[1].fd);
	ASSERT_EQ(-1, fcntl(again, F_OFD_SETLK, &lock));

	tell(self->pid, EXEC);
	EXPECT_TRUE(await(!fcntl(again, F_OFD_SETLK, &lock)));
	EXPECT_FALSE(has_image(self->pid));
	EXPECT_EQ(0, detach(self->pid));
}

TEST_F(attach, what_the_program_maps_there_is_neither_run_nor_removed)
{
	int fd = attach();

	tell(self->pid, UNMAP);
	EXPECT_EQ(0, tokens(self->pid));
	close(fd);
	EXPECT_NE(NULL, strstr(proc_file(self->pid, "maps"), "3000c0de0000-3000c0de1000 r-xp"));
	EXPECT_EQ(NULL, strstr(proc_file(self->pid, "maps"), "memfd:data"));
}

static void attach_as_nobody(void *request)
{
	const struct unwind_upcall_attach *attach = request;

	become_nobody();
	CHECK(upcall_prctl(UNWIND_UPCALL_ATTACH, request) == -EACCES);
	CHECK(detach(attach->tid) == -EACCES);
}

TEST_F(attach, respects_rights_the_sysctl_and_a_refusal)
{
	long mode = read_number(SYSCTL_MODE);

	EXPECT_EQ(0, reap(spawn(attach_as_nobody, &self->request)));
	ASSERT_EQ(0, write_number(SYSCTL_MODE, 0));
	EXPECT_EQ(-EOPNOTSUPP, attach());
	ASSERT_EQ(0, write_number(SYSCTL_MODE, mode));
	tell(self->pid, OPT_OUT);
	EXPECT_EQ(-EPERM, attach());
	EXPECT_FALSE(has_image(self->pid));
}

#define EXPECT_REFUSED(error, field, value) ({	\
	typeof(field) __right = (field);	\
						\
	(field) = (value);			\
	EXPECT_EQ(-(error), attach());		\
	(field) = __right;			\
	EXPECT_FALSE(has_image(self->pid));	\
})

TEST_F(attach, bad_requests_leave_nothing)
{
	struct unwind_upcall_piece *last = &self->pieces[1];

	EXPECT_REFUSED(EINVAL, self->request.flags, 2);
	EXPECT_REFUSED(EINVAL, self->request.nr_pieces, 0);
	EXPECT_REFUSED(EINVAL, self->request.nr_pieces, UNWIND_UPCALL_MAX_PIECES + 1);
	EXPECT_REFUSED(EFAULT, self->request.pieces, 8);
	EXPECT_REFUSED(EFAULT, self->request.runtime, 8);
	EXPECT_REFUSED(ESRCH, self->request.tid, 2);
	EXPECT_REFUSED(EINVAL, self->runtime.callback, 0);
	EXPECT_REFUSED(EINVAL, last->prot, PROT_READ | PROT_WRITE | PROT_EXEC);
	EXPECT_REFUSED(EINVAL, last->len, -PAGE);
	EXPECT_REFUSED(EINVAL, last->offset, 1);
	EXPECT_REFUSED(EBADF, last->fd, open("/dev/zero", O_RDWR));
	EXPECT_REFUSED(EACCES, last->fd, open("/proc/self/exe", O_RDONLY));
	EXPECT_REFUSED(EEXIST, last->addr, PLACE);
	EXPECT_REFUSED(EEXIST, last->addr, (__u64)shared);
	EXPECT_AS_BEFORE();
}

static void fork_on(void *unused)
{
	for (int i = 0; i < 8; i++) {
		if (!fork())
			break;
		sleep_ms(1);
	}
	sleep_ms(5);
}

TEST_F(attach, against_fork_and_exit)
{
	int attached = 0;

	for (int round = 0; round < 10; round++) {
		pid_t pid = spawn(fork_on, NULL);

		self->request.tid = pid;
		for (int i = 0; !waitpid(pid, NULL, WNOHANG); i++) {
			int fd;

			self->request.flags = i % 3 ? 0 : UNWIND_UPCALL_ATTACH_KEEP;
			fd = attach();
			ASSERT_TRUE(fd >= 0 || fd == -ESRCH);
			attached += fd >= 0;
			close(fd);
			detach(pid);
			EXPECT_FALSE(has_image(pid));
		}
	}
	EXPECT_LT(0, attached);
}

TEST_HARNESS_MAIN
