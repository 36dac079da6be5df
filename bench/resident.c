// SPDX-License-Identifier: GPL-2.0
/* For LD_PRELOAD: at exit, says how much of the process's area has memory. */
#include <linux/unwind_upcall.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

__attribute__((destructor)) static void report(void)
{
	struct unwind_upcall_info info = { .size = sizeof(info) };
	const char *path = getenv("RESIDENT_FILE");
	FILE *file;

	if (!path || prctl(PR_UNWIND_UPCALL, UNWIND_UPCALL_QUERY, &info, 0, 0))
		return;

	file = fopen(path, "w");
	if (file) {
		fprintf(file, "%llu\n", info.area_resident);
		fclose(file);
	}
}
