// SPDX-License-Identifier: GPL-2.0
/* A file system of one file, in memory; see fuse.h. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "fuse.h"

#define FILE_NODE 2

static struct fuse_file *file;
static bool is_direct;

static void reply(int fd, const struct fuse_in_header *in, int error, void *body, size_t size)
{
	struct fuse_out_header out = { sizeof(out) + size, error, in->unique };
	struct iovec iov[] = { { &out, sizeof(out) }, { body, size } };

	CHECK(writev(fd, iov, 2) == out.len);
}

static void serve_read(int fd, const struct fuse_in_header *in)
{
	const struct fuse_read_in *read = (const void *)(in + 1);

	CHECK(read->offset + read->size <= FUSE_FILE_SIZE);
	if (load(file->stalled))
		increment(file->reads);
	while (load(file->stalled))
		sleep_ms(5);
	reply(fd, in, 0, file->data + read->offset, read->size);
}

static void serve_write(int fd, const struct fuse_in_header *in)
{
	const struct fuse_write_in *write = (const void *)(in + 1);
	struct fuse_write_out written = { write->size };

	CHECK(write->offset + write->size <= FUSE_FILE_SIZE);
	memcpy(file->data + write->offset, write + 1, write->size);
	reply(fd, in, 0, &written, sizeof(written));
}

/* Every name is the one file. */
static void serve(void *arg)
{
	struct fuse_init_out init = { FUSE_KERNEL_VERSION, 31, .max_write = PAGE };
	struct fuse_entry_out entry = {
		.nodeid = FILE_NODE, .entry_valid = 3600, .attr_valid = 3600,
		.attr = {
			.ino = FILE_NODE, .size = FUSE_FILE_SIZE, .mode = S_IFREG | 0755,
			.nlink = 1,
		},
	};
	struct fuse_attr_out attr = { .attr_valid = 3600, .attr = entry.attr };
	struct fuse_open_out opened = { .open_flags = is_direct ? FOPEN_DIRECT_IO : 0 };
	static __u64 request[FUSE_MIN_READ_BUFFER];
	struct fuse_in_header *in = (void *)request;
	int fd = (long)arg;

	opened.open_flags |= FOPEN_NOFLUSH;
	while (read(fd, request, sizeof(request)) > 0) {
		if (in->opcode == FUSE_INIT)
			reply(fd, in, 0, &init, sizeof(init));
		else if (in->opcode == FUSE_LOOKUP)
			reply(fd, in, 0, &entry, sizeof(entry));
		else if (in->opcode == FUSE_GETATTR)
			reply(fd, in, 0, &attr, sizeof(attr));
		else if (in->opcode == FUSE_OPEN)
			reply(fd, in, 0, &opened, sizeof(opened));
		else if (in->opcode == FUSE_READ)
			serve_read(fd, in);
		else if (in->opcode == FUSE_WRITE)
			serve_write(fd, in);
		else if (in->opcode == FUSE_FLUSH || in->opcode == FUSE_FSYNC)
			reply(fd, in, 0, NULL, 0);
		else if (in->opcode != FUSE_FORGET && in->opcode != FUSE_INTERRUPT)
			reply(fd, in, -EOPNOTSUPP, NULL, 0);
	}
}

struct fuse_file *fuse_start(bool direct)
{
	long fd = open("/dev/fuse", O_RDWR);
	char options[96];

	file = map_shared(sizeof(*file));
	is_direct = direct;
	CHECK(fd >= 0 && file);
	enter_scratch();
	snprintf(options, sizeof(options), "fd=%ld,rootmode=40000,user_id=0,group_id=0", fd);
	CHECK(!mkdir("fuse", 0700) && !mount("stalled", "fuse", "fuse", 0, options));
	file->server = spawn(serve, (void *)fd);
	close(fd);
	return file;
}

void fuse_stop(struct fuse_file *f)
{
	kill(f->server, SIGKILL);
	CHECK(reap(f->server) == SIGKILL);
}
