// SPDX-License-Identifier: GPL-2.0
/* What a callback's promises change, which is the cost of a walk and never its result. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "lib/tap.h"
#include "process.h"
#include "shapes.h"

#define DEPTH		24
#define MAX_FRAMES	(8 * DEPTH)
#define PAGE		4096UL
#define TAG(n)		(0x7a6000ULL + (n))
#define UNTOUCHED	0x5a5a5a5a5a5a5a5aULL
#define FEW_REGS	UNWIND_UPCALL_PROMISE_FEW_REGS
#define GENERAL_ONLY	UNWIND_UPCALL_PROMISE_GENERAL_ONLY

/* An interpreter's, on the C stack. */
struct activation {
	const struct activation *caller;
	long depth;
};

static struct vunwind_slot *slot;
static const struct activation *top;
static void (*at_bottom)(void);
static struct unwind_upcall_range range;
static unsigned int begins, saves, with_few, with_all;
static u32 promises;
static int answer;

long __real_vunwind_service(unsigned long service, u64 operand);
long __wrap_vunwind_service(unsigned long service, u64 operand)
{
	saves += service == VUNWIND_SERVICE_SAVE_FPU;
	return __real_vunwind_service(service, operand);
}

static long descend(long n)
{
	static long (*const shapes[])(shape_fn, long) = {
		shape_variable, shape_aligned, shape_tail, shape_realigned,
	};
	struct activation self = { top, n };
	long result = 0;

	if (n % 5 < 2)
		top = &self;
	if (n > 0)
		result = shapes[n % 4](descend, n - 1 - (n % 4 == 2));
	else
		at_bottom();
	top = self.caller;
	return result;
}

static int emit(struct unwind_upcall_context *ctx, u64 address)
{
	return ((int (*)(void *, u64))ctx->emit)(ctx, address);
}

static int interpret(struct unwind_upcall_context *ctx)
{
	const struct activation *next = (void *)ctx->scratch[0];
	const u64 more[] = { TAG(ctx->cfa ? ctx->cfa - ctx->regs[VUNWIND_SP] : 0), TAG(2000) };

	switch (ctx->event) {
	case UNWIND_UPCALL_EVENT_BEGIN:
		begins++;
		ctx->flags |= promises;
		ctx->anchor = ctx->scratch[0] = (u64)top;
		return UNWIND_UPCALL_DECLINED;
	case UNWIND_UPCALL_EVENT_CODE:
		emit(ctx, TAG(1000));
		return answer;
	}
	if (ctx->event == UNWIND_UPCALL_EVENT_ANCHOR) {
		CHECK(ctx->regs[VUNWIND_SP] <= (u64)next && (u64)next < ctx->cfa);
		with_all += (ctx->valid & VUNWIND_CALLEE_SAVED) == VUNWIND_CALLEE_SAVED;
		with_few += (ctx->valid & VUNWIND_CALLEE_SAVED) != VUNWIND_CALLEE_SAVED;
	}
	emit(ctx, TAG(next->depth));
	((int (*)(void *, const u64 *, u64))ctx->emit_many)(ctx, more, ARRAY_SIZE(more));
	ctx->anchor = ctx->scratch[0] = (u64)next->caller;
	return answer;
}

static void add_runtime(int (*callback)(struct unwind_upcall_context *ctx))
{
	slot = process_slot(VUNWIND_DEFAULT_CACHE);
	slot->nr_runtimes = 1;
	slot->runtimes[0].callback = (u64)callback;
	answer = UNWIND_UPCALL_ADDED;
	promises = 0;
}

static void run_deep(void (*fn)(void))
{
	at_bottom = fn;
	descend(DEPTH);
}

/* Walks with no promise, and then with one: cold if @cold, and warm. */
static void check_same(bool cold)
{
	u64 frames[MAX_FRAMES];
	u32 nr, status;

	promises = 0;
	with_few = 0;
	process_walk(slot);
	CHECK_EQ(with_few, 0);
	nr = slot->nr;
	status = slot->status;
	memcpy(frames, slot->frames, nr * sizeof(u64));

	promises = FEW_REGS;
	slot->generation += cold;
	for (int round = 0; round < 2; round++) {
		process_walk(slot);
		CHECK_EQ(slot->status, status);
		CHECK_EQ(slot->nr, nr);
		CHECK(!memcmp(frames, slot->frames, nr * sizeof(u64)));
	}
}

