// SPDX-License-Identifier: GPL-2.0
/* Opens deferred events and reads their rings; see sampler.h. */
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <unistd.h>

#include "helpers.h"

#define RING_BYTES	(512 << 10)
#define MAX_RECORDS	(1 << 18)
#define MAX_WORDS	(8 << 20)
#define HASH_SIZE	4093
#define TRACEFS		"/sys/kernel/tracing"

struct sampler_store {
	__u32 hash[HASH_SIZE];	/* 1 + an index into stacks */
	struct sample samples[MAX_RECORDS];
	struct stack stacks[MAX_RECORDS];
	__u64 words[MAX_WORDS];
};

/* The bit fields follow read_format. */
static void attr_change(struct perf_event_attr *attr, __u64 clear, __u64 set)
{
	char *at = (char *)attr + offsetof(struct perf_event_attr, read_format) + sizeof(__u64);
	__u64 flags;

	memcpy(&flags, at, sizeof(flags));
	flags = (flags & ~clear) | set;
	memcpy(at, &flags, sizeof(flags));
}

void attr_set(struct perf_event_attr *attr, __u64 flags)
{
	attr_change(attr, 0, flags);
}

void attr_clear(struct perf_event_attr *attr, __u64 flags)
{
	attr_change(attr, flags, 0);
}

void attr_init(struct perf_event_attr *attr, __u32 type, __u64 config, __u64 period)
{
	*attr = (struct perf_event_attr) {
		.size = sizeof(*attr),
		.type = type,
		.config = config,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN,
		.sample_id_all = 1,
		.disabled = 1,
	};
	attr_set(attr, ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT | ATTR_UNWIND_UPCALL);
}

void attr_clock(struct perf_event_attr *attr)
{
	attr_init(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 500000);
}

void attr_cycles(struct perf_event_attr *attr)
{
	attr_init(attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 2000000);
}

void attr_trigger(struct perf_event_attr *attr)
{
	attr_init(attr, PERF_TYPE_BREAKPOINT, 0, 1);
	attr->bp_type = HW_BREAKPOINT_W;
	attr->bp_addr = (__u64)trigger_page;
	attr->bp_len = HW_BREAKPOINT_LEN_8;
	attr->exclude_kernel = 1;
	attr->exclude_callchain_kernel = 1;
}

int attr_tracepoint(struct perf_event_attr *attr, const char *name)
{
	char path[256];
	long id;

	if (access(TRACEFS "/events", F_OK) && mount("tracefs", TRACEFS, "tracefs", 0, NULL))
		return -errno;
	snprintf(path, sizeof(path), TRACEFS "/events/%s/id", name);
	id = read_number(path);
	if (id < 0)
		return id;
	attr_init(attr, PERF_TYPE_TRACEPOINT, id, 1);
	return 0;
}

