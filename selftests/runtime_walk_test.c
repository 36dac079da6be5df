// SPDX-License-Identifier: GPL-2.0
/* What a callback is told, and what each of its results does to the stack. */
#include <sys/mman.h>

#include "arch_code.h"
#include "runtime_helpers.h"

FIXTURE(walk) {
	struct sampler s;
};

FIXTURE_SETUP(walk)
{
	ASSERT_EQ(0, start_triggered(&self->s));
}

FIXTURE_TEARDOWN(walk)
{
	sampler_close(&self->s);
}

#define SAMPLE()	sample_call(&self->s, DEPTH, trigger, NULL)

/* Emits two frames, and returns its argument. */
static int emit_two(struct unwind_upcall_context *ctx)
{
	if (anchor_innermost(ctx))
		return UNWIND_UPCALL_DECLINED;
	ctx_emit(ctx, TAG(1));
	ctx_emit(ctx, TAG(2));
	return (int)ctx->arg;
}

TEST_F(walk, added)
{
	add_callback(emit_two, (void *)UNWIND_UPCALL_ADDED);
	EXPECT_ADDED(SAMPLE(), TAG(1), TAG(2));
	EXPECT_FALSE(has_gap(sampler_last(&self->s)));
}

TEST_F(walk, declined)
{
	add_callback(emit_two, (void *)UNWIND_UPCALL_DECLINED);
	EXPECT_WHOLE(SAMPLE(), DEPTH);
	EXPECT_EQ(NATIVE_FRAMES, sampler_last(&self->s)->nr);
}

TEST_F(walk, replaced_and_outermost)
{
	long id = add_callback(emit_two, (void *)UNWIND_UPCALL_REPLACED);
	const __u64 want[] = { TAG(1), TAG(2) };
	const struct stack *stack = SAMPLE();

	EXPECT_WHOLE(stack, DEPTH);
	ASSERT_EQ(NATIVE_FRAMES + 1, stack->nr);
	EXPECT_EQ(0, memcmp(want, stack->ips, sizeof(want)));

	upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, id);
	add_callback(emit_two, (void *)UNWIND_UPCALL_OUTERMOST);
	stack = SAMPLE();
	EXPECT_EQ(UNWIND_UPCALL_ROOT, stack->reason);
	ASSERT_EQ(2, stack->nr);
	EXPECT_EQ(0, memcmp(want, stack->ips, sizeof(want)));
}

TEST_F(walk, failed_unknown_or_stuck)
{
	/* The last says STEPPED and changes no register. */
	static const long results[] = { UNWIND_UPCALL_FAILED, -1, 99, UNWIND_UPCALL_STEPPED };

	for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
		long id = add_callback(emit_two, (void *)results[i]);

		EXPECT_ADDED(SAMPLE(), LOST);
		EXPECT_TRUE(has_gap(sampler_last(&self->s)));
		upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, id);
	}
}

static struct unwind_upcall_context seen[2];
static int answers[4];

static int inspect(struct unwind_upcall_context *ctx)
{
	seen[ctx->event != UNWIND_UPCALL_EVENT_BEGIN] = *ctx;
	ctx->scratch[UNWIND_UPCALL_SCRATCH_WORDS - 1] = 7;
	if (anchor_innermost(ctx)) {
		answers[0] = ctx_emit(ctx, TAG(1));
		return UNWIND_UPCALL_DECLINED;
	}
	answers[1] = ctx_gap(ctx, UNWIND_UPCALL_DEPTH);
	answers[2] = ctx_gap(ctx, UNWIND_UPCALL_NAMES_FULL);
	answers[3] = (long)__builtin_frame_address(0) % 16;
	return UNWIND_UPCALL_ADDED;
}

