// SPDX-License-Identifier: GPL-2.0
/*
 * An object's tables: where they are, and which of them to believe.
 *
 * Both are derived from the same directives. Before SFrame version 3, gas drops
 * many of those in silence, and the rows that it then writes look like any
 * other. So such a section serves only where .eh_frame is missing or corrupt.
 * Version 3 loses two rare directives, and has the first word. Then .eh_frame
 * serves for its holes, for the registers that it does not restore, and where
 * its step leads nowhere.
 */
#include "eh-index.h"
#include "eh-search.h"
#include "elf.h"
#include "object.h"
#include "sframe.h"

#define SFRAME_TRUSTED		3

static bool open_eh_header(const struct vunwind_elf *elf, const struct vunwind_segment *seg,
			   struct vunwind_eh *eh)
{
	u64 hdr = elf->bias + seg->vaddr, end = vunwind_elf_readable_end(elf, hdr);

	if (!vunwind_eh_header(eh, hdr, vunwind_min(end - hdr, seg->memsz)))
		return false;
	/* Most linkers put the records behind the header, which saves a question. */
	if (eh->start < hdr || eh->start >= end)
		end = vunwind_elf_readable_end(elf, eh->start);
	eh->end = end;
	return eh->start < end;
}

static bool find_tables(const struct vunwind_elf *elf, struct vunwind_code *code)
{
	struct vunwind_segment seg;
	struct vunwind_eh eh;

	/* objcopy leaves an empty segment for a section that it removes. */
	for_each_segment(&seg, elf, PT_GNU_SFRAME)
		if (seg.memsz)
			code->sframe_size = vunwind_elf_locate(elf, &seg, &code->sframe);
	for_each_segment(&seg, elf, PT_GNU_EH_FRAME) {
		if (!seg.memsz)
			continue;
		if (open_eh_header(elf, &seg, &eh))
			code->eh = eh;
		else
			code->corrupt = true;
	}
	if (!code->eh.end && !vunwind_search_eh_frame(elf, code))
		return false;

	code->sframe_first = code->sframe && code->eh.end &&
		vunwind_sframe_version(code->sframe, code->sframe_size) >= SFRAME_TRUSTED;
	if (code->sframe_first)
		vunwind_maps_of(elf->walk)->two_tables = true;
	return true;
}

bool vunwind_object_scan(struct vunwind_walk *walk, struct vunwind_code *code)
{
	struct vunwind_elf elf;

	code->corrupt = false;
	code->sframe_first = false;
	code->eh.end = 0;
	code->sframe = 0;

	if (vunwind_elf_open(&elf, walk, &code->map)) {
		/* Its rules get cached, so the generation must change when it goes. */
		if (elf.moved && !vunwind_service(VUNWIND_SERVICE_WATCH, code->map.start))
			code->map.flags |= VUNWIND_MAP_OBJECT;
		if (!find_tables(&elf, code))
			return false;
	}
	barrier();
	WRITE_ONCE(code->opened, true);
	return true;
}

/* A lookup in one table, under vunwind_try(). */
struct query {
	struct vunwind_walk *walk;
	struct vunwind_code *code;
	struct vunwind_row *row;
	u64 pc;
	int reason;
};

static void scan(void *arg)
{
	struct query *q = arg;

	q->reason = vunwind_object_scan(q->walk, q->code) ? 0 : UNWIND_UPCALL_TIMEOUT;
}

static void find_in_eh_frame(void *arg)
{
	struct query *q = arg;

	if (q->code->eh.nr_pairs)
		q->reason = vunwind_eh_find(&q->code->eh, q->pc, q->row);
	else
		q->reason = vunwind_index_find(q->walk, q->code, q->pc, q->row);
}

int vunwind_object_find_sframe(const struct vunwind_code *code, u64 pc, struct vunwind_row *row)
{
	return vunwind_sframe_find(code->sframe, vunwind_min(code->sframe_size, VUNWIND_MAX_TABLE),
				   pc, row);
}

static void find_in_sframe(void *arg)
{
	struct query *q = arg;

	q->reason = vunwind_object_find_sframe(q->code, q->pc, q->row);
}

static int ask(struct query *q, void (*fn)(void *))
{
	int cause = vunwind_try(q->walk->slot, fn, q);

	if (!cause)
		return q->reason;
	if (cause == VUNWIND_CAUSE_NOT_RESIDENT)
		return UNWIND_UPCALL_NOT_RESIDENT;
	/* The file has been truncated. Make do with what was found before. */
	q->code->corrupt = true;
	q->code->opened = true;
	return UNWIND_UPCALL_BAD_TABLE;
}

int vunwind_object_try_open(struct vunwind_walk *walk, struct vunwind_code *code)
{
	struct query q = { .walk = walk, .code = code };
	int reason = code->opened ? 0 : ask(&q, scan);

	return vunwind_is_passing(reason) ? reason : 0;
}

int vunwind_object_find_eh(struct vunwind_walk *walk, struct vunwind_code *code,
			   u64 pc, struct vunwind_row *row)
{
	struct query q = { .walk = walk, .code = code, .row = row, .pc = pc };

	if (code->eh.end)
		return ask(&q, find_in_eh_frame);
	return code->corrupt ? UNWIND_UPCALL_BAD_TABLE : UNWIND_UPCALL_NO_TABLE;
}

static bool is_final(int reason)
{
	return !reason || vunwind_is_passing(reason);
}

int vunwind_object_find(struct vunwind_walk *walk, struct vunwind_code *code,
			u64 pc, struct vunwind_row *row)
{
	struct query q = { .walk = walk, .code = code, .row = row, .pc = pc };
	int first, second;

	if (code->sframe_first) {
		first = ask(&q, find_in_sframe);
		second = is_final(first) ? first : vunwind_object_find_eh(walk, code, pc, row);
	} else {
		first = vunwind_object_find_eh(walk, code, pc, row);
		second = is_final(first) || !code->sframe ? first : ask(&q, find_in_sframe);
		/* .eh_frame may cover the rest of the row, and disagree. */
		if (first && code->eh.end) {
			row->start = pc;
			row->end = pc + 1;
		}
	}
	return second == UNWIND_UPCALL_NO_TABLE ? first : second;
}
