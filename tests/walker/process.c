// SPDX-License-Identifier: GPL-2.0
/*
 * Hosts the walker in an ordinary process. Lookups are answered from a copy of
 * /proc/self/maps, and a fault comes back through siglongjmp(). One thread may
 * walk at a time.
 */
#include <elf.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "process.h"

#define MAX_MAPPINGS	4096
#define PAGE		4096
#define MAX_IMAGE	(1UL << 32)

struct mapping {
	struct vunwind_map map;
	u64 inode;
};

const char vunwind_markers[UNWIND_UPCALL_MAX_REASONS * VUNWIND_MARKER_SIZE];
unsigned long process_lookups, process_watches, process_faults;
const char *process_maps = "/proc/self/maps";
bool (*process_on_fault)(u64 addr);

static struct mapping mappings[MAX_MAPPINGS];
static unsigned int nr_mappings;
static u64 generation, code_hash;
static sigjmp_buf *innermost;

static void parse_mapping(char *line, struct mapping *m)
{
	struct vunwind_map *map = &m->map;
	const char *perms;

	*m = (struct mapping){};
	map->start = strtoull(line, &line, 16);
	map->end = strtoull(line + 1, &line, 16);
	perms = line + 1;
	map->offset = strtoull(perms + 5, &line, 16);
	m->inode = strtoull(strchr(line + 1, ' '), &line, 10);

	if (strstr(line, "[vdso]"))
		m->inode = ~0ULL;
	if (perms[0] == 'r' && !strstr(line, "[vvar"))
		map->flags |= VUNWIND_MAP_READ;
	if (perms[1] == 'w')
		map->flags |= VUNWIND_MAP_WRITE;
	if (perms[2] == 'x')
		map->flags |= VUNWIND_MAP_EXEC;
	if (perms[3] == 'p' && m->inode)
		map->flags |= VUNWIND_MAP_OBJECT;
}

static void find_header(struct mapping *m)
{
	unsigned int i;

	for (i = m - mappings + 1; i--;) {
		const struct mapping *other = &mappings[i];

		if (other->inode == m->inode && !other->map.offset &&
		    (other->map.flags & VUNWIND_MAP_READ)) {
			m->map.header = other->map.start;
			m->map.header_end = other->map.end;
			return;
		}
	}
}

u64 process_refresh(void)
{
	static char text[MAX_MAPPINGS * 256];
	int saved = errno, fd = open(process_maps, O_RDONLY);
	size_t len = 0;
	char *line, *end;
	u64 hash = 0;
	ssize_t got;

	if (fd < 0)
		err(1, "%s", process_maps);
	while ((got = read(fd, text + len, sizeof(text) - 1 - len)) > 0)
		len += got;
	close(fd);
	text[len] = 0;

	nr_mappings = 0;
	for (line = text; (end = strchr(line, '\n')); line = end + 1) {
		struct mapping *m = &mappings[nr_mappings];

		if (++nr_mappings == MAX_MAPPINGS)
			errx(1, "too many mappings");
		*end = 0;
		parse_mapping(line, m);
		if (!(m->map.flags & VUNWIND_MAP_OBJECT))
			continue;
		find_header(m);
		if (m->map.flags & VUNWIND_MAP_EXEC)
			hash = ((hash * 31 + m->map.start) * 31 + m->map.end) * 31 + m->inode;
	}
	generation += hash != code_hash;
	code_hash = hash;
	errno = saved;
	return generation;
}

const struct vunwind_map *process_mapping(u64 addr)
{
	unsigned int i;

	for (i = 0; i < nr_mappings; i++)
		if (addr >= mappings[i].map.start && addr < mappings[i].map.end)
			return &mappings[i].map;
	return NULL;
}

static struct vunwind_slot *current_slot;

