// SPDX-License-Identifier: GPL-2.0
/* The prctl: each documented error, each size boundary, and what fork and exec keep. */
#include <sys/resource.h>

#include "harness.h"

static int decline(struct unwind_upcall_context *ctx)
{
	return UNWIND_UPCALL_DECLINED;
}

static long register_area(__u32 slots, __u32 stack, __u32 cache)
{
	struct unwind_upcall_area area = {
		.size = sizeof(area), .nr_slots = slots, .stack_size = stack, .cache_size = cache,
	};

	return upcall_prctl(UNWIND_UPCALL_REGISTER_AREA, &area);
}

TEST(unknown_operations_and_arguments)
{
	struct unwind_upcall_info info = { .size = sizeof(info) };

	EXPECT_EQ(-EINVAL, upcall_prctl(UNWIND_UPCALL_DETACH + 1, &info));
	EXPECT_EQ(-EINVAL, upcall_prctl(1UL << 32, &info));
	EXPECT_EQ(-EINVAL, raw_syscall(SYS_prctl, PR_UNWIND_UPCALL, 0, &info, 1, 0));
	EXPECT_EQ(-EINVAL, raw_syscall(SYS_prctl, PR_UNWIND_UPCALL, 0, &info, 0, 1));
	EXPECT_EQ(-EINVAL, upcall_prctl(UNWIND_UPCALL_OPT_OUT, 2));
	EXPECT_EQ(-EINVAL, upcall_prctl(UNWIND_UPCALL_OPT_OUT, 1UL << 32));
	info.reserved = 1;
	EXPECT_EQ(-EINVAL, upcall_prctl(UNWIND_UPCALL_QUERY, &info));
}

TEST(refused_to_32_bit_programs)
{
	EXPECT_EQ(EOPNOTSUPP << 8, reap(spawn(exec_compat, NULL)));
}

/* A valid argument at the start of a page, followed by one that cannot be read. */
FIXTURE(structure) {
	__u32 *arg;
};

FIXTURE_VARIANT(structure) {
	int op;
	__u32 first_size;
	bool written;
};

FIXTURE_VARIANT_ADD(structure, query) { UNWIND_UPCALL_QUERY, 608, true };
FIXTURE_VARIANT_ADD(structure, area) { UNWIND_UPCALL_REGISTER_AREA, 40, true };
FIXTURE_VARIANT_ADD(structure, add) { UNWIND_UPCALL_ADD_RUNTIME, 48 };
FIXTURE_VARIANT_ADD(structure, replace) { UNWIND_UPCALL_REPLACE_RUNTIME, 48 };

FIXTURE_SETUP(structure)
{
	struct unwind_upcall_runtime *runtime = map_anon(2 * PAGE);

	self->arg = (__u32 *)runtime;
	ASSERT_EQ(0, mprotect((char *)runtime + PAGE, PAGE, PROT_NONE));
	runtime->size = variant->first_size;
	if (!variant->written)
		runtime->callback = (__u64)decline;
	if (variant->op == UNWIND_UPCALL_REPLACE_RUNTIME)
		runtime->id = add_callback(decline, NULL);
}

FIXTURE_TEARDOWN(structure) {}

TEST_F(structure, first_size)
{
	self->arg[0] = 0;
	EXPECT_EQ(-EINVAL, upcall_prctl(variant->op, self->arg));
	self->arg[0] = variant->first_size - 1;
	EXPECT_EQ(-EINVAL, upcall_prctl(variant->op, self->arg));
	self->arg[0] = variant->first_size;
	EXPECT_LE(0, upcall_prctl(variant->op, self->arg));
}

TEST_F(structure, later_sizes)
{
	char *bytes = (char *)self->arg;

	self->arg[0] = PAGE + 1;
	EXPECT_EQ(-E2BIG, upcall_prctl(variant->op, self->arg));
	self->arg[0] = PAGE;
	bytes[PAGE - 1] = 1;
	EXPECT_EQ(-E2BIG, upcall_prctl(variant->op, self->arg));
	bytes[PAGE - 1] = 0;
	EXPECT_LE(0, upcall_prctl(variant->op, self->arg));
	if (variant->op == UNWIND_UPCALL_QUERY)
		EXPECT_EQ(sizeof(struct unwind_upcall_info), self->arg[0]);
}

TEST_F(structure, unknown_flags)
{
	for (int bit = variant->op == UNWIND_UPCALL_QUERY; bit < 32; bit++) {
		self->arg[1] = 1U << bit;
		EXPECT_EQ(-EINVAL, upcall_prctl(variant->op, self->arg));
	}
}

