// SPDX-License-Identifier: GPL-2.0
/*
 * From a mapping of code to its tables, by the program headers alone: there may
 * be no section headers, no loader and no file any more.
 *
 * The headers are hostile. Every address that they lead to is checked against
 * the kernel's view of the mappings before it is read.
 */
#include "vunwind-cache.h"

#define ELF_IDENT_MASK		0x0000ffffffffffffULL
#define ELF_IDENT_64_LSB	0x00000102464c457fULL
#define EM_X86_64		62

#define PT_LOAD			1
#define PT_NOTE			4
#define PT_GNU_EH_FRAME		0x6474e550
#define PT_GNU_SFRAME		0x6474e554

#define PF_X			0x1
#define PF_W			0x2

#define NOTE_NAME		12	/* the offset of the name */
#define NOTE_GO			('G' | 'o' << 8)

#define MAX_SEGMENTS		256
/* Into how many mappings mprotect() and the like may have split a segment. */
#define MAX_PIECES		16
#define MAX_TABLE_SIZE		(1ULL << 31)

struct elf_header {
	u64 ident[2];
	u16 type;
	u16 machine;
	u32 version;
	u64 entry;
	u64 phoff;
	u64 shoff;
	u32 flags;
	u16 ehsize;
	u16 phentsize;
	u16 phnum;
} __packed;

struct segment {
	u32 type;
	u32 flags;
	u64 offset;
	u64 vaddr;
	u64 paddr;
	u64 filesz;
	u64 memsz;
	u64 align;
} __packed;

/**
 * struct object - an ELF file in memory
 * @walk: through which it is vetted
 * @segments: its program headers
 * @nr_segments: how many
 * @bias: what to add to their addresses
 * @text: from its first byte of code to its last
 */
struct object {
	struct vunwind_walk *walk;
	const struct segment *segments;
	unsigned int nr_segments;
	u64 bias;
	struct vunwind_range text;
};

#define for_each_segment(seg, obj) \
	for ((seg) = (obj)->segments; (seg) < (obj)->segments + (obj)->nr_segments; (seg)++)

static bool read_header(struct object *obj, const struct vunwind_map *map)
{
	u64 start = map->header, end = map->header_end, segments;
	const struct elf_header *header = (const void *)start;

	if (!start || !vunwind_within(start, sizeof(*header), start, end) ||
	    (header->ident[0] & ELF_IDENT_MASK) != ELF_IDENT_64_LSB ||
	    header->machine != EM_X86_64 || header->phentsize != sizeof(struct segment))
		return false;

	segments = start + vunwind_u64(start + offsetof(struct elf_header, phoff));
	obj->segments = (const void *)segments;
	obj->nr_segments = vunwind_u16(start + offsetof(struct elf_header, phnum));
	return obj->nr_segments <= MAX_SEGMENTS &&
	       vunwind_within(segments, obj->nr_segments * sizeof(struct segment), start, end);
}

/*
 * The header's address does not give the bias: lld and mold map the first page
 * of a small file once for each segment. The code's own file offset does.
 */
static bool find_bias(struct object *obj, const struct vunwind_map *map)
{
	u64 map_end = map->offset + (map->end - map->start), low = ~0ULL, high = 0;
	const struct segment *seg, *own = NULL;

	for_each_segment(seg, obj) {
		if (seg->type != PT_LOAD)
			continue;
		if (seg->flags & PF_X) {
			low = vunwind_min(low, seg->vaddr);
			high = vunwind_max(high, seg->vaddr + seg->memsz);
		}
		if (seg->offset < map_end && seg->offset + seg->filesz > map->offset &&
		    (seg->flags & PF_X) && !own)
			own = seg;
	}
	if (!own)
		return false;
	obj->bias = map->start - map->offset + own->offset - own->vaddr;
	obj->text.start = obj->bias + low;
	obj->text.end = obj->bias + high;
	return true;
}

/* How far from @addr, which is in @seg, that segment is mapped as it says. */
static u64 mapped_end(const struct object *obj, const struct segment *seg, u64 addr)
{
	u64 start = obj->bias + seg->vaddr;
	u64 end = vunwind_min(start + seg->filesz, addr + MAX_TABLE_SIZE);
	const u64 wanted = VUNWIND_MAP_READ | VUNWIND_MAP_OBJECT;
	unsigned int i;

	for (i = 0; i < MAX_PIECES && addr < end; i++) {
		const struct vunwind_map *map = vunwind_lookup(obj->walk, addr);

		if (!map || (map->flags & wanted) != wanted ||
		    map->start - map->offset != start - seg->offset)
			break;
		addr = vunwind_min(map->end, end);
	}
	return addr;
}