TEST_F(walk, context)
{
	add_callback(inspect, seen);
	SAMPLE();
	EXPECT_ADDED(SAMPLE(), reason_marker(UNWIND_UPCALL_NAMES_FULL));
	EXPECT_TRUE(has_gap(sampler_last(&self->s)));

	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(sizeof(seen[i]), seen[i].size);
		EXPECT_EQ((__u64)seen, seen[i].arg);
		EXPECT_EQ(0, seen[i].anchor);
		EXPECT_EQ(2 * REG_BIT(PC) - 1, seen[i].valid);
		EXPECT_EQ(UNWIND_UPCALL_FRAME_EXACT_PC | UNWIND_UPCALL_FRAME_INNERMOST,
			  seen[i].flags);
		EXPECT_EQ(sampler_last(&self->s)->ips[0], REG(&seen[i], PC));
		EXPECT_EQ(7 * i, seen[i].scratch[UNWIND_UPCALL_SCRATCH_WORDS - 1]);
	}
	EXPECT_EQ(UNWIND_UPCALL_EVENT_ANCHOR, seen[1].event);
	EXPECT_EQ(0, seen[0].cfa);
	EXPECT_EQ(REG(&seen[1], SP) + TRIGGER_FRAME, seen[1].cfa);
	EXPECT_EQ(-EINVAL, answers[0]);
	EXPECT_EQ(-EINVAL, answers[1]);
	EXPECT_EQ(0, answers[2]);
	EXPECT_EQ(0, answers[3]);
}

static int try_reads(struct unwind_upcall_context *ctx)
{
	/* A page, one without access, one that is a file's and beyond its end, a hole. */
	const __u64 bad[] = {
		0, ctx->arg + PAGE - 4, ctx->arg + PAGE, ctx->arg + 2 * PAGE, ctx->arg + 3 * PAGE,
		1ULL << 63, 0xffffffff81000000, -4ULL,
	};
	__u64 word = 0;

	if (anchor_innermost(ctx))
		return UNWIND_UPCALL_DECLINED;
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		if (ctx_read(ctx, &word, bad[i], sizeof(word)) != -EFAULT)
			ctx_emit(ctx, TAG(i));
	if (!ctx_read(ctx, &word, ctx->arg + PAGE - 8, sizeof(word)))
		ctx_emit(ctx, word);
	return UNWIND_UPCALL_ADDED;
}

TEST_F(walk, safe_reads)
{
	char *pages = map_anon(4 * PAGE);

	*(__u64 *)(pages + PAGE - 8) = TAG(99);
	ASSERT_EQ(0, mprotect(pages + PAGE, PAGE, PROT_NONE));
	ASSERT_NE(MAP_FAILED, mmap(pages + 2 * PAGE, PAGE, PROT_READ, MAP_SHARED | MAP_FIXED,
				   memfd_create("empty", 0), 0));
	ASSERT_EQ(0, munmap(pages + 3 * PAGE, PAGE));
	add_callback(try_reads, pages);
	EXPECT_ADDED(SAMPLE(), TAG(99));
}

static int emit_until_full(struct unwind_upcall_context *ctx)
{
	if (anchor_innermost(ctx))
		return UNWIND_UPCALL_DECLINED;
	for (answers[0] = 0; !(answers[1] = ctx_emit(ctx, TAG(answers[0])));)
		answers[0]++;
	return UNWIND_UPCALL_ADDED;
}

TEST_F(walk, full_buffer)
{
	const struct stack *stack;

	add_callback(emit_until_full, NULL);
	stack = SAMPLE();
	EXPECT_CUT(stack, DEPTH);
	EXPECT_EQ(-ENOSPC, answers[1]);
	ASSERT_EQ(UNWIND_UPCALL_DEFAULT_DEPTH + 1, stack->nr);
	EXPECT_EQ(0, frame_index(stack, trigger));
	for (int i = 1; i < UNWIND_UPCALL_DEFAULT_DEPTH; i++)
		ASSERT_EQ(TAG(i - 1), stack->ips[i]);
}

/* Two interpreters' activations: a list through the C stack for each. */
struct activation {
	struct activation *caller;
	__u64 tag;
};

static struct activation *tops[2];
DECLARE_FRAME(interpret);

