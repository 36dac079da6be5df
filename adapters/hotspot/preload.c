// SPDX-License-Identifier: MIT
/*
 * What the adapter does only from inside the JVM.
 *
 * The preload gives the JVM no option. An agent would be seen: JAVA_TOOL_OPTIONS is
 * announced on standard error, and a JVM with a native agent refuses to write a
 * class archive. Once it has generated its interpreter, and before it runs any
 * Java code, the JVM creates its VM thread. So its pthread_create() comes here.
 */
#include <errno.h>
#include <pthread.h>

#include "hotspot.h"

/* Not imported: before glibc 2.34 it is in libpthread, which most programs do not load. */
static typeof(pthread_create) *real_create;

void hotspot_ask_for_scopes(const struct hotspot *vm)
{
	uint64_t flag = hotspot_find_flag(vm, "DebugNonSafepoints");

	if (flag && !hotspot_flag_was_chosen(vm, flag))
		*(bool *)target_word(flag + vm->JVMFlag_addr) = true;
}

static int create_thread(pthread_t *thread, const pthread_attr_t *attr, void *(*fn)(void *),
			 void *arg)
{
	static bool settled;
	struct object libjvm;
	int saved = errno;

	if (!__atomic_load_n(&settled, __ATOMIC_RELAXED) &&
	    object_at(&libjvm, (uintptr_t)__builtin_return_address(0)) &&
	    adapter_start(&hotspot_adapter, &libjvm) != NOT_READY)
		__atomic_store_n(&settled, true, __ATOMIC_RELAXED);
	errno = saved;
	return real_create(thread, attr, fn, arg);
}

void hotspot_notice(const struct object *libjvm)
{
	real_create = (void *)object_any_function("pthread_create");
	if (!real_create || !object_redirect(libjvm, "pthread_create", create_thread))
		adapter_refuse(&hotspot_adapter, "cannot follow the start of this JVM");
}
