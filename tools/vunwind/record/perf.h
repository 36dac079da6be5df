/* SPDX-License-Identifier: GPL-2.0 */
/* Drives perf record, which writes perf.data and its log into a folder. */
#ifndef VUNWIND_PERF_H
#define VUNWIND_PERF_H

#include "commands/options.h"
#include "record/child.h"

#define PERF_DATA	"perf.data"

/* A cgroup's path as the user gave it, without the place where cgroups are mounted. */
const char *cgroup_from_root(const char *path);

/* Returns once samples are being taken. @command is recorded if no option says what is. */
void perf_start(struct child *perf, const struct options *options, pid_t command,
		const char *folder);

/* Returns once the recording is complete. False if perf failed. */
bool perf_stop(struct child *perf, const char *folder);

#endif /* VUNWIND_PERF_H */
