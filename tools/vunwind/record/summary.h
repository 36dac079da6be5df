/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VUNWIND_SUMMARY_H
#define VUNWIND_SUMMARY_H

#include "formats/formats.h"
#include "profile/collect.h"

/* The hottest functions, the share of whole stacks, and the cure for the commonest cut. */
void print_summary(FILE *out, const struct answer *answer);

#endif /* VUNWIND_SUMMARY_H */
