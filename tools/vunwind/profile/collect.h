/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a profile of a recording. */
#ifndef VUNWIND_COLLECT_H
#define VUNWIND_COLLECT_H

#include "profile/profile.h"
#include "recording/status.h"

/* vunwind record calls its event of context switches this, which makes it the default. */
#define OFF_CPU_EVENT	"off-cpu"

/* And it gives this name to the process that is to become the command. That is left out. */
#define LAUNCHER_NAME	"vunwind-launch"

enum mode { MODE_DEFAULT, MODE_CPU, MODE_WALL, MODE_OFF_CPU };

struct question {
	const char *path;
	enum mode mode;
	/* NULL for the one with the most samples. */
	const char *event;
	/* As for object_describe(). */
	unsigned int want;
	bool timeline;
	/* When recording began and ended, where its records may not show that. */
	u64 start, end;
	/* Where to write the recording with its stacks merged, or NULL; and the markers' object. */
	const char *merged, *markers;
};

/* The user stacks in a series. Those with a reason of 0 came from no upcall. */
struct tally {
	u64 samples;
	u64 by_reason[NR_REASONS];
};

struct answer {
	struct profile *profile;
	/* The one that was asked for. The profile may have others. */
	u32 series;
	struct tally tally;
	u64 lost;
};

/* If there are no samples, the profile is NULL and nothing has been written. */
struct answer collect(const struct question *question);

#endif /* VUNWIND_COLLECT_H */
