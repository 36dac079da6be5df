/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The programs that record starts, and the signals that it waits for. From
 * hold_signals() on, those arrive only through wait_for_signal().
 */
#ifndef VUNWIND_CHILD_H
#define VUNWIND_CHILD_H

#include <sys/types.h>

#include "base/base.h"

struct child {
	/* 0 unless it is running. */
	pid_t pid;
	/* As a shell gives it. */
	int status;
	/* A socket whose other end the child has. */
	int line;
};

void hold_signals(void);
void release_signals(void);

/* Gives the child's end of the line in the child, and -1 in the parent. */
int child_fork(struct child *child);

/* Whether it has ended. */
bool child_poll(struct child *child);

/* Passes on what was sent to us alone, if @child runs. True if it was a request to stop. */
bool wait_for_signal(const struct child *child, u64 nanoseconds);

int child_wait(struct child *child);

/* A command is forked first, so that recording can begin before it does. */
void command_prepare(struct child *child, char **argv, bool with_adapters);

/* False if it could not be run, which it has said. */
bool command_start(struct child *child);

#endif /* VUNWIND_CHILD_H */
