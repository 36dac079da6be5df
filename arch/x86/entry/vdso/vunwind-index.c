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
#include "vunwind-cache.h"

#define MAX_EH_SIZE	(1ULL << 31)

/* The code that an index is for: a copy, since the cache may change. */
struct span {
	u64 start;
	u64 end;
	u64 bucket_size;
};

static u32 bucket_of(const struct span *span, u64 pc)
{
	return vunwind_min((pc - span->start) / span->bucket_size, VUNWIND_NR_BUCKETS - 1);
}

static struct vunwind_index *claim(struct vunwind_cache *cache, u64 owner)
{
	struct vunwind_index *index;
	unsigned int i;

	for (i = 0; i < VUNWIND_NR_INDEXES; i++)
		if (cache->indexes[i].owner == owner)
			return &cache->indexes[i];

	index = &cache->indexes[cache->nr_indexes++ % VUNWIND_NR_INDEXES];
	WRITE_ONCE(index->owner, 0);
	barrier();
	index->scanned = 0;
	index->complete = false;
	index->paused_pc = 0;
	for (i = 0; i < VUNWIND_NR_BUCKETS; i++) {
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

static void add(struct vunwind_index *index, const struct span *span,
		const struct vunwind_eh_scan *scan, u64 base)
{
	u64 start = vunwind_max(scan->start, span->start);
	u64 end = vunwind_min(scan->end, span->end);
	u32 i, last;

	if (start >= end)
		return;
	last = bucket_of(span, end - 1);
	for (i = bucket_of(span, start); i <= last; i++)
		extend(index->buckets[i], scan->fde - base, scan->next - base);
}

static bool build(struct vunwind_walk *walk, struct vunwind_index *index,
		  const struct span *span, const struct vunwind_eh *eh)
{
	struct vunwind_eh_scan scan = { .next = eh->start + index->scanned };

	/* Without a terminator the records end where they stop making sense. */
	while (!vunwind_eh_next(eh, &scan)) {
		if (--walk->budget < 0)
			return false;
		add(index, span, &scan, eh->start);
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
	struct span span = { READ_ONCE(code->map.start), READ_ONCE(code->map.end) };
	struct vunwind_index *index = claim(walk->cache, span.start);
	struct vunwind_eh_scan scan = {};
	struct vunwind_eh eh = code->eh;
	const struct vunwind_run *run, *runs;
	u32 skipped = index->paused_pc == pc ? index->paused_at : 0;

	eh.end = vunwind_min(eh.end, eh.start + MAX_EH_SIZE);
	span.bucket_size = (span.end - span.start) / VUNWIND_NR_BUCKETS + 1;
	if (walk->budget <= 0 || (!index->complete && !build(walk, index, &span, &eh)))
		return UNWIND_UPCALL_TIMEOUT;

	runs = index->buckets[bucket_of(&span, pc)];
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
