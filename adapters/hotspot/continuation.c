// SPDX-License-Identifier: MIT
/*
 * A virtual thread's frames that are not on the stack, in the callback.
 *
 * A virtual thread runs on top of Continuation.enterSpecial(), whose frame is a
 * ContinuationEntry. When it yields, its frames are frozen into chunks in the Java
 * heap. When it goes on, only the innermost are thawed, and the last of them
 * returns to a barrier that thaws more. So the barrier stands for all the frames
 * that are still in the chunks, and its caller is enterSpecial().
 */
#include "../core/memo.h"
#include "frame.h"

/* A ContinuationEntry, which the JVM's tables do not describe. rbp is saved above it. */
#define ENTRY_PARENT		8
#define ENTRY_CONTINUATION	16
#define ENTRY_FRAME_SIZE	(64 + 2 * WORD)

/* In a chunk's flags: the JVM has frozen frames that it has yet to take off the stack. */
#define CHUNK_PREEMPTED		0x40

#define MAX_THREADS		8192
#define MAX_NESTED		16
#define MAX_CHUNKS		1024
#define MAX_FROZEN		8192

/* A JavaThread, and the entry of the continuation that it is running. */
struct mount {
	uint64_t thread;
	uint64_t entry;
};

/* Takes @thread if it is one whose stack has @sp, with an entry above that. */
static bool try_thread(struct unwind_upcall_context *ctx, struct mount *mount, uint64_t thread,
		       uint64_t sp)
{
	const struct hotspot *vm = vm_of(ctx);
	uint64_t base = thread ? peek(ctx, thread + vm->JavaThread_stack_base) : 0;

	if (base <= sp || base - sp > peek(ctx, thread + vm->JavaThread_stack_size))
		return false;
	mount->thread = thread;
	mount->entry = peek(ctx, thread + vm->continuations.thread_entry);
	for (int i = 0; i < MAX_NESTED && mount->entry && mount->entry < sp; i++)
		mount->entry = peek(ctx, mount->entry + ENTRY_PARENT);
	return within((struct span) { sp, base }, mount->entry);
}

/* Native frames may have lost r15. The JVM's list of threads is the last resort. */
static bool find_mount(struct unwind_upcall_context *ctx, struct mount *mount, uint64_t sp)
{
	const struct hotspot *vm = vm_of(ctx);
	uint64_t key = memo_mix(vm->ThreadsSMRSupport_java_thread_list, sp >> 16), list, threads;
	int32_t count;

	if (try_thread(ctx, mount, ctx->scratch[SCRATCH_THREAD], sp) ||
	    try_thread(ctx, mount, memo_find(vm->settings.names, key), sp))
		return true;
	list = peek(ctx, vm->ThreadsSMRSupport_java_thread_list);
	threads = peek(ctx, list + vm->ThreadsList_threads);
	count = peek_int(ctx, list + vm->ThreadsList_length);
	for (int i = 0; i < count && i < MAX_THREADS; i++) {
		if (try_thread(ctx, mount, peek(ctx, threads + i * WORD), sp)) {
			memo_keep(vm->settings.names, key, mount->thread);
			return true;
		}
	}
	return false;
}

static uint64_t read_reference(struct unwind_upcall_context *ctx, uint64_t addr)
{
	const struct continuations *cont = &vm_of(ctx)->continuations;
	uint64_t value;

	if (cont->references == REFERENCE_NARROW) {
		value = (uint32_t)peek_int(ctx, addr);
		return value ? cont->narrow_base + (value << cont->narrow_shift) : 0;
	}
	value = peek(ctx, addr);
	if (cont->references == REFERENCE_PLAIN)
		return value;
	/* One of bits 12 to 15 is set, and the address starts just above it. */
	return value & 0xf000 ? value >> (__builtin_ctzll(value & 0xf000) + 1) : 0;
}

