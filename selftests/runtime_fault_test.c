// SPDX-License-Identifier: GPL-2.0
/*
 * A callback that goes wrong loses its own frames and nothing else: the stack
 * has a marker and reaches the root, the next runtime is still heard, and the
 * program computes what it would have.
 */
#include <sys/mman.h>

#include "arch_code.h"
#include "runtime_helpers.h"
#include "state.h"

#define MAX_STRIKES	4
#define GOOD_ERRNO	EXDEV

static int calls;
static int pipe_fds[2];

static void read_null(struct unwind_upcall_context *ctx)
{
	read_byte(NULL);
}

static void jump_wild(struct unwind_upcall_context *ctx)
{
	((void (*)(void))ctx->scratch[0])();
}

static void illegal(struct unwind_upcall_context *ctx)
{
	illegal_instruction();
}

static void breakpoint(struct unwind_upcall_context *ctx)
{
	breakpoint_instruction();
}

static void operand(struct unwind_upcall_context *ctx)
{
	bad_operand();
}

static void write_pipe(struct unwind_upcall_context *ctx)
{
	raw_syscall(SYS_write, pipe_fds[1], "x", 1);
}

static void exit_process(struct unwind_upcall_context *ctx)
{
	raw_syscall(SYS_exit_group, 1);
}

static void overflow(struct unwind_upcall_context *ctx)
{
	recurse_for_ever();
}

static void loop(struct unwind_upcall_context *ctx)
{
	for (;;)
		compiler_barrier();
}

static void loop_reading(struct unwind_upcall_context *ctx)
{
	char copy[256];

	for (;;)
		ctx_read(ctx, copy, (__u64)ctx, sizeof(copy));
}

static int misbehave(struct unwind_upcall_context *ctx)
{
	if (anchor_innermost(ctx))
		return UNWIND_UPCALL_DECLINED;
	calls++;
	ctx_emit(ctx, TAG(1));
	errno = EDOM;
	clobber_vectors();
	if (ctx->arg)
		((void (*)(struct unwind_upcall_context *))ctx->arg)(ctx);
	return UNWIND_UPCALL_ADDED;
}

static void hold_errno_too(void *intact)
{
	errno = GOOD_ERRNO;
	*(bool *)intact = trigger_holding_vectors() && errno == GOOD_ERRNO;
}

static bool state_survives(struct sampler *s)
{
	bool intact;

	sample_call(s, DEPTH, hold_errno_too, &intact);
	return intact;
}

FIXTURE(bad) {
	struct sampler s;
};

FIXTURE_VARIANT(bad) {
	void (*deed)(struct unwind_upcall_context *ctx);
	bool slow;
};

FIXTURE_VARIANT_ADD(bad, read_null) { read_null };
FIXTURE_VARIANT_ADD(bad, jump_wild) { jump_wild };
FIXTURE_VARIANT_ADD(bad, illegal) { illegal };
FIXTURE_VARIANT_ADD(bad, breakpoint) { breakpoint };
FIXTURE_VARIANT_ADD(bad, operand) { operand };
FIXTURE_VARIANT_ADD(bad, write_pipe) { write_pipe };
FIXTURE_VARIANT_ADD(bad, exit_process) { exit_process };
FIXTURE_VARIANT_ADD(bad, overflow) { overflow };
FIXTURE_VARIANT_ADD(bad, loop) { loop, true };
FIXTURE_VARIANT_ADD(bad, loop_reading) { loop_reading, true };

FIXTURE_SETUP(bad)
{
	if (!has_vectors())
		SKIP(return, "needs wider vector registers");
	/* What is left after a callback's half must do for the rest, even on a busy host. */
	ASSERT_EQ(0, write_number(SYSCTL_MAX_US, variant->slow ? 400000 : 10000000));
	ASSERT_EQ(0, pipe2(pipe_fds, O_NONBLOCK));
	ASSERT_LT(0, add_ranges(misbehave, variant->deed, NULL, 0));
	ASSERT_LT(0, add_ranges(add_arg, (void *)TAG(2), NULL, 0));
	ASSERT_EQ(0, start_triggered(&self->s));
}

FIXTURE_TEARDOWN(bad)
{
}

static bool backed_off(void)
{
	return upcall_info().state & UNWIND_UPCALL_STATE_BACKED_OFF;
}

TEST_F(bad, loses_only_its_frames)
{
	const struct stack *stack;
	char byte;

	EXPECT_TRUE(state_survives(&self->s));
	for (int i = 1; i < MAX_STRIKES; i++) {
		ASSERT_TRUE(await(!backed_off()));
		EXPECT_ADDED(sample_call(&self->s, DEPTH, trigger, NULL), LOST, TAG(2));
		EXPECT_TRUE(has_gap(sampler_last(&self->s)));
	}
	EXPECT_EQ(MAX_STRIKES, calls);
	EXPECT_EQ(-1, read(pipe_fds[0], &byte, 1));

	/* Only slowness retires a callback. Its frames are still missing, and marked. */
	EXPECT_EQ(variant->slow, upcall_info().nr_retired);
	ASSERT_TRUE(await(!backed_off()));
	stack = sample_call(&self->s, DEPTH, trigger, NULL);
	if (variant->slow)
		EXPECT_ADDED(stack, TAG(2), LOST);
	EXPECT_TRUE(has_gap(stack));
	EXPECT_EQ(MAX_STRIKES + !variant->slow, calls);
}

