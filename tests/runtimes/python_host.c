// SPDX-License-Identifier: GPL-2.0
/*
 * python_host [global|local|deep|keep LIBRARY]...
 *
 * Loads each library, which is or needs libpython, runs a script and unloads it.
 * There is a sample, at getpgid(), in the script and another after the unloading.
 * Each script is as long as the last, and has that sample one line further down.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef LINKED
extern char PyCode_Type[];
char *volatile copied;
#endif

#define BLANK_LINES	"\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n"

typedef void step_fn(void);

static void *need(void *found)
{
	if (!found)
		errx(1, "%s", dlerror());
	return found;
}

static __attribute__((noipa)) void run_script(void *library, int round)
{
	int (*run)(const char *text) = need(dlsym(library, "PyRun_SimpleString"));
	step_fn *initialize = need(dlsym(library, "Py_Initialize"));
	step_fn *finalize = need(dlsym(library, "Py_Finalize"));
	char script[256];

	snprintf(script, sizeof(script), "import posix\ndef ask():%.*s posix.getpgid(0)%.*sask()",
		 round % 16 + 1, BLANK_LINES, 16 - round % 16, BLANK_LINES);
	*(int *)need(dlsym(library, "Py_NoSiteFlag")) = 1;
	initialize();
	if (run(script))
		exit(1);
	finalize();
}

static int flags_of(const char *word)
{
	if (!strcmp(word, "keep"))
		return RTLD_NODELETE;
	if (!strcmp(word, "deep"))
		return RTLD_DEEPBIND;
	return strcmp(word, "global") ? RTLD_LOCAL : RTLD_GLOBAL;
}

int main(int argc, char **argv)
{
#ifdef LINKED
	copied = PyCode_Type;
#endif
	for (int i = 1; i + 1 < argc; i += 2) {
		void *library = need(dlopen(argv[i + 1], RTLD_LAZY | flags_of(argv[i])));
		void *code = need(dlsym(library, "Py_Initialize"));

		run_script(library, i / 2);
		dlclose(library);
		getpgid(0);
		/* So that the next one has another address. */
		(void)mmap((void *)((long)code & -4096L), 4096, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	}
	return 0;
}
