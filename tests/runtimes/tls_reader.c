// SPDX-License-Identifier: GPL-2.0
/*
 * tls_reader [LIBRARY]: reads the variable of tls_variable.c as a callback would,
 * in two threads. That is in the library, or else in this program.
 */
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>

#include "../../adapters/core/tls.h"

static struct tls_variable variable;
static long (*setter)(long value);

int vunwind_read(struct unwind_upcall_context *ctx, void *dst, uint64_t addr, size_t len)
{
	memcpy(dst, (void *)addr, len);
	return 0;
}

static void *second_thread(void *unused)
{
	assert(tls_word(NULL, &variable) == 0);
	setter(43);
	assert(tls_word(NULL, &variable) == 43);
	return NULL;
}

int main(int argc, char **argv)
{
	struct object object;
	pthread_t thread;

	setter = dlsym(dlopen(argv[1], RTLD_NOW), "set");
	if (!setter || !object_at(&object, (uintptr_t)setter) ||
	    !tls_find(&variable, &object, "get"))
		return 1;
	assert(tls_word(NULL, &variable) == 0);
	setter(42);
	if (pthread_create(&thread, NULL, second_thread, NULL) || pthread_join(thread, NULL))
		return 1;
	return tls_word(NULL, &variable) != 42;
}
