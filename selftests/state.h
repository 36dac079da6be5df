/* SPDX-License-Identifier: GPL-2.0 */
/* All that a thread keeps in registers. Each architecture has a state.c, which fails by CHECK(). */
#ifndef SELFTESTS_UNWIND_UPCALL_STATE_H
#define SELFTESTS_UNWIND_UPCALL_STATE_H

#include "helpers.h"

void probe_prepare(void);
/* Fills every register, causes each kind of event, and checks that none has changed. */
void probe_with_sp(__u64 sp);

void vandal_prepare(void);
/* For a callback: changes all that is not a general register, and may end in a trap. */
void vandalize(bool trap);
/* Checks what probe_with_sp() does not: the thread pointer and the like. */
void vandal_check(void);

/* Whether the next two can run. */
bool has_vectors(void);
/* Changes the vector registers and the rounding mode. */
void clobber_vectors(void);
/* As trigger(), with values in those. Returns whether they lasted. */
bool trigger_holding_vectors(void);

#endif
