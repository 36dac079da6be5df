// SPDX-License-Identifier: GPL-2.0
/* Preloaded into perf, this refuses attr.unwind_replay as a kernel without it does. */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/syscall.h>

#define ATTR_FLAGS	5
#define UNWIND_REPLAY	(1ULL << 62)

long syscall(long nr, ...)
{
	long (*next)(long nr, ...) = dlsym(RTLD_NEXT, "syscall");
	const uint64_t *arg[6];
	va_list args;

	va_start(args, nr);
	for (int i = 0; i < 6; i++)
		arg[i] = va_arg(args, const uint64_t *);
	va_end(args);

	if (nr == SYS_perf_event_open && (arg[0][ATTR_FLAGS] & UNWIND_REPLAY)) {
		errno = EINVAL;
		return -1;
	}
	return next(nr, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}
