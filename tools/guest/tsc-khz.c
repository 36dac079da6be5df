// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the rate of the host's TSC, which is also an emulated guest's.
 *
 * The guest's own calibration fails when the host is busy, and it then has
 * only jiffies for perf's time stamps. So tools/vm tells it the answer.
 */
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

struct instant {
	uint64_t ns, ticks;
};

/* Of several tries, the one that was least disturbed. */
static struct instant now(void)
{
	uint64_t best = UINT64_MAX;
	struct instant instant = {};
	struct timespec ts;
	int i;

	for (i = 0; i < 16; i++) {
		uint64_t ticks = __builtin_ia32_rdtsc(), took;

		clock_gettime(CLOCK_MONOTONIC_RAW, &ts);
		took = __builtin_ia32_rdtsc() - ticks;
		if (took < best) {
			best = took;
			instant.ns = ts.tv_sec * 1000000000ULL + ts.tv_nsec;
			instant.ticks = ticks;
		}
	}
	return instant;
}

int main(void)
{
	struct instant start = now(), end;

	usleep(10000);
	end = now();
	printf("%.0f\n", 1e6 * (double)(end.ticks - start.ticks) /
			 (double)(end.ns - start.ns));
	return 0;
}
