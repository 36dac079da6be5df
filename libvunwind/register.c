// SPDX-License-Identifier: MIT
/* Registration: the prctl, with its arguments checked. Not for callbacks. */
#include <errno.h>
#include <stdbool.h>
#include <sys/prctl.h>

#include "vunwind.h"

static int upcall_prctl(unsigned long op, unsigned long arg)
{
	int saved = errno;
	int ret = prctl(PR_UNWIND_UPCALL, op, arg, 0UL, 0UL);

	if (ret < 0)
		ret = -errno;
	errno = saved;
	return ret;
}

int vunwind_probe(void)
{
	struct unwind_upcall_info info = { .size = sizeof(info) };
	int ret = upcall_prctl(UNWIND_UPCALL_QUERY, (uintptr_t)&info);

	return ret == -EINVAL ? -ENOSYS : ret;
}

/* The kernel says EINVAL both for a bad argument and for an unknown prctl. */
static int runtime_prctl(unsigned long op, unsigned long arg)
{
	int ret = upcall_prctl(op, arg);

	return ret == -EINVAL && vunwind_probe() == -ENOSYS ? -ENOSYS : ret;
}

static bool ranges_valid(const struct unwind_upcall_range *ranges, uint32_t nr)
{
	uint64_t previous_end = 0;

	if (nr && !ranges)
		return false;
	for (uint32_t i = 0; i < nr; i++) {
		if (ranges[i].start < previous_end || ranges[i].start >= ranges[i].end)
			return false;
		previous_end = ranges[i].end;
	}
	return true;
}

/* The same in every thread, with glibc and with musl. */
static int64_t errno_offset(void)
{
	return (int64_t)((uintptr_t)&errno - (uintptr_t)__builtin_thread_pointer());
}

static int submit(unsigned long op, int id, vunwind_callback *callback, void *arg,
		  const struct unwind_upcall_range *ranges, uint32_t nr_ranges)
{
	struct unwind_upcall_runtime runtime = {
		.size		= sizeof(runtime),
		.id		= id,
		.nr_ranges	= nr_ranges,
		.ranges		= nr_ranges ? (uintptr_t)ranges : 0,
		.callback	= (uintptr_t)callback,
		.arg		= (uintptr_t)arg,
		.errno_offset	= errno_offset(),
	};

	if (!ranges_valid(ranges, nr_ranges))
		return -EINVAL;
	return runtime_prctl(op, (uintptr_t)&runtime);
}

int vunwind_register(vunwind_callback *callback, void *arg,
		     const struct unwind_upcall_range *ranges, uint32_t nr_ranges)
{
	return submit(UNWIND_UPCALL_ADD_RUNTIME, 0, callback, arg, ranges, nr_ranges);
}

int vunwind_replace(int id, vunwind_callback *callback, void *arg,
		    const struct unwind_upcall_range *ranges, uint32_t nr_ranges)
{
	return submit(UNWIND_UPCALL_REPLACE_RUNTIME, id, callback, arg, ranges, nr_ranges);
}

int vunwind_unregister(int id)
{
	return runtime_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, (unsigned int)id);
}
