// SPDX-License-Identifier: GPL-2.0
/*
 * The whole cost of one sample: sample MODE FRAMES [TRACEPOINT]
 *
 * Does the same work with the event off and on, and divides the extra time by
 * the samples. The event is cpu-clock, or getppid()'s tracepoint if its id is
 * given. Under tools/vm --icount a nanosecond is one instruction.
 *
 * Prints the cost, the mean number of frames, and the replays and self-interrupts
 * for each sample. Fails if a stack was not whole.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <linux/unwind_upcall.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clock.h"
#include "machine.h"
#include "stacks.h"

#define PERIOD_NS	250000
#define SAMPLES		400
#define WARM_UP_ROUNDS	2400
#define WARM_UP_HASTE	10
#define RING_BYTES	(32 << 20)
#define PAGE_BYTES	4096

/* What perf record --call-graph dwarf asks for. */
#define DWARF_STACK	8192

enum mode { NONE, FP, DWARF, UPCALL, NO_REPLAY, NR_MODES };

static const char *const mode_names[NR_MODES] = { "none", "fp", "dwarf", "upcall", "no-replay" };

struct sample {
	struct perf_event_header header;
	uint64_t ip, tid, time, period;
	uint64_t nr, ips[];
};

struct deferred {
	struct perf_event_header header;
	uint64_t cookie;
	uint64_t nr, ips[];
};

struct tally {
	uint64_t samples;
	uint64_t stacks;
	uint64_t replayed;
	uint64_t frames;
	uint64_t changes;
	uint64_t last_hash;
};

static int open_event(enum mode mode, uint64_t tracepoint)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_CPU_CLOCK,
		.sample_period	= PERIOD_NS,
		.sample_type	= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				  PERF_SAMPLE_PERIOD,
		.sample_id_all	= 1,
		.exclude_kernel	= 1,
		.disabled	= 1,
	};
	int fd;

	if (tracepoint) {
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = tracepoint;
		attr.sample_period = 1;
		attr.exclude_kernel = 0;
	}
	if (mode != NONE)
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (mode == FP || mode >= UPCALL)
		attr.sample_max_stack = UNWIND_UPCALL_DEFAULT_DEPTH;
	if (mode == DWARF) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = DWARF_REGS;
		attr.sample_stack_user = DWARF_STACK;
		attr.exclude_callchain_user = 1;
	}
	if (mode >= UPCALL) {
		attr.defer_callchain = 1;
		attr.defer_output = 1;
		attr.unwind_upcall = 1;
		attr.unwind_replay = mode == UPCALL;
	}

	fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (fd < 0)
		err(1, "perf_event_open (fp needs kernel.perf_event_max_stack at 1024)");
	return fd;
}

static void count_stack(struct tally *tally, const uint64_t *ips, uint64_t nr)
{
	uint64_t hash = 0;

	for (uint64_t i = 1; i < nr; i++)
		hash = hash * 31 + ips[i];

	tally->stacks++;
	tally->frames += nr;
	tally->changes += hash != tally->last_hash;
	tally->last_hash = hash;
}

static void count_record(struct tally *tally, enum mode mode,
			 const struct perf_event_header *header)
{
	const struct deferred *deferred = (const void *)header;
	const struct sample *sample = (const void *)header;

	if (header->type == PERF_RECORD_SAMPLE) {
		tally->samples++;
		tally->replayed += UNWIND_UPCALL_MISC_REASON(header->misc) == UNWIND_UPCALL_ROOT;
		for (uint64_t i = 1; mode != NONE && i < sample->nr; i++)
			if (sample->ips[i - 1] == PERF_CONTEXT_USER)
				count_stack(tally, sample->ips + i, sample->nr - i);
	} else if (header->type == PERF_RECORD_CALLCHAIN_DEFERRED) {
		if (header->misc != (PERF_RECORD_MISC_USER |
				     UNWIND_UPCALL_ROOT << UNWIND_UPCALL_MISC_REASON_SHIFT))
			errx(1, "a stack is not whole: status %#x", header->misc);
		count_stack(tally, deferred->ips, deferred->nr);
	} else {
		errx(1, "a record of type %u: samples were lost or throttled", header->type);
	}
}

/* The ring is large enough never to wrap. */
static struct tally drain(struct perf_event_mmap_page *ring, enum mode mode)
{
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	struct tally tally = { 0 };

