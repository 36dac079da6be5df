// SPDX-License-Identifier: GPL-2.0
/*
 * Finding an .eh_frame that nothing points to, as after "gcc -static" or
 * musl-gcc.
 *
 * It is among the constants, and those may be huge. But linkers put it last in
 * its segment, with only the tables for exceptions behind it, or else first.
 * Those tables are smaller than the code. So look that far from each end for any
 * FDE of the object's code, and go back from there to the first record.
 */
#include "eh-search.h"

#define NOTE_NAME		12	/* the offset of the name */
#define NOTE_GO			('G' | 'o' << 8)

/* How far we look beyond the size of the code. */
#define MIN_REACH		(16 << 10)
/* An FDE has a length, the distance back to its CIE, a start and a size. */
#define MIN_RECORD		16
#define MAX_RECORD		(64 << 10)
/* Searching a page takes as long as indexing this many records. */
#define PAGE_COST		128

/**
 * struct search - one search, which can outlast an upcall
 * @elf: the object
 * @code: gets the result. The next upcall skips code->searched pages.
 * @eh: the readable part of the segment that is being searched
 * @pages: how many pages have been searched, or skipped
 * @paused: the walk's budget has run out
 */
struct search {
	const struct vunwind_elf *elf;
	struct vunwind_code *code;
	struct vunwind_eh eh;
	u64 pages;
	bool paused;
};

/* Reads the FDE at @addr, if there is one. */
static noinline bool read_fde(const struct search *s, u64 addr, struct vunwind_eh_scan *scan)
{
	*scan = (struct vunwind_eh_scan){ .next = addr };
	return vunwind_u32(addr + 4) && !vunwind_eh_next(&s->eh, scan);
}

static __always_inline bool in_text(const struct search *s, u64 addr)
{
	return addr - s->elf->text.start < s->elf->text.end - s->elf->text.start;
}

/* Returns the CIE of an FDE at @addr, or 0. An ELF file embedded as data must not pass. */
static __always_inline u64 cie_for_our_code(const struct search *s, u64 addr)
{
	u32 len = vunwind_u32(addr), start;
	struct vunwind_eh_scan scan;

	if (likely(len - (MIN_RECORD - 4) >= MAX_RECORD))
		return 0;
	/* Spare the reading of a CIE, which may be on any page. */
	start = vunwind_u32(addr + 8);
	if (!in_text(s, addr + 8 + (s32)start) && !in_text(s, start))
		return 0;
	return read_fde(s, addr, &scan) && in_text(s, scan.start) && in_text(s, scan.end - 1) ?
	       scan.cie : 0;
}

/* The CIE of the record that ends at @cie, or 0 if there is no such record. */
static u64 cie_before(const struct search *s, u64 cie)
{
	u64 most = vunwind_min(cie - s->eh.start, MAX_RECORD), size;
	struct vunwind_eh_scan scan;

	for (size = MIN_RECORD; size <= most; size += 4) {
		if (likely(vunwind_u32(cie - size) != size - 4))
			continue;
		if (vunwind_eh_is_cie(cie - size))
			return cie - size;
		if (read_fde(s, cie - size, &scan) && scan.cie < cie)
			return scan.cie;
	}
	return 0;
}

/* Searches the page at @page, if an earlier upcall has not. Returns true to stop. */
static bool search_page(struct search *s, u64 page)
{
	u64 addr = vunwind_max(page, s->eh.start), cie = 0, earlier;
	u64 stop = vunwind_min(page + VUNWIND_PAGE_SIZE, s->eh.end - (MIN_RECORD - 1));

	if (s->pages++ < READ_ONCE(s->code->searched))
		return false;
	s->elf->walk->budget -= PAGE_COST;
	s->paused = s->elf->walk->budget < 0;
	if (s->paused)
		return true;

	for (; addr < stop && !cie; addr += 4)
		cie = cie_for_our_code(s, addr);
	if (!cie) {
		WRITE_ONCE(s->code->searched, s->pages);
		return false;
	}

	while ((earlier = cie_before(s, cie)))
		cie = earlier;
	s->code->eh = (struct vunwind_eh){ .start = cie, .end = s->eh.end };
	return true;
}

static bool search_segment(struct search *s, const struct vunwind_segment *seg)
{
	u64 reach = (s->elf->text.end - s->elf->text.start + MIN_REACH) / VUNWIND_PAGE_SIZE;
	u64 start, size = vunwind_elf_locate(s->elf, seg, &start), first, pages, i;
	u64 sframe = s->code->sframe;

	/* ld puts .eh_frame ahead of SFrame, in the same segment. */
	if (sframe)
		size = sframe - start < size ? sframe - start : 0;
	if (size < 2ULL * MIN_RECORD)
		return false;
	s->eh.start = (start + 3) & ~3ULL;
	s->eh.end = start + size;

	first = start & -VUNWIND_PAGE_SIZE;
	pages = (s->eh.end - 1 - first) / VUNWIND_PAGE_SIZE + 1;
	for (i = 0; i < pages && i < reach; i++)
		if (search_page(s, first + (pages - 1 - i) * VUNWIND_PAGE_SIZE))
			return true;
	for (i = 0; i + reach < pages && i < reach; i++)
		if (search_page(s, first + i * VUNWIND_PAGE_SIZE))
			return true;
	return false;
}

/* Go's linker writes no .eh_frame, and much data that is not worth paging in. */
static bool is_go(const struct vunwind_elf *elf)
{
	struct vunwind_segment seg;
	u64 note;

	for_each_segment(&seg, elf, PT_NOTE)
		if (vunwind_elf_locate(elf, &seg, &note) >= NOTE_NAME + 4 &&
		    vunwind_u32(note + NOTE_NAME) == NOTE_GO)
			return true;
	return false;
}

/*
 * The constants follow the code in its segment unless a later one is read-only.
 * mold and lld put them first.
 */
bool vunwind_search_eh_frame(const struct vunwind_elf *elf, struct vunwind_code *code)
{
	struct search s = { .elf = elf, .code = code };
	struct vunwind_segment seg = { .index = elf->nr_segments };
	bool last = true;

	if (is_go(elf))
		return true;
	while (seg.index--) {
		if (!vunwind_elf_segment(elf, PT_LOAD, &seg) || (seg.flags & PF_W))
			continue;
		if ((last || !(seg.flags & PF_X)) && search_segment(&s, &seg))
			break;
		last = false;
	}
	return !s.paused;
}
