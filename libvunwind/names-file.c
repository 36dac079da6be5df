// SPDX-License-Identifier: MIT
/*
 * Creating and mapping a table of names. Not for callbacks.
 *
 * No descriptor stays open. A callback cannot make a file grow, so the file has
 * its full size, as a hole, until the last process is done with it.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "names.h"

#define DEFAULT_NAMES		32768
#define MAX_NAMES		(1U << 24)
#define MAX_RUNTIME_LEN		32

/**
 * struct request - a file that is to be made
 * @runtime: goes into its name
 * @pid: likewise
 * @flags: VUNWIND_NAMES_*
 * @lent: it is for another process
 */
struct request {
	const char *runtime;
	pid_t pid;
	uint32_t flags;
	bool lent;
};

static bool runtime_valid(const char *runtime)
{
	size_t len = strspn(runtime, "abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");

	return len && len <= MAX_RUNTIME_LEN && !runtime[len];
}

/* Returns 0 if the variable is not a number that a table can have. */
static uint32_t default_max_names(void)
{
	const char *text = secure_getenv("VUNWIND_MAX_NAMES");
	unsigned long count = 0;

	if (!text || !*text)
		return DEFAULT_NAMES;
	for (; *text >= '0' && *text <= '9' && count <= MAX_NAMES; text++)
		count = count * 10 + (*text - '0');
	return *text || count > MAX_NAMES ? 0 : count;
}

static int fill_file(struct vunwind_names *names, int fd, const struct request *request)
{
	struct names_header header = {};
	struct rlimit limit;
	ssize_t written;
	int err;

	/* Going over the limit would raise SIGXFSZ. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < names->size)
		return -EFBIG;
	err = vunwind_names_format(names, &header);
	if (err)
		return err;
	if (request->lent)
		vunwind_names_hold_file(fd, &header);
	else
		vunwind_names_hold(names, &header);
	written = write(fd, &header, sizeof(header));
	if (written != sizeof(header))
		return written < 0 ? -errno : -ENOSPC;
	if (request->flags & VUNWIND_NAMES_RESERVE)
		return -posix_fallocate(fd, 0, (off_t)names->size);
	return ftruncate(fd, (off_t)names->size) ? -errno : 0;
}

static int map_file(struct vunwind_names *names, int fd)
{
	void *file, *text;
	int err;

	file = mmap(NULL, names->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (file == MAP_FAILED)
		return -errno;
	text = mmap(NULL, names->symtab - NAMES_TEXT, PROT_READ | PROT_EXEC, MAP_PRIVATE,
		    fd, NAMES_TEXT);
	if (text == MAP_FAILED) {
		err = -errno;
		munmap(file, names->size);
		return err;
	}
	/* Or the first name would read megabytes of hole into the page cache. */
	madvise(file, names->size, MADV_RANDOM);
	names->header = file;
	names->text = text;
	return 0;
}

static void unmap_file(struct vunwind_names *names)
{
	munmap(names->text, names->symtab - NAMES_TEXT);
	munmap(names->header, names->size);
}

/* Returns the descriptor of the file, which is mapped, or a negative errno. */
static int create_in(struct vunwind_names *names, const char *folder,
		     const struct request *request)
{
	int len, fd, err;

	len = snprintf(names->path, sizeof(names->path),
		       "%s/" NAMES_PREFIX "%s-%d-XXXXXX" NAMES_SUFFIX,
		       folder, request->runtime, (int)request->pid);
	if (len < 0 || len >= (int)sizeof(names->path))
		return -ENAMETOOLONG;
	vunwind_names_sweep(folder);
	fd = mkostemps(names->path, strlen(NAMES_SUFFIX), O_CLOEXEC);
	if (fd < 0)
		return -errno;

	err = fill_file(names, fd, request);
	if (!err)
		err = map_file(names, fd);
	if (!err)
		return fd;
	unlink(names->path);
	vunwind_names_release(names);
	close(fd);
	return err;
}

/*
 * $TMPDIR is not among the defaults: it is often a folder that a build or a
 * test removes when it is done, and perf is not done by then.
 */
static int create(struct vunwind_names *names, const struct request *request)
{
	const char *folder = secure_getenv("VUNWIND_DIR");
	int err, fd;

	if (folder && *folder)
		return create_in(names, folder, request);

	err = create_in(names, "/tmp", request);
	fd = err < 0 ? create_in(names, "/var/tmp", request) : err;
	if (fd < 0)
		fd = create_in(names, "/dev/shm", request);
	return fd < 0 ? err : fd;
}

int vunwind_names_create(struct vunwind_names *names, const char *runtime, pid_t pid)
{
	struct request request = { .runtime = runtime, .pid = pid, .lent = true };
	uint32_t max_names = default_max_names();
	int fd;

	if (!runtime_valid(runtime) || !max_names)
		return -EINVAL;
	vunwind_names_lay_out(names, max_names);
	fd = create(names, &request);
	if (fd < 0)
		return fd;
	/* Mapping it has shown that its mount allows that. */
	unmap_file(names);
	names->header = NULL;
	names->text = NULL;
	return fd;
}

static int open_table(struct vunwind_names *names, const char *runtime, uint32_t flags)
{
	struct request request = { .runtime = runtime, .pid = getpid(), .flags = flags };
	void *index;
	int fd;

	index = mmap(NULL, vunwind_names_index_size(names), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (index == MAP_FAILED)
		return -errno;
	vunwind_names_set_index(names, index);

	fd = create(names, &request);
	if (fd < 0) {
		munmap(index, vunwind_names_index_size(names));
		return fd;
	}
	close(fd);
	vunwind_names_enlist(names);
	return 0;
}

int vunwind_names_open(struct vunwind_names **result, const char *runtime,
		       uint32_t max_names, uint32_t flags)
{
	struct vunwind_names *names;
	int saved = errno;
	int err;

	*result = NULL;
	if (!max_names)
		max_names = default_max_names();
	if (!runtime || !runtime_valid(runtime) || !max_names || max_names > MAX_NAMES ||
	    flags & ~VUNWIND_NAMES_RESERVE)
		return -EINVAL;
	err = vunwind_probe();
	if (err)
		return err;

	names = calloc(1, sizeof(*names));
	if (names)
		vunwind_names_lay_out(names, max_names);
	err = names ? open_table(names, runtime, flags) : -ENOMEM;
	if (err)
		free(names);
	else
		*result = names;
	errno = saved;
	return err;
}

void vunwind_names_close(struct vunwind_names *names)
{
	int saved = errno;

	if (!names || !vunwind_names_retire(names))
		return;
	unmap_file(names);
	munmap(names->memo, vunwind_names_index_size(names));
	free(names);
	errno = saved;
}

const char *vunwind_names_path(const struct vunwind_names *names)
{
	return names->path;
}
