// SPDX-License-Identifier: GPL-2.0
/* What guards pointers: authentication codes, landing pads and memory tags. */
#include <asm/hwcap.h>
#include <setjmp.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

#include "runtime_helpers.h"

#define BTI_C		0xd503245f
#define NOP		0xd503201f
#define RET		0xd65f03c0
#define MOV_X0_0	0xd2800000

#define ADDRESS_BITS	48
#define TAG_SHIFT	56

static sigjmp_buf escape;
static int caught, caught_code;

static void leave(int sig, siginfo_t *info, void *context)
{
	caught = sig;
	caught_code = info->si_code;
	siglongjmp(escape, 1);
}

/* The signal that @fn causes, or 0. */
static int signal_of(void (*fn)(void *), void *arg)
{
	struct sigaction sa = { .sa_sigaction = leave, .sa_flags = SA_SIGINFO };

	CHECK(!sigaction(SIGILL, &sa, NULL) && !sigaction(SIGSEGV, &sa, NULL));
	caught = 0;
	if (!sigsetjmp(escape, 1))
		at_depth(DEPTH, fn, arg);
	return caught;
}

static void start_replayed(struct sampler *s)
{
	struct perf_event_attr attr;

	attr_trigger(&attr);
	attr_set(&attr, ATTR_UNWIND_REPLAY);
	CHECK(!sampler_start(s, &attr));
}

static __u64 signed_bits;

static OPAQUE void signed_inner(void *unused)
{
	signed_bits |= (__u64)*return_address_slot() >> ADDRESS_BITS;
	trigger(NULL);
	compiler_barrier();
}

static void __attribute__((__target__("branch-protection=pac-ret+b-key"))) signed_by_b(void *arg)
{
	signed_inner(arg);
	compiler_barrier();
}

/* One code in 128 is zero, but not at each of these depths. */
TEST(signed_return_addresses)
{
	struct sampler s;
	int replayed = 0;

	if (!(getauxval(AT_HWCAP) & HWCAP_PACA))
		SKIP(return, "needs pointer authentication");
	start_replayed(&s);
	for (int depth = 1; depth <= 8; depth++) {
		EXPECT_WHOLE(sample_call(&s, depth, signed_by_b, NULL), depth);
		EXPECT_EQ(depth + 4, sampler_last(&s)->nr);
		replayed += s.nr_replayed;
	}
	EXPECT_NE(0, signed_bits);
	EXPECT_LT(0, upcall_info().completed);
	EXPECT_LT(0, replayed);
}

struct signatures {
	__u64 a, b, generic;
};

static void sign(struct signatures *to)
{
	*to = (struct signatures) { PAGE, PAGE };
	asm volatile(".arch_extension pauth; paciza %0; pacizb %1; pacga %2, %3, %3"
		     : "+r" (to->a), "+r" (to->b), "=r" (to->generic) : "r" (PAGE));
}

static int sign_in_flight(struct unwind_upcall_context *ctx)
{
	sign((struct signatures *)ctx->arg);
	return UNWIND_UPCALL_DECLINED;
}

/* It never returns, for the frames above were signed by the old keys. */
static void stop_with_new_keys(void *arg)
{
	struct signatures *both = arg;

	CHECK(!raw_syscall(SYS_prctl, PR_PAC_RESET_KEYS));
	sign(&both[0]);
	CHECK(add_callback(sign_in_flight, &both[1]) > 0);
	for (;;)
		raw_syscall(SYS_kill, getpid(), SIGSTOP);
}

/* With its parent's, a callback could sign pointers for the profiler. */
TEST(stand_in_has_the_threads_keys)
{
	struct signatures *both = map_shared(PAGE), own;
	struct asked asked;
	pid_t pid;

	if (~getauxval(AT_HWCAP) & (HWCAP_PACA | HWCAP_PACG))
		SKIP(return, "needs pointer authentication");
	pid = spawn(stop_with_new_keys, both);
	ASSERT_EQ(pid, waitpid(pid, NULL, WUNTRACED));
	ASSERT_EQ(0, ask_for_stack(&asked, pid));
	EXPECT_TRUE(asked.request.state & UNWIND_UPCALL_STACK_STOOD_IN);
	sign(&own);
	EXPECT_EQ(0, memcmp(&both[0], &both[1], sizeof(own)));
	EXPECT_NE(own.generic, both[1].generic);
	kill(pid, SIGKILL);
}

/* A function that returns 0, in a guarded page that is not mapped in yet. */
static void *guarded_function(__u32 first)
{
	const __u32 code[] = { first, MOV_X0_0, RET };
	int fd = memfd_create("guarded", 0);
	void *page;

	CHECK(write(fd, code, sizeof(code)) == sizeof(code));
	page = mmap(NULL, PAGE, PROT_READ | PROT_EXEC | PROT_BTI, MAP_SHARED, fd, 0);
	CHECK(page != MAP_FAILED);
	return page;
}

static bool walked_at(const struct sampler *s, const void *pc)
{
	for (size_t i = 0; i < s->nr_stacks; i++)
		if (s->stacks[i].nr && s->stacks[i].ips[0] == (__u64)pc)
			return s->stacks[i].reason != UNWIND_UPCALL_FAULT;
	return false;
}

