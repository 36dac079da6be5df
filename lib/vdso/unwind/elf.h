/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An ELF object in memory, known by its program headers alone: there may be no
 * section headers, no loader and no file any more.
 *
 * The headers are hostile. Every address that they lead to is checked against
 * the kernel's view of the mappings before it is read. All of this may fault.
 */
#ifndef _VDSO_UNWIND_ELF_H
#define _VDSO_UNWIND_ELF_H

#include "map.h"

#pragma GCC visibility push(hidden)

#define PT_LOAD			1
#define PT_NOTE			4
#define PT_GNU_EH_FRAME		0x6474e550
#define PT_GNU_SFRAME		0x6474e554

#define PF_X			0x1
#define PF_W			0x2

#define VUNWIND_MAX_TABLE	(1ULL << 31)

/* A program header as it is in memory. */
struct vunwind_phdr {
	u32 type;
	u32 flags;
	u64 offset;
	u64 vaddr;
	u64 paddr;
	u64 filesz;
	u64 memsz;
	u64 align;
};

/* A copy of what matters in one, and its place among them. */
struct vunwind_segment {
	u64 offset;
	u64 vaddr;
	u64 filesz;
	u64 memsz;
	u32 flags;
	unsigned int index;
};

/**
 * struct vunwind_elf - one object
 * @walk: through which it is vetted
 * @segments: the address of its program headers
 * @nr_segments: how many
 * @moved: the code is a copy, at the address where the loader put the original
 * @bias: what to add to the headers' addresses
 * @text: from its first byte of code to its last
 */
struct vunwind_elf {
	struct vunwind_walk *walk;
	u64 segments;
	unsigned int nr_segments;
	bool moved;
	u64 bias;
	struct vunwind_range text;
};

/* Fills in the segment at seg->index, if it is of this @type. */
static __always_inline bool vunwind_elf_segment(const struct vunwind_elf *elf, u32 type,
						struct vunwind_segment *seg)
{
	u64 phdr = elf->segments + seg->index * sizeof(struct vunwind_phdr);

	if (vunwind_field(phdr, struct vunwind_phdr, type) != type)
		return false;
	seg->offset = vunwind_field(phdr, struct vunwind_phdr, offset);
	seg->vaddr = vunwind_field(phdr, struct vunwind_phdr, vaddr);
	seg->filesz = vunwind_field(phdr, struct vunwind_phdr, filesz);
	seg->memsz = vunwind_field(phdr, struct vunwind_phdr, memsz);
	seg->flags = vunwind_field(phdr, struct vunwind_phdr, flags);
	return true;
}

/* The same for the first such segment from there on. */
static __always_inline bool vunwind_elf_next(const struct vunwind_elf *elf, u32 type,
					     struct vunwind_segment *seg)
{
	for (; seg->index < elf->nr_segments; seg->index++)
		if (vunwind_elf_segment(elf, type, seg))
			return true;
	return false;
}

#define for_each_segment(seg, elf, type) \
	for ((seg)->index = 0; vunwind_elf_next(elf, type, seg); (seg)->index++)

/* Finds the object whose code is mapped at @map. */
bool vunwind_elf_open(struct vunwind_elf *elf, struct vunwind_walk *walk,
		      const struct vunwind_map *map);

/* The address after the object's readable bytes that start at @addr; @addr if none. */
u64 vunwind_elf_readable_end(const struct vunwind_elf *elf, u64 addr);

/* Returns how much of @seg can be read, and its address in *@addr. */
static inline u64 vunwind_elf_locate(const struct vunwind_elf *elf,
				     const struct vunwind_segment *seg, u64 *addr)
{
	*addr = elf->bias + seg->vaddr;
	return vunwind_min(vunwind_elf_readable_end(elf, *addr) - *addr, seg->memsz);
}

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_ELF_H */
