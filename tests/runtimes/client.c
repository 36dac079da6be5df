// SPDX-License-Identifier: GPL-2.0
/*
 * A user of libvunwind, for the library suite. Its arguments are a script:
 *
 *	fork, detach, crash, wait, race, limits, sandbox, no-open, old-kernel
 *			see main()
 *	NAME@FILE@FIRST+COUNT@LINE
 *			one sample with a line of that function
 *	anything else	one sample, at getpgid(), with a frame of that name;
 *			\0 in it is a zero byte
 */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <vunwind.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define NR_RACED	2000

static struct vunwind_names *names;
static const char *volatile current;
static volatile size_t current_len;
static struct vunwind_function function;
static volatile uint32_t current_line;

static void fail(int line, const char *condition)
{
	fprintf(stderr, "client.c:%d: %s\n", line, condition);
	exit(1);
}

static int callback(struct unwind_upcall_context *ctx)
{
	char name[2 * VUNWIND_NAME_MAX];

	if (ctx->event == UNWIND_UPCALL_EVENT_BEGIN) {
		ctx->anchor = ctx->regs[UNWIND_UPCALL_X86_SP];
		return UNWIND_UPCALL_DECLINED;
	}
	errno = EDOM;
	if (vunwind_read(ctx, name, (uintptr_t)current, current_len))
		return UNWIND_UPCALL_FAILED;
	if (function.name == current)
		vunwind_emit_line(ctx, names, &function, current_line);
	else
		vunwind_emit_name(ctx, names, name, current_len);
	/* musl has no unwind tables, so the stack stops here with either library. */
	return UNWIND_UPCALL_OUTERMOST;
}

/* Not through libc, and in a frame of its own. */
static __attribute__((noipa)) void probe(void)
{
	long nr = SYS_getpgid;

	asm volatile("syscall" : "+a" (nr) : "D" (0) : "rcx", "r11", "memory");
}

static void describe(const char *name, const char *file)
{
	char *rest = strchr(file, '@');

	CHECK(rest);
	function = (struct vunwind_function) { name, file - 1 - name, file, rest - file };
	function.first_line = strtoul(rest + 1, &rest, 10);
	function.nr_lines = strtoul(rest + 1, &rest, 10);
	current_line = strtoul(rest + 1, &rest, 10);
}

static void sample(char *name)
{
	char *zero = strstr(name, "\\0"), *at = strchr(name, '@');

	if (at)
		describe(name, at + 1);
	current = name;
	current_len = strlen(name);
	if (zero)
		memcpy(zero, "\0", 2);
	errno = EXDEV;
	probe();
	CHECK(errno == EXDEV);
}

static void *intern_all(void *unused)
{
	char name[32];

	for (int i = 0; i < NR_RACED; i++) {
		int len = snprintf(name, sizeof(name), "raced %d", i);
		uint64_t address = vunwind_names_intern(names, name, len);

		CHECK(address && address == vunwind_names_intern(names, name, len));
	}
	return NULL;
}

/* Two threads in each of two processes add the same names. */
static void race(void)
{
	pid_t child = fork();
	pthread_t thread;
	int status;

	CHECK(!pthread_create(&thread, NULL, intern_all, NULL));
	intern_all(NULL);
	CHECK(!pthread_join(thread, NULL));
	if (!child)
		_exit(0);
	CHECK(waitpid(child, &status, 0) == child && !status);
}

static void limits(void)
{
	struct unwind_upcall_range ranges[] = { { 10, 20 }, { 19, 30 }, { 40, 40 } };
	struct rlimit small = { 4096, 4096 };
	struct vunwind_names *other;

	errno = EXDEV;
	CHECK(vunwind_register(NULL, NULL, NULL, 0) == -EINVAL);
	CHECK(vunwind_register(callback, NULL, NULL, 1) == -EINVAL);
	CHECK(vunwind_register(callback, NULL, ranges, 2) == -EINVAL);
	CHECK(vunwind_register(callback, NULL, ranges + 2, 1) == -EINVAL);
	CHECK(vunwind_replace(99, callback, NULL, ranges, 1) == -ENOENT);
	CHECK(vunwind_unregister(-1) == -ENOENT);
	CHECK(!vunwind_unregister(vunwind_register(NULL, NULL, ranges, 1)));
	CHECK(vunwind_names_open(&other, "../up", 0, 0) == -EINVAL);
	CHECK(vunwind_names_open(&other, "", 0, 0) == -EINVAL);
	CHECK(vunwind_names_open(&other, "a", 0, 2) == -EINVAL);
	CHECK(vunwind_names_open(&other, "a", (1 << 24) + 1, 0) == -EINVAL);
	CHECK(!vunwind_names_open(&other, "a", 1, VUNWIND_NAMES_RESERVE));
	vunwind_names_close(other);
	CHECK(!setrlimit(RLIMIT_FSIZE, &small));
	CHECK(vunwind_names_open(&other, "a", 0, 0) == -EFBIG && !other);
	CHECK(errno == EXDEV);
}

static void forbid(int nr, uint32_t action)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, nr, 0, 1),
		BPF_STMT(BPF_RET, action),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(*filter), filter };

	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

/* Answers prctl() as a kernel without the feature does, whatever this one is. */
static void old_kernel(void)
{
	forbid(SYS_prctl, SECCOMP_RET_ERRNO | EINVAL);
	CHECK(vunwind_probe() == -ENOSYS);
	CHECK(vunwind_register(callback, NULL, NULL, 0) == -ENOSYS);
	CHECK(vunwind_replace(1, callback, NULL, NULL, 0) == -ENOSYS);
	CHECK(vunwind_unregister(1) == -ENOSYS);
	CHECK(vunwind_names_open(&names, "client", 0, 0) == -ENOSYS && !names);
	exit(0);
}

int main(int argc, char **argv)
{
	int err;

	if (argc > 1 && !strcmp(argv[1], "old-kernel"))
		old_kernel();
	err = vunwind_names_open(&names, "client", 0, 0);
	if (err) {
		fprintf(stderr, "%s\n", strerror(-err));
		return 1;
	}
	CHECK(vunwind_register(callback, NULL, NULL, 0) > 0);
	dprintf(1, "%s\n", vunwind_names_path(names));

	while (*++argv) {
		if (!strcmp(*argv, "fork")) {
			/* The child takes the next name, and the parent those after it. */
			if (!fork()) {
				sample(argv[1]);
				_exit(0);
			}
			CHECK(wait(NULL) > 0 && *++argv);
		} else if (!strcmp(*argv, "detach")) {
			/* The child does the rest. */
			if (fork())
				break;
		} else if (!strcmp(*argv, "sandbox")) {
			forbid(SYS_unlinkat, SECCOMP_RET_KILL_PROCESS);
		} else if (!strcmp(*argv, "no-open")) {
			forbid(SYS_openat, SECCOMP_RET_KILL_PROCESS);
		} else if (!strcmp(*argv, "crash")) {
			abort();
		} else if (!strcmp(*argv, "wait")) {
			/* Says that it is here, and waits for a line. */
			CHECK(dprintf(1, "waiting\n") > 0 && getchar() == '\n');
		} else if (!strcmp(*argv, "race")) {
			race();
		} else if (!strcmp(*argv, "limits")) {
			limits();
		} else {
			sample(*argv);
		}
	}
	return 0;
}
