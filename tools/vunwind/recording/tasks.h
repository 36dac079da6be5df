/* SPDX-License-Identifier: GPL-2.0 */
/* The threads, processes and mappings that a recording tells of, as its records go by. */
#ifndef VUNWIND_TASKS_H
#define VUNWIND_TASKS_H

#include "recording/recording.h"
#include "symbols/space.h"

/* One program image: exec starts another. */
struct process {
	u32 holders;
	u32 pid;
	GQuark name;
	struct space *space;
	/* For merged.c: from when it has the markers mapped, or 0. */
	u64 marked_since;
	GHashTable *table;
};

struct task {
	u32 tid;
	GQuark name;
	struct process *process;
	bool exited;
	/* It was there when recording began, and has given no sign of life. */
	bool silent;

	/* For samples.c: the last deferred record, and the sample that it went to sleep with. */
	struct record *answer;
	struct sample *wait;
	/* While it runs: the time that its samples account for, or 0. */
	u64 counted_until;
};

struct tasks {
	const struct header *header;
	GHashTable *by_tid;
	GHashTable *processes;
	/* A thread can be sampled a little after its exit record. */
	GQueue exited;
	struct object *kernel;
};

void tasks_init(struct tasks *tasks, const struct header *header);
void tasks_free(struct tasks *tasks);

/* Makes one if there is none. */
struct task *task_of(struct tasks *tasks, u32 pid, u32 tid);

/*
 * Takes a record of a fork, an exit, a name or a mapping, and ignores others.
 * A mapping gains the build id that the header has for its inode. False if the
 * record is damaged.
 */
bool tasks_update(struct tasks *tasks, struct record *record);

struct process *process_get(struct process *process);
void process_put(struct process *process);

#endif /* VUNWIND_TASKS_H */
