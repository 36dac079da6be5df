// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: a stack at once, in the sample, by the rules that upcalls have cached.
 *
 * The cache is read through the process's own mapping of it, like the stack. A
 * page that it lacks is a miss, and so nothing here depends on a page's lifetime.
 * Which cache, and whether it is current, is for the kernel's own state to say.
 *
 * A miss costs an upcall, which teaches. Those go to the first slot if it is free,
 * and a thread replays from the slot of its last upcall, so threads share their rules.
 */
#include <linux/kprobes.h>
#include <linux/moduleparam.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "upcall.h"

#define rules_load(x, address, label) unsafe_get_user(x, (typeof(x) __user *)(address), label)
#define RULES_ASM_FIXUP(from, to) _ASM_EXTABLE_UA(from, to)
#include "upcall_rules.h"

/* The most frames of each kind in a sample that may be replayed. */
#define UPCALL_REPLAY_KERNEL	256
#define UPCALL_REPLAY_USER	UNWIND_UPCALL_DEFAULT_DEPTH

/* One replay in this many takes no call from the sets. */
#define UPCALL_FILING		16

/**
 * struct upcall_chain - the callchain of a sample, for one CPU and context
 * @status: for the sample's header
 * @busy: it is being filled in
 * @words: a struct perf_callchain_entry, with up to three markers and a cookie
 */
struct upcall_chain {
	u16	status;
	bool	busy;
	u64	words[1 + UPCALL_REPLAY_KERNEL + UPCALL_REPLAY_USER + 4];
};

/* Made for the first event that may be replayed, and kept. */
static struct upcall_chain __percpu *upcall_chains[PERF_NR_CONTEXTS] __read_mostly;

static bool verify __read_mostly;
module_param(verify, bool, 0600);
MODULE_PARM_DESC(verify, "Follow each replayed stack with an upcall, for comparison");

int upcall_replay_prepare(void)
{
	for (unsigned int i = 0; i < PERF_NR_CONTEXTS; i++) {
		struct upcall_chain __percpu *chain;

		if (READ_ONCE(upcall_chains[i]))
			continue;
		chain = alloc_percpu(struct upcall_chain);
		if (!chain)
			return -ENOMEM;
		if (cmpxchg(&upcall_chains[i], NULL, chain))
			free_percpu(chain);
	}
	return 0;
}

/* An upcall is about to give its slot back. Notes where it found the thread's stack. */
void upcall_replay_note(struct upcall_flight *flight)
{
	struct page *page = READ_ONCE(flight->slot->head[VUNWIND_SLOT_SIZE / PAGE_SIZE]);
	struct vunwind_scope *scope = &flight->replay.scope;
	const struct vunwind_cache *cache;

	flight->missed = 0;
	if (!page)
		return;

	cache = page_address(page);
	scope->stack_start = max_t(u64, READ_ONCE(cache->stack_start), RULES_REACH);
	scope->stack_end = min_t(u64, READ_ONCE(cache->stack_end), TASK_SIZE_MAX);

	if (flight->replay.slot != flight->slot || !flight->replay.generation) {
		scope->parts = vunwind_parts_of(flight->slot->addr + VUNWIND_SLOT_SIZE,
						flight->area->layout.cache_size);
		scope->user_mask = arch_upcall_address_mask();
		flight->replay.slot = flight->slot;
	}
	flight->replay.generation = flight->generation;
}

/* The program's registers at a sample with @regs, or NULL if they are not all there. */
struct pt_regs *upcall_replay_regs(struct pt_regs *regs)
{
	if (likely(user_mode(regs)))
		return regs;
	if (unlikely(perf_guest_state() || !arch_upcall_can_read()))
		return NULL;

	/* An NMI can find the entry code half way through them. A kprobe cannot. */
	if (unlikely(in_nmi()) && regs_irqs_disabled(regs) &&
	    !(nmi_count() == NMI_OFFSET && kprobe_running()))
		return NULL;
	if (unlikely(READ_ONCE(current->upcall.unsettled)) && !in_task())
		return NULL;
	return task_pt_regs(current);
}

