// SPDX-License-Identifier: GPL-2.0
/*
 * Lookups in an .eh_frame that has no sorted table.
 *
 * There is no room to sort the records, and no need: a linker writes them in
 * much the same order as the code. So cut the code into equal buckets, note
 * where the first and the last FDE of each are, and scan only between the two.
 * Cold code comes first, though, so the bucket where it ends has FDEs from both
 * ends of the table. Hence each bucket leaves out its widest gap.
 *
 * Building the index, or even one lookup, can be more than one walk's budget
 * allows. Each step may be done twice, and progress is stored after it, so the
 * next walk carries on.
 */
#include "eh-index.h"

#define MAX_EH_SIZE	(1ULL << 31)
#define NR_INDEXES	2
#define NR_BUCKETS	256

/* The offsets of a run of records; none while the end is 0. */
struct vunwind_run {
	u32 first;
	u32 end;
};

/**
 * struct vunwind_index - a coarse index for an .eh_frame without a sorted table
 * @owner: the start of the mapping that it is for, or 0
 * @scanned: how many bytes of records it takes in so far
 * @complete: it takes in all of them
 * @paused_pc: the address whose lookup ran out of budget last, or 0
 * @paused_at: the offset of the record that it was to read next
 * @buckets: for each equal part of the mapping, two runs that have all its FDEs
 */
struct vunwind_index {
	u64 owner;
	u32 scanned;
	u32 complete;
	u64 paused_pc;
	u64 paused_at;
	struct vunwind_run buckets[NR_BUCKETS][2];
};

/* In the head of the cache. @nr is how many have ever been made. */
struct indexes {
	u32 nr;
	struct vunwind_index of[NR_INDEXES];
};

_Static_assert(VUNWIND_INDEXES_OFFSET + sizeof(struct indexes) <= VUNWIND_CACHE_HEAD,
	       "the indexes do not fit");

/* The code that an index is for: a copy, since the cache may change. */
struct text {
	u64 start;
	u64 end;
	u64 bucket_size;
};

static u32 bucket_of(const struct text *text, u64 pc)
{
	return vunwind_min((pc - text->start) / text->bucket_size, NR_BUCKETS - 1);
}

static struct indexes *indexes_of(const struct vunwind_walk *walk)
{
	return (struct indexes *)((char *)walk->cache + VUNWIND_INDEXES_OFFSET);
}

void vunwind_index_reset(struct vunwind_walk *walk)
{
	struct indexes *indexes = indexes_of(walk);
	unsigned int i;

	if (!indexes->nr)
		return;
	for (i = 0; i < NR_INDEXES; i++)
		indexes->of[i].owner = 0;
	indexes->nr = 0;
}

static struct vunwind_index *claim(struct indexes *indexes, u64 owner)
{
	struct vunwind_index *index;
	unsigned int i;

	for (i = 0; i < NR_INDEXES; i++)
		if (indexes->of[i].owner == owner)
			return &indexes->of[i];

	index = &indexes->of[indexes->nr++ % NR_INDEXES];
	WRITE_ONCE(index->owner, 0);
	barrier();
	index->scanned = 0;
	index->complete = false;
	index->paused_pc = 0;
	for (i = 0; i < NR_BUCKETS; i++) {
		index->buckets[i][0].end = 0;
		index->buckets[i][1].end = 0;
	}
	barrier();
	WRITE_ONCE(index->owner, owner);
	return index;
}

/* Records come in order. The stores are so ordered that it can be done again. */
static __always_inline void extend(struct vunwind_run *runs, u32 first, u32 end)
{
	struct vunwind_run *last = runs[1].end ? &runs[1] : runs;

	if (!last->end) {
		WRITE_ONCE(last->first, first);
	} else if (first > last->end && last == runs) {
		last++;
		WRITE_ONCE(last->first, first);
	} else if (first > last->end && first - last->end > last->first - runs->end) {
		WRITE_ONCE(runs->end, last->end);
		WRITE_ONCE(last->first, first);
	}
	WRITE_ONCE(last->end, end);
}

static void add(struct vunwind_index *index, const struct text *text,
		const struct vunwind_eh_scan *scan, u64 base)
{
	u64 start = vunwind_max(scan->start, text->start);
	u64 end = vunwind_min(scan->end, text->end);
	u32 i, last;

	if (start >= end)
		return;
	last = bucket_of(text, end - 1);
	for (i = bucket_of(text, start); i <= last; i++)
		extend(index->buckets[i], scan->fde - base, scan->next - base);
}

static bool build(struct vunwind_walk *walk, struct vunwind_index *index,
		  const struct text *text, const struct vunwind_eh *eh)
{
	struct vunwind_eh_scan scan = { .next = eh->start + index->scanned };

	/* Without a terminator the records end where they stop making sense. */
	while (!vunwind_eh_next(eh, &scan)) {
		if (--walk->budget < 0)
			return false;
		add(index, text, &scan, eh->start);
		WRITE_ONCE(index->scanned, scan.next - eh->start);
	}
	WRITE_ONCE(index->complete, true);
	return true;
}

static int pause(struct vunwind_index *index, u64 pc, u64 offset)
{
	WRITE_ONCE(index->paused_pc, 0);
	WRITE_ONCE(index->paused_at, offset);
	WRITE_ONCE(index->paused_pc, pc);
	return UNWIND_UPCALL_TIMEOUT;
}

int vunwind_index_find(struct vunwind_walk *walk, const struct vunwind_code *code,
		       u64 pc, struct vunwind_row *row)
{
	struct text text = { READ_ONCE(code->map.start), READ_ONCE(code->map.end) };
	struct vunwind_index *index = claim(indexes_of(walk), text.start);
	struct vunwind_eh_scan scan = {};
	struct vunwind_eh eh = code->eh;
	const struct vunwind_run *run, *runs;
	u32 skipped = index->paused_pc == pc ? index->paused_at : 0;

	eh.end = vunwind_min(eh.end, eh.start + MAX_EH_SIZE);
	text.bucket_size = (text.end - text.start) / NR_BUCKETS + 1;
	if (walk->budget <= 0 || (!index->complete && !build(walk, index, &text, &eh)))
		return UNWIND_UPCALL_TIMEOUT;

	runs = index->buckets[bucket_of(&text, pc)];
	for (run = runs; run < runs + 2; run++) {
		u64 end = eh.start + run->end;

		scan.next = eh.start + vunwind_max(run->first, skipped);
		while (scan.next < end && !vunwind_eh_next(&eh, &scan)) {
			if (pc >= scan.start && pc < scan.end)
				return vunwind_eh_row(&eh, scan.fde, pc, row);
			if (--walk->budget <= 0)
				return pause(index, pc, scan.next - eh.start);
		}
	}
	return UNWIND_UPCALL_NO_TABLE;
}