/* The address after the readable bytes that start at @addr; @addr if none. */
static u64 readable_end(const struct object *obj, u64 addr)
{
	const struct segment *seg;

	for_each_segment(seg, obj)
		if (seg->type == PT_LOAD && addr - (obj->bias + seg->vaddr) < seg->filesz)
			return mapped_end(obj, seg, addr);
	return addr;
}

/* Returns how much of @seg can be read, and its address in *@addr. */
static u64 locate(const struct object *obj, const struct segment *seg, u64 *addr)
{
	*addr = obj->bias + seg->vaddr;
	return vunwind_min(readable_end(obj, *addr) - *addr, seg->memsz);
}

static bool open_eh_header(const struct object *obj, const struct segment *seg,
			   struct vunwind_eh *eh)
{
	u64 hdr = obj->bias + seg->vaddr, end = readable_end(obj, hdr);

	if (!vunwind_eh_header(eh, hdr, vunwind_min(end - hdr, seg->memsz)))
		return false;
	/* Most linkers put the records behind the header, which saves a question. */
	if (eh->start < hdr || eh->start >= end)
		end = readable_end(obj, eh->start);
	eh->end = end;
	return eh->start < end;
}

/* Whether .eh_frame starts at @addr. An ELF file embedded as data must not pass. */
static noinline bool starts_eh_frame(const struct object *obj, u64 addr, u64 end)
{
	struct vunwind_eh eh = { .start = addr, .end = end };
	struct vunwind_eh_scan scan = { .next = addr };

	return !vunwind_eh_next(&eh, &scan) &&
	       scan.start >= obj->text.start && scan.end <= obj->text.end;
}

/* This can outlast one upcall, so the next goes on from code->searched. */
static bool search_segment(const struct object *obj, const struct segment *seg,
			   struct vunwind_code *code)
{
	u64 start = obj->bias + seg->vaddr, end;
	u64 addr = (vunwind_max(start, code->searched) + 7) & ~7ULL;

	/* ld puts .eh_frame ahead of SFrame, in the same segment. */
	if (code->sframe && (code->sframe - start >= seg->filesz || code->sframe <= addr))
		return false;
	end = vunwind_min(mapped_end(obj, seg, addr), code->sframe ?: ~0ULL);

	while (vunwind_within(addr, 16, addr, end)) {
		u64 stop = vunwind_min(end - 15, addr + VUNWIND_PAGE_SIZE);

		WRITE_ONCE(code->searched, addr);
		for (; addr < stop; addr += 8) {
			if (unlikely(vunwind_eh_is_cie(addr)) && starts_eh_frame(obj, addr, end)) {
				code->eh = (struct vunwind_eh){ .start = addr, .end = end };
				return true;
			}
		}
	}
	return false;
}

/* Go's linker writes no .eh_frame, and much data that is not worth paging in. */
static bool is_go(const struct object *obj)
{
	const struct segment *seg;
	u64 note;

	for_each_segment(seg, obj)
		if (seg->type == PT_NOTE && locate(obj, seg, &note) >= NOTE_NAME + 4 &&
		    vunwind_u32(note + NOTE_NAME) == NOTE_GO)
			return true;
	return false;
}

/*
 * Nothing points to the .eh_frame of "gcc -static" or musl-gcc, so look for it
 * among the constants. They follow the code in its segment unless a later one
 * is read-only. mold and lld put them first.
 */
static void search_eh_frame(const struct object *obj, struct vunwind_code *code)
{
	const struct segment *seg, *last = NULL;

	if (is_go(obj))
		return;
	for_each_segment(seg, obj)
		if (seg->type == PT_LOAD && !(seg->flags & PF_W))
			last = seg;
	for_each_segment(seg, obj)
		if (seg->type == PT_LOAD && (seg == last || !(seg->flags & (PF_W | PF_X))) &&
		    search_segment(obj, seg, code))
			return;
}

