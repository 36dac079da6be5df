// SPDX-License-Identifier: GPL-2.0
/* Adding, replacing and removing runtimes: each errno, fork and exec. */
#include <sys/mman.h>

#include "runtime_helpers.h"

#define ADD(runtime)		upcall_prctl(UNWIND_UPCALL_ADD_RUNTIME, runtime)
#define REPLACE(runtime)	upcall_prctl(UNWIND_UPCALL_REPLACE_RUNTIME, runtime)
#define REMOVE(id)		upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, id)
#define KERNEL_ADDRESS		0xffff888000000000ULL
#define AFTER_EXEC		"UNWIND_UPCALL_AFTER_EXEC"

FIXTURE(submit) {
	struct unwind_upcall_runtime runtime;
};

FIXTURE_VARIANT(submit) {
	int op;
};

FIXTURE_VARIANT_ADD(submit, add) { UNWIND_UPCALL_ADD_RUNTIME };
FIXTURE_VARIANT_ADD(submit, replace) { UNWIND_UPCALL_REPLACE_RUNTIME };

FIXTURE_SETUP(submit)
{
	long id = add_callback(add_arg, (void *)TAG(1));

	ASSERT_LT(0, id);
	self->runtime = runtime_of(add_arg, (void *)TAG(2));
	if (variant->op == UNWIND_UPCALL_REPLACE_RUNTIME)
		self->runtime.id = id;
}

FIXTURE_TEARDOWN(submit)
{
}

#define EXPECT_REFUSED(error, field, value) ({				\
	struct unwind_upcall_runtime __bad = self->runtime;		\
									\
	__bad.field = (value);						\
	EXPECT_EQ(-(error), upcall_prctl(variant->op, &__bad));		\
})

TEST_F(submit, bad_fields_change_nothing)
{
	struct sampler s;

	EXPECT_REFUSED(EINVAL, size, 0);
	EXPECT_REFUSED(EINVAL, size, sizeof(self->runtime) - 1);
	EXPECT_REFUSED(E2BIG, size, PAGE + 1);
	EXPECT_REFUSED(EINVAL, flags, 1);
	EXPECT_REFUSED(EINVAL, flags, 1U << 31);
	EXPECT_REFUSED(EINVAL, callback, 0);
	EXPECT_REFUSED(EINVAL, callback, KERNEL_ADDRESS);
	EXPECT_REFUSED(EINVAL, ranges, KERNEL_ADDRESS);
	EXPECT_REFUSED(EINVAL, nr_ranges, 1);
	EXPECT_REFUSED(variant->op == UNWIND_UPCALL_ADD_RUNTIME ? EINVAL : ENOENT, id, 12345);
	EXPECT_EQ(-EFAULT, upcall_prctl(variant->op, NULL));
	EXPECT_EQ(-EINVAL,
		  raw_syscall(SYS_prctl, PR_UNWIND_UPCALL, variant->op, &self->runtime, 1));

	ASSERT_EQ(0, start_triggered(&s));
	EXPECT_ADDED(sample_call(&s, DEPTH, trigger, NULL), TAG(1));
}

TEST_F(submit, longer_structure)
{
	char *page = map_anon(2 * PAGE);

	ASSERT_EQ(0, munmap(page + PAGE, PAGE));
	self->runtime.size = PAGE;
	memcpy(page, &self->runtime, sizeof(self->runtime));
	EXPECT_LE(0, upcall_prctl(variant->op, page));
	page[PAGE - 1] = 1;
	EXPECT_EQ(-E2BIG, upcall_prctl(variant->op, page));

	memset(page, 0, PAGE);
	memcpy(page + 64, &self->runtime, sizeof(self->runtime));
	EXPECT_EQ(-EFAULT, upcall_prctl(variant->op, page + 64));
}