/* The page fault, and so the upcall, comes between the branch and the check of its target. */
TEST(branch_is_checked_after_an_upcall)
{
	struct perf_event_attr attr;
	void *good, *bad;
	struct sampler s;

	if (!(getauxval(AT_HWCAP2) & HWCAP2_BTI))
		SKIP(return, "needs BTI");
	good = guarded_function(BTI_C);
	attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	EXPECT_EQ(0, signal_of(good, NULL));
	/* Only now, or that walk might read it in. */
	bad = guarded_function(NOP);
	EXPECT_EQ(SIGILL, signal_of(bad, NULL));
	sampler_stop(&s);
	EXPECT_TRUE(walked_at(&s, good));
	EXPECT_TRUE(walked_at(&s, bad));
	EXPECT_EQ(upcall_info().started, upcall_info().completed + upcall_info().restarted);
}

TEST(callback_needs_a_landing_pad)
{
	struct sampler s;

	if (!(getauxval(AT_HWCAP2) & HWCAP2_BTI))
		SKIP(return, "needs BTI");
	ASSERT_EQ(0, start_triggered(&s));
	ASSERT_LT(0, add_callback(guarded_function(BTI_C), NULL));
	EXPECT_WHOLE(sample_call(&s, DEPTH, trigger, NULL), DEPTH);
	EXPECT_FALSE(has_gap(sampler_last(&s)));
	ASSERT_LT(0, add_callback(guarded_function(NOP), NULL));
	EXPECT_ADDED(sample_call(&s, DEPTH, trigger, NULL), LOST);
}

#define TAGGED_SIZE	(4 * PAGE)

FIXTURE(tags) {
	/* Memory with tag 5, by that tag and by 0. */
	char *right, *wrong;
};

FIXTURE_VARIANT(tags) {
	int mode, code;
};

FIXTURE_VARIANT_ADD(tags, synchronous) { PR_MTE_TCF_SYNC, SEGV_MTESERR };
FIXTURE_VARIANT_ADD(tags, asynchronous) { PR_MTE_TCF_ASYNC, SEGV_MTEAERR };

FIXTURE_SETUP(tags)
{
	if (!(getauxval(AT_HWCAP2) & HWCAP2_MTE))
		SKIP(return, "needs MTE");
	ASSERT_EQ(0, prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE | variant->mode,
			   0, 0, 0));
	self->wrong = mmap(NULL, TAGGED_SIZE, PROT_READ | PROT_WRITE | PROT_MTE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, self->wrong);
	self->right = self->wrong + (5ULL << TAG_SHIFT);
	for (size_t at = 0; at < TAGGED_SIZE; at += 16)
		asm volatile(".arch armv8.5-a+memtag; stg %0, [%0]"
			     : : "r" (self->right + at) : "memory");
}

FIXTURE_TEARDOWN(tags)
{
}

/* An asynchronous fault comes at the next entry to the kernel. */
static void trigger_then_read(void *addr)
{
	trigger(NULL);
	read_byte(addr);
	raw_syscall(SYS_getpid);
}

static void read_then_trigger(void *addr)
{
	read_byte(addr);
	trigger(NULL);
	raw_syscall(SYS_getpid);
}

static int emit_word(struct unwind_upcall_context *ctx)
{
	__u64 copy = 0;

	if (anchor_innermost(ctx))
		return UNWIND_UPCALL_DECLINED;
	ctx_emit(ctx, *(__u64 *)ctx->arg);
	ctx_read(ctx, &copy, ctx->arg, sizeof(copy));
	ctx_emit(ctx, copy);
	return UNWIND_UPCALL_ADDED;
}

TEST_F(tags, callback_reads_by_any_tag)
{
	struct sampler s;

	*(__u64 *)self->right = TAG(1);
	ASSERT_LT(0, add_callback(emit_word, self->wrong + (9ULL << TAG_SHIFT)));
	ASSERT_EQ(0, start_triggered(&s));
	EXPECT_EQ(0, signal_of(trigger, NULL));
	sampler_drain(&s);
	EXPECT_ADDED(sampler_last(&s), TAG(1), TAG(1));
}

TEST_F(tags, program_keeps_its_faults)
{
	struct sampler s;

	ASSERT_EQ(0, start_triggered(&s));
	EXPECT_EQ(0, signal_of(trigger_then_read, self->right));
	EXPECT_EQ(SIGSEGV, signal_of(trigger_then_read, self->wrong));
	EXPECT_EQ(variant->code, caught_code);
	EXPECT_EQ(SIGSEGV, signal_of(read_then_trigger, self->wrong));
	EXPECT_EQ(variant->code, caught_code);
	EXPECT_LE(2, upcall_info().completed);
}

/* The stack pointer has a tag, or lacks the memory's, as with tagged variables. */
TEST_F(tags, stack_in_tagged_memory)
{
	void *stacks[] = { self->right + PAGE, self->wrong + PAGE };
	struct sampler s;

	*(const char **)stacks[0] = __start_frame_from_root + ROOT_RETURN;
	start_replayed(&s);
	for (int i = 0; i < 6; i++) {
		EXPECT_EQ(0, signal_of(trigger_with_sp, stacks[i / 3]));
		sampler_drain(&s);
		EXPECT_EQ(UNWIND_UPCALL_ROOT, sampler_last(&s)->reason);
		EXPECT_EQ(1, frame_index(sampler_last(&s), from_root));
	}
	EXPECT_LT(0, s.nr_replayed);
}

TEST_HARNESS_MAIN