	if (head > RING_BYTES)
		errx(1, "the ring wrapped");

	while (ring->data_tail < head) {
		const struct perf_event_header *header =
			(void *)((char *)ring + PAGE_BYTES + ring->data_tail);

		count_record(&tally, mode, header);
		ring->data_tail += header->size;
	}
	return tally;
}

static void check(const struct tally *tally, enum mode mode, unsigned int frames)
{
	if (tally->samples < SAMPLES / 10)
		errx(1, "only %lu samples", tally->samples);
	if (mode == NONE || mode == DWARF)
		return;

	if (tally->stacks < tally->samples * 99 / 100)
		errx(1, "%lu stacks for %lu samples", tally->stacks, tally->samples);
	/* A few samples land on the way down to the full depth. */
	if (tally->frames < tally->stacks * frames * 9 / 10)
		errx(1, "%lu frames in %lu stacks of %u", tally->frames, tally->stacks, frames);
	if (tally->changes < tally->stacks * 9 / 10)
		errx(1, "only %lu of %lu stacks differ from the one before", tally->changes,
		     tally->stacks);
}

/* How many interrupts the CPUs have sent themselves, for irq_work. */
static uint64_t self_interrupts(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	char *line = NULL, *at = NULL, *end;
	uint64_t sum = 0;
	size_t size;

	while (file && !at && getline(&line, &size, file) > 0)
		at = strstr(line, IRQ_WORK_LINE);
	if (!at)
		errx(1, "/proc/interrupts has no " IRQ_WORK_LINE);
	for (at += strlen(IRQ_WORK_LINE); sum += strtoull(at, &end, 10), end != at;)
		at = end;
	free(line);
	fclose(file);
	return sum;
}

int main(int argc, char **argv)
{
	unsigned int frames = argc == 3 || argc == 4 ? strtoul(argv[2], NULL, 10) : 0;
	uint64_t tracepoint = argc == 4 ? strtoul(argv[3], NULL, 10) : 0;
	uint64_t elapsed[4], spins, rounds, interrupts = 0;
	struct perf_event_mmap_page *ring;
	struct tally tally = { 0 };
	enum mode mode = NONE;
	unsigned int depth;
	double samples;
	int fd;

	while (frames && mode < NR_MODES && strcmp(argv[1], mode_names[mode]) != 0)
		mode++;
	if (mode == NR_MODES || frames < 8 || frames > 1000)
		errx(2, "usage: sample none|fp|dwarf|upcall|no-replay FRAMES (8 to 1000) [ID]");

	fd = open_event(mode, tracepoint);
	ring = mmap(NULL, PAGE_BYTES + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		err(1, "mmap");

	/* A stack lasts two thirds of a period, so no two samples share one. */
	spins = tracepoint ? 0 : stacks_spins_for(PERIOD_NS * 2 / 3);
	rounds = SAMPLES * 3 / 2;
	/* main() and the three frames of libc's start-up are the rest, and getppid(). */
	depth = frames - STACKS_OWN_FRAMES - 4 + (mode == FP ? FP_UNSEEN : -!!tracepoint);

	/*
	 * The steady state is wanted: first meet every call site, on shallow
	 * stacks at a high rate. Then some deep ones; then off, then on.
	 */
	for (unsigned int pass = 0; pass < 4; pass++) {
		uint64_t period = pass == 0 ? PERIOD_NS / WARM_UP_HASTE : PERIOD_NS, start;

		if (!tracepoint)
			ioctl(fd, PERF_EVENT_IOC_PERIOD, &period);
		interrupts = self_interrupts();
		if (pass != 2)
			ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		start = clock_ns();
		if (pass == 0)
			stacks_run(4, WARM_UP_ROUNDS, spins / WARM_UP_HASTE, 1);
		else
			stacks_run(depth, pass == 1 ? rounds / 2 : rounds, spins, pass / 2 + 2);
		elapsed[pass] = clock_ns() - start;
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
		interrupts = self_interrupts() - interrupts;
		tally = drain(ring, mode);
	}

	check(&tally, mode, frames);
	samples = (double)tally.samples;
	printf("%.0f %.1f %.4f %.4f\n", ((double)elapsed[3] - (double)elapsed[2]) / samples,
	       tally.stacks ? (double)tally.frames / (double)tally.stacks : 0,
	       (double)tally.replayed / samples, (double)interrupts / samples);
	return 0;
}
