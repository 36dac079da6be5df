// SPDX-License-Identifier: GPL-2.0
/* What only x86 has: system call user dispatch, and PKRU. */
#include <sys/prctl.h>
#include <ucontext.h>

#include "harness.h"
#include "load.h"
#include "pkru.h"

#ifndef PR_SET_SYSCALL_USER_DISPATCH
#define PR_SET_SYSCALL_USER_DISPATCH	59
#define PR_SYS_DISPATCH_ON		1
#endif

LOAD_FIXTURE();

static char selector;
static int dispatched;

static void emulate(int sig, siginfo_t *info, void *context)
{
	ucontext_t *uc = context;

	store(selector, 0);
	CHECK(info->si_syscall == SYS_getppid);
	uc->uc_mcontext.gregs[REG_RAX] = increment(dispatched);
}

TEST_UNDER_LOAD(user_dispatch)
{
	struct sigaction sa = { .sa_sigaction = emulate, .sa_flags = SA_SIGINFO };

	CHECK(!sigaction(SIGSYS, &sa, NULL));
	CHECK(!prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &selector));
	for (int i = 1; another_round(); i++) {
		provoke();
		rearm_fault_page();
		store(selector, 1);
		store(fault_page[0], 1);
		trigger(NULL);
		spin(NULL);
		CHECK(raw_syscall(SYS_getppid) == i);
	}
}

DECLARE_FRAME(trigger_without_key0);

/* Between the two WRPKRUs nothing but trigger_page is touched. */
static void FRAME(trigger_without_key0)(void *after)
{
	__u32 pkru = read_pkru(), during = pkru | 3;

	asm volatile("wrpkru; movq $1, %[page]; rdpkru; xchg %%eax, %[other]; wrpkru"
		     : [page] "=m" (trigger_page[0]), "+a" (during), [other] "+&r" (pkru)
		     : "c" (0), "d" (0));
	*(__u32 *)after = pkru;
}

static int decline(struct unwind_upcall_context *ctx)
{
	return UNWIND_UPCALL_DECLINED;
}

TEST(thread_that_denies_itself_key_0)
{
	long key = raw_syscall(SYS_pkey_alloc, 0, 0);
	struct perf_event_attr attr;
	struct sampler s;
	__u32 after;

	if (key < 0)
		SKIP(return, "needs protection keys");
	unregister_rseq();
	ASSERT_EQ(0, raw_syscall(SYS_pkey_mprotect, trigger_page, PAGE,
				 PROT_READ | PROT_WRITE, key));
	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	/* Cold, warm, and with a callback, whose state is saved on top. */
	for (int round = 0; round < 3; round++) {
		ASSERT_TRUE(round < 2 || add_callback(decline, NULL) > 0);
		EXPECT_WHOLE(sample_call(&s, 3, trigger_without_key0, &after), 3);
		EXPECT_EQ(0, frame_index(sampler_last(&s), trigger_without_key0));
		EXPECT_EQ(read_pkru() | 3, after);
	}
}

TEST_HARNESS_MAIN
