// SPDX-License-Identifier: GPL-2.0
/* Libraries whose files change under them. The arguments name builds of plugin.S. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "kinds.h"

#define COPY "/tmp/plugin-copy.so"

static void (*through)(void (*fn)(void));

static void *load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		errx(1, "%s", dlerror());
	through = dlsym(library, "through");
	return library;
}

static void fill(int fd, const char *path)
{
	int from = open(path, O_RDONLY);

	if (fd < 0 || from < 0 || sendfile(fd, from, NULL, 1 << 20) <= 0)
		err(1, "copying %s", path);
}

static void copy(const char *path)
{
	unlink(COPY);
	fill(creat(COPY, 0755), path);
}

static FRAME void loaded(void)
{
	load(kind_args[0]);
	through(probe);
}

static FRAME void opened(void)
{
	if (!dlopen(kind_args[0], RTLD_NOW))
		errx(1, "%s", dlerror());
}

static FRAME void deleted(void)
{
	copy(kind_args[0]);
	load(COPY);
	unlink(COPY);
	through(probe);
}

static FRAME void replaced(void)
{
	copy(kind_args[0]);
	load(COPY);
	copy(kind_args[1]);
	through(probe);
}

/* The code stays, and the tables go. Their pages now raise SIGBUS. */
static FRAME void truncated(void)
{
	copy(kind_args[0]);
	load(COPY);
	if (truncate(COPY, 0x2000))
		err(1, "truncate");
	through(probe);
	_exit(0);
}

static FRAME void from_memfd(void)
{
	int fd = memfd_create("plugin", 0);
	char path[32];

	fill(fd, kind_args[0]);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	load(path);
	close(fd);
	through(probe);
}

static FRAME void same_address(void)
{
	void *first = NULL;

	for (int i = 0; i < 6; i++) {
		void *library = load(kind_args[i % 2]);

		if (first && first != through)
			errx(1, "loaded at another address");
		first = through;
		through(probe);
		dlclose(library);
	}
}

/* The same file, too: only its contents tell the two apart. */
static FRAME void same_file(void)
{
	copy(kind_args[0]);
	for (int i = 0; i < 6; i++) {
		void *library;

		fill(open(COPY, O_WRONLY), kind_args[i % 2]);
		library = load(COPY);
		through(probe);
		dlclose(library);
	}
}

/* No munmap(): the second file is mapped over the first. */
static FRAME void mapped_over(void)
{
	char *base;

	load(kind_args[0]);
	through(probe);
	base = (char *)through - 0x1000;
	if (mmap(base, 0x3000, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
		 open(kind_args[1], O_RDONLY), 0) != base)
		err(1, "mmap");
	through(probe);
	_exit(0);
}

const struct kind kinds[] = {
	KIND(loaded), KIND(deleted), KIND(replaced), KIND(truncated), KIND(from_memfd),
	KIND(same_address), KIND(same_file), KIND(mapped_over), KIND(opened), {}
};