/* Would an upcall see the program's own stack? */
static __always_inline bool upcall_replay_is_own(struct pt_regs *regs)
{
	return !test_task_in_upcall(current) && !upcall_in_uprobe_step() &&
	       arch_upcall_regs_ok(regs);
}

/* That, and nothing else than tables show? */
bool upcall_replay_allowed(struct pt_regs *regs)
{
	struct upcall_mm *um = READ_ONCE(current->mm->upcall);

	return upcall_replay_is_own(regs) && !(um && READ_ONCE(um->has_runtimes));
}

/* Walks from @frame. If it falls short and @partly will do, @frame gets its fp. */
static __always_inline enum rules_end upcall_replay_walk(struct upcall_flight *flight,
							 struct rules_frame *frame,
							 const u64 *last, bool partly)
{
	const struct vunwind_scope *scope = &flight->replay.scope;
	u64 generation = flight->replay.generation, cached;
	struct upcall_slot *slot = flight->replay.slot;
	u64 cache = scope->parts.calls - VUNWIND_CACHE_HEAD;
	enum rules_end end = RULES_VOID;
	unsigned int seq, unfiled;

	if (unlikely(generation != READ_ONCE(flight->um->generation) ||
		     frame->sp < scope->stack_start || frame->sp >= scope->stack_end))
		return RULES_VOID;

	seq = raw_read_seqcount(&slot->seq);
	if (unlikely((seq & 1) || !READ_ONCE(slot->shared)))
		return RULES_VOID;

	/* Now and then it is worth an upcall to have the calls filed. */
	unfiled = partly || ++flight->replay.tries % UPCALL_FILING ? RULES_UNFILED_CALLS : 0;

	pagefault_disable();
	arch_upcall_begin_read();
	if (user_read_access_begin((void __user *)cache, VUNWIND_CACHE_HEAD)) {
		rules_load(cached, cache + offsetof(struct vunwind_cache, generation), out);
		if (likely(cached == generation))
			end = rules_walk(scope, frame, last, unfiled);
		if (partly && end == RULES_MISSED && !rules_find_fp(scope, frame))
			frame->fp = 0;
out:
		user_read_access_end();
	}
	arch_upcall_end_read();
	pagefault_enable();

	/* An upcall may have written to the cache, or the program unmapped it. */
	if (unlikely(read_seqcount_retry(&slot->seq, seq) ||
		     generation != READ_ONCE(flight->um->generation)))
		return RULES_VOID;

	/* Keeps the pool from taking it for idle, with one write a tick. */
	if (unlikely(time_before(READ_ONCE(slot->used), jiffies)))
		WRITE_ONCE(slot->used, jiffies);
	return end;
}

static __always_inline struct rules_frame upcall_first_frame(struct pt_regs *regs, u64 *out)
{
	return (struct rules_frame) {
		.pc	= instruction_pointer(regs),
		.sp	= user_stack_pointer(regs),
		.fp	= frame_pointer(regs),
		.lr	= arch_upcall_link_register(regs),
		.out	= out,
	};
}

/**
 * upcall_replay_part - as much of the current thread's stack as the cache gives
 * @regs: a copy of its user registers; left at the last frame that was found
 * @out: for the frames, with callers at their return address minus one
 * @room: how many are wanted; not 0
 * @done: set if the last is the root, or there is no room for more
 *
 * Context: any, with preemption off, once upcall_replay_allowed().
 * Return: how many frames, or 0 if the cache is not to be had.
 */
