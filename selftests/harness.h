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
