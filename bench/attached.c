// SPDX-License-Identifier: GPL-2.0
/*
 * The whole cost of one sample of a service, with and without its adapter:
 * attached PERIOD_NS COMMAND...
 *
 * For each line of its input the service does that many rounds of the same work,
 * and prints a line. It does so with the event off and on, and the extra time is
 * divided by the samples. Under tools/vm --icount a nanosecond is one instruction.
 *
 * Prints the cost and the mean number of frames three times: as perf samples by
 * default, with an upcall for each sample, and after "vunwind attach".
 */
#include <err.h>
#include <linux/perf_event.h>
#include <linux/unwind_upcall.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"
#include "machine.h"

#define VUNWIND		BUILD "/bin/vunwind"
#define SAMPLES		400
#define WARM_UP_ROUNDS	200
/* A JIT has settled when two passes differ by no more than this part of one. */
#define STEADY		1000
#define MAX_WARM_UPS	40
#define PAIRS		3
#define RING_BYTES	(8 << 20)
#define PAGE_BYTES	4096

struct service {
	pid_t pid;
	FILE *to;
	FILE *from;
	uint64_t rounds;
	int64_t period;
};

struct tally {
	uint64_t samples;
	uint64_t frames;
	uint64_t gaps;
};

static void start(struct service *service, char **argv)
{
	int in[2], out[2];

	if (pipe(in) || pipe(out))
		err(1, "pipe");
	service->pid = fork();
	if (service->pid < 0)
		err(1, "fork");
	if (!service->pid) {
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		close(in[1]);
		execvp(argv[0], argv);
		err(1, "%s", argv[0]);
	}
	close(in[0]);
	close(out[1]);
	service->to = fdopen(in[1], "w");
	service->from = fdopen(out[0], "r");
	if (!service->to || !service->from)
		err(1, "fdopen");
}

static int64_t time_pass(const struct service *service)
{
	uint64_t start = clock_ns();
	char line[64];

	if (fprintf(service->to, "%lu\n", service->rounds) < 0 || fflush(service->to) ||
	    !fgets(line, sizeof(line), service->from))
		errx(1, "the service has ended");
	return (int64_t)(clock_ns() - start);
}

/* Also sets the rounds so that a pass has about SAMPLES. */
static void warm_up(struct service *service)
{
	service->rounds = WARM_UP_ROUNDS;
	for (int i = 0; i < MAX_WARM_UPS; i++) {
		int64_t first = time_pass(service), second = time_pass(service);
		int64_t wanted = SAMPLES * service->period;

		if (llabs(first - second) < second / STEADY && llabs(second - wanted) < wanted / 4)
			return;
		service->rounds = service->rounds * wanted / second + 1;
	}
	warnx("the service's speed is not steady");
}

/* For every thread of the CPU, of which only the service's are busy. */
static int open_event(int64_t period, bool replay)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_CPU_CLOCK,
		.sample_period	= period,
		.sample_type	= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				  PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
		.sample_max_stack = UNWIND_UPCALL_DEFAULT_DEPTH,
		.sample_id_all	= 1,
		.exclude_kernel	= 1,
		.disabled	= 1,
		.defer_callchain = 1,
		.defer_output	= 1,
		.unwind_upcall	= 1,
		.unwind_replay	= replay,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);

	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

/* The ring is large enough never to wrap. */
static struct tally drain(struct perf_event_mmap_page *ring)
{
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	struct tally tally = { 0 };

	if (head > RING_BYTES)
		errx(1, "the ring wrapped");
	while (ring->data_tail < head) {
		const struct perf_event_header *header =
			(void *)((char *)ring + PAGE_BYTES + ring->data_tail);
		const uint64_t *words = (const void *)(header + 1);

		/* A sample has four words before its chain, and a deferred one has a cookie. */
		if (header->type == PERF_RECORD_SAMPLE) {
			tally.samples++;
			if (words[4] && words[5] == PERF_CONTEXT_USER)
				tally.frames += words[4] - 1;
		} else if (header->type == PERF_RECORD_CALLCHAIN_DEFERRED) {
			tally.frames += words[1];
			tally.gaps += !!(header->misc & UNWIND_UPCALL_MISC_GAP);
		} else {
			errx(1, "a record of type %u: samples were lost or throttled",
			     header->type);
		}
		ring->data_tail += header->size;
	}
	return tally;
}

/*
 * Two passes fill the caches, and then they have the event off and on in turn. The least
 * of each counts: the kernel's own chores, such as freeing the last ring, only add time.
 */
static void measure(const struct service *service, bool replay)
{
	int fd = open_event(service->period, replay);
	struct perf_event_mmap_page *ring;
	struct tally tally = { 0 };
	int64_t off = INT64_MAX, on = INT64_MAX;

	ring = mmap(NULL, PAGE_BYTES + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		err(1, "mmap");
	for (int pass = -2; pass < 2 * PAIRS; pass++) {
		bool sampled = pass < 0 || pass % 2;
		struct tally taken;
		int64_t elapsed;

		if (sampled)
			ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		elapsed = time_pass(service);
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
		taken = drain(ring);
		if (!sampled && elapsed < off)
			off = elapsed;
		if (sampled && pass >= 0 && elapsed < on) {
			on = elapsed;
			tally = taken;
		}
	}
	if (tally.samples < SAMPLES / 4 || tally.gaps > tally.samples / 100)
		errx(1, "%lu samples, %lu with a gap", tally.samples, tally.gaps);
	printf("%.0f %.1f ", (double)(on - off) / (double)tally.samples,
	       (double)tally.frames / (double)tally.samples);
	munmap(ring, PAGE_BYTES + RING_BYTES);
	close(fd);
}

static void attach(const struct service *service)
{
	char pid[16];
	pid_t child;
	int status;

	snprintf(pid, sizeof(pid), "%d", service->pid);
	child = fork();
	if (!child) {
		dup2(STDERR_FILENO, STDOUT_FILENO);
		execl(VUNWIND, VUNWIND, "attach", pid, NULL);
		err(1, VUNWIND);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0 || status)
		errx(1, "the service got no adapter");
}

int main(int argc, char **argv)
{
	struct service service;
	cpu_set_t cpus;

	service.period = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
	if (service.period <= 0)
		errx(2, "usage: attached PERIOD_NS COMMAND...");
	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "sched_setaffinity");

	start(&service, argv + 2);
	warm_up(&service);
	measure(&service, true);
	measure(&service, false);
	attach(&service);
	measure(&service, true);
	putchar('\n');
	fclose(service.to);
	waitpid(service.pid, NULL, 0);
	return 0;
}
