// SPDX-License-Identifier: MIT
/*
 * Looks at each object of a process, and shows one that holds a runtime to that
 * runtime's adapter. This is loaded into every program, by LD_PRELOAD.
 *
 * An object's _init() calls __gmon_start__() if anything defines it: after its
 * relocation, before its constructors, and under the dynamic linker's lock. That
 * reports the objects that come later. A wrapper around dlopen() would instead
 * change its caller, and with that its search path and its namespace.
 */
#include <errno.h>

#include "adapter.h"

static bool started;

static bool notice(const struct object *object, void *unused)
{
	int saved = errno;

	for_each_adapter(each) {
		if (!object_export(object, (*each)->symbol, (*each)->symbol_type))
			continue;
		if ((*each)->notice)
			(*each)->notice(object);
		else
			adapter_start(*each, object);
	}
	errno = saved;
	return false;
}

__attribute__((constructor)) static void notice_all(void)
{
	started = true;
	object_each(notice, NULL);
}

__attribute__((visibility("default"))) void __gmon_start__(void)
{
	struct object object;

	/* Until then, the C library may not be ready either. */
	if (started && object_at(&object, (uintptr_t)__builtin_return_address(0)))
		notice(&object, NULL);
}
