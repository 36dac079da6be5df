// SPDX-License-Identifier: MIT
/*
 * Knowing whether any process can still add to a table. Not for callbacks.
 *
 * The table's creator takes a read lock on one byte, chosen by the build id,
 * and maps the locked file. The lock belongs to the open file, which the mapping
 * keeps: it needs no descriptor, fork shares it, and it goes with the last
 * process, however that ends. Nobody ever takes it again.
 *
 * The byte is in /dev/zero, not in the table's own file, because a mapping does
 * not keep a file of overlayfs open, and that is what /tmp is in a container.
 * Another container or machine has another /dev/zero, so the header says which.
 *
 * For an attachment the kernel itself keeps the table's file open, wherever that
 * is. So there the byte is in that file.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "names.h"

/* Returns a descriptor of the file to lock and describes it in @hold, or -1. */
static int open_locks(struct names_hold *hold)
{
	char boot_id[sizeof(hold->boot_id) + 1] = "";
	struct stat st;
	int fd;

	if (!vunwind_read_text("/proc/sys/kernel/random/boot_id", boot_id, sizeof(boot_id)))
		return -1;
	fd = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	if (fstat(fd, &st)) {
		close(fd);
		return -1;
	}
	*hold = (struct names_hold) { .dev = st.st_dev, .ino = st.st_ino };
	memcpy(hold->boot_id, boot_id, sizeof(hold->boot_id));
	return fd;
}

static struct flock lock_of(const struct names_header *header, short type)
{
	uint64_t id;

	memcpy(&id, header->build_id.id, sizeof(id));
	return (struct flock) { .l_type = type, .l_start = id >> 2, .l_len = 1 };
}

/* Returns F_RDLCK or F_UNLCK, or -1 if this process cannot tell. */
static int ask(const struct names_header *header)
{
	struct flock lock = lock_of(header, F_WRLCK);
	struct names_hold here;
	int fd = header->hold.boot_id[0] ? open_locks(&here) : -1;
	bool known;

	if (fd < 0)
		return -1;
	known = !memcmp(&here, &header->hold, sizeof(here)) && !fcntl(fd, F_OFD_GETLK, &lock);
	close(fd);
	return known ? lock.l_type : -1;
}

void vunwind_names_hold(struct vunwind_names *names, struct names_header *header)
{
	struct flock lock = lock_of(header, F_RDLCK);
	int fd = open_locks(&header->hold);
	void *page = MAP_FAILED;

	if (fd < 0)
		return;
	if (!fcntl(fd, F_OFD_SETLK, &lock))
		page = mmap(NULL, NAMES_PAGE, PROT_NONE, MAP_PRIVATE, fd, 0);
	close(fd);
	if (page != MAP_FAILED)
		names->hold = page;

	/* Without a lock that outlived its descriptor, the file must stay for good. */
	if (ask(header) != F_RDLCK) {
		memset(&header->hold, 0, sizeof(header->hold));
		vunwind_names_release(names);
	}
}

void vunwind_names_release(struct vunwind_names *names)
{
	if (names->hold)
		munmap(names->hold, NAMES_PAGE);
	names->hold = NULL;
}

void vunwind_names_hold_file(int fd, struct names_header *header)
{
	struct flock lock = lock_of(header, F_RDLCK);

	header->hold.in_file = !fcntl(fd, F_OFD_SETLK, &lock);
}

bool vunwind_names_released(int fd, const struct names_header *header)
{
	/* All of it, since the process can rewrite the build id. */
	struct flock lock = { .l_type = F_WRLCK };

	if (header->hold.in_file)
		return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type == F_UNLCK;
	return ask(header) == F_UNLCK;
}