static void FRAME(interpret)(void *level)
{
	struct activation self = { tops[(long)level % 2], TAG((long)level) };

	tops[(long)level % 2] = &self;
	if (level)
		interpret((char *)level - 1);
	else
		trigger(NULL);
	tops[(long)level % 2] = self.caller;
}

static int follow_list(struct unwind_upcall_context *ctx)
{
	struct activation *next = (void *)ctx->scratch[0];

	if (ctx->event == UNWIND_UPCALL_EVENT_BEGIN) {
		next = tops[ctx->arg];
	} else {
		do {
			ctx_emit(ctx, next->tag);
			next = next->caller;
		} while (next && ctx->event == UNWIND_UPCALL_EVENT_END);
	}
	ctx->scratch[0] = (__u64)next;
	ctx->anchor = (__u64)next;
	if (ctx->event == UNWIND_UPCALL_EVENT_BEGIN)
		return UNWIND_UPCALL_DECLINED;
	return UNWIND_UPCALL_ADDED;
}

TEST_F(walk, two_runtimes_interleave)
{
	const struct stack *stack;

	add_callback(follow_list, (void *)1);
	add_callback(follow_list, (void *)0);
	stack = sample_call(&self->s, DEPTH, interpret, (void *)5);
	EXPECT_WHOLE(stack, DEPTH);
	ASSERT_EQ(NATIVE_FRAMES + 12, stack->nr);
	for (int level = 0; level <= 5; level++) {
		EXPECT_LE((__u64)__start_frame_interpret, stack->ips[1 + 2 * level]);
		EXPECT_GT((__u64)__stop_frame_interpret, stack->ips[1 + 2 * level]);
		EXPECT_EQ(TAG(level), stack->ips[2 + 2 * level]);
	}
}

TEST_F(walk, anchor_off_the_stack)
{
	static struct activation stray = { .tag = TAG(1) };
	const struct stack *stack;

	tops[0] = &stray;
	add_callback(follow_list, (void *)0);
	stack = SAMPLE();
	EXPECT_TRUE(has_gap(stack));
	ASSERT_EQ(NATIVE_FRAMES + 1, stack->nr);
	EXPECT_EQ(LOST, stack->ips[NATIVE_FRAMES]);
}

static struct unwind_upcall_range make_jit(void)
{
	char *page = map_anon(PAGE);

	memcpy(page, jit_code, sizeof(jit_code));
	memcpy(page + JIT_TABLE, jit_table, sizeof(jit_table));
	CHECK(!mprotect(page, PAGE, PROT_READ | PROT_EXEC));
	return (struct unwind_upcall_range) { (__u64)page, (__u64)page + sizeof(jit_code) };
}

#define SAMPLE_JIT(range)	sample_call(&self->s, DEPTH, (void *)(range).start, trigger)

static int step_jit(struct unwind_upcall_context *ctx)
{
	if (ctx->event != UNWIND_UPCALL_EVENT_CODE)
		return UNWIND_UPCALL_DECLINED;
	seen[0] = *ctx;
	REG(ctx, SP) += JIT_FRAME;
	REG(ctx, PC) = ((__u64 *)REG(ctx, SP))[-1];
	REG(ctx, FP) = ((__u64 *)REG(ctx, SP))[-2];
	ctx_emit(ctx, TAG(ctx->range));
	return UNWIND_UPCALL_STEPPED;
}

TEST_F(walk, stepped_in_any_of_many_ranges)
{
	struct unwind_upcall_range jit = make_jit(), ranges[9];

	for (int place = 0; place < 9; place++) {
		long id;

		for (int i = 0; i < 9; i++) {
			ranges[i] = jit;
			ranges[i].start += (i - place) * (long)sizeof(jit_code);
			ranges[i].end += (i - place) * (long)sizeof(jit_code);
		}
		id = add_ranges(step_jit, NULL, ranges, 9);
		EXPECT_ADDED(SAMPLE_JIT(jit), TAG(place));
		upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, id);
	}
	EXPECT_EQ(jit.start + JIT_RETURN, REG(&seen[0], PC));
	EXPECT_EQ(CALLEE_SAVED_REGS | REG_BIT(SP) | REG_BIT(PC), seen[0].valid);
	EXPECT_EQ(0, seen[0].flags);
	EXPECT_EQ(0, seen[0].cfa);
}