/**
 * struct frozen - a place in a chunk
 * @sp: just above the frame's pc and rbp
 * @own_sp: what a compiled frame's size counts from; its callee may have moved @sp
 * @end: the end of the chunk's frames
 * @left: how many more frames the walk may emit
 */
struct frozen {
	uint64_t sp;
	uint64_t own_sp;
	uint64_t end;
	int left;
};

static void enter_chunk(struct unwind_upcall_context *ctx, uint64_t chunk, struct frozen *at)
{
	const struct continuations *cont = &vm_of(ctx)->continuations;
	uint64_t stack = chunk + cont->chunk.stack;

	at->sp = stack + peek_int(ctx, chunk + cont->chunk.sp) * WORD;
	at->own_sp = at->sp;
	at->end = stack + peek_int(ctx, chunk + cont->chunk.bottom) * WORD;
}

/* In a chunk, an interpreted frame's pointers into the stack are numbers of words. */
static uint64_t frozen_bp(struct unwind_upcall_context *ctx, const struct frozen *at)
{
	uint64_t link = at->sp - 2 * WORD;

	return link + peek(ctx, link) * WORD;
}

static bool visit_frozen_interpreted(struct unwind_upcall_context *ctx, struct frozen *at)
{
	uint64_t bp = frozen_bp(ctx, at);
	struct interpreted slots;

	if (!within((struct span) { at->sp, at->end }, bp) || !read_interpreted(ctx, &slots, bp))
		return false;
	if (!jvm_emit_interpreted(ctx, slots.method, 0, slots.bcp))
		at->left = 0;
	at->own_sp = bp + slots.sender_sp * WORD;
	at->sp = bp + (slots.locals + 1) * WORD >= at->end ? at->end : bp + 2 * WORD;
	return true;
}

static bool visit_frozen(struct unwind_upcall_context *ctx, struct frozen *at)
{
	const struct hotspot *vm = vm_of(ctx);
	struct frame frame = { .pc = peek(ctx, at->sp - WORD), .sp = at->own_sp };
	struct debug_info info;
	struct blob blob;

	if (within(vm->interpreter, frame.pc))
		return visit_frozen_interpreted(ctx, at);
	if (!jvm_find_blob(vm, &blob, frame.pc) || !blob.frame_size)
		return false;
	if (blob.compiled) {
		info = jvm_debug_info(vm, &blob);
		frame.pc = jvm_original_pc(ctx, &blob, &frame);
		if (!info.native && !jvm_scope_at(ctx, &info, frame.pc))
			return false;
		if (!jvm_emit_calling(ctx, &info, frame.pc))
			at->left = 0;
	}
	at->own_sp += blob.frame_size;
	at->sp = at->own_sp >= at->end - 2 * WORD ? at->end : at->own_sp;
	return true;
}

/* Returns whether it came to the end of the chunk. */
static bool emit_chunk(struct unwind_upcall_context *ctx, uint64_t chunk, struct frozen *at)
{
	if (peek_short(ctx, chunk + vm_of(ctx)->continuations.chunk.flags) & CHUNK_PREEMPTED)
		mark_guessed(ctx);
	enter_chunk(ctx, chunk, at);
	while (at->sp < at->end) {
		if (at->left-- <= 0 || !visit_frozen(ctx, at))
			return false;
	}
	return true;
}

/*
 * Returns how many frames there are, or -1 if some are missing. A collector may be
 * moving the objects. A chunk that names another as its owner shows that.
 */
static int emit_frozen(struct unwind_upcall_context *ctx, uint64_t entry)
{
	const struct continuations *cont = &vm_of(ctx)->continuations;
	uint64_t owner = peek(ctx, entry + ENTRY_CONTINUATION), chunk;
	struct frozen at = { .left = MAX_FROZEN };

	if (!cont->chunk.stack)
		return -1;
	chunk = read_reference(ctx, owner + cont->tail);
	for (int i = 0; chunk && i < MAX_CHUNKS; i++) {
		if (cont->moving || read_reference(ctx, chunk + cont->chunk.owner) != owner)
			mark_guessed(ctx);
		if (!emit_chunk(ctx, chunk, &at))
			return -1;
		chunk = read_reference(ctx, chunk + cont->chunk.parent);
	}
	return chunk ? -1 : MAX_FROZEN - at.left;
}

