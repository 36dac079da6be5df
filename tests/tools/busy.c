// SPDX-License-Identifier: GPL-2.0
/*
 * busy MILLISECONDS DEPTH: spins for that much CPU time, that many calls deep, while
 * a second thread sleeps for good. It prints a line once that thread exists.
 */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static void spin(long until, int depth)
{
	if (depth)
		spin(until, depth - 1);
	while (now() < until) {
		for (volatile int i = 0; i < 10000; i++)
			;
		/* Under a clock that counts instructions, sleep costs nothing. */
		if (getenv("NAP"))
			usleep(20000);
	}
}

static void *rest(void *unused)
{
	pause();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 3 || pthread_create(&thread, NULL, rest, NULL))
		return 2;
	pthread_setname_np(thread, "sleeper");
	if (write(STDOUT_FILENO, "ready\n", 6) != 6)
		return 1;
	spin(now() + atoi(argv[1]), atoi(argv[2]));
	return 0;
}
