// SPDX-License-Identifier: MIT
/*
 * Starts the adapter in a JVM that has been told nothing. An agent would be seen:
 * JAVA_TOOL_OPTIONS is announced on standard error, and a JVM with a native agent
 * refuses to write a class archive.
 *
 * Once it has generated its interpreter, and before it runs any Java code, the
 * JVM creates its VM thread. So its calls to pthread_create() come here.
 */
#include <errno.h>
#include <pthread.h>

#include "../preload.h"
#include "hotspot.h"

static int create_thread(pthread_t *thread, const pthread_attr_t *attr, void *(*fn)(void *),
			 void *arg)
{
	int saved = errno;

	hotspot_try_start((uintptr_t)__builtin_return_address(0));
	errno = saved;
	return pthread_create(thread, attr, fn, arg);
}

void hotspot_notice(const struct object *object)
{
	if (object_export(object, "gHotSpotVMStructs", STT_OBJECT) &&
	    !object_redirect(object, "pthread_create", create_thread))
		adapter_refuse("java", "cannot follow the start of this JVM");
}
