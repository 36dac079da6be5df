/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF file laid out in memory, for the vDSO's own code to find its tables. */
#ifndef VUNWIND_CHECK_IMAGE_H
#define VUNWIND_CHECK_IMAGE_H

#include <libelf.h>

#include "unwind/map.h"

/**
 * struct image - a loaded file; one at a time
 * @elf: the file
 * @segments: its program headers, of which each PT_LOAD lies within it
 * @nr_segments: how many
 * @memory: the copy of those
 * @size: its length
 * @bias: what to add to an address in the file
 * @walk: for the calls of unwind/map.h
 */
struct image {
	Elf *elf;
	const Elf64_Phdr *segments;
	size_t nr_segments;
	void *memory;
	u64 size;
	u64 bias;
	struct vunwind_walk walk;
};

/* Returns NULL, or why the file cannot be loaded. Close @image either way. */
const char *image_open(struct image *image, int fd);
void image_close(struct image *image);

#endif /* VUNWIND_CHECK_IMAGE_H */
