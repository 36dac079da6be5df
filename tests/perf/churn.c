// SPDX-License-Identifier: GPL-2.0
/*
 * churn ROUNDS LIBRARY...: two threads load builds of tests/kinds/plugin.S in turn,
 * which so land on each other's addresses, and spin below them.
 */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdlib.h>

static char **libraries;
static int nr_libraries;
static long rounds;

static void spin(void)
{
	for (volatile int i = 0; i < 2000000; i++)
		;
}

static void *churn(void *first)
{
	for (long i = (long)first; i < rounds; i++) {
		void *library = dlopen(libraries[i % nr_libraries], RTLD_NOW);
		void (*through)(void (*fn)(void));

		if (!library)
			errx(1, "%s", dlerror());
		through = dlsym(library, "through");
		through(spin);
		dlclose(library);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t other;

	if (argc < 3)
		errx(2, "usage: churn ROUNDS LIBRARY...");
	rounds = strtol(argv[1], NULL, 10);
	libraries = argv + 2;
	nr_libraries = argc - 2;

	pthread_create(&other, NULL, churn, (void *)1);
	churn(NULL);
	return pthread_join(other, NULL);
}
