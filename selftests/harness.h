/* SPDX-License-Identifier: GPL-2.0 */
/* What a test program includes: kselftest's harness and the helpers. */
#ifndef SELFTESTS_UNWIND_UPCALL_HARNESS_H
#define SELFTESTS_UNWIND_UPCALL_HARNESS_H

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

#include "../kselftest_harness.h"
#include "helpers.h"

/* A debug kernel under emulation on a busy host is slow, but not this slow. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 180

/*
 * A test may change these, and may die before it puts them back. So the
 * harness's own process does that, before it forks each test and as it exits.
 */
static struct {
	const char *path;
	long value;
} saved_sysctls[] = {
	{ SYSCTL_MODE }, { SYSCTL_PARANOID }, { SYSCTL_MAP_COUNT }, { SYSCTL_SUID_DUMPABLE },
	{ SYSCTL_YAMA }, { SYSCTL_MAX_KB },
};

static pid_t harness_pid;
static long saved_max_us;

static void restore_sysctls(void)
{
	if (getpid() != harness_pid)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(saved_sysctls); i++)
		if (read_number(saved_sysctls[i].path) != saved_sysctls[i].value)
			write_number(saved_sysctls[i].path, saved_sysctls[i].value);
	/* Out of the way of a slow machine. A test of the limit sets its own. */
	write_number(SYSCTL_MAX_US, LARGEST_MAX_US);
}

static void restore_at_exit(void)
{
	restore_sysctls();
	if (getpid() == harness_pid)
		write_number(SYSCTL_MAX_US, saved_max_us);
}

static void __attribute__((__constructor__)) save_sysctls(void)
{
	if (geteuid() || read_number(SYSCTL_MODE) != 1)
		ksft_exit_skip("needs root, CONFIG_PERF_UPCALL and kernel.perf_event_upcall=1\n");
	harness_pid = getpid();
	saved_max_us = read_number(SYSCTL_MAX_US);
	for (size_t i = 0; i < ARRAY_SIZE(saved_sysctls); i++)
		saved_sysctls[i].value = read_number(saved_sysctls[i].path);
	pthread_atfork(restore_sysctls, NULL, NULL);
	atexit(restore_at_exit);
}

/* No record was lost or malformed, and every sample got its stack. */
#define EXPECT_DELIVERED(s) ({					\
	const struct sampler *__s = (s);			\
								\
	EXPECT_EQ(0, __s->nr_lost);				\
	EXPECT_EQ(0, __s->nr_malformed);			\
	EXPECT_EQ(0, sampler_unmatched(__s));			\
})

/* The stack is whole, and is that of at_depth(@depth). */
#define EXPECT_WHOLE(st, depth) ({				\
	const struct stack *__stack = (st);			\
								\
	EXPECT_TRUE(stack_has_depth(__stack, depth))		\
		stack_print(__stack);				\
})

/* The stack ended for UNWIND_UPCALL_<@why>, and its last frame says so. */
#define EXPECT_CUT(st, why) ({					\
	const struct stack *__stack = (st);			\
								\
	EXPECT_EQ(UNWIND_UPCALL_##why, __stack->reason)		\
		stack_print(__stack);				\
	EXPECT_TRUE(stack_is_marked(__stack));			\
})

#endif