static noinline void compare_at_each_limit(void)
{
	static const int answers[] = {
		UNWIND_UPCALL_ADDED, UNWIND_UPCALL_REPLACED, UNWIND_UPCALL_DECLINED,
		UNWIND_UPCALL_OUTERMOST, UNWIND_UPCALL_FAILED,
	};

	process_refresh();
	process_capture(slot);
	for (unsigned int i = 0; i < ARRAY_SIZE(answers); i++) {
		u64 frames[MAX_FRAMES];
		u32 whole;

		answer = answers[i];
		slot->max_frames = MAX_FRAMES;
		begins = 0;
		check_same(true);
		CHECK_EQ(begins, 3);
		CHECK_EQ(UNWIND_UPCALL_MISC_REASON(slot->status), UNWIND_UPCALL_ROOT);
		CHECK(with_few || range.end);
		whole = slot->nr;
		memcpy(frames, slot->frames, whole * sizeof(u64));

		for (u32 limit = 1; limit <= whole; limit++) {
			slot->max_frames = limit;
			slot->frames[limit] = UNTOUCHED;
			check_same(false);
			CHECK_EQ(UNWIND_UPCALL_MISC_REASON(slot->status),
				 limit < whole ? UNWIND_UPCALL_DEPTH : UNWIND_UPCALL_ROOT);
			CHECK_EQ(slot->nr, limit);
			CHECK(!memcmp(frames, slot->frames, limit * sizeof(u64)));
			CHECK_EQ(slot->frames[limit], UNTOUCHED);
		}
	}
}

static void a_hasty_walk_meets_the_same_anchors(void)
{
	add_runtime(interpret);
	run_deep(compare_at_each_limit);
}

static void the_fast_loop_does_not_pass_a_range_of_native_code(void)
{
	add_runtime(interpret);
	range = (struct unwind_upcall_range){ (u64)shape_aligned, (u64)shape_realigned };
	CHECK(range.start < range.end);
	slot->runtimes[0].ranges = (u64)&range;
	slot->runtimes[0].nr_ranges = 1;
	run_deep(compare_at_each_limit);
	range.end = 0;
}

static void on_signal(int sig)
{
	compare_at_each_limit();
	barrier();
}

static void raise_signal(void)
{
	raise(SIGUSR1);
}

static void anchors_beyond_another_stack_are_met(void)
{
	static char other[256 << 10];
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };
	stack_t stack = { .ss_sp = other, .ss_size = sizeof(other) }, old;

	add_runtime(interpret);
	CHECK_EQ(sigaction(SIGUSR1, &action, NULL), 0);
	CHECK_EQ(sigaltstack(&stack, &old), 0);
	run_deep(raise_signal);
	sigaltstack(&old, NULL);
}

/* Calls its argument from a frame whose CFA is in rbx, which a hasty walk has lost. */
__asm__(".text\n"
	"by_rbx:	.cfi_startproc\n"
	"	push	%rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %rbx, -16\n"
	"	mov	%rsp, %rbx; .cfi_def_cfa_register %rbx\n"
	"	call	*%rdi\n"
	"	pop	%rbx; .cfi_def_cfa %rsp, 8\n"
	"	ret\n"
	"	.cfi_endproc\n");
__attribute__((visibility("hidden"))) void by_rbx(void (*fn)(void));

static noinline void compare_past_a_dead_end(void)
{
	process_capture(slot);
	begins = 0;
	check_same(true);
	CHECK_EQ(begins, 5);
	CHECK_EQ(slot->status, UNWIND_UPCALL_ROOT << UNWIND_UPCALL_MISC_REASON_SHIFT);
}

static void call_by_rbx(void)
{
	by_rbx(compare_past_a_dead_end);
}

static void a_dead_end_starts_the_walk_again(void)
{
	add_runtime(interpret);
	run_deep(call_by_rbx);
}

/* push %rbp; call *%rdi; pop %rbp; ret */
static const u8 generated[] = { 0x55, 0xff, 0xd7, 0x5d, 0xc3 };

static int step_generated(struct unwind_upcall_context *ctx)
{
	const u64 *stack = (u64 *)ctx->regs[VUNWIND_SP];

	ctx->flags |= promises;
	if (ctx->event != UNWIND_UPCALL_EVENT_CODE)
		return UNWIND_UPCALL_DECLINED;
	emit(ctx, TAG(1000));
	ctx->regs[VUNWIND_PC] = stack[1];
	ctx->regs[VUNWIND_SP] += 2 * sizeof(*stack);
	return UNWIND_UPCALL_STEPPED;
}

