/* SPDX-License-Identifier: MIT */
/*
 * A table of names is an ELF file that is valid at every instant:
 *
 *	struct names_header | .text | .symtab | .strtab
 *
 * .text is a hole. The process maps it executable, which is how perf learns of
 * the file, and never runs it: name N is the symbol for NAMES_STRIDE bytes at
 * N * NAMES_STRIDE. The sizes in the section headers of .symtab and .strtab are
 * the allocators, so a reader sees only what is in use.
 */
#ifndef VUNWIND_NAMES_H
#define VUNWIND_NAMES_H

#include <elf.h>
#include <limits.h>

#include "vunwind.h"

#define NAMES_FORMAT_VERSION	1
#define NAMES_NOTE_VERSION	1	/* the type of the note that holds it */
#define NAMES_PAGE		4096UL
#define NAMES_TEXT		NAMES_PAGE
#define NAMES_STRIDE		4UL
#define NAMES_BUILD_ID_SIZE	20
#define NAMES_BASENAME_SIZE	88

enum names_section {
	SEC_NULL,
	SEC_BUILD_ID,
	SEC_VERSION,
	SEC_TEXT,
	SEC_SYMTAB,
	SEC_STRTAB,
	SEC_DEBUGLINK,
	SEC_SHSTRTAB,
	NR_SECTIONS
};

struct names_header {
	Elf64_Ehdr ehdr;
	Elf64_Phdr load;
	Elf64_Phdr notes;
	Elf64_Shdr sections[NR_SECTIONS];
	struct {
		Elf64_Nhdr nhdr;
		char owner[4];
		unsigned char id[NAMES_BUILD_ID_SIZE];
	} build_id;
	struct {
		Elf64_Nhdr nhdr;
		char owner[8];
		uint32_t version;
	} version;
	char debuglink[NAMES_BASENAME_SIZE + 4];
	char shstrtab[128];
};

/**
 * struct vunwind_names - a process's view of a table
 * @header: the whole file, shared and writable
 * @text: its .text, executable
 * @hashes: for each symbol, the hash of its name before escaping
 * @buckets: an open-addressed index of symbol numbers, 0 for none. It follows
 *	@hashes in one anonymous mapping, which fork shares as it does the file.
 * @nr_buckets: a power of two, and at least twice @nr_symbols
 * @nr_symbols: room in .symtab, the null symbol included
 * @symtab: the offset of .symtab
 * @strtab: the offset of .strtab, which runs to the end of the file
 * @size: the size of the file
 * @path: its name
 */
struct vunwind_names {
	struct names_header *header;
	void *text;
	uint64_t *hashes;
	uint32_t *buckets;
	size_t nr_buckets;
	size_t nr_symbols;
	size_t symtab;
	size_t strtab;
	size_t size;
	char path[PATH_MAX];
};

/* Fills in a zeroed @header for an empty table. Returns 0 or a negative errno. */
int vunwind_names_format(const struct vunwind_names *names, struct names_header *header);

/* Writes @name to @out, if that is not NULL, as text. Returns the length. */
size_t vunwind_names_escape(char *out, size_t room, const unsigned char *name, size_t len);

#endif /* VUNWIND_NAMES_H */