long vunwind_service(unsigned long service, u64 operand)
{
	unsigned int i = 0;

	if (service == VUNWIND_SERVICE_SAVE_FPU || service == VUNWIND_SERVICE_URETPROBE)
		return 0;
	if (service == VUNWIND_SERVICE_GONE)
		return -ENOENT;
	process_lookups++;
	process_watches += service == VUNWIND_SERVICE_WATCH;
	while (i < nr_mappings && mappings[i].map.end <= operand)
		i++;
	if (i == nr_mappings ||
	    (service != VUNWIND_SERVICE_ABOVE && mappings[i].map.start > operand))
		return -ENOENT;
	if (service == VUNWIND_SERVICE_BELOW && !i--)
		return -ENOENT;
	current_slot->map = mappings[i].map;
	return 0;
}

static void on_fault(int sig, siginfo_t *info, void *context)
{
	if (process_on_fault && process_on_fault((u64)info->si_addr))
		return;
	if (!innermost) {
		signal(sig, SIG_DFL);
		return;
	}
	process_faults++;
	siglongjmp(*innermost, 1);
}

int vunwind_try(struct vunwind_slot *slot, void (*fn)(void *), void *arg)
{
	sigjmp_buf here, *outer = innermost;

	current_slot = slot;
	if (sigsetjmp(here, 0)) {
		innermost = outer;
		return VUNWIND_CAUSE_FAULT;
	}
	innermost = &here;
	fn(arg);
	innermost = outer;
	return 0;
}

int vunwind_call(struct unwind_upcall_context *ctx, u64 callback)
{
	return ((int (*)(struct unwind_upcall_context *))callback)(ctx);
}

struct vunwind_slot *process_slot(u32 cache_size)
{
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_NODEFER | SA_SIGINFO };
	size_t size = VUNWIND_SLOT_SIZE + cache_size;
	struct vunwind_slot *slot;
	char *area;

	area = mmap(NULL, size + 2UL * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (area == MAP_FAILED || mprotect(area + PAGE, size, PROT_READ | PROT_WRITE))
		err(1, "cannot map a slot");
	if (sigaction(SIGSEGV, &action, NULL) || sigaction(SIGBUS, &action, NULL))
		err(1, "sigaction");

	slot = (struct vunwind_slot *)(area + PAGE);
	slot->generation = process_refresh();
	/* In a static program that is a few words short, which the walker allows. */
	slot->start_stack = (u64)__libc_stack_end;
	slot->cache_size = cache_size;
	slot->max_frames = UNWIND_UPCALL_DEFAULT_DEPTH;
	current_slot = slot;
	return slot;
}

u64 process_load(const char *path)
{
	char *base = mmap(NULL, MAX_IMAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = open(path, O_RDONLY);
	Elf64_Ehdr header;
	Elf64_Phdr seg;
	unsigned int i;

	if (base == MAP_FAILED || fd < 0 || read(fd, &header, sizeof(header)) != sizeof(header))
		err(1, "%s", path);
	for (i = 0; i < header.e_phnum; i++) {
		u64 slack;

		if (pread(fd, &seg, sizeof(seg), (off_t)(header.e_phoff + i * sizeof(seg))) < 0)
			err(1, "%s", path);
		slack = seg.p_vaddr % PAGE;
		if (seg.p_type == PT_LOAD && seg.p_filesz &&
		    mmap(base + seg.p_vaddr - slack, seg.p_filesz + slack,
			 PROT_READ | (seg.p_flags & PF_X ? PROT_EXEC : 0), MAP_PRIVATE | MAP_FIXED,
			 fd, (off_t)(seg.p_offset - slack)) == MAP_FAILED)
			err(1, "%s", path);
	}
	close(fd);
	return (u64)base;
}

static void call_main(void *slot)
{
	vunwind_main(slot);
}

int process_walk_carefully(struct vunwind_slot *slot)
{
	current_slot = slot;
	vunwind_restart(slot);
	return UNWIND_UPCALL_MISC_REASON(slot->status);
}

int process_walk(struct vunwind_slot *slot)
{
	slot->nr = 0;
	slot->status = 0;
	slot->misses = 0;
	slot->sframe_lookups = 0;
	slot->eh_frame_lookups = 0;
	if (vunwind_try(slot, call_main, slot))
		return process_walk_carefully(slot);
	return UNWIND_UPCALL_MISC_REASON(slot->status);
}
