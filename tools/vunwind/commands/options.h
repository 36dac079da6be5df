/* SPDX-License-Identifier: GPL-2.0 */
/* The options of record, export, diff and flame, which share most of them. */
#ifndef VUNWIND_OPTIONS_H
#define VUNWIND_OPTIONS_H

#include "formats/formats.h"
#include "profile/collect.h"

enum command {
	RECORD	= 1 << 0,
	EXPORT	= 1 << 1,
	DIFF	= 1 << 2,
	FLAME	= 1 << 3,
};

struct options {
	enum command command;
	/* What is left of the command line. It ends in NULL. */
	char **arguments;
	int nr_arguments;

	GPtrArray *outputs;
	const char *format;
	/* view.by is NR_GROUPINGS if each format is to choose. */
	struct style style;
	enum mode mode;
	const char *event;
	bool no_inline, normalize;

	const char *pids, *cgroup, *buffer;
	bool all, vm, no_attach;
	u64 duration;
	u32 frequency, depth;
	/* Only record, into this folder. It is how --vm uses the guest. */
	const char *raw;
};

/* @usage is the help, up to the list of options. */
struct options parse_options(enum command command, const char *usage, int argc, char **argv);

G_GNUC_NORETURN G_GNUC_PRINTF(1, 2) void fail_usage(const char *fmt, ...);

#endif /* VUNWIND_OPTIONS_H */
