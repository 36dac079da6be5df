// SPDX-License-Identifier: GPL-2.0
/* served PROGRAM [ARGUMENT...]: becomes a copy of it that a child serves through FUSE. */
#include <fcntl.h>
#include <unistd.h>

#include "fuse.h"

int main(int argc, char **argv)
{
	int program = open(argv[1], O_RDONLY | O_CLOEXEC);
	struct fuse_file *file = fuse_start(false);

	CHECK(read(program, file->data, sizeof(file->data)) > 0);
	execv(FUSE_FILE, argv + 1);
	return 1;
}
