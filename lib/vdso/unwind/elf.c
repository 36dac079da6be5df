// SPDX-License-Identifier: GPL-2.0
/* From a mapping of code to its object's program headers. See elf.h. */
#include "elf.h"

#define ELF_IDENT_MASK		0x0000ffffffffffffULL
#define ELF_IDENT_64_LSB	0x00000102464c457fULL

#define MAX_SEGMENTS		256
/* Into how many mappings mprotect() and the like may have split a segment. */
#define MAX_PIECES		16
/* How many mappings may lie between an ELF header and its program headers. */
#define MAX_AFTER_HEADER	64
/* And between it and code that was moved. */
#define MAX_BEFORE_CODE		8

#define READABLE_OBJECT		(VUNWIND_MAP_READ | VUNWIND_MAP_OBJECT)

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

static u64 read_phoff(u64 header, u64 end)
{
	if (!vunwind_within(header, sizeof(struct elf_header), header, end))
		return 0;
	return vunwind_field(header, struct elf_header, phoff);
}

/*
 * Where @size bytes at @offset of a file are, or 0, given that its first mapping
 * ends at @addr. Binary editors put program headers that have grown in a new
 * last segment.
 */
static u64 find_in_file(struct vunwind_walk *walk, u64 header, u64 addr, u64 offset, u64 size)
{
	unsigned int i;

	for (i = 0; i < MAX_AFTER_HEADER; i++) {
		const struct vunwind_map *map = vunwind_ask(walk, VUNWIND_SERVICE_ABOVE, addr);

		if (!map)
			break;
		/* A small file's first page is mapped again for each segment. */
		if (map->header == map->start && read_phoff(map->start, map->end) == offset)
			header = map->start;
		if ((map->flags & READABLE_OBJECT) == READABLE_OBJECT && map->header == header &&
		    vunwind_within(offset, size, map->offset, map->offset + map->end - map->start))
			return map->start + (offset - map->offset);
		addr = map->end;
	}
	return 0;
}

/* Takes the ELF header at @start, in a readable mapping that ends at @end. */
static bool read_header(struct vunwind_elf *elf, u64 start, u64 end)
{
	u64 offset, size;

	if (!start || !vunwind_within(start, sizeof(struct elf_header), start, end) ||
	    (vunwind_u64(start) & ELF_IDENT_MASK) != ELF_IDENT_64_LSB ||
	    vunwind_field(start, struct elf_header, machine) != VUNWIND_ELF_MACHINE ||
	    vunwind_field(start, struct elf_header, phentsize) != sizeof(struct vunwind_phdr))
		return false;

	offset = read_phoff(start, end);
	elf->nr_segments = vunwind_field(start, struct elf_header, phnum);
	size = elf->nr_segments * sizeof(struct vunwind_phdr);
	if (elf->nr_segments > MAX_SEGMENTS)
		return false;

	if (likely(vunwind_within(offset, size, 0, end - start)))
		elf->segments = start + offset;
	else
		elf->segments = find_in_file(elf->walk, start, end, offset, size);
	return elf->segments;
}

static bool is_code(const struct vunwind_segment *seg)
{
	return seg->flags & PF_X;
}

/* Whether each segment is where @bias says, as code or as data. */
static bool fits(const struct vunwind_elf *elf, u64 bias)
{
	struct vunwind_segment seg;

	for_each_segment(&seg, elf, PT_LOAD) {
		const struct vunwind_map *map;

		if (!seg.filesz)
			continue;
		map = vunwind_lookup(elf->walk, bias + seg.vaddr);
		if (!map || map->start - map->offset != bias + seg.vaddr - seg.offset ||
		    !(map->flags & VUNWIND_MAP_EXEC) != !is_code(&seg))
			return false;
	}
	return true;
}

/*
 * The header's address does not give the bias: lld and mold map the first page
 * of a small file once for each segment. The code's own file offset does, but
 * for two code segments that share a page of the file.
 */
static bool bias_by_offset(struct vunwind_elf *elf, const struct vunwind_map *map)
{
	u64 map_end = map->offset + (map->end - map->start), bias;
	struct vunwind_segment seg;
	bool found = false;

	for_each_segment(&seg, elf, PT_LOAD) {
		if (!is_code(&seg) || seg.offset >= map_end ||
		    seg.offset + seg.filesz <= map->offset)
			continue;
		bias = map->start - map->offset + seg.offset - seg.vaddr;
		if (!found || (bias != elf->bias && fits(elf, bias)))
			elf->bias = bias;
		found = true;
	}
	return found;
}

