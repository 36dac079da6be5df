/* SPDX-License-Identifier: GPL-2.0 */
/* A file whose server can be made to stop answering reads. */
#ifndef SELFTESTS_UNWIND_UPCALL_FUSE_H
#define SELFTESTS_UNWIND_UPCALL_FUSE_H

#include "helpers.h"

#define FUSE_FILE	"fuse/file"
#define FUSE_FILE_SIZE	(256 * PAGE)

/* Shared with children. */
struct fuse_file {
	pid_t server;
	bool stalled;		/* reads wait until this is false */
	int reads;		/* that have had to wait */
	char data[FUSE_FILE_SIZE];
};

/* Mounts FUSE_FILE in a scratch folder. With @direct it has no page cache. */
struct fuse_file *fuse_start(bool direct);
/* Ends the server, and with it every read that waits. */
void fuse_stop(struct fuse_file *f);

#endif
