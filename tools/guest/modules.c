// SPDX-License-Identifier: GPL-2.0
/* Loads the modules that tools/vm has put in the initrd, for a kernel package. */
#include <fcntl.h>
#include <glob.h>
#include <linux/module.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "init.h"

void modules_load(void)
{
	glob_t found;

	if (glob("/modules/*", 0, NULL, &found))
		return;

	for (char **path = found.gl_pathv; *path; path++) {
		int flags = strstr(*path, ".ko.") ? MODULE_INIT_COMPRESSED_FILE : 0;
		int fd = open(*path, O_RDONLY);

		if (fd < 0 || syscall(SYS_finit_module, fd, "", flags))
			die(*path);
		close(fd);
	}
	globfree(&found);
}