TEST_F(structure, bad_addresses)
{
	char *cut = (char *)self->arg + PAGE - variant->first_size + 8;

	EXPECT_EQ(-EFAULT, upcall_prctl(variant->op, NULL));
	EXPECT_EQ(-EFAULT, upcall_prctl(variant->op, 0xffffffff81000000));
	memcpy(cut, self->arg, variant->first_size - 8);
	EXPECT_EQ(-EFAULT, upcall_prctl(variant->op, cut));

	ASSERT_EQ(0, mprotect(self->arg, PAGE, PROT_READ));
	EXPECT_EQ(variant->written, upcall_prctl(variant->op, self->arg) == -EFAULT);
	EXPECT_EQ(0, upcall_info().area_addr);
}

TEST(area_limits)
{
	struct unwind_upcall_area area = { .size = sizeof(area), .reserved = 1 };

	EXPECT_EQ(-EINVAL, upcall_prctl(UNWIND_UPCALL_REGISTER_AREA, &area));
	EXPECT_EQ(-ERANGE, register_area(UNWIND_UPCALL_MAX_SLOTS + 1, 0, 0));
	EXPECT_EQ(-ERANGE, register_area(0, UNWIND_UPCALL_MIN_STACK - 1, 0));
	EXPECT_EQ(-ERANGE, register_area(0, UNWIND_UPCALL_MAX_STACK + 1, 0));
	EXPECT_EQ(-ERANGE, register_area(0, 0, UNWIND_UPCALL_MIN_CACHE - 1));
	EXPECT_EQ(-ERANGE, register_area(0, 0, UNWIND_UPCALL_MAX_CACHE + 1));
	EXPECT_EQ(-ERANGE, register_area(-1, -1, -1));
	EXPECT_EQ(0, upcall_info().area_addr);
}

static void use_area(void *arg)
{
	struct unwind_upcall_area area = *(struct unwind_upcall_area *)arg;
	struct unwind_upcall_info info;
	struct perf_event_attr attr;
	struct sampler s;
	char *start;

	CHECK(!upcall_prctl(UNWIND_UPCALL_REGISTER_AREA, &area));
	CHECK(register_area(0, 0, 0) == -EEXIST);
	CHECK(area.len >= (__u64)area.nr_slots * (area.stack_size + area.cache_size));
	CHECK(find_mapping("[unwind]", &start) == area.len && (__u64)start == area.addr);

	attr_trigger(&attr);
	CHECK(!sampler_start(&s, &attr));
	CHECK(stack_has_depth(sample_call(&s, 5, trigger, NULL), 5));
	info = upcall_info();
	CHECK(info.state == UNWIND_UPCALL_STATE_REGISTERED);
	CHECK(info.area_addr == area.addr && info.area_size == area.len);
	CHECK(info.nr_slots == area.nr_slots);
	CHECK(info.area_resident && info.area_resident < 1 << 20);
}

TEST(area_of_each_size_works)
{
	struct unwind_upcall_area areas[] = {
		{ 40, 0, 1, UNWIND_UPCALL_MIN_STACK, UNWIND_UPCALL_MIN_CACHE },
		{ 40, 0, 3, UNWIND_UPCALL_MIN_STACK + 1, UNWIND_UPCALL_MIN_CACHE + 3 * PAGE + 1 },
		{ 40, 0, UNWIND_UPCALL_MAX_SLOTS, UNWIND_UPCALL_MAX_STACK,
		  UNWIND_UPCALL_MAX_CACHE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(areas); i++)
		EXPECT_EQ(0, reap(spawn(use_area, &areas[i])));
}

TEST(area_replaces_the_kernels)
{
	struct perf_event_attr attr;
	struct sampler s;
	char *start;

	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	EXPECT_WHOLE(sample_call(&s, 2, trigger, NULL), 2);
	EXPECT_EQ(0, upcall_info().state);
	ASSERT_EQ(0, register_area(2, 0, 0));
	EXPECT_WHOLE(sample_call(&s, 3, trigger, NULL), 3);
	EXPECT_EQ(upcall_info().area_size, find_mapping("[unwind]", &start));
	EXPECT_EQ(2, upcall_info().nr_slots);
}

TEST(unmapping_is_noticed_with_no_event)
{
	struct unwind_upcall_area area = { .size = sizeof(area) };

	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_REGISTER_AREA, &area));
	ASSERT_EQ(0, munmap((void *)area.addr, PAGE));
	EXPECT_EQ(0, upcall_info().area_addr);
}

TEST(area_obeys_rlimit_as)
{
	struct rlimit limit = { read_field("/proc/self/status", "VmSize:") << 10, RLIM_INFINITY };

	ASSERT_EQ(0, setrlimit(RLIMIT_AS, &limit));
	EXPECT_EQ(-ENOMEM, register_area(0, 0, 0));
	limit.rlim_cur += 1 << 20;
	ASSERT_EQ(0, setrlimit(RLIMIT_AS, &limit));
	EXPECT_EQ(0, register_area(1, 0, 0));
}

