/* SPDX-License-Identifier: GPL-2.0 */
/* The writers of vunwind stacks. Each takes an array of struct snapshot. */
#ifndef VUNWIND_THREADS_H
#define VUNWIND_THREADS_H

#include <stdio.h>

#include "live/snapshot.h"

typedef void threads_writer(FILE *out, struct profile *profile, const GArray *snapshots);

threads_writer write_threads_text, write_threads_folded, write_threads_json;

#endif /* VUNWIND_THREADS_H */
