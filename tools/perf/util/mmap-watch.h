/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_MMAP_WATCH_H
#define __PERF_MMAP_WATCH_H

struct evsel;
struct mmap_watch;
struct perf_record_mmap2;

/**
 * struct mmap_watch_ops - what a watch calls, from one thread at a time
 * @mapped: for each new mapping of code. Others wait, so it should be quick.
 * @idle: once none is waiting
 */
struct mmap_watch_ops {
	void (*mapped)(const struct perf_record_mmap2 *event);
	void (*idle)(void);
};

struct mmap_watch *mmap_watch__new(struct evsel *tracking, const struct mmap_watch_ops *ops);
void mmap_watch__drain(struct mmap_watch *watch);
void mmap_watch__delete(struct mmap_watch *watch);

#endif /* __PERF_MMAP_WATCH_H */
