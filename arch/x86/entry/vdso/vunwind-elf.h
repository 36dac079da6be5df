/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An ELF object in memory, known by its program headers alone: there may be no
 * section headers, no loader and no file any more.
 *
 * The headers are hostile. Every address that they lead to is checked against
 * the kernel's view of the mappings before it is read. All of this may fault.
 */
#ifndef _VDSO_VUNWIND_ELF_H
#define _VDSO_VUNWIND_ELF_H

#include "vunwind-map.h"

#pragma GCC visibility push(hidden)

#define PT_LOAD			1
#define PT_NOTE			4
#define PT_GNU_EH_FRAME		0x6474e550
#define PT_GNU_SFRAME		0x6474e554

#define PF_X			0x1
#define PF_W			0x2

#define VUNWIND_MAX_TABLE	(1ULL << 31)

struct vunwind_segment {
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
 * struct vunwind_elf - one object
 * @walk: through which it is vetted
 * @segments: its program headers
 * @nr_segments: how many
 * @moved: the code is a copy, at the address where the loader put the original
 * @bias: what to add to the headers' addresses
 * @text: from its first byte of code to its last
 */
struct vunwind_elf {
	struct vunwind_walk *walk;
	const struct vunwind_segment *segments;
	unsigned int nr_segments;
	bool moved;
	u64 bias;
	struct vunwind_range text;
};

#define for_each_segment(seg, elf) \
	for ((seg) = (elf)->segments; (seg) < (elf)->segments + (elf)->nr_segments; (seg)++)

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

/*
 * Looks for an .eh_frame that no header points to, and gives it to @code.
 * Returns false if the walk's budget ran out first.
 */
bool vunwind_search_eh_frame(const struct vunwind_elf *elf, struct vunwind_code *code);

#pragma GCC visibility pop

#endif /* _VDSO_VUNWIND_ELF_H */
