// SPDX-License-Identifier: MIT
/* Starting an adapter. Whatever goes wrong here, the program still runs. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "adapter.h"

void adapter_refuse(const struct adapter *adapter, const char *format, ...)
{
	char cause[512];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	fprintf(stderr, "vunwind: no %s frames in this process: %s\n", adapter->name, cause);
}

static void refuse_names(const struct adapter *adapter, int err)
{
	const char *folder = getenv("VUNWIND_DIR");

	if (err == -EINVAL)
		adapter_refuse(adapter, "VUNWIND_MAX_NAMES is not a number from 1 to 16777216");
	else
		adapter_refuse(adapter,
			       "cannot make a names file in %s: %s (VUNWIND_DIR must be a writable folder on a mount that allows exec)",
			       folder && *folder ? folder : "/tmp", strerror(-err));
}

bool adapter_open(struct adapter *adapter)
{
	int err = vunwind_probe();

	if (err) {
		if (err != -ENOSYS)
			adapter_refuse(adapter, "cannot query the kernel: %s", strerror(-err));
		return false;
	}

	err = adapter->names ? 0 : vunwind_names_open(&adapter->names, adapter->name, 0, 0);
	if (err)
		refuse_names(adapter, err);
	return !err;
}

int adapter_register(const struct adapter *adapter, void *arg,
		     const struct unwind_upcall_range *range)
{
	int id = vunwind_register(adapter->callback, arg, range, !!range);

	if (id > 0)
		return id;
	adapter_refuse(adapter, "cannot register with the kernel: %s", strerror(-id));
	return 0;
}
