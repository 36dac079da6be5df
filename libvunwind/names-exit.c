// SPDX-License-Identifier: MIT
/*
 * Giving up a process's tables when it closes them or exits. Other threads may
 * be running, and being sampled, during an exit, so a table is only sealed then.
 * What a crash, _exit() or exec leaves behind is for the next process's sweep.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "names.h"

/* Any more are left to a sweep too. No lock guards them, as fork could copy it held. */
#define MAX_TABLES		(2 * UNWIND_UPCALL_MAX_RUNTIMES)

static struct vunwind_names *tables[MAX_TABLES];

/* Returns -1 if the kernel has no seccomp, and -2 if it cannot be asked. */
static long seccomp_filters(void)
{
	static const char key[] = "\nSeccomp_filters:";
	char status[NAMES_PAGE];
	const char *line;

	if (!vunwind_read_text("/proc/thread-self/status", status, sizeof(status)))
		return -2;
	line = strstr(status, key);
	return line ? strtol(line + strlen(key), NULL, 10) : -1;
}

/* What a first filter changes, and a later one from a process without privileges. */
static int seccomp_signs(void)
{
	return 4 * prctl(PR_GET_SECCOMP, 0UL, 0UL, 0UL, 0UL) +
	       prctl(PR_GET_NO_NEW_PRIVS, 0UL, 0UL, 0UL, 0UL);
}

/*
 * A filter that came later may kill the process for a call that it does not
 * expect. Opening a file is what most forbid, so that is the last way to ask.
 */
static bool same_sandbox(const struct vunwind_names *names)
{
	return seccomp_signs() == names->seccomp_signs &&
	       seccomp_filters() == names->seccomp_filters;
}

static bool swap(struct vunwind_names **place, struct vunwind_names *old, struct vunwind_names *new)
{
	return __atomic_compare_exchange_n(place, &old, new, false,
					   __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

void vunwind_names_enlist(struct vunwind_names *names)
{
	names->seccomp_signs = seccomp_signs();
	names->seccomp_filters = seccomp_filters();
	for (int i = 0; i < MAX_TABLES; i++) {
		names->at_exit = &tables[i];
		if (swap(names->at_exit, NULL, names))
			return;
	}
	names->at_exit = NULL;
}

static void finish(struct vunwind_names *names)
{
	__atomic_store_n(&names->sealed, true, __ATOMIC_RELAXED);
	/* Pairs with the fence in vunwind_names_append(). */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	vunwind_names_release(names);
	if (same_sandbox(names))
		vunwind_names_tidy(AT_FDCWD, names->path);
}

bool vunwind_names_retire(struct vunwind_names *names)
{
	if (names->at_exit && !swap(names->at_exit, names, NULL))
		return false;
	finish(names);
	return true;
}

__attribute__((destructor)) static void finish_all(void)
{
	int saved = errno;

	for (int i = 0; i < MAX_TABLES; i++) {
		struct vunwind_names *names = __atomic_exchange_n(&tables[i], NULL,
								  __ATOMIC_ACQUIRE);

		if (names)
			finish(names);
	}
	errno = saved;
}
