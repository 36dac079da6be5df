/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_MAPPED_FILE_H
#define __PERF_MAPPED_FILE_H

#include <linux/types.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "build-id.h"

struct dso;
struct machine;
struct perf_record_mmap2;
union perf_event;

/**
 * struct mapped_file - a file, as a mapping's record describes it
 * @path: its name where the process lives, which here may be another file's
 * @bid: its build id if the record has one; otherwise the size is 0, and the
 *	other fields are valid
 * @maj: the major number of its device
 * @min: the minor number
 * @ino: its inode number
 * @generation: that inode's generation, or 0
 */
struct mapped_file {
	const char	*path;
	struct build_id	bid;
	u32		maj;
	u32		min;
	u64		ino;
	u64		generation;
};

#define FD_PATH_SIZE	32

const char *fd__path(int fd, char path[FD_PATH_SIZE]);
bool fd__build_id(int fd, struct build_id *bid);
bool build_id__same(const struct build_id *a, const struct build_id *b);

bool mapped_file__init(struct mapped_file *file, const struct perf_record_mmap2 *event);
bool mapped_file__is(const struct mapped_file *file, int fd);
int mapped_file__open_here(const struct mapped_file *file);
int mapped_file__open_there(const struct mapped_file *file, const struct perf_record_mmap2 *event);

void mmap2__set_build_id(struct perf_record_mmap2 *event, const struct build_id *bid);

void mapped_file__stand_in(const struct mapped_file *file, const struct stat *st,
			   struct build_id *bid);
bool build_id__is_stand_in(const struct build_id *bid);
void mapped_file__add_alias(const struct mapped_file *file, struct machine *machine,
			    struct build_id *bid);
void mapped_file__keep_alias(struct dso *dso);
union perf_event *mapped_file__resolve_alias(struct machine *machine, union perf_event *event,
					     union perf_event *copy);

#endif /* __PERF_MAPPED_FILE_H */
