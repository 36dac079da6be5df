// SPDX-License-Identifier: GPL-2.0
/*
 * Which file a mapping is of. Its path does not say: the process may have
 * another root, and the file may have been replaced.
 *
 * The record has the build id, if the kernel could read one, and otherwise the
 * inode. Readers know nothing of inodes, and would trust the path. For them the
 * header's table of build ids can have an alias, "PATH [inode NUMBERS]", which
 * gives such a mapping an id after all. If the file has none, a stand-in is
 * made up, and only the copy in the build id cache answers to it.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "dso.h"
#include "dsos.h"
#include "event.h"
#include "machine.h"
#include "mapped-file.h"
#include "symbol.h"

#define ALIAS_SIZE	(PATH_MAX + 80)
#define ALIAS_TAG	" [inode "
#define STAND_IN_TAG	"kept"

struct stand_in {
	char	tag[4];
	u32	dev;
	u32	ino;
	u64	changed;
} __packed;

const char *fd__path(int fd, char path[FD_PATH_SIZE])
{
	scnprintf(path, FD_PATH_SIZE, "/proc/self/fd/%d", fd);
	return path;
}

bool fd__build_id(int fd, struct build_id *bid)
{
	char path[FD_PATH_SIZE];

	memset(bid, 0, sizeof(*bid));
	return filename__read_build_id(fd__path(fd, path), bid) > 0;
}

bool build_id__same(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && !memcmp(a->data, b->data, a->size);
}

/* False unless @event maps a file's code, as a loader does. @file points into it. */
bool mapped_file__init(struct mapped_file *file, const struct perf_record_mmap2 *event)
{
	if (!(event->prot & PROT_EXEC) || (event->flags & MAP_SHARED) ||
	    event->filename[0] != '/' || event->filename[1] == '/')
		return false;

	*file = (struct mapped_file){ .path = event->filename };
	if (event->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		build_id__init(&file->bid, event->build_id,
			       min_t(size_t, event->build_id_size, BUILD_ID_SIZE));
		return file->bid.size;
	}
	file->maj = event->maj;
	file->min = event->min;
	file->ino = event->ino;
	file->generation = event->ino_generation;
	return file->ino;
}

/* On btrfs and overlayfs, stat() gives other numbers than a mapping has. */
static bool maps_as(const struct mapped_file *file, int fd)
{
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	bool same = false;
	char *line = NULL;
	size_t size = 0;
	FILE *maps;

	if (page == MAP_FAILED)
		return false;

	maps = fopen("/proc/self/maps", "re");
	while (maps && getline(&line, &size, maps) > 0) {
		unsigned int maj, min;
		u64 ino;

		if (strtoul(line, NULL, 16) != (unsigned long)page)
			continue;
		same = sscanf(line, "%*s %*s %*s %x:%x %" SCNu64, &maj, &min, &ino) == 3 &&
		       maj == file->maj && min == file->min && ino == file->ino;
		break;
	}
	if (maps)
		fclose(maps);
	free(line);
	munmap(page, 1);
	return same;
}

bool mapped_file__is(const struct mapped_file *file, int fd)
{
	struct build_id bid;
	struct stat st;

	if (file->bid.size)
		return fd__build_id(fd, &bid) && build_id__same(&bid, &file->bid);
	if (!fstat(fd, &st) && st.st_dev == makedev(file->maj, file->min) && st.st_ino == file->ino)
		return true;
	return maps_as(file, fd);
}

/* The process chooses what is at @path, and opening a device or a FIFO has effects. */
static int open_if_same(const struct mapped_file *file, const char *path)
{
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	char again[FD_PATH_SIZE];
	struct stat st;

	if (handle < 0)
		return -1;
	if (!fstat(handle, &st) && S_ISREG(st.st_mode))
		fd = open(fd__path(handle, again), O_RDONLY | O_CLOEXEC);
	close(handle);

	if (fd < 0 || mapped_file__is(file, fd))
		return fd;
	close(fd);
	return -1;
}