static void find_tables(const struct object *obj, struct vunwind_code *code)
{
	const struct segment *seg;
	struct vunwind_eh eh;

	for_each_segment(seg, obj) {
		/* objcopy leaves an empty segment for a section that it removes. */
		if (!seg->memsz)
			continue;
		if (seg->type == PT_GNU_SFRAME) {
			code->sframe_size = locate(obj, seg, &code->sframe);
		} else if (seg->type == PT_GNU_EH_FRAME) {
			if (open_eh_header(obj, seg, &eh))
				code->eh = eh;
			else
				code->corrupt = true;
		}
	}
	if (!code->eh.end)
		search_eh_frame(obj, code);
}

void vunwind_object_scan(struct vunwind_walk *walk, struct vunwind_code *code)
{
	struct object obj;

	code->corrupt = false;
	code->eh.end = 0;
	code->sframe = 0;

	obj.walk = walk;
	if (read_header(&obj, &code->map) && find_bias(&obj, &code->map))
		find_tables(&obj, code);
	barrier();
	WRITE_ONCE(code->opened, true);
}

/* A lookup in one table, under vunwind_try(). */
struct query {
	struct vunwind_walk *walk;
	struct vunwind_code *code;
	struct vunwind_row *row;
	u64 pc;
	int reason;
};

static int without_eh_frame(const struct vunwind_code *code)
{
	return code->corrupt ? UNWIND_UPCALL_BAD_TABLE : UNWIND_UPCALL_NO_TABLE;
}

static void ask_eh_frame(void *arg)
{
	struct query *q = arg;
	struct vunwind_code *code = q->code;

	vunwind_object_open(q->walk, code);
	if (!code->eh.end)
		q->reason = without_eh_frame(code);
	else if (code->eh.nr_pairs)
		q->reason = vunwind_eh_find(&code->eh, q->pc, q->row);
	else
		q->reason = vunwind_index_find(q->walk, code, q->pc, q->row);
}

static int find_in_sframe(const struct vunwind_code *code, u64 pc, struct vunwind_row *row)
{
	return vunwind_sframe_find(code->sframe, vunwind_min(code->sframe_size, MAX_TABLE_SIZE),
				   pc, row);
}

static void ask_sframe(void *arg)
{
	struct query *q = arg;

	q->reason = find_in_sframe(q->code, q->pc, q->row);
}

static int ask(struct query *q, void (*table)(void *))
{
	int cause = vunwind_try(q->walk->slot, table, q);

	if (!cause)
		return q->reason;
	if (cause == VUNWIND_CAUSE_NOT_RESIDENT)
		return UNWIND_UPCALL_NOT_RESIDENT;
	/* The file has been truncated. Make do with what was found before. */
	q->code->corrupt = true;
	q->code->opened = true;
	return UNWIND_UPCALL_BAD_TABLE;
}

/*
 * SFrame is derived from the same directives as .eh_frame. Every gas so far
 * drops some of them in silence, and the rows that it then writes look like any
 * other. So .eh_frame has the first word, and SFrame serves where that is
 * missing or corrupt. Once a rule is cached its source makes no difference.
 */
int vunwind_object_find(struct vunwind_walk *walk, struct vunwind_code *code,
			u64 pc, struct vunwind_row *row)
{
	struct query q = { .walk = walk, .code = code, .row = row, .pc = pc };
	int first, second;

	if (code->opened && !code->eh.end)
		first = without_eh_frame(code);
	else
		first = ask(&q, ask_eh_frame);
	if (!first || first == UNWIND_UPCALL_NOT_RESIDENT || !code->sframe)
		return first;
	second = ask(&q, ask_sframe);
	if (second == UNWIND_UPCALL_NO_TABLE)
		return first;

	/* .eh_frame may cover the rest of the row, and disagree. */
	if (code->eh.end) {
		row->start = pc;
		row->end = pc + 1;
	}
	return second;
}

static noinline bool sframe_span(const struct vunwind_code *code, u64 pc, struct vunwind_span *span)
{
	struct vunwind_row row;

	if (!code->sframe || find_in_sframe(code, pc, &row))
		return false;
	*span = vunwind_span_of(&row);
	return span->brief.kind != VUNWIND_KIND_NONE;
}

bool vunwind_object_span(const struct vunwind_code *code, u64 pc, struct vunwind_span *span)
{
	if (code->corrupt)
		return false;
	return code->eh.end ? vunwind_eh_span(&code->eh, pc, span) : sframe_span(code, pc, span);
}
