// SPDX-License-Identifier: GPL-2.0
/*
 * account COMMAND...: runs it with its output discarded. Prints the nanoseconds
 * of CPU time that it and its children took, and the rule cache misses and
 * replays of the whole system meanwhile.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/unwind_upcall.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static struct unwind_upcall_info counters(void)
{
	struct unwind_upcall_info info = {
		.size	= sizeof(info),
		.flags	= UNWIND_UPCALL_QUERY_SYSTEM,
	};

	if (prctl(PR_UNWIND_UPCALL, UNWIND_UPCALL_QUERY, &info, 0, 0))
		err(1, "this kernel has no upcalls");
	return info;
}

static long long nanoseconds(struct timeval time)
{
	return time.tv_sec * 1000000000LL + time.tv_usec * 1000LL;
}

int main(int argc, char **argv)
{
	struct unwind_upcall_info before, after;
	struct rusage usage;
	pid_t child;
	int status;

	if (argc < 2)
		errx(2, "usage: account COMMAND...");

	before = counters();
	child = fork();
	if (!child) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		execvp(argv[1], argv + 1);
		err(127, "%s", argv[1]);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status)
		errx(1, "%s failed", argv[1]);

	after = counters();
	printf("%lld %llu %llu\n", nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime),
	       after.cache_misses - before.cache_misses, after.replayed - before.replayed);
	return 0;
}
