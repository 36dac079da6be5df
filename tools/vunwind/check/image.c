// SPDX-License-Identifier: GPL-2.0
/*
 * Loads a file, and answers the walker's lookups as the kernel would if it were
 * mapped. The segments are copied, so nothing can fault.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../machine/machine.h"
#include "image.h"
#include "unwind/cache.h"

#define MAX_IMAGE	(1ULL << 40)

static struct image *loaded;

static bool is_loaded(const Elf64_Phdr *seg)
{
	return seg->p_type == PT_LOAD && seg->p_filesz;
}

static void describe(const struct image *image, const Elf64_Phdr *seg, struct vunwind_map *map)
{
	const Elf64_Phdr *first;

	*map = (struct vunwind_map){
		.start = image->bias + seg->p_vaddr,
		.end = image->bias + seg->p_vaddr + seg->p_filesz,
		.offset = seg->p_offset,
		.flags = VUNWIND_MAP_READ | VUNWIND_MAP_OBJECT |
			 (seg->p_flags & PF_X ? VUNWIND_MAP_EXEC : 0),
	};
	for (first = image->segments; first <= seg; first++) {
		if (is_loaded(first) && !first->p_offset) {
			map->header = image->bias + first->p_vaddr;
			map->header_end = map->header + first->p_filesz;
		}
	}
}

long vunwind_service(unsigned long service, u64 operand)
{
	size_t i;

	/* A file's code has not been moved, so nothing below it is of use. */
	if (service != VUNWIND_SERVICE_LOOKUP && service != VUNWIND_SERVICE_ABOVE)
		return -ENOENT;

	for (i = 0; i < loaded->nr_segments; i++) {
		const Elf64_Phdr *seg = &loaded->segments[i];
		u64 start = loaded->bias + seg->p_vaddr;

		if (!is_loaded(seg) || operand >= start + seg->p_filesz)
			continue;
		if (operand < start && service == VUNWIND_SERVICE_LOOKUP)
			break;
		describe(loaded, seg, &loaded->walk.slot->map);
		return 0;
	}
	return -ENOENT;
}

int vunwind_try(struct vunwind_slot *slot, void (*fn)(void *), void *arg)
{
	fn(arg);
	return 0;
}

/* libelf would lump these causes together. */
static const char *check_header(int fd, u64 size)
{
	static char message[80];
	Elf64_Ehdr header = {};
	ssize_t got = pread(fd, &header, sizeof(header), 0);

	if (got < 0)
		return strerror(errno);
	if (!memcmp(header.e_ident, "#!", 2))
		return "not an ELF file but a script: check its interpreter";
	if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return "not an ELF file";
	if (got < (ssize_t)sizeof(Elf32_Ehdr))
		return "truncated: it ends within the ELF header";

	if (header.e_ident[EI_DATA] != ELFDATA2LSB)
		return "for another machine: it is not little-endian";
	if (header.e_machine != machine.elf && header.e_machine != machine.compat) {
		snprintf(message, sizeof(message), "for another machine (ELF machine %u), not %s",
			 header.e_machine, machine.name);
		return message;
	}
	if (header.e_ident[EI_CLASS] != ELFCLASS64)
		return "32-bit code, which gets no upcall: build it with -fno-omit-frame-pointer";
	if (got < (ssize_t)sizeof(header))
		return "truncated: it ends within the ELF header";
	if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
		return "neither a program nor a shared library";
	if (!vunwind_within(header.e_phoff, (u64)header.e_phnum * header.e_phentsize, 0, size))
		return "truncated: it ends within the program headers";
	return NULL;
}

/* The tables of a program that cannot move may hold absolute addresses. */
static void *reserve(const struct image *image, u64 addr, u64 size)
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
	const Elf64_Ehdr *header = elf64_getehdr(image->elf);
	void *memory = MAP_FAILED;

	if (header && header->e_type == ET_EXEC && addr)
		memory = mmap((void *)addr, size, PROT_READ | PROT_WRITE,
			      flags | MAP_FIXED_NOREPLACE, -1, 0);
	if (memory == MAP_FAILED)
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
	return memory;
}

static const char *load(struct image *image, int fd, u64 file_size)
{
	const Elf64_Phdr *seg, *end = image->segments + image->nr_segments;
	u64 low = ~0ULL, high = 0, done;
	ssize_t got;

	for (seg = image->segments; seg < end; seg++) {
		if (!is_loaded(seg))
			continue;
		if (!vunwind_within(seg->p_offset, seg->p_filesz, 0, file_size))
			return "truncated: it ends within a segment";
		if (!vunwind_within(seg->p_vaddr, seg->p_filesz, high, VUNWIND_USER_END))
			return "corrupt: its segments overlap or are out of order";
		low = vunwind_min(low, seg->p_vaddr & -VUNWIND_PAGE_SIZE);
		high = seg->p_vaddr + seg->p_filesz;
	}
	if (!high || high - low > MAX_IMAGE)
		return "corrupt: it cannot be loaded";

	image->memory = reserve(image, low, high - low);
	if (image->memory == MAP_FAILED)
		return strerror(errno);
	image->size = high - low;
	image->bias = (u64)image->memory - low;

	for (seg = image->segments; seg < end; seg++) {
		for (done = 0; is_loaded(seg) && done < seg->p_filesz; done += got) {
			got = pread(fd, (void *)(image->bias + seg->p_vaddr + done),
				    seg->p_filesz - done, (off_t)(seg->p_offset + done));
			if (got <= 0)
				return got ? strerror(errno) : "truncated while it was being read";
		}
	}
	return NULL;
}

const char *image_open(struct image *image, int fd)
{
	const char *problem;
	struct stat st;

	*image = (struct image){};
	loaded = image;
	if (fstat(fd, &st))
		return strerror(errno);
	if (!S_ISREG(st.st_mode))
		return S_ISDIR(st.st_mode) ? strerror(EISDIR) : "not a regular file";
	problem = check_header(fd, st.st_size);
	if (problem)
		return problem;

	elf_version(EV_CURRENT);
	image->elf = elf_begin(fd, ELF_C_READ, NULL);
	image->segments = elf64_getphdr(image->elf);
	if (!image->segments || elf_getphdrnum(image->elf, &image->nr_segments))
		return "corrupt: its program headers cannot be read";

	image->walk.slot = calloc(1, VUNWIND_SLOT_SIZE + VUNWIND_DEFAULT_CACHE);
	if (!image->walk.slot)
		return strerror(ENOMEM);
	vunwind_cache_open(&image->walk, VUNWIND_DEFAULT_CACHE);
	image->walk.budget = VUNWIND_NO_BUDGET;
	return load(image, fd, st.st_size);
}

void image_close(struct image *image)
{
	if (image->size)
		munmap(image->memory, image->size);
	free(image->walk.slot);
	elf_end(image->elf);
	loaded = NULL;
}
