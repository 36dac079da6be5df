/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording's samples, each with its whole stack. One whose user frames or
 * whose end come in a later record is held until then, so samples arrive
 * somewhat out of order. None is dropped.
 */
#ifndef VUNWIND_SAMPLES_H
#define VUNWIND_SAMPLES_H

#include "recording/status.h"
#include "recording/tasks.h"

enum thread_state { STATE_RUNNING, STATE_WAITING, STATE_PREEMPTED };

/* Innermost first. */
struct addresses {
	const u64 *at;
	u32 nr;
};

struct sample {
	struct stamp stamp;
	GQuark thread_name, process_name;
	struct process *process;
	/* As it was then. */
	struct space *space;
	/* Its period or, unless it is running, the nanoseconds until it ran again. */
	u64 weight;
	enum thread_state state;

	struct object *kernel_object;
	struct addresses kernel, user;
	/* @user has no marker at its end: these two say it all. 0 is a plain perf stack. */
	u16 status;
	u8 reason;

	/* NULL if the recording has no record for this sample alone. */
	struct record *record;
	struct fields fields;
};

/* Whether a caller's address lies within its call, and not after it. */
static inline bool has_call_sites(const struct sample *sample)
{
	return sample->reason >= UNWIND_UPCALL_ROOT && sample->reason <= UNWIND_UPCALL_NAMES_FULL;
}

/* Its reason, or what is known beyond that of a stack that reached the root. */
static inline unsigned int outcome_of(const struct sample *sample)
{
	if (sample->reason != UNWIND_UPCALL_ROOT)
		return sample->reason;
	if (sample->status & UNWIND_UPCALL_MISC_GAP)
		return REASON_GAP;
	if (sample->status & UNWIND_UPCALL_MISC_GUESSED)
		return kind_of_guess(sample->status);
	return UNWIND_UPCALL_ROOT;
}

/* Takes the markers off: the kernel's, or those of a merged recording. */
void set_user_frames(struct sample *sample, struct addresses user, u16 misc);

/* A stack that is walked after execve(), say, can be in code that was mapped meanwhile. */
static inline const struct mapping *find_mapping(const struct sample *sample, u64 address)
{
	return space_find(sample->space, address) ?: space_find(sample->process->space, address);
}

struct reader {
	/* The event whose samples are to be timed as waits, or NULL. */
	const struct event *switches;
	void (*sample)(struct reader *reader, const struct sample *sample);
	/* For the records that are neither samples nor stacks. All older than @settled are out. */
	void (*other)(struct reader *reader, const struct record *record);
	u64 settled;
	/* Records that the kernel had no room for. */
	u64 lost;
};

/* Also widens the header's start and end to take in every record. */
void read_samples(struct recording *recording, struct reader *reader);

#endif /* VUNWIND_SAMPLES_H */