TEST_F(walk, table_without_callback)
{
	struct unwind_upcall_range jit = make_jit();
	long id;

	EXPECT_CUT(SAMPLE_JIT(jit), NO_TABLE);
	jit.sframe = jit.start + JIT_TABLE;
	jit.sframe_size = sizeof(jit_table);
	id = add_ranges(NULL, NULL, &jit, 1);
	EXPECT_ADDED(SAMPLE_JIT(jit), jit.start + JIT_RETURN - 1);

	/* No walk is in flight, so the range can change under its registration. */
	jit.frame = TAG(1);
	EXPECT_ADDED(SAMPLE_JIT(jit), TAG(1));
	jit.sframe_size = 10;
	EXPECT_CUT(SAMPLE_JIT(jit), BAD_TABLE);
	jit.sframe_size = sizeof(jit_table);
	jit.flags = 1U << 31;
	EXPECT_CUT(SAMPLE_JIT(jit), NO_TABLE);
	jit.flags = 0;
	upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, id);
	EXPECT_CUT(SAMPLE_JIT(jit), NO_TABLE);
}

static int add_frame_size(struct unwind_upcall_context *ctx)
{
	if (ctx->event != UNWIND_UPCALL_EVENT_CODE)
		return UNWIND_UPCALL_DECLINED;
	ctx_emit(ctx, TAG(ctx->cfa ? ctx->cfa - REG(ctx, SP) : 0));
	return UNWIND_UPCALL_ADDED;
}

TEST_F(walk, range_of_native_code)
{
	struct unwind_upcall_range range = {
		(__u64)__start_frame_trigger, (__u64)__stop_frame_trigger
	};

	/* This puts trigger() into the rule cache, which the range must come before. */
	SAMPLE();
	add_ranges(add_frame_size, NULL, &range, 1);
	EXPECT_ADDED(SAMPLE(), TAG(0));
	range.flags = UNWIND_UPCALL_RANGE_NATIVE;
	EXPECT_ADDED(SAMPLE(), TAG(TRIGGER_FRAME));
}

TEST_F(walk, unreadable_ranges)
{
	add_ranges(NULL, NULL, (void *)PAGE, ~0U);
	EXPECT_ADDED(SAMPLE(), LOST);
}

TEST_F(walk, end_adds_what_is_left)
{
	struct activation outer = { NULL, TAG(2) }, inner = { &outer, TAG(1) };
	const __u64 cut = reason_marker(UNWIND_UPCALL_NO_TABLE);
	const __u64 want[] = { cut, TAG(1), TAG(2), cut };
	const struct stack *stack;

	tops[0] = &inner;
	add_callback(follow_list, (void *)0);
	stack = SAMPLE_JIT(make_jit());
	EXPECT_CUT(stack, NO_TABLE);
	EXPECT_TRUE(has_gap(stack));
	ASSERT_EQ(2 + ARRAY_SIZE(want), stack->nr);
	EXPECT_EQ(0, memcmp(want, stack->ips + 2, sizeof(want)));
}

static int step_for_ever(struct unwind_upcall_context *ctx)
{
	REG(ctx, SP) ^= 16;
	if (ctx->event == UNWIND_UPCALL_EVENT_CODE)
		return UNWIND_UPCALL_STEPPED;
	return UNWIND_UPCALL_DECLINED;
}

TEST_F(walk, endless_hidden_frames)
{
	struct unwind_upcall_range jit = make_jit();

	ASSERT_EQ(0, write_number(SYSCTL_MAX_US, 10000000));
	add_ranges(step_for_ever, NULL, &jit, 1);
	EXPECT_CUT(SAMPLE_JIT(jit), DEPTH);
}

TEST_HARNESS_MAIN