TEST(at_most_eight_in_order)
{
	struct unwind_upcall_runtime runtime;
	long ids[UNWIND_UPCALL_MAX_RUNTIMES];
	struct sampler s;

	for (int i = 0; i < UNWIND_UPCALL_MAX_RUNTIMES; i++) {
		runtime = runtime_of(add_arg, (void *)TAG(i));
		ids[i] = ADD(&runtime);
		ASSERT_LT(0, ids[i]);
	}
	EXPECT_EQ(-ENOSPC, ADD(&runtime));
	EXPECT_EQ(UNWIND_UPCALL_MAX_RUNTIMES, upcall_info().nr_runtimes);

	EXPECT_EQ(0, REMOVE(ids[2]));
	runtime.arg = TAG(8);
	EXPECT_LT(0, ADD(&runtime));
	ASSERT_EQ(0, start_triggered(&s));
	EXPECT_ADDED(sample_call(&s, DEPTH, trigger, NULL),
		     TAG(0), TAG(1), TAG(3), TAG(4), TAG(5), TAG(6), TAG(7), TAG(8));
}

TEST(replace_and_remove)
{
	struct unwind_upcall_runtime runtime = runtime_of(add_arg, (void *)TAG(1));
	struct sampler s;
	long id;

	EXPECT_EQ(-ENOENT, REMOVE(1));
	EXPECT_EQ(-ENOENT, REPLACE(&runtime));
	id = ADD(&runtime);
	ASSERT_EQ(0, start_triggered(&s));
	EXPECT_ADDED(sample_call(&s, DEPTH, trigger, NULL), TAG(1));

	runtime.id = id;
	runtime.arg = TAG(2);
	EXPECT_EQ(0, REPLACE(&runtime));
	EXPECT_ADDED(sample_call(&s, DEPTH, trigger, NULL), TAG(2));

	EXPECT_EQ(-ENOENT, REMOVE(0));
	EXPECT_EQ(-ENOENT, REMOVE(id + (1L << 32)));
	EXPECT_EQ(0, REMOVE(id));
	EXPECT_EQ(NATIVE_FRAMES, sample_call(&s, DEPTH, trigger, NULL)->nr);

	/* A stale id does not name a newer runtime. */
	EXPECT_LT(0, add_callback(add_arg, NULL));
	EXPECT_EQ(-ENOENT, REMOVE(id));
	EXPECT_EQ(-ENOENT, REPLACE(&runtime));
}

static void sample_and_remove(void *id)
{
	struct sampler s;

	CHECK(!start_triggered(&s));
	CHECK(sample_call(&s, DEPTH, trigger, NULL)->ips[1] == TAG(1));
	CHECK(!REMOVE((long)id));
	CHECK(sample_call(&s, DEPTH, trigger, NULL)->nr == NATIVE_FRAMES);
}

TEST(fork_copies)
{
	long id = add_callback(add_arg, (void *)TAG(1));
	struct sampler s;

	EXPECT_EQ(0, reap(spawn(sample_and_remove, (void *)id)));
	ASSERT_EQ(0, start_triggered(&s));
	EXPECT_ADDED(sample_call(&s, DEPTH, trigger, NULL), TAG(1));
}

static void __attribute__((__constructor__(101))) after_exec(void)
{
	struct sampler s;

	if (!getenv(AFTER_EXEC))
		return;
	CHECK(!upcall_info().nr_runtimes && !start_triggered(&s));
	CHECK(stack_has_depth(sample_call(&s, DEPTH, trigger, NULL), DEPTH));
	CHECK(sampler_last(&s)->nr == NATIVE_FRAMES);
	_exit(0);
}

static void exec_self(void *unused)
{
	CHECK(upcall_info().nr_runtimes == 1 && !setenv(AFTER_EXEC, "1", 1));
	CHECK(!execl("/proc/self/exe", "runtime_prctl_test", NULL));
}

TEST(exec_clears)
{
	ASSERT_LT(0, add_callback(add_arg, (void *)TAG(1)));
	EXPECT_EQ(0, reap(spawn(exec_self, NULL)));
}

TEST_HARNESS_MAIN