/* Before it copies frames to a chunk, the JVM makes the entry its last Java frame. */
static bool is_freezing(struct unwind_upcall_context *ctx, const struct mount *mount)
{
	const struct hotspot *vm = vm_of(ctx);
	uint64_t anchor = mount->thread + vm->JavaThread_anchor;

	return peek(ctx, anchor + vm->JavaFrameAnchor_last_Java_sp) == mount->entry;
}

/* Steps @caller out of enterSpecial(). */
static bool step_entry(struct unwind_upcall_context *ctx, const struct mount *mount,
		       struct frame *caller)
{
	*caller = (struct frame) { .sp = mount->entry };
	return jvm_step_sized(ctx, caller, ENTRY_FRAME_SIZE, true) && jvm_plausible(ctx, *caller);
}

/* Whether the innermost frozen frame is at the same call as @frame. */
static bool is_frozen(struct unwind_upcall_context *ctx, uint64_t entry, const struct frame *frame)
{
	const struct hotspot *vm = vm_of(ctx);
	const struct continuations *cont = &vm->continuations;
	uint64_t chunk = read_reference(ctx, peek(ctx, entry + ENTRY_CONTINUATION) + cont->tail);
	struct interpreted frozen, live;
	struct frozen at;

	if (!cont->chunk.stack || !chunk)
		return false;
	enter_chunk(ctx, chunk, &at);
	if (at.sp >= at.end || peek(ctx, at.sp - WORD) != frame->pc)
		return false;
	return !within(vm->interpreter, frame->pc) ||
	       (read_interpreted(ctx, &frozen, frozen_bp(ctx, &at)) &&
		read_interpreted(ctx, &live, frame->bp) && frozen.bcp == live.bcp);
}

bool jvm_visit_yielded(struct unwind_upcall_context *ctx, struct frame *frame)
{
	struct frame caller;
	struct mount mount;

	if (!find_mount(ctx, &mount, frame->sp) || !is_frozen(ctx, mount.entry, frame) ||
	    !step_entry(ctx, &mount, &caller))
		return false;
	mark_guessed(ctx);
	if (emit_frozen(ctx, mount.entry) < 0)
		vunwind_emit_gap(ctx);
	jvm_emit_method(ctx, vm_of(ctx)->continuations.enter_special, 0, 0);
	*frame = caller;
	return true;
}

bool jvm_visit_continuation(struct unwind_upcall_context *ctx, const struct blob *blob,
			    struct frame *frame)
{
	const struct continuations *cont = &vm_of(ctx)->continuations;
	struct frame caller;
	struct mount mount;

	if (!find_mount(ctx, &mount, frame->sp))
		return jvm_visit_stub(ctx, blob, frame);
	if (!step_entry(ctx, &mount, &caller))
		return false;

	if (frame->pc == cont->barrier && !is_interrupted(ctx)) {
		if (is_freezing(ctx, &mount))
			mark_guessed(ctx);
		if (emit_frozen(ctx, mount.entry) <= 0)
			vunwind_emit_gap(ctx);
	} else {
		jvm_emit_stub(ctx, blob, frame->pc);
		/* enterSpecial() calls the first stub. In the others, frames are on their way. */
		if (frame->pc >= cont->barrier) {
			mark_guessed(ctx);
			if (emit_frozen(ctx, mount.entry) < 0)
				vunwind_emit_gap(ctx);
		}
	}
	jvm_emit_method(ctx, cont->enter_special, 0, 0);
	*frame = caller;
	return true;
}
