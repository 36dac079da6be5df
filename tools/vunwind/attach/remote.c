// SPDX-License-Identifier: GPL-2.0
/*
 * Objects are found from the mappings and from the headers in memory. That needs
 * no dynamic linker, and no file: one may have been deleted by an upgrade.
 */
#include <string.h>
#include <unistd.h>

#include "adapters/core/object.h"
#include "adapters/core/symtab.h"
#include "adapters/core/target.h"
#include "attach/remote.h"
#include "live/maps.h"
#include "machine/machine.h"

#define PAGE		4096UL
#define CACHED_PAGES	1024
#define MAX_PHDRS	128
/* How many mappings may lie between an object's header and its code. */
#define MAX_DISTANCE	32

/* @header is the mapping that starts with its ELF header. */
struct loaded {
	struct object object;
	const struct map_line *header;
	struct file_symbols symbols;
	bool symbols_read;
};

static struct {
	u32 tid;
	int memory;
	const GArray *maps;
	/* Of struct loaded, the program first. */
	GArray *objects;
	Elf64_auxv_t *auxv;
	size_t auxv_size;
	/* The addresses of @pages. That of page 0 is never asked for. */
	u64 cached[CACHED_PAGES];
	char pages[CACHED_PAGES][PAGE];
} remote;

static const char *page_at(u64 addr)
{
	size_t slot = addr / PAGE % CACHED_PAGES;

	if (!addr || addr > G_MAXINT64)
		return NULL;
	if (remote.cached[slot] != addr) {
		remote.cached[slot] = 0;
		if (pread(remote.memory, remote.pages[slot], PAGE, (off_t)addr) != PAGE)
			return NULL;
		remote.cached[slot] = addr;
	}
	return remote.pages[slot];
}

bool target_read(void *to, uint64_t addr, size_t len)
{
	for (size_t done = 0, part; done < len; done += part) {
		size_t offset = (addr + done) % PAGE;
		const char *page = page_at(addr + done - offset);

		if (!page)
			return false;
		part = MIN(len - done, PAGE - offset);
		memcpy((char *)to + done, page + offset, part);
	}
	return true;
}

uint64_t target_auxv(uint64_t type)
{
	for (size_t i = 0; i < remote.auxv_size / sizeof(*remote.auxv); i++) {
		if (remote.auxv[i].a_type == type)
			return remote.auxv[i].a_un.a_val;
	}
	return 0;
}

bool object_each(bool (*visit)(const struct object *object, void *arg), void *arg)
{
	for (u32 i = 0; i < remote.objects->len; i++) {
		if (visit(&g_array_index(remote.objects, struct loaded, i).object, arg))
			return true;
	}
	return false;
}

static struct loaded *loaded_as(const struct object *object)
{
	for (u32 i = 0; i < remote.objects->len; i++) {
		struct loaded *loaded = &g_array_index(remote.objects, struct loaded, i);

		if (loaded->object.phdrs == object->phdrs)
			return loaded;
	}
	return NULL;
}

bool object_file_symbol(const struct object *object, const char *name, int type,
			Elf64_Sym *symbol)
{
	struct loaded *loaded = loaded_as(object);

	if (loaded && !loaded->symbols_read) {
		int fd = maps_open_own(remote.tid, loaded->header);

		file_symbols_read(&loaded->symbols, fd);
		loaded->symbols_read = true;
		if (fd >= 0)
			close(fd);
	}
	return loaded && file_symbols_find(&loaded->symbols, name, type, symbol);
}

static bool is_native(const Elf64_Ehdr *ehdr)
{
	return !memcmp(ehdr->e_ident, ELFMAG, SELFMAG) && ehdr->e_ident[EI_CLASS] == ELFCLASS64 &&
	       ehdr->e_machine == machine.elf && ehdr->e_phentsize == sizeof(Elf64_Phdr) &&
	       ehdr->e_phnum && ehdr->e_phnum <= MAX_PHDRS;
}

/* Sets the base from @header. Returns whether a loader would then have put @part where it is. */
static bool place(struct object *object, const struct map_line *header,
		  const struct map_line *part)
{
	bool first = true;

	for (int i = 0; i < object->nr_phdrs; i++) {
		const Elf64_Phdr *phdr = &object->phdrs[i];

		if (phdr->p_type != PT_LOAD)
			continue;
		if (first)
			object->base = header->start - (phdr->p_vaddr - phdr->p_offset);
		first = false;
		if (object->base + phdr->p_vaddr - phdr->p_offset == part->start - part->offset &&
		    (phdr->p_flags & PF_X || !part->executable))
			return true;
	}
	return false;
}

static bool is_known(const struct map_line *header)
{
	for (u32 i = remote.objects->len; i--;) {
		if (g_array_index(remote.objects, struct loaded, i).header == header)
			return true;
	}
	return false;
}

static bool add_object(const struct map_line *header, const struct map_line *part, bool program)
{
	struct loaded new = { { .path = program ? "" : header->path, .exports_all = program } };
	Elf64_Phdr *phdrs;
	Elf64_Ehdr ehdr;
	bool placed;

	if (!target_read(&ehdr, header->start, sizeof(ehdr)) || !is_native(&ehdr))
		return false;
	phdrs = g_new0(Elf64_Phdr, ehdr.e_phnum);
	new.object.phdrs = phdrs;
	new.object.nr_phdrs = ehdr.e_phnum;
	new.header = header;
	placed = target_read(phdrs, header->start + ehdr.e_phoff, ehdr.e_phnum * sizeof(*phdrs)) &&
		 place(&new.object, header, part);
	if (placed && !is_known(header))
		g_array_append_val(remote.objects, new);
	else
		g_free(phdrs);
	return placed;
}

/* Small segments share the file's first page, so the lowest mapping of that is tried first. */
static void add_object_of(u32 index, bool program)
{
	const struct map_line *part = &g_array_index(remote.maps, struct map_line, index);

	if (!part->inode || maps_stuck(remote.tid, part))
		return;
	for (const struct map_line *line = part - MIN(index, MAX_DISTANCE); line <= part; line++) {
		if (line->device == part->device && line->inode == part->inode && !line->offset &&
		    add_object(line, part, program))
			return;
	}
}

/* The program is known by its headers, since it may have moved its code to huge pages. */
static void find_objects(void)
{
	const struct map_line *lines = (const struct map_line *)remote.maps->data;
	u64 phdrs = target_auxv(AT_PHDR);

	remote.objects = g_array_new(false, false, sizeof(struct loaded));
	for (u32 i = 0; i < remote.maps->len; i++) {
		if (phdrs >= lines[i].start && phdrs < lines[i].end)
			add_object_of(i, true);
	}
	for (u32 i = 0; i < remote.maps->len; i++) {
		if (lines[i].executable)
			add_object_of(i, false);
	}
}

void remote_start(u32 tid, int memory, const GArray *maps)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/auxv", tid);

	remote.tid = tid;
	remote.memory = memory;
	remote.maps = maps;
	g_file_get_contents(path, (char **)&remote.auxv, &remote.auxv_size, NULL);
	find_objects();
}
