// SPDX-License-Identifier: GPL-2.0
/*
 * A program with known stacks, for perf to record.
 *
 *	workload MODE [COUNT [DEPTH]]
 *
 * probe() makes the system call that the tests sample, so they know how many
 * samples to expect. The modes that spin wait for COUNT stacks, however slow
 * the machine is.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <linux/unwind_upcall.h>

#define FRAME __attribute__((noipa))

static long count = 1, depth;

static FRAME void probe(void)
{
	long nr = SYS_getpgid;

	asm volatile("syscall" : "+a"(nr) : "D"(0) : "rcx", "r11", "memory");
}

static FRAME void descend(long levels)
{
	if (levels > 1)
		descend(levels - 1);
	else
		probe();
}

static FRAME void probes(void)
{
	for (long i = 0; i < count; i++)
		descend(depth);
}

/* Waits for a byte of input, or its end, and then probes every 10 ms. */
static FRAME void linger(void)
{
	char byte;

	if (read(STDIN_FILENO, &byte, 1) < 0)
		err(1, "read");
	for (long i = 0; i < count; i++) {
		probe();
		usleep(10000);
	}
}

static FRAME void burn(void)
{
	for (int i = 0; i < 1000000; i++)
		asm volatile("");
}

static __u64 completed(void)
{
	struct unwind_upcall_info info = { .size = sizeof(info) };

	if (prctl(PR_UNWIND_UPCALL, UNWIND_UPCALL_QUERY, &info, 0, 0))
		err(1, "query");
	return info.completed + info.replayed;
}

static FRAME void spin(void)
{
	__u64 before = completed();

	do
		burn();
	while (completed() - before < count);
}

static FRAME void *worker(void *unused)
{
	probes();
	return NULL;
}

static FRAME void threads(void)
{
	pthread_t thread[4];

	for (int i = 0; i < 4; i++)
		if (pthread_create(&thread[i], NULL, worker, NULL))
			errx(1, "no thread");
	for (int i = 0; i < 4; i++)
		pthread_join(thread[i], NULL);
}

static FRAME void *runner(void *unused)
{
	pthread_detach(pthread_self());
	probe();
	usleep(random() % 5000000);
	return NULL;
}

/* As a server does, starts threads for ever. They outlast the start of a slow perf. */
static FRAME void relay(void)
{
	pthread_t thread;

	for (long i = 0;; i++) {
		if (pthread_create(&thread, NULL, runner, NULL))
			errx(1, "no thread");
		if (i == count)
			close(STDOUT_FILENO);
		if (i >= count)
			usleep(50000);
	}
}

/* One probe in the parent, one in its child, and one more after exec. */
static FRAME void family(void)
{
	int status;

	probe();
	if (!fork()) {
		probe();
		execl("/proc/self/exe", "workload", "probes", NULL);
		err(1, "exec");
	}
	if (wait(&status) < 0 || status)
		errx(1, "the child failed");
}

static FRAME void touch(char *page)
{
	*page = 1;
}

static FRAME void faults(void)
{
	char *pages = mmap(NULL, count * 4096, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		err(1, "mmap");
	for (long i = 0; i < count; i++)
		touch(pages + i * 4096);
}

/* Enters each of 20 system calls on one CPU, and leaves it on the other. */
static FRAME void migrate(void)
{
	for (int i = 0; i < 20; i++) {
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		CPU_SET(i % 2, &cpus);
		if (sched_setaffinity(0, sizeof(cpus), &cpus))
			err(1, "sched_setaffinity");
	}
}

static int terminal;

static FRAME void queue_up(long levels)
{
	char byte;

	if (levels > 1)
		queue_up(levels - 1);
	else if (read(terminal, &byte, 1) != 1)
		err(1, "read");
}

static FRAME void *reader(void *levels)
{
	for (long i = 0; i < count; i++) {
		queue_up((long)levels);
		usleep(2000);
	}
	return NULL;
}

/* A terminal's reader sleeps with a mutex held. Others wait, DEPTH or DEPTH + 2 deep. */
static FRAME void contend(void)
{
	pthread_t thread[3];
	int other_end;

	terminal = posix_openpt(O_RDWR | O_NOCTTY);
	if (terminal < 0 || unlockpt(terminal))
		err(1, "no terminal");
	other_end = open(ptsname(terminal), O_RDWR | O_NOCTTY);

	for (long i = 0; i < 3; i++) {
		if (pthread_create(&thread[i], NULL, reader, (void *)(depth + i % 2 * 2)))
			errx(1, "no thread");
	}
	for (long i = 0; i < 3 * count; i++) {
		usleep(10000);
		if (write(other_end, "x", 1) != 1)
			err(1, "write");
	}
	for (int i = 0; i < 3; i++)
		pthread_join(thread[i], NULL);
}

/* Samples of every outcome that a program can bring about by itself. */
static FRAME void mixed(void)
{
	migrate();
	probes();
	descend(2000);
	if (prctl(PR_UNWIND_UPCALL, UNWIND_UPCALL_OPT_OUT, 1, 0, 0))
		err(1, "opt out");
	probe();
	probe();
}

static const struct {
	const char *name;
	void (*run)(void);
} modes[] = {
	{ "probes", probes }, { "spin", spin }, { "threads", threads }, { "family", family },
	{ "faults", faults }, { "migrate", migrate }, { "mixed", mixed }, { "linger", linger },
	{ "contend", contend }, { "relay", relay },
};

int main(int argc, char **argv)
{
	if (argc > 2)
		count = strtol(argv[2], NULL, 10);
	if (argc > 3)
		depth = strtol(argv[3], NULL, 10);

	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(modes[0]); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run();
			return 0;
		}
	}
	errx(2, "usage: workload MODE [COUNT [DEPTH]]");
}