/* Takes the bias from the header's address, if @map is then among the code. */
static bool bias_by_header(struct vunwind_elf *elf, u64 header, const struct vunwind_map *map)
{
	struct vunwind_segment seg;
	bool first = true;

	for_each_segment(&seg, elf, PT_LOAD) {
		if (first)
			elf->bias = header + seg.offset - seg.vaddr;
		first = false;
		if (is_code(&seg) && elf->bias + seg.vaddr < map->end &&
		    elf->bias + seg.vaddr + seg.memsz > map->start)
			return true;
	}
	return false;
}

static bool is_private_data(const struct vunwind_map *map)
{
	return (map->flags & (VUNWIND_MAP_WRITE | VUNWIND_MAP_EXEC | VUNWIND_MAP_OBJECT)) ==
	       VUNWIND_MAP_WRITE;
}

/*
 * A loader that wants huge pages copies code to other memory, and maps that in
 * its place. The header is then in the copy, or in one of the mappings below. If
 * the file's first page is mapped more than once, the lowest one counts. Only
 * one piece of other data, the bss, may intervene: so a JIT's code costs little.
 */
static bool open_moved(struct vunwind_elf *elf, const struct vunwind_map *code)
{
	struct vunwind_elf trial = *elf;
	const struct vunwind_map *map = code;
	bool found = false, past_data = false;
	unsigned int i;

	for (i = 0; map && i < MAX_BEFORE_CODE; i++) {
		u64 header = map->header ?: map->start, start = map->start;
		u64 end = map->header ? map->header_end : map->end;
		bool is_data = is_private_data(map);

		if (!is_data && (map->header || (map->flags & VUNWIND_MAP_READ)) &&
		    read_header(&trial, header, end) && bias_by_header(&trial, header, code)) {
			*elf = trial;
			found = true;
			start = header;
		} else if (found || (is_data && past_data)) {
			break;
		}
		past_data |= is_data;
		map = vunwind_ask(elf->walk, VUNWIND_SERVICE_BELOW, start);
	}
	return found;
}

bool vunwind_elf_open(struct vunwind_elf *elf, struct vunwind_walk *walk,
		      const struct vunwind_map *map)
{
	struct vunwind_segment seg;
	u64 low = ~0ULL, high = 0;

	elf->walk = walk;
	elf->moved = !read_header(elf, map->header, map->header_end) || !bias_by_offset(elf, map);
	if (elf->moved && !open_moved(elf, map))
		return false;

	for_each_segment(&seg, elf, PT_LOAD) {
		if (is_code(&seg)) {
			low = vunwind_min(low, seg.vaddr);
			high = vunwind_max(high, seg.vaddr + seg.memsz);
		}
	}
	elf->text.start = elf->bias + low;
	elf->text.end = elf->bias + high;
	return true;
}

/* How far from @addr, which is in @seg, that segment or a copy of it is mapped. */
static u64 mapped_end(const struct vunwind_elf *elf, const struct vunwind_segment *seg, u64 addr)
{
	u64 start = elf->bias + seg->vaddr;
	u64 end = vunwind_min(start + seg->filesz, addr + VUNWIND_MAX_TABLE);
	unsigned int i;

	for (i = 0; i < MAX_PIECES && addr < end; i++) {
		const struct vunwind_map *map = vunwind_lookup(elf->walk, addr);

		if (!map || !(map->flags & VUNWIND_MAP_READ))
			break;
		if ((map->flags & VUNWIND_MAP_OBJECT) && !elf->moved &&
		    map->start - map->offset != start - seg->offset)
			break;
		addr = vunwind_min(map->end, end);
	}
	return addr;
}

u64 vunwind_elf_readable_end(const struct vunwind_elf *elf, u64 addr)
{
	struct vunwind_segment seg;

	for_each_segment(&seg, elf, PT_LOAD)
		if (addr - (elf->bias + seg.vaddr) < seg.filesz)
			return mapped_end(elf, &seg, addr);
	return addr;
}
