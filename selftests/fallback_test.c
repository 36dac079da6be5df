// SPDX-License-Identifier: GPL-2.0
/* Where no upcall can run, the stack is what frame pointers give, and says why. */
#include <linux/io_uring.h>
#include <sys/resource.h>

#include "harness.h"
#include "hold.h"

#define WITH_FRAME_POINTER(body) do {			\
	asm volatile("" : : "r" (__builtin_frame_address(0)));	\
	body;						\
	compiler_barrier();				\
} while (0)

DECLARE_FRAME(inner);
DECLARE_FRAME(outer);

static void FRAME(inner)(void)
{
	WITH_FRAME_POINTER(poke(trigger_page[0]));
}

static void FRAME(outer)(void *unused)
{
	WITH_FRAME_POINTER(inner());
}

FIXTURE(fallback) {
	struct sampler s;
};

FIXTURE_SETUP(fallback)
{
	struct perf_event_attr attr;

	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&self->s, &attr));
}

FIXTURE_TEARDOWN(fallback)
{
	EXPECT_DELIVERED(&self->s);
}

static bool falls_back(struct sampler *s, unsigned int reason)
{
	const struct stack *stack = sample_call(s, 2, outer, NULL);

	if (stack->reason == reason && (stack->misc & UNWIND_UPCALL_MISC_GUESSED) &&
	    frame_index(stack, inner) == 0 && frame_index(stack, outer) == 1 &&
	    frame_index(stack, descend) == 2)
		return true;
	stack_print(stack);
	return false;
}

/* The kernel does not try again for an area or a vDSO at every sample. */
static bool recovers(struct sampler *s)
{
	return await(stack_has_depth(sample_call(s, 2, outer, NULL), 2));
}

TEST_F(fallback, opted_out)
{
	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_OPT_OUT, 1));
	EXPECT_TRUE(falls_back(&self->s, UNWIND_UPCALL_OPTED_OUT));
	EXPECT_CUT(sampler_last(&self->s), OPTED_OUT);
	EXPECT_EQ(0, upcall_info().area_addr);
	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_OPT_OUT, 0));
	EXPECT_TRUE(recovers(&self->s));
}

TEST_F(fallback, at_rlimit_as)
{
	struct rlimit limit = { read_field("/proc/self/status", "VmSize:") << 10, RLIM_INFINITY };

	ASSERT_EQ(0, setrlimit(RLIMIT_AS, &limit));
	EXPECT_TRUE(falls_back(&self->s, UNWIND_UPCALL_NO_MEMORY));
	EXPECT_CUT(sampler_last(&self->s), NO_MEMORY);
	limit.rlim_cur = RLIM_INFINITY;
	ASSERT_EQ(0, setrlimit(RLIMIT_AS, &limit));
	EXPECT_TRUE(recovers(&self->s));
}

TEST_F(fallback, vdso_unmapped_then_mapped_over)
{
	char *vdso;
	size_t size = find_mapping("[vdso]", &vdso);

	EXPECT_TRUE(recovers(&self->s));
	ASSERT_EQ(0, munmap(vdso, size));
	EXPECT_TRUE(falls_back(&self->s, UNWIND_UPCALL_NO_VDSO));
	EXPECT_FALSE(sampler_last(&self->s)->misc & UNWIND_UPCALL_MISC_MARKED);

	ASSERT_EQ(vdso, mmap(vdso, size, PROT_READ | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	sleep_ms(50);
	EXPECT_TRUE(falls_back(&self->s, UNWIND_UPCALL_NO_VDSO));
	EXPECT_EQ(1, upcall_info().completed);
}

TEST_F(fallback, vdso_not_executable)
{
	char *vdso;
	size_t size = find_mapping("[vdso]", &vdso);

	EXPECT_TRUE(recovers(&self->s));
	ASSERT_EQ(0, mprotect(vdso, size, PROT_READ));
	EXPECT_TRUE(falls_back(&self->s, UNWIND_UPCALL_NO_VDSO));
	ASSERT_EQ(0, mprotect(vdso, size, PROT_READ | PROT_EXEC));
	EXPECT_TRUE(recovers(&self->s));
}

TEST_F(fallback, vdso_overwritten)
{
	char *vdso;
	size_t size = find_mapping("[vdso]", &vdso);

	EXPECT_TRUE(recovers(&self->s));
	ASSERT_EQ(0, mprotect(vdso, size, PROT_READ | PROT_WRITE));
	fill_with_breakpoints(vdso, size);
	ASSERT_EQ(0, mprotect(vdso, size, PROT_READ | PROT_EXEC));
	EXPECT_TRUE(falls_back(&self->s, UNWIND_UPCALL_NO_VDSO));
}

/* As a debugger writes, with no change to the mapping. Recovery traps too. */
TEST_F(fallback, vdso_full_of_breakpoints)
{
	int mem = open("/proc/self/mem", O_WRONLY);
	char *vdso, *traps;
	size_t size = find_mapping("[vdso]", &vdso);
	unsigned int reason;

	EXPECT_TRUE(recovers(&self->s));
	traps = map_anon(size);
	fill_with_breakpoints(traps, size);
	ASSERT_EQ(size, pwrite(mem, traps, size, (off_t)vdso));
	reason = sample_call(&self->s, 2, outer, NULL)->reason;
	EXPECT_TRUE(reason == UNWIND_UPCALL_FAULT || reason == UNWIND_UPCALL_NO_VDSO);
	EXPECT_TRUE(falls_back(&self->s, reason));
}

TEST(no_slot)
{
	struct unwind_upcall_area area = { .size = sizeof(area), .nr_slots = 1 };
	struct perf_event_attr attr;
	const struct stack *stack;
	struct sampler s;
	struct hold *h;

	if (nr_cpus() < 2)
		SKIP(return, "needs two CPUs");
	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_REGISTER_AREA, &area));
	h = hold_new();
	h->body = outer;
	ASSERT_EQ(0, pin_to_cpu(1));
	hold_thread(h);
	ASSERT_EQ(0, pin_to_cpu(0));
	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	/* If the victim is preempted, it may be the one to go without. */
	EXPECT_TRUE(await((sample_call(&s, 2, outer, NULL),
			   upcall_info().stacks[UNWIND_UPCALL_NO_SLOT])));
	EXPECT_EQ(0, hold_finish(h));
	stack = sampler_last(sampler_count(&s, UNWIND_UPCALL_NO_SLOT) ? &s : &h->sampler);
	EXPECT_EQ(1, frame_index(stack, outer));
	EXPECT_CUT(stack, NO_SLOT);
}

