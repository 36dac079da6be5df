// SPDX-License-Identifier: GPL-2.0
/* A program to single-step: every shape of frame, the C library and the loader. */
#include <dlfcn.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "shapes.h"

static jmp_buf escape;

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

static long use_libc(long n)
{
	char words[8][32];
	struct timespec now;
	unsigned int i;

	clock_gettime(CLOCK_MONOTONIC, &now);
	for (i = 0; i < 8; i++)
		snprintf(words[i], sizeof(words[i]), "%lx %g", n * 40503 >> i, 1.0 / (i + 3));
	qsort(words, 8, sizeof(words[0]), compare);
	return (long)strtod(strchr(words[0], ' '), NULL) + 1;
}

static long level3(long n)
{
	return shape_cold(shape_leaf, n) + shape_tail(shape_leaf, n);
}

static long level2(long n)
{
	return shape_realigned(level3, n) + shape_aligned(level3, n) + shape_large(level3, n);
}

static long level1(long n)
{
	return shape_variable(level2, n & 0xffff) & 0xffff;
}

static long jump(long n)
{
	longjmp(escape, 1);
}

static int use_loader(void)
{
#ifndef STATIC
	void *library = dlopen("libresolv.so.2", RTLD_LAZY);

	return !library || !dlsym(library, "ns_get16") || dlclose(library);
#else
	return 0;
#endif
}

int main(int argc, char **argv)
{
	long i;

	for (i = 0; i < 4; i++)
		shape_saves(level1, i + argc);
	shape_variable(use_libc, argc);
	if (!setjmp(escape))
		shape_saves(jump, 0);
#ifdef THROWS
	if (catch_some(argc) != 2)
		return 1;
#endif
	return use_loader();
}