int event_open(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	return raw_syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static int add_ring(struct sampler *s, struct perf_event_attr *attr, pid_t pid, int cpu)
{
	int fd = event_open(attr, pid, cpu);
	void *ring;

	if (fd < 0)
		return fd;
	ring = mmap(NULL, PAGE + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED) {
		int err = -errno;

		close(fd);
		return err;
	}
	s->fds[s->nr_rings] = fd;
	s->rings[s->nr_rings++] = ring;
	return 0;
}

int sampler_open(struct sampler *s, struct perf_event_attr *attr, pid_t pid, int cpu)
{
	int nr = cpu == EACH_CPU ? nr_cpus() : 1, err = 0;

	memset(s, 0, sizeof(*s));
	if (nr > SAMPLER_MAX_CPUS)
		return -E2BIG;
	s->store = map_anon(sizeof(*s->store));
	if (!s->store)
		return -ENOMEM;
	s->samples = s->store->samples;
	s->stacks = s->store->stacks;
	for (int i = 0; i < nr && !err; i++)
		err = add_ring(s, attr, pid, cpu == EACH_CPU ? i : cpu);
	if (err)
		sampler_close(s);
	return err;
}

void sampler_close(struct sampler *s)
{
	for (int i = 0; i < s->nr_rings; i++) {
		munmap(s->rings[i], PAGE + RING_BYTES);
		close(s->fds[i]);
	}
	if (s->store)
		munmap(s->store, sizeof(*s->store));
	memset(s, 0, sizeof(*s));
}

void sampler_enable(struct sampler *s)
{
	for (int i = 0; i < s->nr_rings; i++)
		raw_syscall(SYS_ioctl, s->fds[i], PERF_EVENT_IOC_ENABLE);
}

void sampler_disable(struct sampler *s)
{
	for (int i = 0; i < s->nr_rings; i++)
		raw_syscall(SYS_ioctl, s->fds[i], PERF_EVENT_IOC_DISABLE);
}

int sampler_start(struct sampler *s, struct perf_event_attr *attr)
{
	int err = sampler_open(s, attr, 0, -1);

	if (!err)
		sampler_enable(s);
	return err;
}

void sampler_stop(struct sampler *s)
{
	/* In this order: a sample inside the ioctl would never get its record. */
	sampler_drain(s);
	sampler_disable(s);
}

/* Adds @stack, whose record has @n words. Every frame must be a user address. */
static const struct stack *add_stack(struct sampler *s, const struct stack *stack, size_t n)
{
	for (size_t i = 0; i < stack->nr; i++)
		if (stack->ips[i] >> 63)
			return NULL;
	s->stacks[s->nr_stacks] = *stack;
	s->stacks[s->nr_stacks].reason = UNWIND_UPCALL_MISC_REASON(stack->misc);
	s->used += n;
	return &s->stacks[s->nr_stacks++];
}

/* ip, pid and tid, nr, the chain. No user frame may follow a cookie. */
static bool parse_sample(struct sampler *s, __u16 misc, const __u64 *w, size_t n)
{
	struct sample *sample = &s->samples[s->nr_samples];
	size_t user = 0, end = n;
	bool in_kernel = false;

	if (n < 3 || w[2] != n - 3)
		return false;
	*sample = (struct sample) {
		.ip = w[0],
		.pid = w[1],
		.tid = w[1] >> 32,
		.user = (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER,
	};
	for (size_t i = 3; i < n; i++) {
		if (w[i] == CONTEXT_DEFERRED) {
			if (i + 2 != n || !w[i + 1])
				return false;
			end = i;
			sample->cookie = w[++i];
		} else if (w[i] >= (__u64)PERF_CONTEXT_MAX) {
			in_kernel = w[i] == (__u64)PERF_CONTEXT_KERNEL;
			if (!user && w[i] == (__u64)PERF_CONTEXT_USER)
				user = i + 1;
		} else if (in_kernel) {
			sample->nr_kernel++;
		}
	}
	if (UNWIND_UPCALL_MISC_REASON(misc)) {
		struct stack stack = {
			.pid = sample->pid, .tid = sample->tid, .misc = misc,
			.nr = end - user, .ips = &w[user],
		};

		sample->replayed = user ? add_stack(s, &stack, n) : NULL;
		if (!sample->replayed)
			return false;
		s->nr_replayed++;
	}
	s->nr_samples++;
	return true;
}

/* cookie, nr, the frames, pid and tid. */
static bool parse_stack(struct sampler *s, __u16 misc, const __u64 *w, size_t n)
{
	struct stack stack;
	__u32 *head;

	if (n < 3 || w[1] != n - 3)
		return false;
	head = &s->store->hash[w[0] % HASH_SIZE];
	stack = (struct stack) {
		.cookie = w[0],
		.pid = w[n - 1],
		.tid = w[n - 1] >> 32,
		.misc = misc,
		.nr = w[1],
		.next = *head,
		.ips = &w[2],
	};
	if (!add_stack(s, &stack, n))
		return false;
	*head = s->nr_stacks;
	return true;
}

/* Takes the record at word @at of a ring's data. Returns its length in words. */
static size_t take_record(struct sampler *s, const __u64 *data, __u64 at)
{
	const size_t mask = RING_BYTES / sizeof(__u64) - 1;
	__u64 *w = &s->store->words[s->used];
	struct perf_event_header header;
	size_t n;

	memcpy(&header, &data[at & mask], sizeof(header));
	if (!header.size || header.size % sizeof(__u64)) {
		s->nr_malformed++;
		return mask + 1;
	}
	n = header.size / sizeof(__u64) - 1;
	if (s->used + n > MAX_WORDS || s->nr_samples == MAX_RECORDS ||
	    s->nr_stacks == MAX_RECORDS) {
		s->nr_lost++;
		return n + 1;
	}
	for (size_t i = 0; i < n; i++)
		w[i] = data[(at + 1 + i) & mask];

	if (header.type == PERF_RECORD_SAMPLE)
		s->nr_malformed += !parse_sample(s, header.misc, w, n);
	else if (header.type == RECORD_DEFERRED)
		s->nr_malformed += !parse_stack(s, header.misc, w, n);
	else if (header.type == PERF_RECORD_MMAP)
		s->nr_mappings++;
	else if (header.type == PERF_RECORD_LOST)
		s->nr_lost += w[1];
	return n + 1;
}

size_t sampler_drain(struct sampler *s)
{
	for (int i = 0; i < s->nr_rings; i++) {
		struct perf_event_mmap_page *ring = s->rings[i];
		__u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
		const __u64 *data = (void *)ring + PAGE;

		for (__u64 at = ring->data_tail / sizeof(*data); at < head / sizeof(*data);)
			at += take_record(s, data, at);
		__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
	}
	return s->nr_stacks;
}

void sampler_forget(struct sampler *s)
{
	memset(s->store->hash, 0, sizeof(s->store->hash));
	s->used = 0;
	s->nr_samples = 0;
	s->nr_stacks = 0;
	s->nr_replayed = 0;
}

const struct stack *sampler_stack_of(const struct sampler *s, const struct sample *sample)
{
	const struct stack *first = NULL, *stack;

	if (!sample->cookie)
		return sample->replayed;
	for (__u32 i = s->store->hash[sample->cookie % HASH_SIZE]; i; i = stack->next) {
		stack = &s->stacks[i - 1];
		if (stack->cookie == sample->cookie && stack->tid == sample->tid)
			first = stack;
	}
	return first;
}

const struct stack *sampler_last(const struct sampler *s)
{
	static const struct stack none;

	return s->nr_stacks ? &s->stacks[s->nr_stacks - 1] : &none;
}

size_t sampler_count(const struct sampler *s, unsigned int reason)
{
	size_t n = 0;

	for (size_t i = 0; i < s->nr_stacks; i++)
		n += s->stacks[i].reason == reason;
	return n;
}

size_t sampler_walked(const struct sampler *s)
{
	size_t n = 0;

	for (size_t i = 0; i < s->nr_stacks; i++) {
		const struct stack *stack = &s->stacks[i];
		struct sample key = { .cookie = stack->cookie, .tid = stack->tid };

		n += stack->reason >= UNWIND_UPCALL_ROOT && stack->reason < UNWIND_UPCALL_TIMEOUT &&
		     sampler_stack_of(s, &key) == stack;
	}
	return n;
}

const struct stack *sample_call(struct sampler *s, int depth, void (*fn)(void *), void *arg)
{
	sampler_forget(s);
	at_depth(depth, fn, arg);
	sampler_drain(s);
	return sampler_last(s);
}

size_t sampler_unmatched(const struct sampler *s)
{
	size_t n = 0;

	for (size_t i = 0; i < s->nr_samples; i++)
		n += s->samples[i].cookie && !sampler_stack_of(s, &s->samples[i]);
	return n;
}

int stack_find(const struct stack *stack, const void *start, const void *end)
{
	for (__u32 i = 0; i < stack->nr; i++)
		if (stack->ips[i] >= (__u64)start && stack->ips[i] < (__u64)end)
			return i;
	return -1;
}

bool stack_is_marked(const struct stack *stack)
{
	return stack->nr && (stack->misc & UNWIND_UPCALL_MISC_MARKED) &&
	       stack->ips[stack->nr - 1] == reason_marker(stack->reason);
}

void stack_print(const struct stack *stack)
{
	printf("# tid %u, %s, misc %#x, %u frames:", stack->tid, reason_name(stack->reason),
	       stack->misc, stack->nr);
	for (__u32 i = 0; i < stack->nr && i < 32; i++)
		printf(" %llx", stack->ips[i]);
	printf("\n");
	fflush(stdout);
}
