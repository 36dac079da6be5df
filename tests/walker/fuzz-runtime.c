// SPDX-License-Identifier: GPL-2.0
/*
 * The input is a script: it fills the stack, registers runtimes, and says what their
 * callbacks do. It also serves as their code and their SFrame.
 *
 * Whatever they do, the result must have exactly the frames of those calls that kept
 * them, in order, and a status that owns up to every guess and gap.
 */
#include <errno.h>

#include "fuzz.h"

#define MAX_RANGES	3
#define MAX_DEPTH	48
#define UNTOUCHED	0x5a5a5a5a5a5a5a5aULL
/* Emitted frames count up from here, where no native one is. */
#define FIRST_FRAME	0x7700000000000000ULL

enum action { EMIT, GAP, READ, ANCHOR, SET_REGISTER, SET_FLAGS, ABANDON, RETURN, NR_ACTIONS };

/**
 * struct script - one input, and what it has made the callbacks do
 * @input: the rest of it, which reads as zeros when it is used up
 * @start: where it starts
 * @size: its length
 * @next: the frame to emit next
 * @kept: the frames that the result must have, unless it is too deep
 * @nr_kept: how many
 * @guessed: a call that counts has said so
 * @lost: a call has failed
 * @begun: a bit for each runtime that has been told of this walk, by its argument
 * @live: the same for those with a callback that has never been abandoned
 * @walks: how many times the walk has started again
 */
static struct script {
	struct vunwind_cursor input;
	u64 start;
	u64 size;
	u64 next;
	u64 kept[MAX_DEPTH + 1];
	unsigned int nr_kept;
	bool guessed;
	bool lost;
	u64 begun;
	u64 live;
	unsigned int walks;
} script;

static u8 byte(void)
{
	return cursor_u8(&script.input);
}

/* An address in the code, one in the stack, or one that is neither. */
static u64 address(void)
{
	u8 kind = byte(), value = byte();

	if (kind % 4 == 3)
		return kind & 4 ? value : ~(u64)value;
	if (kind % 4 == 2)
		return (u64)&fuzz_stack[value % FUZZ_STACK_WORDS];
	return script.start + value % script.size;
}

static void try_to_read(struct unwind_upcall_context *ctx)
{
	int (*read)(struct unwind_upcall_context *, void *, u64, u64) = (void *)ctx->read;
	int (*readable)(struct unwind_upcall_context *, u64, u64, u64 *) = (void *)ctx->readable;
	u64 addr = address(), len = byte(), bounds[2];
	void *copy = malloc(len ?: 1);
	bool mapped = vunwind_within(addr, len, script.start, script.start + script.size) ||
		      vunwind_within(addr, len, (u64)fuzz_stack, (u64)&fuzz_stack[FUZZ_STACK_WORDS]);
	int err = read(ctx, copy, addr, len);

	/* The ranges are mapped too, but no address leads to them. */
	fuzz_assert(err == (mapped || !len ? 0 : -EFAULT));
	fuzz_assert(err || !len || !__builtin_memcmp(copy, (void *)addr, len));
	free(copy);
	if (len) {
		fuzz_assert(readable(ctx, addr, len, bounds) == err);
		fuzz_assert(err || vunwind_within(addr, len, bounds[0], bounds[1]));
	}
}

/* Does one thing that a callback may do before it ends. Returns the frame emitted, or 0. */
static u64 act(struct unwind_upcall_context *ctx, enum action action)
{
	int (*emit)(struct unwind_upcall_context *, u64) = (void *)ctx->emit;
	int (*emit_many)(struct unwind_upcall_context *, u64 *, u64) = (void *)ctx->emit_many;
	int (*gap)(struct unwind_upcall_context *, u32) = (void *)ctx->gap;
	unsigned int reg;

	switch (action) {
	case EMIT:
		if (++script.next % 3)
			return emit(ctx, script.next) ? 0 : script.next;
		return emit_many(ctx, &script.next, 1) ? 0 : script.next;
	case GAP:
		gap(ctx, byte() % 16);
		break;
	case READ:
		try_to_read(ctx);
		break;
	case ANCHOR:
		ctx->anchor = address();
		break;
	case SET_REGISTER:
		reg = byte() % UNWIND_UPCALL_MAX_REGS;
		ctx->regs[reg] = address();
		ctx->valid ^= (u64)(byte() & 1) << reg;
		break;
	default:
		ctx->flags = byte();
	}
	return 0;
}

/* Whether the ABI says that a call with this @result adds its frames to the stack. */
static bool counts(const struct unwind_upcall_context *ctx, int result, u64 pc, u64 sp)
{
	if (ctx->event == UNWIND_UPCALL_EVENT_BEGIN)
		return false;
	if (ctx->event == UNWIND_UPCALL_EVENT_END)
		return result == UNWIND_UPCALL_ADDED;
	if (result == UNWIND_UPCALL_STEPPED)
		return (ctx->valid & VUNWIND_SP_PC) == VUNWIND_SP_PC &&
		       (ctx->regs[VUNWIND_PC] != pc || ctx->regs[VUNWIND_SP] != sp);
	return result > UNWIND_UPCALL_DECLINED && result < UNWIND_UPCALL_FAILED;
}

/* A hasty walk may be dropped, once. */
static void note_begin(const struct unwind_upcall_context *ctx)
{
	if (script.begun & ctx->arg) {
		fuzz_assert(!script.walks++);
		script.begun = 0;
		script.nr_kept = 0;
		script.guessed = false;
		script.lost = false;
	}
	script.begun |= ctx->arg;
}

