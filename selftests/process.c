// SPDX-License-Identifier: GPL-2.0
/* Children, threads and the surroundings that a test gives them; see helpers.h. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/rseq.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "assembly.h"
#include "helpers.h"

void check_failed(const char *file, int line, const char *what)
{
	char text[512];

	snprintf(text, sizeof(text), "# %s:%d: failed: %s\n", file, line, what);
	raw_syscall(SYS_write, STDERR_FILENO, text, strlen(text));
	_exit(1);
}

static pid_t start_child(void (*fn)(void *), void *arg, bool stop)
{
	pid_t pid = fork();

	CHECK(pid >= 0);
	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (stop)
		raw_syscall(SYS_kill, getpid(), SIGSTOP);
	fn(arg);
	_exit(0);
}

pid_t spawn(void (*fn)(void *), void *arg)
{
	return start_child(fn, arg, false);
}

pid_t spawn_stopped(void (*fn)(void *), void *arg)
{
	pid_t pid = start_child(fn, arg, true);
	int status;

	CHECK(waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status));
	return pid;
}

int reap(pid_t pid)
{
	int status;

	return waitpid(pid, &status, __WALL) == pid ? status : -errno;
}

struct thread_start {
	void (*fn)(void *arg);
	void *arg;
};

static void *run_thread(void *arg)
{
	struct thread_start *start = arg;

	start->fn(start->arg);
	return NULL;
}

pthread_t start_thread(void (*fn)(void *), void *arg)
{
	/* Not freed by the thread, for which glibc would map an arena. */
	static struct thread_start starts[4096];
	static unsigned int next;
	struct thread_start *start = &starts[increment(next) % 4096];
	pthread_attr_t attr;
	pthread_t thread;

	*start = (struct thread_start) { fn, arg };
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 128 << 10);
	CHECK(!pthread_create(&thread, &attr, run_thread, start));
	pthread_attr_destroy(&attr);
	return thread;
}

const char *tool_path(const char *name)
{
	static char path[PATH_MAX];
	ssize_t len = readlink("/proc/self/exe", path, sizeof(path));
	char *file = len > 0 ? memrchr(path, '/', len) : NULL;

	CHECK(file);
	snprintf(file, path + sizeof(path) - file, "/%s", name);
	return path;
}

void exec_subject(void *command)
{
	CHECK(!execl(tool_path("subject"), "subject", command, NULL));
}

void exec_compat(void *unused)
{
	CHECK(!execl(tool_path("compat"), "compat", NULL));
}

void become_nobody(void)
{
	CHECK(!setgroups(0, NULL));
	CHECK(!setresgid(NOBODY, NOBODY, NOBODY));
	CHECK(!setresuid(NOBODY, NOBODY, NOBODY));
	CHECK(!prctl(PR_SET_DUMPABLE, 1));
}

#define RSEQ_SIZE	32

void unregister_rseq(void)
{
	if (&__rseq_offset)
		raw_syscall(SYS_rseq, __builtin_thread_pointer() + __rseq_offset, RSEQ_SIZE,
			    RSEQ_FLAG_UNREGISTER, RSEQ_SIGNATURE);
}

void enter_scratch(void)
{
	static bool entered;

	if (entered)
		return;
	entered = true;
	CHECK(!unshare(CLONE_NEWNS));
	CHECK(!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	CHECK(!mount("scratch", "/dev/shm", "tmpfs", 0, NULL));
	CHECK(!chdir("/dev/shm"));
}

int copy_file(const char *from, const char *to, mode_t mode)
{
	int in = open(from, O_RDONLY), out = open(to, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	ssize_t n;
	int err;

	do
		n = sendfile(out, in, NULL, 1 << 20);
	while (n > 0);
	err = n || fchmod(out, mode) ? -errno : 0;
	close(in);
	close(out);
	return err;
}

static char cgroup[64];

const char *cgroup_create(void)
{
	enter_scratch();
	CHECK(!mkdir("cgroup", 0700) && !mount("cgroup2", "cgroup", "cgroup2", 0, NULL));
	snprintf(cgroup, sizeof(cgroup), "cgroup/upcall-%d", getpid());
	CHECK(!mkdir(cgroup, 0700));
	CHECK(!write_text(cgroup_file("../cgroup.subtree_control"), "+memory"));
	return cgroup;
}

const char *cgroup_file(const char *name)
{
	static char path[128];

	snprintf(path, sizeof(path), "%s/%s", cgroup, name);
	return path;
}
