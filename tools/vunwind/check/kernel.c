// SPDX-License-Identifier: GPL-2.0
/* What this kernel offers, and to whom: found by asking, as perf would. */
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/capability.h>
#include <linux/perf_event.h>
#include <linux/unwind_upcall.h>

#include "check.h"

/* The highest kernel.perf_event_paranoid that is sure to allow one's own tasks. */
#define MAX_PARANOID		2
/* Its inode number is fixed. */
#define INITIAL_USER_NAMESPACE	0xeffffffdU

/* Opens an event that never starts. Returns 0 or an errno. */
static int try_event(pid_t pid, int cpu, bool upcall)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000000,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_callchain_kernel = 1,
		.defer_callchain = upcall,
		.unwind_upcall = upcall,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

static bool is_denial(int error)
{
	return error == EACCES || error == EPERM;
}

/* The number in a file of /proc/sys/kernel, or 0. */
static long setting(const char *name)
{
	char text[64] = "";
	FILE *file;

	snprintf(text, sizeof(text), "/proc/sys/kernel/%s", name);
	file = fopen(text, "re");
	if (!file)
		return 0;
	if (!fgets(text, sizeof(text), file))
		text[0] = 0;
	fclose(file);
	return strtol(text, NULL, 10);
}

/* The call itself would fault on this argument, unless Debian's level 3 stops it first. */
static bool is_filtered(void)
{
	syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0);
	if (errno == EFAULT || (errno == EACCES && setting("perf_event_paranoid") > MAX_PARANOID))
		return false;
	return prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0;
}

static bool in_user_namespace(void)
{
	struct stat st;

	return !stat("/proc/self/ns/user", &st) && st.st_ino != INITIAL_USER_NAMESPACE;
}

static bool has_capability(unsigned int cap)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3];

	return !syscall(SYS_capget, &header, data) &&
	       (data[CAP_TO_INDEX(cap)].effective & CAP_TO_MASK(cap));
}

/* How the caller could come by CAP_PERFMON, or NULL if it has that. */
static const char *way_to_privilege(void)
{
	if (in_user_namespace())
		return "run as root outside this user namespace";
	if (has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN))
		return NULL;
	return geteuid() ? "become root" : "give this root the capability, which it has dropped";
}

/* Each cause is told from the others by an event that only it would refuse. */
static void print_denial(pid_t pid, int cpu)
{
	const char *way = way_to_privilege();
	bool upcall_only = !is_denial(try_event(pid, cpu, false));

	if (pid > 0 && upcall_only)
		puts("denied: it takes the right to trace the process; see kernel.yama.ptrace_scope");
	else if (!way)
		puts("denied in spite of CAP_PERFMON: a security module forbids it");
	else if (pid < 0)
		printf("denied: it takes CAP_PERFMON; %s\n", way);
	else if (!is_denial(try_event(0, -1, false)))
		printf("denied: it takes CAP_PERFMON, or the right to trace the process; %s\n", way);
	else if (setting("perf_event_paranoid") > MAX_PARANOID)
		printf("denied: set kernel.perf_event_paranoid to %d. Or, for CAP_PERFMON, %s\n",
		       MAX_PARANOID, way);
	else
		puts("denied: a security module forbids it");
}

static bool print_permission(const char *what, pid_t pid, int cpu)
{
	int error = try_event(pid, cpu, true);

	printf("  %-11s ", what);
	if (!error)
		puts("allowed");
	else if (is_filtered())
		puts("denied: a seccomp filter, such as a container's, blocks perf_event_open()");
	else if (is_denial(error))
		print_denial(pid, cpu);
	else
		printf("refused: %s\n", strerror(error));
	return !error;
}

/* An older kernel does not count them. */
static void print_lookups(const struct unwind_upcall_info *info)
{
	if (info->size > offsetof(struct unwind_upcall_info, eh_frame_lookups))
		printf("  lookups:    %llu in SFrame, %llu in .eh_frame, system-wide since boot\n",
		       info->sframe_lookups, info->eh_frame_lookups);
}

bool check_kernel(pid_t pid)
{
	struct unwind_upcall_info info = {
		.size = sizeof(info),
		.flags = UNWIND_UPCALL_QUERY_SYSTEM,
	};
	bool allowed;

	if (prctl(PR_UNWIND_UPCALL, UNWIND_UPCALL_QUERY, &info, 0, 0)) {
		if (errno == EINVAL)
			puts("kernel: has no upcalls. Boot one with CONFIG_PERF_UPCALL, or use vunwind-vm.");
		else
			printf("kernel: would not say if it has upcalls: %s\n", strerror(errno));
		return false;
	}
	if (!info.mode) {
		puts("kernel: has upcalls, but they are off. Set kernel.perf_event_upcall to 1.");
		return false;
	}

	printf("kernel: has upcalls (kernel.perf_event_upcall = %u)\n", info.mode);
	allowed = print_permission(pid ? "process:" : "own tasks:", pid, -1);
	print_permission("CPU-wide:", -1, 0);
	print_lookups(&info);
	return allowed;
}
