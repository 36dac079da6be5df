// SPDX-License-Identifier: GPL-2.0
/* The C side of Shapes.hs. */
#define _GNU_SOURCE
#include <pthread.h>
#include <unistd.h>

__attribute__((noipa)) long spin(long count)
{
	for (volatile long i = 0; i < count;)
		i++;
	return count;
}

/* The last two come on the C stack. */
long spin_eight(long a, long b, long c, long d, long e, long f, long g, long count)
{
	return spin(count) + a + b + c + d + e + f + g;
}

long call_back(long (*function)(long), long arg)
{
	return spin(3000) + function(arg) + 1;
}

/* The runtime's timer may interrupt it. */
long rest(void)
{
	for (;;)
		pause();
}

void measure(void)
{
	pthread_setname_np(pthread_self(), "measured");
}
