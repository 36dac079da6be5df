// SPDX-License-Identifier: MIT
/* Reading a file of /proc without allocating, since the process may be exiting. */
#include <fcntl.h>
#include <unistd.h>

#include "names.h"

bool vunwind_read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t len;

	if (fd < 0)
		return false;
	len = read(fd, text, size - 1);
	close(fd);
	if (len <= 0)
		return false;
	text[len] = '\0';
	return true;
}
