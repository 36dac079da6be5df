// SPDX-License-Identifier: GPL-2.0
/*
 * sleepers COUNT [MODE]: threads that wait for ever, COUNT of them for one mutex. It
 * prints a line once all are asleep, and another for each wait that is interrupted.
 *
 * With "late" they start at the first byte of input, with "busy" one more spins, and
 * with "headless" the first thread then ends.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static sem_t started;
static int never[2];

static inline __attribute__((always_inline)) void take(void)
{
	pthread_mutex_lock(&held); /* takes */
	puts("interrupted");
}

static FRAME void locker(void)
{
	take();
}

static FRAME void reader(void)
{
	char byte;

	while (read(never[0], &byte, 1))
		puts("interrupted");
}

static FRAME void poller(void)
{
	struct epoll_event event;
	int set = epoll_create(1);

	while (epoll_wait(set, &event, 1, -1))
		puts("interrupted");
}

static FRAME void spinner(void)
{
	for (;;)
		asm volatile("");
}

static FRAME void *begin(void *work)
{
	pthread_setname_np(pthread_self(), work == poller ? "a \"b\")\n\xff" : "worker");
	sem_post(&started);
	((void (*)(void))work)();
	return NULL;
}

static void start(void (*work)(void))
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 16);
	if (pthread_create(&thread, &small, begin, work))
		abort();
	sem_wait(&started);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";

	setlinebuf(stdout);
	if (argc < 2 || pipe(never) || (!strcmp(mode, "late") && getchar() == EOF))
		return 2;
	sem_init(&started, 0, 0);
	pthread_mutex_lock(&held);
	for (long i = strtol(argv[1], NULL, 10); i > 0; i--)
		start(locker);
	start(reader);
	start(poller);
	if (!strcmp(mode, "busy"))
		start(spinner);
	usleep(300000);
	puts("asleep");
	if (!strcmp(mode, "headless"))
		pthread_exit(NULL);
	for (;;)
		pause();
}
