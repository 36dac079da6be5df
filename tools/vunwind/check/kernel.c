// SPDX-License-Identifier: GPL-2.0
/* What this kernel offers, and to whom: found by asking, as perf would. */
#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/perf_event.h>
#include <linux/unwind_upcall.h>

#include "check.h"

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
		.defer_callchain = upcall,
		.unwind_upcall = upcall,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

/* @remedy is for when perf would be allowed, and only the upcall is not. */
static bool print_permission(const char *what, pid_t pid, int cpu, const char *remedy)
{
	int error = try_event(pid, cpu, true);

	printf("  %-11s ", what);
	if (!error)
		puts("allowed");
	else if (error != EACCES && error != EPERM)
		printf("refused: %s\n", strerror(error));
	else if (try_event(pid, cpu, false))
		puts("denied: become root, or lower kernel.perf_event_paranoid");
	else
		printf("denied: %s\n", remedy);
	return !error;
}

bool check_kernel(pid_t pid)
{
	struct unwind_upcall_info info = { .size = sizeof(info) };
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
	allowed = print_permission(pid ? "process:" : "own tasks:", pid, -1,
				   "it takes the right to trace the process; see kernel.yama.ptrace_scope");
	print_permission("CPU-wide:", -1, 0, "it takes CAP_PERFMON");
	return allowed;
}
