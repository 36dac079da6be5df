/* SPDX-License-Identifier: MIT */
/*
 * A table of names is an ELF file that is valid at every instant:
 *
 *	struct names_header | .text | .symtab | .strtab
 *
 * .text is a hole. The process maps it executable, which is how perf learns of
 * the file, and never runs it: a symbol has NAMES_BARE_SIZE bytes of it, and one
 * more for each line. The sizes in the section headers of .symtab and .strtab are
 * the allocators, so a reader sees only what is in use.
 */
#ifndef VUNWIND_NAMES_H
#define VUNWIND_NAMES_H

#include <elf.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "internal.h"

#define NAMES_FORMAT_VERSION	2
#define NAMES_NOTE_VERSION	1	/* the type of the note that holds it */
#define NAMES_PAGE		4096UL
#define NAMES_TEXT		NAMES_PAGE
#define NAMES_BARE_SIZE		2UL	/* of a symbol without lines */
#define NAMES_V1_SIZE		4UL	/* of every symbol in version 1 */
#define NAMES_AVERAGE_NAME	96	/* what .strtab keeps for each name */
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
 * @in_file: 1 if the lock is on the table's own file, and then the rest is zero
 *
 * All zero if there is nowhere to ask. It is in no section: readers ignore it.
 */
struct names_hold {
	uint64_t dev;
	uint64_t ino;
	char boot_id[36];
	uint32_t in_file;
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
	uint64_t text_end;	/* the allocator of .text; 0 in version 1 */
};

/**
 * struct names_entry - what the index knows of a symbol
 * @hash: of its name and file before escaping, and of its span
 * @offset: where it starts in .text
 * @nr_lines: how many lines it has room for
 */
struct names_entry {
	uint64_t hash;
	uint32_t offset;
	uint32_t nr_lines;
};

/**
 * struct vunwind_names - a process's view of a table
 * @memo: the adapters' cache of frames
 * @header: the whole file, shared and writable
 * @text: its .text, executable
 * @hold: the mapping that keeps the table from being tidied, or NULL
 * @entries: one for each symbol
 * @buckets: an open-addressed index of symbol numbers, 0 for none. It follows
 *	@memo and @entries in one anonymous mapping, the index, which fork shares
 *	as it does the file.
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
	struct memo *memo;
	struct names_header *header;
	void *text;
	void *hold;
	struct names_entry *entries;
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

/* Adds a symbol and its entry. Returns its number, or 0 if the table is full or sealed. */
uint32_t vunwind_names_append(struct vunwind_names *names,
			      const struct vunwind_function *function, uint64_t hash);

/* names-layout.c */

/* Sets the counts, offsets and size of a table for @max_names. */
void vunwind_names_lay_out(struct vunwind_names *names, size_t max_names);
size_t vunwind_names_index_size(const struct vunwind_names *names);
/* Points into @index, which is zeroed memory of that size, without touching it. */
void vunwind_names_set_index(struct vunwind_names *names, void *index);

/* names-file.c */

/*
 * Makes the file of a table for process @pid, and maps nothing. Sets the layout
 * and path in @names, which is zeroed. Returns a negative errno, or a descriptor
 * whose open file holds the table.
 */
int vunwind_names_create(struct vunwind_names *names, const char *runtime, pid_t pid);

/* names-hold.c */

/* Holds the table if it can, for this process and its forks, and says so in @header. */
void vunwind_names_hold(struct vunwind_names *names, struct names_header *header);
void vunwind_names_release(struct vunwind_names *names);
/* The same for as long as the open file @fd lasts, which is the table's own. */
void vunwind_names_hold_file(int fd, struct names_header *header);
/* Whether it is certain that no process can add to the table in @fd any more. */
bool vunwind_names_released(int fd, const struct names_header *header);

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
