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
#include "vunwind-cache.h"
#include "vunwind-elf.h"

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
	const struct vunwind_segment *seg;
	struct vunwind_eh eh;

	for_each_segment(seg, elf) {
		/* objcopy leaves an empty segment for a section that it removes. */
		if (!seg->memsz)
			continue;
		if (seg->type == PT_GNU_SFRAME) {
			code->sframe_size = vunwind_elf_locate(elf, seg, &code->sframe);
		} else if (seg->type == PT_GNU_EH_FRAME) {
			if (open_eh_header(elf, seg, &eh))
				code->eh = eh;
			else
				code->corrupt = true;
		}
	}
	if (!code->eh.end && !vunwind_search_eh_frame(elf, code))
		return false;

	code->sframe_first = code->sframe && code->eh.end &&
			     vunwind_sframe_version(code->sframe, code->sframe_size) >= SFRAME_TRUSTED;
	if (code->sframe_first)
		elf->walk->cache->two_tables = true;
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

static void find_in_sframe(void *arg)
{
	struct query *q = arg;

	q->reason = vunwind_sframe_find(q->code->sframe,
					vunwind_min(q->code->sframe_size, VUNWIND_MAX_TABLE),
					q->pc, q->row);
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

static bool same_rule(struct vunwind_rule a, struct vunwind_rule b)
{
	return a.how == b.how && a.reg == b.reg && a.offset == b.offset;
}

static bool agree_on(const struct vunwind_row *a, const struct vunwind_row *b, unsigned int reg)
{
	return !((a->ruled ^ b->ruled) & VUNWIND_REG(reg)) &&
	       (!(a->ruled & VUNWIND_REG(reg)) || same_rule(a->regs[reg], b->regs[reg]));
}

/* SFrame spells out as a load what .eh_frame says with an expression. */
static bool same_cfa(const struct vunwind_row *row, const struct vunwind_row *eh)
{
	return same_rule(row->cfa, eh->cfa) ||
	       ((row->cfa.how & VUNWIND_RULE_DEREF) && eh->cfa.how == VUNWIND_RULE_EXPR);
}

bool vunwind_row_complete(struct vunwind_row *row, const struct vunwind_row *eh)
{
	u32 regs = eh->ruled & ~(VUNWIND_REG(VUNWIND_BP) | VUNWIND_REG(VUNWIND_PC));

	if (!same_cfa(row, eh))
		return false;

	for (; regs; regs &= regs - 1)
		vunwind_row_set(row, __builtin_ctz(regs), eh->regs[__builtin_ctz(regs)]);
	row->partial = false;
	row->base = eh->base;
	row->limit = eh->limit;
	row->start = vunwind_max(row->start, eh->start);
	row->end = vunwind_min(row->end, eh->end);
	return agree_on(row, eh, VUNWIND_BP) && agree_on(row, eh, VUNWIND_PC);
}

/* Returns 0, a reason, or -1 for a row that does not fit. */
static noinline int sframe_span(struct vunwind_walk *walk, struct vunwind_code *code, u64 pc,
				struct vunwind_span *span)
{
	struct vunwind_row row;
	struct query q = { .code = code, .row = &row, .pc = pc };

	find_in_sframe(&q);
	if (q.reason)
		return q.reason;
	*span = vunwind_span_of(&row);
	if (span->brief.kind == VUNWIND_KIND_NONE)
		return -1;
	if (code->sframe_first)
		span->brief.saves = VUNWIND_SAVES_IN_ROW;
	walk->slot->sframe_lookups++;
	return 0;
}

bool vunwind_object_span(struct vunwind_walk *walk, struct vunwind_code *code, u64 pc,
			 struct vunwind_span *span)
{
	if (code->corrupt)
		return false;
	if (unlikely(code->sframe) && (code->sframe_first || !code->eh.end)) {
		int reason = sframe_span(walk, code, pc, span);

		if (reason != UNWIND_UPCALL_NO_TABLE)
			return !reason;
	}
	if (!code->eh.end || !vunwind_eh_span(&code->eh, pc, span))
		return false;
	walk->slot->eh_frame_lookups++;
	return true;
}
