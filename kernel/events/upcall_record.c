// SPDX-License-Identifier: GPL-2.0
/*
 * Writes PERF_RECORD_CALLCHAIN_DEFERRED for the current thread, to every event
 * that watches it and has defer_output. Any context, with preemption off.
 *
 * This is a third of an upcall's fixed cost, so the words go straight into the
 * ring and not through perf_output_copy().
 */
#include <linux/pid_namespace.h>
#include <linux/sched/task_stack.h>
#include <linux/uprobes.h>

#include "upcall.h"

/**
 * struct upcall_record - a record's contents
 * @cookie: the request that it answers
 * @marker: the frame to add at the end, or 0
 * @frames: the first frames, which the process may be writing to
 * @pages: the pages that hold the others
 * @nr_first: how many are at @frames
 * @nr: how many there are in all
 * @misc: for the header
 */
struct upcall_record {
	u64		cookie;
	u64		marker;
	const u64	*frames;
	struct page	**pages;
	u32		nr_first;
	u32		nr;
	u16		misc;
};

/**
 * struct upcall_cursor - the part of a reserved record that is contiguous in the ring
 * @handle: the reservation
 * @pos: where the next word goes
 * @end: where this part ends
 * @split: a constant: the record, or its frames in the slot, may span pages
 */
struct upcall_cursor {
	struct perf_output_handle	*handle;
	u64				*pos;
	u64				*end;
	bool				split;
};

static __always_inline void cursor_load(struct upcall_cursor *out)
{
	out->pos = out->handle->addr;
	out->end = out->handle->addr + out->handle->size;
}

static __always_inline void cursor_refill(struct upcall_cursor *out)
{
	if (out->split && out->pos == out->end) {
		perf_output_skip(out->handle, out->handle->size);
		cursor_load(out);
	}
}

static __always_inline void put_word(struct upcall_cursor *out, u64 word)
{
	cursor_refill(out);
	*out->pos++ = word;
}

static __always_inline void put_pair(struct upcall_cursor *out, u32 first, u32 second)
{
	u32 *pair;

	cursor_refill(out);
	pair = (u32 *)out->pos++;
	pair[0] = first;
	pair[1] = second;
}

/* The mask keeps kernel addresses and context markers out of a user stack. */
static __always_inline void copy_frames(u64 *to, const u64 *from, size_t nr)
{
	const u64 mask = arch_upcall_address_mask();

	for (; nr % 4; nr--)
		to[nr - 1] = READ_ONCE(from[nr - 1]) & mask;
	for (; nr; nr -= 4) {
		to[nr - 1] = READ_ONCE(from[nr - 1]) & mask;
		to[nr - 2] = READ_ONCE(from[nr - 2]) & mask;
		to[nr - 3] = READ_ONCE(from[nr - 3]) & mask;
		to[nr - 4] = READ_ONCE(from[nr - 4]) & mask;
	}
}

static __always_inline void put_frames(struct upcall_cursor *out, const u64 *from,
				       size_t nr)
{
	while (nr) {
		size_t chunk = nr;

		cursor_refill(out);
		if (out->split)
			chunk = min_t(size_t, nr, out->end - out->pos);
		copy_frames(out->pos, from, chunk);
		out->pos += chunk;
		from += chunk;
		nr -= chunk;
	}
}

static __always_inline void put_stack(struct upcall_cursor *out,
				      const struct upcall_record *record)
{
	struct page **page = record->pages;
	const u64 *frames = record->frames;
	u32 chunk = record->nr_first;
	u32 left = record->nr;

	for (;;) {
		put_frames(out, frames, chunk);
		left -= chunk;
		if (!out->split || !left)
			break;
		frames = page_address(READ_ONCE(*page++));
		chunk = min(left, UPCALL_PAGE_FRAMES);
	}
	if (record->marker)
		put_word(out, record->marker);
}

static __always_inline void put_sample_id(struct upcall_cursor *out,
					  struct perf_event *event)
{
	struct perf_event *primary = event->parent ?: event;
	u64 type = event->attr.sample_type;

	if (type & PERF_SAMPLE_TID) {
		if (likely(primary->ns == &init_pid_ns))
			put_pair(out, task_tgid_nr(current), task_pid_nr(current));
		else
			put_pair(out, task_tgid_nr_ns(current, primary->ns),
				 task_pid_nr_ns(current, primary->ns));
	}
	if (type & PERF_SAMPLE_TIME)
		put_word(out, event->clock());
	if (type & PERF_SAMPLE_ID)
		put_word(out, primary->id);
	if (type & PERF_SAMPLE_STREAM_ID)
		put_word(out, event->id);
	if (type & PERF_SAMPLE_CPU)
		put_pair(out, raw_smp_processor_id(), 0);
	if (type & PERF_SAMPLE_IDENTIFIER)
		put_word(out, primary->id);
}