u32 upcall_replay_part(struct pt_regs *regs, u64 *out, u32 room, bool *done)
{
	struct upcall_flight *flight = READ_ONCE(current->upcall.flight);
	struct rules_frame frame = upcall_first_frame(regs, out);
	enum rules_end end = RULES_VOID;

	if (flight)
		end = upcall_replay_walk(flight, &frame, out + room - 1, true);

	*done = end == RULES_ROOT || end == RULES_FULL;
	if (*done)
		upcall_count(flight, UPCALL_REPLAYED);
	else if (flight)
		flight->missed = instruction_pointer(regs);
	if (end == RULES_VOID)
		return 0;

	arch_upcall_set_frame(regs, frame.pc, frame.fp);
	return frame.out - out + 1;
}

/* Puts the whole user stack for a sample of @event at @out. Returns its length, or 0. */
static noinline u32 upcall_replay(const struct perf_event *event, struct pt_regs *regs, u64 *out,
				  u16 *status)
{
	struct upcall_flight *flight = READ_ONCE(current->upcall.flight);
	u32 room = min_t(u32, event->upcall.depth, UPCALL_REPLAY_USER);
	struct rules_frame frame;

	if (unlikely(!user_mode(regs))) {
		regs = upcall_replay_regs(regs);
		if (!regs)
			return 0;
	}
	if (unlikely(!flight || !room || upcall_obstacle(event) || !upcall_replay_is_own(regs)))
		return 0;

	frame = upcall_first_frame(regs, out);
	if (unlikely(upcall_replay_walk(flight, &frame, out + room - 1, false) != RULES_ROOT)) {
		flight->missed = instruction_pointer(regs);
		return 0;
	}
	upcall_count(flight, UPCALL_REPLAYED);
	*status = upcall_status(UNWIND_UPCALL_ROOT);
	if (unlikely(frame.derived))
		*status |= UNWIND_UPCALL_MISC_GUESSED | UNWIND_UPCALL_MISC_DERIVED;
	return frame.out - out + 1;
}

static __always_inline struct upcall_chain *upcall_chain(void)
{
	return this_cpu_ptr(upcall_chains[interrupt_context_level()]);
}

static noinline void upcall_add_kernel_frames(struct perf_callchain_entry *entry,
					      struct perf_event *event, struct pt_regs *regs)
{
	struct perf_callchain_entry_ctx ctx = {
		.entry		= entry,
		.max_stack	= min_t(u32, event->attr.sample_max_stack, UPCALL_REPLAY_KERNEL),
	};

	entry->ip[entry->nr++] = PERF_CONTEXT_KERNEL;
	perf_callchain_kernel(&ctx, regs);
}

/* As perf_upcall_callchain(), for an event that may be replayed, and with no runtime. */
struct perf_callchain_entry *upcall_replay_callchain(struct perf_event *event,
						     struct pt_regs *regs)
{
	struct upcall_chain *chain = upcall_chain();
	struct perf_callchain_entry *entry = (void *)chain->words;
	u32 nr;

	/* A fault in here can hit a tracepoint. */
	if (unlikely(chain->busy))
		return NULL;
	WRITE_ONCE(chain->busy, true);
	barrier();

	entry->nr = 0;
	if (!user_mode(regs) && !event->attr.exclude_callchain_kernel)
		upcall_add_kernel_frames(entry, event, regs);

	chain->status = 0;
	nr = upcall_replay(event->parent ?: event, regs, &entry->ip[entry->nr + 1], &chain->status);
	if (likely(nr)) {
		entry->ip[entry->nr] = PERF_CONTEXT_USER;
		entry->nr += 1 + nr;
	}
	if (unlikely(!nr || READ_ONCE(verify))) {
		entry->ip[entry->nr++] = PERF_CONTEXT_USER_DEFERRED;
		entry->ip[entry->nr++] = upcall_request(event, regs);
	}

	barrier();
	WRITE_ONCE(chain->busy, false);
	return entry;
}

u16 __perf_upcall_sample_status(const struct perf_sample_data *data)
{
	struct upcall_chain *chain = upcall_chain();

	return (void *)data->callchain == chain->words ? chain->status : 0;
}