TEST(clobbers_vector_registers_and_errno)
{
	struct sampler s;

	if (!has_vectors())
		SKIP(return, "needs wider vector registers");
	ASSERT_LT(0, add_ranges(misbehave, NULL, NULL, 0));
	ASSERT_EQ(0, start_triggered(&s));
	EXPECT_TRUE(state_survives(&s));
	EXPECT_WHOLE(sampler_last(&s), DEPTH);
	EXPECT_EQ(TAG(1), sampler_last(&s)->ips[1]);
}

/* Uses all the stack that it is promised, and reports the FPU's state on entry. */
static int demanding(struct unwind_upcall_context *ctx)
{
	char deep[UNWIND_UPCALL_CALLBACK_STACK];

	if (anchor_innermost(ctx))
		return UNWIND_UPCALL_DECLINED;
	for (size_t i = 0; i < sizeof(deep); i += 512)
		store(deep[i], 1);
	ctx_emit(ctx, TAG(fp_control()));
	return UNWIND_UPCALL_ADDED;
}

TEST(starts_clean_after_another_was_abandoned)
{
	struct sampler s;

	if (!has_vectors())
		SKIP(return, "needs wider vector registers");
	add_ranges(demanding, NULL, NULL, 0);
	add_ranges(misbehave, illegal, NULL, 0);
	add_ranges(demanding, NULL, NULL, 0);
	ASSERT_EQ(0, start_triggered(&s));
	set_fp_control(ODD_FP_CONTROL);
	EXPECT_ADDED(sample_call(&s, DEPTH, trigger, NULL),
		     TAG(DEFAULT_FP_CONTROL), LOST, TAG(DEFAULT_FP_CONTROL));
}

static int fault_at_begin(struct unwind_upcall_context *ctx)
{
	read_null(ctx);
	return UNWIND_UPCALL_DECLINED;
}

TEST(marker_follows_the_first_frame)
{
	struct sampler s;

	add_callback(fault_at_begin, NULL);
	ASSERT_EQ(0, start_triggered(&s));
	EXPECT_ADDED(sample_call(&s, DEPTH, trigger, NULL), LOST);
}

FIXTURE(unloaded) {
	struct unwind_upcall_runtime runtime;
	void *plugin;
	int op;
	int beats;
};

FIXTURE_VARIANT(unloaded) {
	int op;
};

FIXTURE_VARIANT_ADD(unloaded, removed) { UNWIND_UPCALL_REMOVE_RUNTIME };
FIXTURE_VARIANT_ADD(unloaded, replaced) { UNWIND_UPCALL_REPLACE_RUNTIME };
FIXTURE_VARIANT_ADD(unloaded, still_registered) { UNWIND_UPCALL_QUERY };

FIXTURE_SETUP(unloaded)
{
	ASSERT_EQ(0, write_number(SYSCTL_MAX_US, 10000000));
	self->op = variant->op;
	self->plugin = map_anon(PAGE);
	memcpy(self->plugin, plugin_code, sizeof(plugin_code));
	ASSERT_EQ(0, mprotect(self->plugin, PAGE, PROT_READ | PROT_EXEC));
	self->runtime = runtime_of(add_arg, (void *)TAG(1));
	self->runtime.id = add_ranges(self->plugin, &self->beats, NULL, 0);
}

FIXTURE_TEARDOWN(unloaded)
{
}

static void unload(void *arg)
{
	struct _test_data_unloaded *self = arg;
	int beats;

	CHECK(await(load(self->beats)));
	if (self->op == UNWIND_UPCALL_REMOVE_RUNTIME)
		CHECK(!upcall_prctl(self->op, self->runtime.id));
	if (self->op == UNWIND_UPCALL_REPLACE_RUNTIME)
		CHECK(!upcall_prctl(self->op, &self->runtime));
	beats = load(self->beats);
	sleep_ms(20);
	CHECK(self->op == UNWIND_UPCALL_QUERY || beats == load(self->beats));
	CHECK(!munmap(self->plugin, PAGE));
}

TEST_F(unloaded, in_flight)
{
	pthread_t thread = start_thread(unload, self);
	const struct stack *stack;
	struct sampler s;

	ASSERT_EQ(0, start_triggered(&s));
	stack = sample_call(&s, DEPTH, trigger, NULL);
	ASSERT_EQ(0, pthread_join(thread, NULL));

	EXPECT_WHOLE(stack, DEPTH);
	EXPECT_EQ(0, upcall_info().nr_retired);
	EXPECT_EQ(variant->op == UNWIND_UPCALL_REMOVE_RUNTIME, stack->nr == NATIVE_FRAMES);
	if (variant->op != UNWIND_UPCALL_REMOVE_RUNTIME)
		EXPECT_ADDED(stack, variant->op == UNWIND_UPCALL_QUERY ? LOST : TAG(1));
}

TEST_HARNESS_MAIN
