// SPDX-License-Identifier: GPL-2.0
/* Nobody causes an upcall in a process that they could not trace. */
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "harness.h"

#define CAP(name) (1ULL << CAP_##name)

/* Leaves the caller as nobody, with just these capabilities. */
static void keep_only(__u64 caps)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2] = { { caps, caps }, { caps >> 32, caps >> 32 } };

	CHECK(!prctl(PR_SET_KEEPCAPS, 1));
	become_nobody();
	CHECK(!raw_syscall(SYS_capset, &header, data));
}

/* A process of root's, which triggers each time that it is asked. */
FIXTURE(target) {
	pid_t pid;
	struct requests {
		int asked, done;
	} *requests;
};

FIXTURE_VARIANT(target) {
	__u64 caps;
	bool cpu_wide, may_sample, may_upcall;
};

FIXTURE_VARIANT_ADD(target, no_rights) { 0 };
FIXTURE_VARIANT_ADD(target, kill) { CAP(KILL) };
FIXTURE_VARIANT_ADD(target, perfmon) { CAP(PERFMON), .may_sample = true };
FIXTURE_VARIANT_ADD(target, perfmon_kill) { CAP(PERFMON) | CAP(KILL), false, true, true };
FIXTURE_VARIANT_ADD(target, ptrace) { CAP(SYS_PTRACE), false, true, true };
FIXTURE_VARIANT_ADD(target, cpu_no_rights) { 0, .cpu_wide = true, .may_sample = true };
FIXTURE_VARIANT_ADD(target, cpu_perfmon) { CAP(PERFMON), true, true, true };

static void serve(void *arg)
{
	struct requests *requests = arg;

	CHECK(await(load(requests->asked)));
	at_depth(4, trigger, NULL);
	store(requests->done, 1);
}

FIXTURE_SETUP(target)
{
	ASSERT_EQ(0, write_number(SYSCTL_PARANOID, -1));
	self->requests = map_shared(sizeof(*self->requests));
	self->pid = spawn(serve, self->requests);
}

FIXTURE_TEARDOWN(target)
{
	store(self->requests->asked, 1);
	EXPECT_EQ(0, reap(self->pid));
}

static const struct stack *ask(struct sampler *s, struct requests *requests)
{
	sampler_enable(s);
	store(requests->asked, 1);
	CHECK(await(load(requests->done)));
	sampler_stop(s);
	CHECK(s->nr_samples == 1 && s->nr_stacks == !!s->samples[0].cookie);
	return sampler_last(s);
}

TEST_F(target, on_request)
{
	struct perf_event_attr attr;
	struct sampler s;

	keep_only(variant->caps);
	attr_trigger(&attr);
	ASSERT_EQ(variant->may_upcall ? 0 : -EACCES,
		  sampler_open(&s, &attr, variant->cpu_wide ? -1 : self->pid, EACH_CPU));
	if (variant->may_upcall)
		EXPECT_WHOLE(ask(&s, self->requests), 4);
}

TEST_F(target, in_mode_2)
{
	struct perf_event_attr attr;
	struct sampler s;

	ASSERT_EQ(0, write_number(SYSCTL_MODE, 2));
	keep_only(variant->caps);
	attr_trigger(&attr);
	attr_clear(&attr, ATTR_UNWIND_UPCALL);
	ASSERT_EQ(variant->may_sample ? 0 : -EACCES,
		  sampler_open(&s, &attr, variant->cpu_wide ? -1 : self->pid, EACH_CPU));
	if (!variant->may_sample)
		return;
	EXPECT_EQ(variant->may_upcall ? UNWIND_UPCALL_ROOT : UNWIND_UPCALL_UNKNOWN,
		  ask(&s, self->requests)->reason);
	EXPECT_EQ(variant->may_upcall || DEFERS_FRAME_POINTERS, s.nr_stacks);
}

TEST(anybody_may_sample_themselves)
{
	struct perf_event_attr attr;
	struct sampler s;

	ASSERT_EQ(0, write_number(SYSCTL_PARANOID, 2));
	become_nobody();
	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	EXPECT_WHOLE(sample_call(&s, 3, trigger, NULL), 3);
}

/* Yama lets a process read about its parent, but not attach to it. */
TEST(read_access_is_not_enough)
{
	struct perf_event_attr attr;
	pid_t parent = getpid(), pid;

	if (write_number(SYSCTL_YAMA, 1))
		SKIP(return, "needs Yama");
	ASSERT_EQ(0, write_number(SYSCTL_PARANOID, 2));
	become_nobody();
	pid = fork();
	if (!pid) {
		attr_trigger(&attr);
		CHECK(event_open(&attr, parent, -1) == -EACCES);
		attr_clear(&attr, ATTR_UNWIND_UPCALL);
		CHECK(event_open(&attr, parent, -1) >= 0);
		_exit(0);
	}
	EXPECT_EQ(0, reap(pid));
}

FIXTURE(exec) {};

FIXTURE_VARIANT(exec) {
	mode_t mode;
	int suid_dumpable, sysctl_mode;
	size_t nr_stacks;
	unsigned int reason;
};

/* perf itself removes events at a set-user-ID exec, unless fs.suid_dumpable is 1. */
FIXTURE_VARIANT_ADD(exec, plain) { 0755, 0, 1, 1, UNWIND_UPCALL_ROOT };
FIXTURE_VARIANT_ADD(exec, setuid) { 04755, 0, 1, 0, UNWIND_UPCALL_UNKNOWN };
FIXTURE_VARIANT_ADD(exec, setuid_dumpable) { 04755, 1, 1, 1, UNWIND_UPCALL_DENIED };
FIXTURE_VARIANT_ADD(exec, setuid_mode_2) { 04755, 1, 2, 1, UNWIND_UPCALL_DENIED };

FIXTURE_SETUP(exec) {}
FIXTURE_TEARDOWN(exec) {}

static void exec_copy(void *unused)
{
	CHECK(!execl("./subject", "subject", "getppid", NULL));
}

TEST_F(exec, keeps_rights_only_without_privilege)
{
	struct perf_event_attr attr;
	struct sampler s;

	ASSERT_EQ(0, write_number(SYSCTL_PARANOID, -1));
	ASSERT_EQ(0, write_number(SYSCTL_SUID_DUMPABLE, variant->suid_dumpable));
	ASSERT_EQ(0, write_number(SYSCTL_MODE, variant->sysctl_mode));
	enter_scratch();
	ASSERT_EQ(0, copy_file(tool_path("subject"), "subject", variant->mode));
	ASSERT_EQ(0, attr_tracepoint(&attr, GETPPID));
	attr.inherit = 1;
	if (variant->sysctl_mode == 2)
		attr_clear(&attr, ATTR_UNWIND_UPCALL);

	become_nobody();
	ASSERT_EQ(0, sampler_open(&s, &attr, 0, EACH_CPU));
	sampler_enable(&s);
	ASSERT_EQ(0, reap(spawn(exec_copy, NULL)));
	EXPECT_EQ(variant->nr_stacks, sampler_drain(&s));
	EXPECT_EQ(variant->reason, sampler_last(&s)->reason);
}

TEST_HARNESS_MAIN
