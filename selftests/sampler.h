/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A small profiler on the raw perf ABI: it opens a deferred event, reads its
 * rings and pairs samples with user stacks by cookie.
 *
 * Nothing here allocates after sampler_open(), so a test may drain at its
 * RLIMIT_AS. One thread uses a sampler at a time. Calls return 0 or -errno.
 */
#ifndef SELFTESTS_UNWIND_UPCALL_SAMPLER_H
#define SELFTESTS_UNWIND_UPCALL_SAMPLER_H

#include <linux/perf_event.h>
#include <linux/unwind_upcall.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* By number rather than by name, so that the tests notice if one moves. */
#define ATTR_DEFER_CALLCHAIN	(1ULL << 38)
#define ATTR_DEFER_OUTPUT	(1ULL << 39)
#define ATTR_UNWIND_REPLAY	(1ULL << 62)
#define ATTR_UNWIND_UPCALL	(1ULL << 63)
#define CONTEXT_DEFERRED	((__u64)-640)
#define RECORD_DEFERRED		22

/* For sampler_open(): one event on each CPU, as attr.inherit needs. */
#define EACH_CPU		(-2)
#define SAMPLER_MAX_CPUS	256

/* A PERF_RECORD_CALLCHAIN_DEFERRED, or with no cookie the frames of a replayed sample. */
struct stack {
	__u64 cookie;
	__u32 pid;
	__u32 tid;
	__u32 misc;
	__u32 reason;
	__u32 nr;
	__u32 next;		/* in the sampler's hash chain */
	const __u64 *ips;
};

/* A PERF_RECORD_SAMPLE. */
struct sample {
	__u64 ip;
	__u64 cookie;		/* 0 if the user stack was not deferred */
	__u32 pid;
	__u32 tid;
	__u32 nr_kernel;	/* kernel frames */
	const struct stack *replayed;	/* or NULL */
	bool user;		/* taken in user mode */
};

struct sampler {
	int nr_rings;
	int fds[SAMPLER_MAX_CPUS];
	struct perf_event_mmap_page *rings[SAMPLER_MAX_CPUS];
	struct sampler_store *store;
	size_t used;

	/* What sampler_drain() has read, in order within each ring. */
	struct sample *samples;
	struct stack *stacks;
	size_t nr_samples;
	size_t nr_stacks;
	size_t nr_replayed;	/* of nr_stacks */
	size_t nr_mappings;	/* PERF_RECORD_MMAP */
	size_t nr_lost;		/* dropped by the kernel, or for want of room here */
	size_t nr_malformed;	/* records that break the ABI */
};

/* These set up a disabled event whose user stacks come by upcall. */
void attr_init(struct perf_event_attr *attr, __u32 type, __u64 config, __u64 period);
/* cpu-clock at 2 kHz. */
void attr_clock(struct perf_event_attr *attr);
/* Every two million cycles. */
void attr_cycles(struct perf_event_attr *attr);
/* Exactly one sample for each call of trigger(). */
void attr_trigger(struct perf_event_attr *attr);
/* Each hit of a tracepoint, such as "syscalls/sys_enter_getppid". */
int attr_tracepoint(struct perf_event_attr *attr, const char *name);

void attr_set(struct perf_event_attr *attr, __u64 flags);
void attr_clear(struct perf_event_attr *attr, __u64 flags);

/* perf_event_open(), but it returns the descriptor or -errno. */
int event_open(struct perf_event_attr *attr, pid_t pid, int cpu);

int sampler_open(struct sampler *s, struct perf_event_attr *attr, pid_t pid, int cpu);
void sampler_close(struct sampler *s);
void sampler_enable(struct sampler *s);
void sampler_disable(struct sampler *s);
/* Opens and enables an event on the calling thread. */
int sampler_start(struct sampler *s, struct perf_event_attr *attr);
/* Disables and drains. */
void sampler_stop(struct sampler *s);
/* Reads what is in the rings. Returns the number of stacks so far. */
size_t sampler_drain(struct sampler *s);
/* Drops the samples and stacks read so far. */
void sampler_forget(struct sampler *s);

/* The first record with the sample's thread and cookie, its own frames, or NULL. */
const struct stack *sampler_stack_of(const struct sampler *s, const struct sample *sample);
/* The record that was read last. Without one: no frames and reason UNKNOWN. */
const struct stack *sampler_last(const struct sampler *s);
/* Records that ended for @reason. */
size_t sampler_count(const struct sampler *s, unsigned int reason);
/* Completed upcalls: records that the walker ended, whole or not, less repeats. */
size_t sampler_walked(const struct sampler *s);
/* Samples with a cookie but no record. */
size_t sampler_unmatched(const struct sampler *s);

/* Samples at_depth(@depth, @fn, @arg), which calls trigger(). Returns the last record. */
const struct stack *sample_call(struct sampler *s, int depth, void (*fn)(void *), void *arg);

/* The index of the first frame in [start, end), or -1. */
int stack_find(const struct stack *stack, const void *start, const void *end);
/* Whether the stack ends in the vDSO's marker for its reason, and says so. */
bool stack_is_marked(const struct stack *stack);
void stack_print(const struct stack *stack);

#endif
