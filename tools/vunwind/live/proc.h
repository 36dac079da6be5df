/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says of a process that is running. Nothing here disturbs it. */
#ifndef VUNWIND_PROC_H
#define VUNWIND_PROC_H

#include "base/base.h"

/* The text of /proc/@tid/@name, or NULL. */
char *proc_read(u32 tid, const char *name);

/* The last number on a line of its status, such as "Tgid". Or 0. */
u32 proc_status(u32 tid, const char *key);

/* An array of u32, in the order of their birth. It is empty if there is no such process. */
GArray *proc_threads(u32 pid);

/* A thread of it that has an address space, or else @pid. The first may have ended. */
u32 proc_living_thread(u32 pid);

/* The processes that a command line names, each once, as an array of u32. Or it exits. */
GArray *proc_parse_pids(char **words);

/* Whether @path can be opened and read, or fails to, within two seconds. */
bool answers_in_time(const char *path);

#endif /* VUNWIND_PROC_H */