static void sample_child(struct sampler *s, struct perf_event_attr *attr,
			 void (*fn)(void *), void *arg)
{
	pid_t pid = spawn_stopped(fn, arg);

	CHECK(!sampler_open(s, attr, pid, -1));
	if (!attr->enable_on_exec)
		sampler_enable(s);
	kill(pid, SIGCONT);
	CHECK(WIFEXITED(reap(pid)));
	sampler_drain(s);
}

TEST(compat_program)
{
	struct perf_event_attr attr;
	struct sampler s;

	attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
	attr.enable_on_exec = 1;
	attr.exclude_kernel = 1;
	sample_child(&s, &attr, exec_compat, NULL);
	EXPECT_DELIVERED(&s);
	EXPECT_EQ(s.nr_stacks, sampler_count(&s, UNWIND_UPCALL_COMPAT));
	EXPECT_EQ(3, sampler_last(&s)->nr);
	EXPECT_FALSE(sampler_last(&s)->misc & UNWIND_UPCALL_MISC_MARKED);
}

FIXTURE(leaving) {};

FIXTURE_VARIANT(leaving) {
	const char *tracepoint;
	unsigned int reason;
};

/* Requests that are open when the stack goes, and those that come later. */
FIXTURE_VARIANT_ADD(leaving, before_exec) { "syscalls/sys_enter_execve", UNWIND_UPCALL_EXEC };
FIXTURE_VARIANT_ADD(leaving, in_exec) { "task/task_rename", UNWIND_UPCALL_EXEC };
FIXTURE_VARIANT_ADD(leaving, before_exit) { "syscalls/sys_enter_exit_group", UNWIND_UPCALL_EXIT };

FIXTURE_SETUP(leaving) {}
FIXTURE_TEARDOWN(leaving) {}

TEST_F(leaving, sample_is_answered)
{
	struct perf_event_attr attr;
	struct sampler s;

	ASSERT_EQ(0, attr_tracepoint(&attr, variant->tracepoint));
	sample_child(&s, &attr, exec_subject, "exit");
	EXPECT_EQ(1, s.nr_samples);
	EXPECT_DELIVERED(&s);
	EXPECT_EQ(variant->reason, sampler_last(&s)->reason);
}

TEST(io_uring_worker)
{
	struct io_uring_params params = { .flags = IORING_SETUP_SQPOLL, .sq_thread_idle = 10000 };
	struct perf_event_attr attr;
	struct sampler s;
	long ring;

	attr_clock(&attr);
	attr.inherit = 1;
	ASSERT_EQ(0, sampler_open(&s, &attr, 0, EACH_CPU));
	sampler_enable(&s);
	ring = raw_syscall(SYS_io_uring_setup, 1, &params);
	ASSERT_LE(0, ring);
	EXPECT_TRUE(await((raw_syscall(SYS_io_uring_enter, ring, 0, 0, IORING_ENTER_SQ_WAKEUP),
			   sampler_drain(&s), sampler_count(&s, UNWIND_UPCALL_WORKER) >= 10)));
	for (size_t i = 0; i < s.nr_stacks; i++)
		EXPECT_EQ(s.stacks[i].tid != s.stacks[i].pid,
			  s.stacks[i].reason == UNWIND_UPCALL_WORKER);
}

TEST_F(fallback, shadow_stack)
{
	bool declined;

	if (set_shadow_stack(true))
		SKIP(return, "the CPU has no shadow stacks");
	declined = falls_back(&self->s, UNWIND_UPCALL_SHADOW_STACK);
	set_shadow_stack(false);
	EXPECT_TRUE(declined);
}

TEST_HARNESS_MAIN