/* Opens @file if its path leads perf to it too. Otherwise returns -1. */
int mapped_file__open_here(const struct mapped_file *file)
{
	return open_if_same(file, file->path);
}

/* Opens @file through the process that mapped it, or returns -1. */
int mapped_file__open_there(const struct mapped_file *file, const struct perf_record_mmap2 *event)
{
	char path[PATH_MAX + 32];
	int fd;

	scnprintf(path, sizeof(path), "/proc/%u/root%s", event->pid, file->path);
	fd = open_if_same(file, path);
	if (fd >= 0)
		return fd;

	/* These two work for a file without a name. The first takes privilege. */
	scnprintf(path, sizeof(path), "/proc/%u/map_files/%" PRI_lx64 "-%" PRI_lx64,
		  event->pid, event->start, event->start + event->len);
	fd = open_if_same(file, path);
	if (fd >= 0)
		return fd;

	scnprintf(path, sizeof(path), "/proc/%u/exe", event->pid);
	return open_if_same(file, path);
}

void mmap2__set_build_id(struct perf_record_mmap2 *event, const struct build_id *bid)
{
	event->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	event->build_id_size = bid->size;
	event->__reserved_1 = 0;
	event->__reserved_2 = 0;
	memset(event->build_id, 0, sizeof(event->build_id));
	memcpy(event->build_id, bid->data, bid->size);
}

/* @st is NULL if the file was never opened. No copy then has the id. */
void mapped_file__stand_in(const struct mapped_file *file, const struct stat *st,
			   struct build_id *bid)
{
	struct stand_in id = {
		.dev = file->maj << 20 | file->min,
		.ino = file->ino,
		.changed = st ? st->st_ctim.tv_sec * NSEC_PER_SEC + st->st_ctim.tv_nsec : 0,
	};

	memcpy(id.tag, STAND_IN_TAG, sizeof(id.tag));
	build_id__init(bid, (const u8 *)&id, sizeof(id));
}

bool build_id__is_stand_in(const struct build_id *bid)
{
	return bid->size == sizeof(struct stand_in) &&
	       !memcmp(bid->data, STAND_IN_TAG, strlen(STAND_IN_TAG));
}

static const char *alias_of(const struct mapped_file *file, char alias[ALIAS_SIZE])
{
	scnprintf(alias, ALIAS_SIZE, "%s" ALIAS_TAG "%u:%u:%" PRIu64 ":%" PRIu64 "]",
		  file->path, file->maj, file->min, file->ino, file->generation);
	return alias;
}

/* For the header that is about to be written. */
void mapped_file__add_alias(const struct mapped_file *file, struct machine *machine,
			    struct build_id *bid)
{
	char alias[ALIAS_SIZE];
	struct dso *dso = machine__findnew_dso(machine, alias_of(file, alias));

	if (!dso)
		return;
	dso__set_build_id(dso, bid);
	dso__set_hit(dso);
	dso__put(dso);
}

/* For an entry that was read. perf inject writes the table anew, with only the hits. */
void mapped_file__keep_alias(struct dso *dso)
{
	if (strstr(dso__long_name(dso), ALIAS_TAG))
		dso__set_hit(dso);
}

/* Returns @event, an MMAP2, or @copy filled in with the build id of its alias. */
union perf_event *mapped_file__resolve_alias(struct machine *machine, union perf_event *event,
					     union perf_event *copy)
{
	struct mapped_file file;
	char alias[ALIAS_SIZE];
	struct dso *dso;

	if (event->header.size > sizeof(*copy) || !mapped_file__init(&file, &event->mmap2) ||
	    file.bid.size)
		return event;

	dso = dsos__find(&machine->dsos, alias_of(&file, alias), /*cmp_short=*/false);
	if (!dso)
		return event;

	memcpy(copy, event, event->header.size);
	mmap2__set_build_id(&copy->mmap2, dso__bid(dso));
	dso__put(dso);
	return copy;
}