TEST(area_obeys_max_map_count)
{
	char *pages = map_anon(2000 * PAGE);
	int i = 0;

	ASSERT_EQ(0, write_number(SYSCTL_MAP_COUNT, 1000));
	while (!mprotect(pages + i * PAGE, PAGE, i % 2 ? PROT_READ : PROT_NONE))
		i++;
	EXPECT_EQ(-ENOMEM, register_area(0, 0, 0));
	ASSERT_EQ(0, munmap(pages, 2000 * PAGE));
	EXPECT_EQ(0, register_area(0, 0, 0));
}

TEST(runtime_errors)
{
	const struct unwind_upcall_runtime invalid[] = {
		{ .size = 48 },
		{ .size = 48, .nr_ranges = 1 },
		{ .size = 48, .nr_ranges = 1, .ranges = 0xffffffff81000000 },
		{ .size = 48, .callback = 0xffffffff81000000 },
		{ .size = 48, .callback = (__u64)decline, .id = 1 },
	};
	struct unwind_upcall_runtime stale = { .size = 48, .callback = (__u64)decline };

	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
		EXPECT_EQ(-EINVAL, upcall_prctl(UNWIND_UPCALL_ADD_RUNTIME, &invalid[i]));
	EXPECT_EQ(-ENOENT, upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, 1));

	for (int i = 0; i < UNWIND_UPCALL_MAX_RUNTIMES; i++) {
		stale.id = add_callback(decline, NULL);
		ASSERT_LT(0, (int)stale.id);
	}
	EXPECT_EQ(-ENOSPC, add_callback(decline, NULL));
	EXPECT_EQ(UNWIND_UPCALL_MAX_RUNTIMES, upcall_info().nr_runtimes);

	EXPECT_EQ(-ENOENT, upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, stale.id | 1UL << 32));
	EXPECT_EQ(0, upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, stale.id));
	EXPECT_LT(0, add_callback(decline, NULL));
	EXPECT_EQ(-ENOENT, upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, stale.id));
	EXPECT_EQ(-ENOENT, upcall_prctl(UNWIND_UPCALL_REPLACE_RUNTIME, &stale));
}

static void check_inherited(void *unused)
{
	struct unwind_upcall_info info = upcall_info();
	struct perf_event_attr attr;
	struct sampler s;
	char *start;

	CHECK(info.state == UNWIND_UPCALL_STATE_OPTED_OUT && info.nr_runtimes == 1);
	CHECK(!info.area_addr && !find_mapping("[unwind]", &start) && !info.started);
	CHECK(!upcall_prctl(UNWIND_UPCALL_OPT_OUT, 0));
	attr_trigger(&attr);
	CHECK(!sampler_start(&s, &attr));
	CHECK(stack_has_depth(sample_call(&s, 2, trigger, NULL), 2));
	CHECK(upcall_info().nr_slots == 3);
}

TEST(fork_keeps_and_exec_clears)
{
	struct perf_event_attr attr;
	struct sampler s;

	ASSERT_EQ(0, register_area(3, 0, 0));
	ASSERT_LT(0, add_callback(decline, NULL));
	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	EXPECT_WHOLE(sample_call(&s, 2, trigger, NULL), 2);
	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_OPT_OUT, 1));

	EXPECT_EQ(0, reap(spawn(check_inherited, NULL)));
	EXPECT_EQ(0, reap(spawn(exec_subject, "fresh")));
}

TEST(counters_match_the_records)
{
	struct unwind_upcall_info info, system = upcall_system_info();
	struct perf_event_attr attr;
	struct sampler s;

	attr_trigger(&attr);
	attr.sample_max_stack = 10;
	ASSERT_EQ(0, sampler_start(&s, &attr));
	for (int i = 0; i < 8; i++)
		at_depth(i < 5 ? 2 : 20, trigger, NULL);
	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_OPT_OUT, 1));
	trigger(NULL);
	sampler_stop(&s);

	info = upcall_info();
	EXPECT_EQ(1, info.mode);
	EXPECT_EQ(9, s.nr_stacks);
	EXPECT_EQ(8, info.completed);
	EXPECT_EQ(8 + info.restarted, info.started);
	EXPECT_EQ(1, info.guessed);
	EXPECT_EQ(5, info.stacks[UNWIND_UPCALL_ROOT]);
	EXPECT_EQ(3, info.stacks[UNWIND_UPCALL_DEPTH]);
	for (int reason = 0; reason < UNWIND_UPCALL_MAX_REASONS; reason++)
		EXPECT_EQ(sampler_count(&s, reason), info.stacks[reason]);
	EXPECT_LE(system.completed + 8, upcall_system_info().completed);
}

TEST_HARNESS_MAIN
