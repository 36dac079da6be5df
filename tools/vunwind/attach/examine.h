/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the managed runtimes of a process from outside. Nothing of it runs, stops or wakes. */
#ifndef VUNWIND_EXAMINE_H
#define VUNWIND_EXAMINE_H

#include <vunwind.h>

#include "base/base.h"

enum finding_state {
	/* It can be attached to, and perhaps is. */
	FOUND_READY,
	/* It may be any of the others in a moment. */
	FOUND_STARTING,
	FOUND_REFUSED,
	/* It has its adapter from the preload, or from an agent. */
	FOUND_ADAPTED,
};

/* One copy of one runtime. */
struct finding {
	const struct adapter *adapter;
	enum finding_state state;
	u64 key;
	/* The adapter's structure, and in it the version, which may be empty. */
	struct settings *settings;
	/* Why it was refused. */
	char cause[512];
};

struct findings {
	u32 nr;
	struct finding list[UNWIND_UPCALL_MAX_RUNTIMES];
};

struct examination {
	u32 pid;
	/* A thread that has the address space. */
	u32 tid;
	/* Its /proc/PID/mem, which reads nothing once it has called exec. */
	int memory;
	/* Of struct map_line. */
	GArray *maps;
	struct findings *found;
};

#define for_each_finding(each, examination) \
	for (const struct finding *each = (examination)->found->list; \
	     each < (examination)->found->list + (examination)->found->nr; each++)

/* Returns NULL, or why it cannot be done, with errno set. End it either way. */
const char *examine(struct examination *examination, u32 pid);
void examination_end(struct examination *examination);

/* For people, as "CPython 3.13.1". */
const char *finding_title(const struct finding *finding);
/* What its frames are called, as "python". */
const char *finding_frames(const struct finding *finding);

/* Whether a process with these maps was started by "vunwind run". */
bool has_preload(const GArray *maps);

#endif /* VUNWIND_EXAMINE_H */
