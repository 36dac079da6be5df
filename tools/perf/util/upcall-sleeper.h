/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UPCALL_SLEEPER_H
#define __PERF_UPCALL_SLEEPER_H

#include <linux/types.h>
#include <stdbool.h>

struct evlist;
struct upcall_output;
union perf_event;

/* How often to look for requests that are overdue. */
#define SLEEPER_ROUND_MS	250

/* A thread, and the request of its samples. With a cookie of 0, any will do. */
struct sleeper {
	u32	pid;
	u32	tid;
	u64	cookie;
};

/**
 * struct sleeper_rounds - keeps the asking to a tenth of the time
 * @nr: how many rounds have begun
 * @start: when the last did
 */
struct sleeper_rounds {
	u32	nr;
	u64	start;
};

bool sleeper_rounds__begin(struct sleeper_rounds *rounds);
bool sleeper_rounds__allow(const struct sleeper_rounds *rounds, u32 since);
union perf_event *evlist__ask_sleeper(struct evlist *evlist, struct sleeper sleeper, u64 time);
int evlist__write_first_stacks(struct evlist *evlist, const struct upcall_output *out);

#endif /* __PERF_UPCALL_SLEEPER_H */