static __always_inline void put_record(struct perf_output_handle *handle,
				       struct perf_event *event,
				       const struct upcall_record *record, u16 size, bool split)
{
	struct upcall_cursor out = { .handle = handle, .split = split };
	struct perf_event_header *header;

	cursor_load(&out);
	header = (struct perf_event_header *)out.pos++;
	header->type = PERF_RECORD_CALLCHAIN_DEFERRED;
	header->misc = record->misc;
	header->size = size;

	put_word(&out, record->cookie);
	put_word(&out, record->nr + !!record->marker);
	put_stack(&out, record);
	if (event->attr.sample_id_all)
		put_sample_id(&out, event);
}

static noinline void put_split_record(struct perf_output_handle *handle,
				      struct perf_event *event,
				      const struct upcall_record *record, u16 size)
{
	put_record(handle, event, record, size, true);
}

static noinline void upcall_record_write(struct perf_event *event,
					 const struct upcall_record *record)
{
	struct perf_output_handle handle __uninitialized;
	struct perf_sample_data scratch __uninitialized;
	unsigned int size;

	/* The header, the cookie, the count, a marker and the longest sample_id. */
	BUILD_BUG_ON((UNWIND_UPCALL_MAX_DEPTH + 10) * sizeof(u64) > U16_MAX);

	size = (3 + record->nr + !!record->marker) * sizeof(u64);
	if (event->attr.sample_id_all)
		size += event->id_header_size;

	scratch.sample_flags = 0;
	if (perf_output_begin(&handle, &scratch, event, size))
		return;

	if (likely(size <= handle.size && record->nr == record->nr_first))
		put_record(&handle, event, record, size, false);
	else
		put_split_record(&handle, event, record, size);
	perf_output_end(&handle);
}

static void upcall_record_offer(struct perf_event *event, void *record)
{
	if (event->attr.defer_output)
		upcall_record_write(event, record);
}

static __always_inline void upcall_record_send(struct upcall_record *record, u16 status)
{
	unsigned int reason = UNWIND_UPCALL_MISC_REASON(status);

	record->misc = PERF_RECORD_MISC_USER | status;
	if (unlikely(reason > UNWIND_UPCALL_ROOT) && reason != UNWIND_UPCALL_NO_VDSO) {
		record->marker = arch_upcall_marker(reason);
		if (record->marker)
			record->misc |= UNWIND_UPCALL_MISC_MARKED;
	}
	perf_upcall_iterate(upcall_record_offer, record);
}

/* The caller owns @slot, and has checked that its first @nr frames exist. */
void upcall_record_slot(const struct upcall_slot *slot, u32 nr, u64 cookie, u16 status)
{
	struct upcall_record record = {
		.cookie		= cookie,
		.frames		= slot->shared->frames,
		.pages		= slot->head + 1,
		.nr_first	= min(nr, UPCALL_FIRST_FRAMES),
		.nr		= nr,
	};

	upcall_record_send(&record, status);
}

/* Puts back the return addresses that uretprobes took, innermost first. */
void upcall_undo_uretprobes(struct perf_callchain_entry *entry)
{
#ifdef CONFIG_UPROBES
	struct return_instance *ri = current->utask ? current->utask->return_instances : NULL;

	for (u64 i = 0; ri && i < entry->nr; i++) {
		if (entry->ip[i] != uprobe_get_trampoline_vaddr())
			continue;
		while (ri->chained && ri->next)
			ri = ri->next;
		entry->ip[i] = ri->orig_ret_vaddr;
		ri = ri->next;
	}
#endif
}

/* Answers @cookie with what perf would have found had it not deferred. */
void upcall_record_fallback(u64 cookie, u16 status, u32 depth)
{
	struct upcall_record record = { .cookie = cookie };
	struct perf_callchain_entry_ctx ctx = { };
	int rctx;

	guard(rcu)();

	/* A worker's user registers were never any program's. */
	if (!(current->flags & PF_USER_WORKER))
		ctx.entry = get_callchain_entry(&rctx);

	if (ctx.entry) {
		ctx.entry->nr = 0;
		ctx.max_stack = min_t(u32, depth, sysctl_perf_event_max_stack);
		perf_callchain_user(&ctx, task_pt_regs(current));
		upcall_undo_uretprobes(ctx.entry);

		record.frames = ctx.entry->ip;
		record.nr = ctx.entry->nr;
		record.nr_first = record.nr;
	}

	upcall_record_send(&record, status);

	if (ctx.entry)
		put_callchain_entry(rctx);
}
