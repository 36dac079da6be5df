/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes a recording again with each stack in its sample, in a form that a perf
 * from before deferred stacks reads.
 */
#ifndef VUNWIND_MERGED_H
#define VUNWIND_MERGED_H

#include "base/output.h"
#include "recording/samples.h"

/* @markers is the path of the object that is built from markers.c. */
struct merged *merged_new(const struct header *header, const char *name, const char *markers);

/* For what read_samples() gives. */
void merged_add_sample(struct merged *merged, const struct sample *sample, u64 settled);
void merged_add_other(struct merged *merged, const struct record *record);

void merged_commit(struct merged *merged);

#endif /* VUNWIND_MERGED_H */
