// SPDX-License-Identifier: GPL-2.0
/* Samples a workload until it has seen enough upcalls; see load.h. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "load.h"

#define MIN_ROUNDS	5
#define GIVE_UP_NS	(120000 * NSEC_PER_MSEC)

_Alignas(PAGE) __u64 fault_page[PAGE / sizeof(__u64)];

static struct progress {
	long rounds;
	bool stop;
} *progress;

long load_upcalls(void)
{
	const char *text = getenv("LOAD_UPCALLS");

	return text ? strtol(text, NULL, 10) : 100;
}

bool has_pmu(void)
{
	struct perf_event_attr attr;
	int fd;

	attr_cycles(&attr);
	attr_clear(&attr, ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT | ATTR_UNWIND_UPCALL);
	fd = event_open(&attr, 0, -1);
	return fd >= 0 && !close(fd);
}

bool another_round(void)
{
	increment(progress->rounds);
	return !load(progress->stop);
}

void rearm_fault_page(void)
{
	raw_syscall(SYS_madvise, fault_page, PAGE, MADV_DONTNEED);
}

void provoke(void)
{
	struct timespec moment = { .tv_nsec = 200000 };

	rearm_fault_page();
	store(fault_page[0], 1);
	trigger(NULL);
	spin(NULL);
	raw_syscall(SYS_nanosleep, &moment);
}

void provoke_for_ever(void *unused)
{
	for (;;)
		provoke();
}

static void attr_load(struct perf_event_attr *attr, enum load load)
{
	switch (load) {
	case LOAD_CLOCK:
		attr_init(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 100000);
		break;
	case LOAD_SWITCHES:
		attr_init(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 1);
		break;
	case LOAD_FAULTS:
		attr_init(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
		break;
	case LOAD_BREAKPOINT:
		attr_trigger(attr);
		break;
	case LOAD_NMI:
		attr_init(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, 1);
		break;
	case LOAD_CYCLES:
		attr_cycles(attr);
		break;
	case LOAD_SYSCALLS:
		CHECK(!attr_tracepoint(attr, "raw_syscalls/sys_enter"));
		break;
	}
	attr->inherit = 1;
}

/* Lets the workload run for a while. */
static void apply(enum load load)
{
	struct timespec moment = { .tv_nsec = 200000 };
	int cpus = nr_cpus();

	if (load != LOAD_NMI) {
		sleep_ms(5);
		return;
	}
	for (int i = 0; i < 8 * cpus; i++) {
		CHECK(!write_number(NMI_HOOK, i % cpus));
		raw_syscall(SYS_nanosleep, &moment);
	}
}

int run_under_load(enum load load, void (*workload)(void *), void *arg)
{
	long wanted = load_upcalls(), walked = 0;
	long long end = clock_ns(CLOCK_MONOTONIC) + GIVE_UP_NS;
	struct perf_event_attr attr;
	struct sampler s;
	int status = -1;
	pid_t pid;

	progress = map_shared(sizeof(*progress));
	CHECK(progress);
	pid = spawn_stopped(workload, arg);
	attr_load(&attr, load);
	CHECK(!sampler_open(&s, &attr, pid, EACH_CPU));
	sampler_enable(&s);
	kill(pid, SIGCONT);

	while (!waitpid(pid, &status, WNOHANG)) {
		apply(load);
		sampler_drain(&s);
		/* Starting up is sampled too, and proves nothing. */
		if (load(progress->rounds))
			walked += sampler_walked(&s);
		sampler_forget(&s);
		if (walked >= wanted && load(progress->rounds) > MIN_ROUNDS)
			store(progress->stop, true);
		if (clock_ns(CLOCK_MONOTONIC) > end)
			kill(pid, SIGKILL);
	}
	if (status || !progress->stop || s.nr_malformed) {
		fprintf(stderr, "# status %#x after %ld rounds, %ld upcalls, %zu bad records\n",
			status, progress->rounds, walked, s.nr_malformed);
		status = status ?: -1;
	}
	sampler_close(&s);
	munmap(progress, sizeof(*progress));
	return status;
}
