// SPDX-License-Identifier: MIT
/* Starting an adapter. Whatever goes wrong here, the program still runs. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "adapter.h"

void adapter_refuse(const char *runtime, const char *format, ...)
{
	char cause[512];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	fprintf(stderr, "vunwind: no %s frames in this process: %s\n", runtime, cause);
}

static void refuse_names(const char *runtime, int err)
{
	const char *folder = getenv("VUNWIND_DIR");

	if (err == -EINVAL)
		adapter_refuse(runtime, "VUNWIND_MAX_NAMES is not a number from 1 to 16777216");
	else
		adapter_refuse(runtime,
			       "cannot make a names file in %s: %s (VUNWIND_DIR must be a writable folder on a mount that allows exec)",
			       folder && *folder ? folder : "/tmp", strerror(-err));
}

bool adapter_open(const char *runtime, struct vunwind_names **names)
{
	int err = vunwind_probe();

	if (err) {
		if (err != -ENOSYS)
			adapter_refuse(runtime, "cannot query the kernel: %s", strerror(-err));
		return false;
	}

	err = *names ? 0 : vunwind_names_open(names, runtime, 0, 0);
	if (err)
		refuse_names(runtime, err);
	return !err;
}

int adapter_register(const char *runtime, vunwind_callback *callback, void *arg,
		     const struct unwind_upcall_range *range)
{
	int id = vunwind_register(callback, arg, range, !!range);

	if (id > 0)
		return id;
	adapter_refuse(runtime, "cannot register with the kernel: %s", strerror(-id));
	return 0;
}
