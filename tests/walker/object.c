// SPDX-License-Identifier: GPL-2.0
/* See object.h. */
#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "object.h"

#define PAGE		4096UL
#define FILE_SIZE	(128UL << 20)
#define SFRAME_SEGMENT	0x6474e554

/* push rbx; push rsi, four times; xor ebx, ebx; call *rdi; add rsp, 32; pop rbx; ret */
static const u8 code[] = {
	0x53, 0x56, 0x56, 0x56, 0x56, 0x31, 0xdb, 0xff, 0xd7, 0x48, 0x83, 0xc4, 0x20, 0x5b, 0xc3,
};

static u8 *file;
static struct place next;
static Elf64_Phdr segments[10];
static unsigned int nr_segments;

static void put_bytes(const void *bytes, size_t size)
{
	memcpy(file + next.offset, bytes, size);
	next.offset += size;
	next.vaddr += size;
}

static void put(u64 value, size_t size)
{
	put_bytes(&value, size);
}

#define PUT(...)	put_bytes((u8[]){ __VA_ARGS__ }, sizeof((u8[]){ __VA_ARGS__ }))

static void add_segment(u32 type, u32 flags, struct place at, u64 size)
{
	segments[nr_segments++] = (Elf64_Phdr){
		type, flags, at.offset, at.vaddr, at.vaddr, size, size, PAGE,
	};
}

static void put_fde(u64 cie, u64 start, u8 cfa, bool root)
{
	put(20, 4);
	put(next.vaddr - cie, 4);
	put(start - next.vaddr, 4);
	put(sizeof(code), 5);
	/* def_cfa_offset; offset rbx; undefined rip, or padding */
	PUT(0x0e, cfa, 0x83, 2, root ? 0x07 : 0, root ? 16 : 0, 0);
}

static void put_eh_frame(const struct object *object)
{
	u64 function = object->function.vaddr, cie = next.vaddr, fde;
	struct place header;
	u32 i;

	put(20, 8);
	PUT(1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0);
	for (i = 1; i <= object->others; i++)
		put_fde(cie, function + 16ULL * (i % 2 ? 1 : i), 8, false);
	fde = next.vaddr;
	put_fde(cie, function, object->eh_cfa, object->eh_root);
	put(0, 8);
	if (object->no_eh_header)
		return;

	header = next;
	PUT(1, 0x1b, 0x03, 0x3b);
	put(cie - next.vaddr, 4);
	put(1, 4);
	put(function - header.vaddr, 4);
	put(fde - header.vaddr, 8);
	add_segment(PT_GNU_EH_FRAME, PF_R, header, 20);
}

static void put_sframe(const struct object *object)
{
	bool v3 = object->sframe_version == 3;
	u64 start = object->function.vaddr + (object->sframe_cfa ? 0 : sizeof(code));
	struct place header = next;

	PUT(0xe2, 0xde, object->sframe_version, 0x5, 3, 0, 0xf8, 0);
	put(1, 4);
	put(1, 4);
	put(v3 ? 8 : 3, 8);
	put(v3 ? 16 : 20, 4);

	put(start - next.vaddr, v3 ? 8 : 4);
	put(sizeof(code), 8);
	put(1, v3 ? 5 : 8);
	PUT(0, 0x03, object->sframe_cfa);

	if (object->sframe_blank)
		memset(file + header.offset, 0, next.offset - header.offset);
	add_segment(SFRAME_SEGMENT, PF_R, header, next.offset - header.offset);
}

static void put_headers(u64 offset)
{
	const Elf64_Ehdr header = {
		.e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = EM_X86_64,
		.e_phoff = offset,
		.e_phentsize = sizeof(*segments),
		.e_phnum = nr_segments,
	};

	memcpy(file, &header, sizeof(header));
	memcpy(file + offset, segments, nr_segments * sizeof(*segments));
}

static void *must_map(void *addr, size_t size, int prot, int flags, int fd, u64 offset)
{
	void *start = mmap(addr, size, prot, flags, fd, (off_t)offset);

	if (start == MAP_FAILED)
		err(1, "mmap");
	return start;
}

static char *map_loads(const struct load *load, int fd)
{
	char *base = must_map(NULL, FILE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (; load->flags; load++) {
		u64 slack = load->at.vaddr % PAGE;
		int prot = PROT_READ | (load->flags & PF_W ? PROT_WRITE : 0) |
			   (load->flags & PF_X ? PROT_EXEC : 0);

		must_map(base + load->at.vaddr - slack, load->size + slack, prot,
			 MAP_PRIVATE | MAP_FIXED, fd, load->at.offset - slack);
	}
	return base;
}

object_fn *object_load(struct object object)
{
	static const struct load usual[] = {
		{ { 0, 0 }, PAGE, PF_R },
		{ { PAGE, PAGE }, PAGE, PF_R | PF_X },
		{ { 2 * PAGE, 2 * PAGE }, PAGE, PF_R },
	};
	int fd = memfd_create("object", 0);
	const struct load *load;
	char *base;

	if (fd < 0 || ftruncate(fd, FILE_SIZE))
		err(1, "cannot make a file");
	file = must_map(NULL, FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (!object.loads->flags)
		memcpy(object.loads, usual, sizeof(usual));
	if (!object.function.offset)
		object.function = object.loads[1].at;
	next = object.tables.offset ? object.tables : object.loads[2].at;

	nr_segments = 0;
	for (load = object.loads; load->flags; load++)
		add_segment(PT_LOAD, load->flags, load->at, load->size);
	memcpy(file + object.function.offset, code, sizeof(code));
	if (object.eh_cfa)
		put_eh_frame(&object);
	if (object.sframe_version)
		put_sframe(&object);
	put_headers(object.headers ?: sizeof(Elf64_Ehdr));

	base = map_loads(object.loads, fd);
	munmap(file, FILE_SIZE);
	close(fd);
	return (object_fn *)(base + object.function.vaddr);
}

void object_move(void *start, size_t size, int prot)
{
	void *copy = must_map(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(copy, start, size);
	if (mprotect(copy, size, prot) ||
	    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) != start)
		err(1, "cannot move code");
}
