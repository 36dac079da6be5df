// SPDX-License-Identifier: GPL-2.0
/* See mirror.h. */
#include <err.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "mirror.h"

#define PAGE		4096UL
#define MAX_PAGES	(64 << 10)
/* Up to this many are quicker to copy again than to drop. */
#define FEW_PAGES	8

static struct pages {
	struct iovec each[MAX_PAGES];
	unsigned int count;
} constant, changing;

static pid_t target;
static u64 generation;

static bool copy(const struct iovec *pages, unsigned int count)
{
	return process_vm_readv(target, pages, count, pages, count, 0) == (ssize_t)(count * PAGE);
}

static void drop(struct pages *pages)
{
	while (pages->count)
		munmap(pages->each[--pages->count].iov_base, PAGE);
}

static bool fetch(u64 addr)
{
	const struct vunwind_map *map = process_mapping(addr);
	struct iovec page = { (void *)(addr & -PAGE), PAGE };
	struct pages *pages = &changing;

	if (!map)
		return false;
	if ((map->flags & (VUNWIND_MAP_OBJECT | VUNWIND_MAP_WRITE)) == VUNWIND_MAP_OBJECT)
		pages = &constant;
	if (pages->count == MAX_PAGES ||
	    mmap(page.iov_base, PAGE, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
		err(2, "cannot mirror %#llx", addr);
	pages->each[pages->count++] = page;
	return copy(&page, 1);
}

u64 mirror_open(pid_t tid)
{
	static char path[32];
	u64 before = generation;

	snprintf(path, sizeof(path), "/proc/%d/maps", tid);
	target = tid;
	process_maps = path;
	process_on_fault = fetch;
	generation = process_refresh();
	drop(&changing);
	if (generation != before)
		drop(&constant);
	return generation;
}

void mirror_update(void)
{
	if (changing.count > FEW_PAGES || !copy(changing.each, changing.count))
		drop(&changing);
}
