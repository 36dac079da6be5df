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
#include <stdbool.h>
#include <sys/types.h>

#include "vunwind.h"

#define NAMES_FORMAT_VERSION	1
#define NAMES_NOTE_VERSION	1	/* the type of the note that holds it */
#define NAMES_PAGE		4096UL
#define NAMES_TEXT		NAMES_PAGE
#define NAMES_STRIDE		4UL
#define NAMES_BUILD_ID_SIZE	20
#define NAMES_BASENAME_SIZE	88
#define NAMES_PREFIX		"vunwind-"
#define NAMES_SUFFIX		".names"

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

/**
 * struct names_hold - where to ask whether a process still has the table
 * @dev: the device of the locked file
 * @ino: its inode
 * @boot_id: the running kernel's, as text
 * @reserved: zero
 *
 * All zero if there is nowhere to ask. It is in no section: readers ignore it.
 */
struct names_hold {
	uint64_t dev;
	uint64_t ino;
	char boot_id[36];
	uint32_t reserved;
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
	struct names_hold hold;
};

/**
 * struct vunwind_names - a process's view of a table
 * @header: the whole file, shared and writable
 * @text: its .text, executable
 * @hold: the mapping that keeps the table from being tidied, or NULL
 * @hashes: for each symbol, the hash of its name before escaping
 * @buckets: an open-addressed index of symbol numbers, 0 for none. It follows
 *	@hashes in one anonymous mapping, which fork shares as it does the file.
 * @nr_buckets: a power of two, and at least twice @nr_symbols
 * @nr_symbols: room in .symtab, the null symbol included
 * @symtab: the offset of .symtab
 * @strtab: the offset of .strtab, which runs to the end of the file
 * @size: the size of the file
 * @sealed: this process is exiting, and adds no more names
 * @seccomp_signs: what prctl() said of seccomp when the table was made
 * @seccomp_filters: how many filters there were then
 * @at_exit: its place among the tables to tidy at exit, or NULL
 * @path: its name
 */
struct vunwind_names {
	struct names_header *header;
	void *text;
	void *hold;
	uint64_t *hashes;
	uint32_t *buckets;
	size_t nr_buckets;
	size_t nr_symbols;
	size_t symtab;
	size_t strtab;
	size_t size;
	bool sealed;
	int seccomp_signs;
	long seccomp_filters;
	struct vunwind_names **at_exit;
	char path[PATH_MAX];
};

static inline size_t whole_pages(size_t size)
{
	return (size + NAMES_PAGE - 1) & ~(NAMES_PAGE - 1);
}

/* Fills in a zeroed @header for an empty table. Returns 0 or a negative errno. */
int vunwind_names_format(const struct vunwind_names *names, struct names_header *header);

/* Writes @name to @out, if that is not NULL, as text. Returns the length. */
size_t vunwind_names_escape(char *out, size_t room, const unsigned char *name, size_t len);

/* names-hold.c */

/* Holds the table if it can, for this process and its forks, and says so in @header. */
void vunwind_names_hold(struct vunwind_names *names, struct names_header *header);
void vunwind_names_release(struct vunwind_names *names);
/* Whether it is certain that no process can add to this table any more. */
bool vunwind_names_released(const struct names_header *header);

/* names-tidy.c */

/* Removes a released table's file if it is empty, and otherwise shrinks it. */
void vunwind_names_tidy(int folder, const char *name);
/* The same for each of this user's files in a folder. */
void vunwind_names_sweep(const char *path);

/* names-exit.c */

/* Has the table released and tidied when the process exits. */
void vunwind_names_enlist(struct vunwind_names *names);
/* Does so at once. Returns false if the process's exit has the table already. */
bool vunwind_names_retire(struct vunwind_names *names);

/* Reads a short file into a string. Returns false if it cannot. */
bool vunwind_read_text(const char *path, char *text, size_t size);

#endif /* VUNWIND_NAMES_H */
