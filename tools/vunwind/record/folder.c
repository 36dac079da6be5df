// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/folder.h"
#include "record/perf.h"

static char *made;
static bool kept;

static void clean_up(void)
{
	g_autoptr(GDir) dir = g_dir_open(made, 0, NULL);
	const char *name;

	if (kept) {
		warnx("the recording is kept: try 'vunwind export %s/" PERF_DATA "'", made);
		return;
	}
	while (dir && (name = g_dir_read_name(dir))) {
		g_autofree char *path = g_build_filename(made, name, NULL);

		unlink(path);
	}
	rmdir(made);
}

const char *folder_make(const char *parent)
{
	made = g_build_filename(parent, "vunwind-record-XXXXXX", NULL);
	if (!mkdtemp(made))
		fail_errno("cannot make a folder in %s", parent);
	atexit(clean_up);
	return made;
}

void folder_keep(bool keep)
{
	kept = keep;
}

void folder_save_maps(const char *folder, time_t time)
{
	glob_t found;

	if (glob("/tmp/perf-*.map", 0, NULL, &found))
		return;
	for (char **path = found.gl_pathv; *path; path++) {
		g_autofree char *copy = g_build_filename(folder, last_part(*path), NULL);
		g_autofree char *text = NULL;
		struct stat st;
		size_t size;

		if (!stat(*path, &st) && S_ISREG(st.st_mode) && st.st_mtime >= time &&
		    g_file_get_contents(*path, &text, &size, NULL))
			g_file_set_contents_full(copy, text, size, G_FILE_SET_CONTENTS_NONE, 0600,
						 NULL);
	}
	globfree(&found);
}
