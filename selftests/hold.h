/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps one upcall in flight, in a runtime's callback that spins, so that a test
 * can do to a thread at leisure what would otherwise need a lucky race.
 */
#ifndef SELFTESTS_UNWIND_UPCALL_HOLD_H
#define SELFTESTS_UNWIND_UPCALL_HOLD_H

#include "helpers.h"

#define HOLD_DEPTH 6

/* Shared with children. */
struct hold {
	/* Set before the start: runs below at_depth(HOLD_DEPTH); trigger() by default. */
	void (*body)(void *arg);
	void *arg;

	struct sampler sampler;	/* of the victim */
	pid_t tid;
	int runtime;
	int entered;		/* walks that have come to the callback */
	bool resumed;		/* the body has returned */

	bool go, released, is_thread;
	pthread_t thread;
	void *tls;
};

/* Registers the callback, which children inherit. */
struct hold *hold_new(void);
/* These start a victim, and return when its upcall is in flight. */
void hold_thread(struct hold *h);
void hold_child(struct hold *h);
void hold_release(struct hold *h);
/* Releases the victim, waits for its end and drains. Returns its wait status. */
int hold_finish(struct hold *h);

#endif
