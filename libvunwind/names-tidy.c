// SPDX-License-Identifier: MIT
/*
 * What becomes of a table's file once no process has it. Not for callbacks.
 *
 * A file without names is removed: no sample can point into it. Nothing says
 * whether a recording of the others is still to be read, so they stay, but lose
 * their unused room. A smaller copy takes the file's name in one step, with the
 * same build id and addresses, so a reader sees one whole file or the other.
 *
 * Anyone may have put anything in the folder. Any failure leaves a file as it is.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "names.h"

#define LEAST_SAVING		(16 * NAMES_PAGE)
/* A crowded folder must not slow every program's start. */
#define MAX_SWEPT_ENTRIES	4096

static bool inside(const Elf64_Shdr *section, uint64_t size)
{
	return section->sh_offset <= size && section->sh_size <= size - section->sh_offset;
}

/* How much of .text is in use. A version that is not known gives too much for any file. */
static uint64_t text_used(const struct names_header *header)
{
	if (header->version.version == 1)
		return header->sections[SEC_SYMTAB].sh_size / sizeof(Elf64_Sym) * NAMES_V1_SIZE;
	if (header->version.version == NAMES_FORMAT_VERSION)
		return header->text_end - NAMES_TEXT;
	return UINT64_MAX;
}

static bool read_header(int fd, struct names_header *header, struct stat *st)
{
	return !fstat(fd, st) && S_ISREG(st->st_mode) && st->st_uid == geteuid() &&
	       pread(fd, header, sizeof(*header), 0) == sizeof(*header) &&
	       !memcmp(header->version.owner, "vunwind", sizeof("vunwind")) &&
	       text_used(header) <= (uint64_t)st->st_size &&
	       inside(&header->sections[SEC_SYMTAB], st->st_size) &&
	       inside(&header->sections[SEC_STRTAB], st->st_size);
}

/* Lays the sections out with no room to spare. Returns the size of the file. */
static uint64_t pack(struct names_header *header)
{
	Elf64_Shdr *symtab = &header->sections[SEC_SYMTAB];
	Elf64_Shdr *strtab = &header->sections[SEC_STRTAB];
	Elf64_Shdr *text = &header->sections[SEC_TEXT];

	text->sh_size = whole_pages(text_used(header));
	symtab->sh_offset = NAMES_TEXT + text->sh_size;
	strtab->sh_offset = symtab->sh_offset + symtab->sh_size;
	header->load.p_filesz = symtab->sh_offset;
	header->load.p_memsz = symtab->sh_offset;
	memset(&header->hold, 0, sizeof(header->hold));
	return strtab->sh_offset + strtab->sh_size;
}

static bool copy_section(int to, const Elf64_Shdr *new, int from, const Elf64_Shdr *old)
{
	char buffer[NAMES_PAGE];

	for (uint64_t done = 0; done < old->sh_size; done += sizeof(buffer)) {
		uint64_t left = old->sh_size - done;
		ssize_t len = left < sizeof(buffer) ? left : sizeof(buffer);

		if (pread(from, buffer, len, old->sh_offset + done) != len ||
		    pwrite(to, buffer, len, new->sh_offset + done) != len)
			return false;
	}
	return true;
}

static void shrink(int folder, const char *name, int from, const struct names_header *old,
		   const struct stat *st)
{
	struct names_header new = *old;
	uint64_t size = pack(&new);
	char draft[PATH_MAX];
	struct rlimit limit;
	bool whole;
	int to;

	/* Going over the limit would raise SIGXFSZ. */
	if (size + LEAST_SAVING > (uint64_t)st->st_size || getrlimit(RLIMIT_FSIZE, &limit) ||
	    limit.rlim_cur < size || strlen(name) + sizeof("~") > sizeof(draft))
		return;
	memcpy(stpcpy(draft, name), "~", sizeof("~"));
	to = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (to < 0)
		return;

	whole = !fchmod(to, st->st_mode & 0666) &&
		pwrite(to, &new, sizeof(new), 0) == sizeof(new) &&
		copy_section(to, &new.sections[SEC_SYMTAB], from, &old->sections[SEC_SYMTAB]) &&
		copy_section(to, &new.sections[SEC_STRTAB], from, &old->sections[SEC_STRTAB]);
	if (close(to) || !whole || renameat(folder, draft, folder, name))
		unlinkat(folder, draft, 0);
}

void vunwind_names_tidy(int folder, const char *name)
{
	int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct names_header header;
	struct stat st;

	if (fd < 0)
		return;
	/* The sizes in the header are final only after the release. */
	if (read_header(fd, &header, &st) && vunwind_names_released(fd, &header) &&
	    read_header(fd, &header, &st)) {
		if (header.sections[SEC_SYMTAB].sh_size <= sizeof(Elf64_Sym))
			unlinkat(folder, name, 0);
		else
			shrink(folder, name, fd, &header, &st);
	}
	close(fd);
}

static bool named_as_table(const char *name)
{
	const char *suffix = strrchr(name, '.');

	return !strncmp(name, NAMES_PREFIX, strlen(NAMES_PREFIX)) && suffix &&
	       !strcmp(suffix, NAMES_SUFFIX);
}

void vunwind_names_sweep(const char *path)
{
	DIR *folder = opendir(path);
	struct dirent *entry;

	if (!folder)
		return;
	for (int i = 0; i < MAX_SWEPT_ENTRIES && (entry = readdir(folder)); i++) {
		if (named_as_table(entry->d_name))
			vunwind_names_tidy(dirfd(folder), entry->d_name);
	}
	closedir(folder);
}