static int callback(struct unwind_upcall_context *ctx)
{
	u64 pc = ctx->regs[VUNWIND_PC], sp = ctx->regs[VUNWIND_SP], frames[MAX_DEPTH];
	bool at_end = ctx->event == UNWIND_UPCALL_EVENT_END;
	unsigned int nr = 0, i;
	enum action action;
	int result;

	fuzz_assert(ctx->event != UNWIND_UPCALL_EVENT_ANCHOR || (!ctx->anchor && sp < ctx->cfa));
	fuzz_assert(at_end || (ctx->valid & VUNWIND_SP_PC) == VUNWIND_SP_PC);
	if (ctx->event == UNWIND_UPCALL_EVENT_BEGIN)
		note_begin(ctx);
	while ((action = RETURN - byte() % NR_ACTIONS) < ABANDON) {
		u64 frame = act(ctx, action);

		fuzz_assert(!frame || nr < MAX_DEPTH);
		if (frame)
			frames[nr++] = frame;
	}
	if (action == ABANDON) {
		script.lost |= !at_end;
		script.live &= ~ctx->arg;
		fuzz_abandon(byte() % 4 + 1);
	}

	result = byte() % 8;
	if (!counts(ctx, result, pc, sp)) {
		script.lost |= result != UNWIND_UPCALL_DECLINED && !at_end;
		return result;
	}
	script.guessed |= (ctx->flags & UNWIND_UPCALL_FRAME_GUESSED) && (nr || !at_end);
	for (i = 0; i < nr && script.nr_kept <= MAX_DEPTH; i++)
		script.kept[script.nr_kept++] = frames[i];
	return result;
}

static void add_runtime(struct vunwind_runtime *runtime, struct unwind_upcall_range *ranges,
			u64 bit)
{
	u8 options = byte();
	unsigned int i;

	*runtime = (struct vunwind_runtime){
		.callback	= options & 1 ? 0 : (u64)callback,
		.arg		= bit,
		.flags		= (options & 6) == 6 ? VUNWIND_RUNTIME_RETIRED : 0,
		.ranges		= (options & 24) == 24 ? 8 : (u64)ranges,
		.nr_ranges	= byte() % (MAX_RANGES + 1),
	};
	if (runtime->callback && !runtime->flags)
		script.live |= bit;
	for (i = 0; i < runtime->nr_ranges; i++) {
		ranges[i].start = address();
		ranges[i].end = ranges[i].start + byte();
		ranges[i].frame = byte();
		ranges[i].sframe = byte() & 1 ? address() : 0;
		ranges[i].sframe_size = byte();
		ranges[i].flags = byte() % 3;
	}
}

static void check_result(const struct vunwind_slot *slot)
{
	int reason = UNWIND_UPCALL_MISC_REASON(slot->status);
	unsigned int found = 0, markers = 0, i;

	fuzz_assert(reason >= UNWIND_UPCALL_ROOT && reason <= UNWIND_UPCALL_NO_REGISTER);
	fuzz_assert(slot->nr <= slot->max_frames && slot->frames[slot->max_frames] == UNTOUCHED);
	fuzz_assert(!slot->runtime);
	for (i = 0; i < slot->nr; i++) {
		u64 frame = slot->frames[i];

		markers += frame - vunwind_marker(0) < vunwind_marker(UNWIND_UPCALL_MAX_REASONS) -
						       vunwind_marker(0);
		if (frame > FIRST_FRAME && frame <= script.next)
			fuzz_assert(found < script.nr_kept && frame == script.kept[found++]);
	}
	fuzz_assert(!markers || (slot->status & UNWIND_UPCALL_MISC_GAP));
	/* With none left to call, nobody has seen whether the walk started again. */
	if (!script.live && !found && markers)
		return;
	fuzz_assert(!script.guessed || (slot->status & UNWIND_UPCALL_MISC_GUESSED));
	if (reason != UNWIND_UPCALL_DEPTH)
		fuzz_assert(found == script.nr_kept && (markers || !script.lost));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct unwind_upcall_range ranges[UNWIND_UPCALL_MAX_RUNTIMES][MAX_RANGES];
	struct vunwind_slot *slot = fuzz_begin();
	u64 start = (u64)data;
	unsigned int i;

	if (!size)
		return 0;
	script = (struct script){ { start, start + size }, start, size, FIRST_FRAME };
	fuzz_map(&(struct vunwind_map){ .start = start, .end = start + size,
					.flags = VUNWIND_MAP_READ | VUNWIND_MAP_EXEC });
	fuzz_map(&(struct vunwind_map){ .start = (u64)ranges, .end = (u64)ranges + sizeof(ranges),
					.flags = VUNWIND_MAP_READ });

	/* A chain of frame pointers, whose return addresses are in the code. */
	for (i = 0; i < FUZZ_STACK_WORDS; i++)
		fuzz_stack[i] = i % 2 ? start + i % size : (u64)&fuzz_stack[i] + 32;
	slot->regs[VUNWIND_PC] = address();
	slot->max_frames = byte() % MAX_DEPTH + 1;
	slot->frames[slot->max_frames] = UNTOUCHED;
	slot->nr_runtimes = byte() % UNWIND_UPCALL_MAX_RUNTIMES + 1;
	for (i = 0; i < slot->nr_runtimes; i++)
		add_runtime(&slot->runtimes[i], ranges[i], 1ULL << i);

	vunwind_main(slot);
	check_result(slot);
	return 0;
}