static noinline void compare_while_compiling(void)
{
	CHECK_EQ(mprotect((void *)range.start, PAGE, PROT_READ | PROT_WRITE), 0);
	slot->generation = process_refresh();
	process_capture(slot);
	check_same(true);
	CHECK_EQ(slot->status, UNWIND_UPCALL_ROOT << UNWIND_UPCALL_MISC_REASON_SHIFT);
	CHECK_EQ(slot->frames[1], TAG(1000));

	/* This leaves out the end of the call. */
	range.end = range.start + 2;
	process_walk(slot);
	CHECK(slot->status != UNWIND_UPCALL_ROOT << UNWIND_UPCALL_MISC_REASON_SHIFT);
	CHECK_EQ(mprotect((void *)range.start, PAGE, PROT_READ | PROT_EXEC), 0);
}

static void a_range_need_not_be_executable(void)
{
	void *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, generated, sizeof(generated));
	CHECK_EQ(mprotect(code, PAGE, PROT_READ | PROT_EXEC), 0);
	add_runtime(step_generated);
	range = (struct unwind_upcall_range){ (u64)code, (u64)code + sizeof(generated) };
	slot->runtimes[0].ranges = (u64)&range;
	slot->runtimes[0].nr_ranges = 1;
	((void (*)(void (*)(void)))code)(compare_while_compiling);
	range.end = 0;
}

static u64 kept;

static int count_walks(struct unwind_upcall_context *ctx)
{
	ctx->flags |= promises;
	kept = ctx->kept++;
	return UNWIND_UPCALL_DECLINED;
}

static void check_walk(unsigned int want_saves, u64 want_kept)
{
	saves = 0;
	process_capture(slot);
	CHECK_EQ(process_walk(slot), UNWIND_UPCALL_ROOT);
	CHECK_EQ(saves, want_saves);
	CHECK_EQ(kept, want_kept);
}

static void a_note_holds_for_one_callback_in_one_generation(void)
{
	add_runtime(count_walks);
	check_walk(1, 0);
	check_walk(1, 1);
	promises = GENERAL_ONLY;
	check_walk(1, 2);
	check_walk(0, 3);

	slot->generation++;
	check_walk(1, 0);
	check_walk(0, 1);
	slot->runtimes[0].arg++;
	check_walk(1, 0);

	/* One that has not promised is still served. */
	slot->runtimes[slot->nr_runtimes++].callback = (u64)interpret;
	promises = 0;
	check_walk(1, 1);
	slot->nr_runtimes = 1;
	slot->runtimes[0].callback = (u64)interpret;
	check_walk(1, 1);
}

static int load_plainly(struct unwind_upcall_context *ctx)
{
	int (*readable)(void *, u64, u64, u64 *) = (void *)ctx->readable;
	u64 bounds[2];

	answer = readable(ctx, ctx->arg + 8, 8, bounds);
	if (!answer) {
		CHECK_EQ(bounds[0], ctx->arg);
		CHECK_EQ(bounds[1], ctx->arg + PAGE);
		CHECK_EQ(readable(ctx, ctx->arg + 8, PAGE, bounds), -EFAULT);
		vunwind_u64(ctx->arg);
	}
	return UNWIND_UPCALL_DECLINED;
}

static void a_plain_load_from_a_mapping_that_has_gone_faults_once(void)
{
	char *pages = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK_EQ(mprotect(pages + PAGE, PAGE, PROT_READ), 0);
	add_runtime(load_plainly);
	slot->runtimes[0].arg = (u64)pages + PAGE;
	process_capture(slot);
	process_walk(slot);
	CHECK(!answer && !(slot->status & UNWIND_UPCALL_MISC_GAP));

	CHECK_EQ(munmap(pages + PAGE, PAGE), 0);
	CHECK_EQ(process_refresh(), slot->generation);
	CHECK_EQ(process_walk(slot), UNWIND_UPCALL_ROOT);
	CHECK(!answer && (slot->status & UNWIND_UPCALL_MISC_GAP));
	process_walk(slot);
	CHECK(answer == -EFAULT && !(slot->status & UNWIND_UPCALL_MISC_GAP));
}

int main(void)
{
	static const struct test tests[] = {
		TEST(a_hasty_walk_meets_the_same_anchors),
		TEST(the_fast_loop_does_not_pass_a_range_of_native_code),
		TEST(anchors_beyond_another_stack_are_met),
		TEST(a_dead_end_starts_the_walk_again),
		TEST(a_range_need_not_be_executable),
		TEST(a_note_holds_for_one_callback_in_one_generation),
		TEST(a_plain_load_from_a_mapping_that_has_gone_faults_once),
	};

	return run_tests(tests, ARRAY_SIZE(tests));
}
