/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A file that takes its name only once it is complete, so that an error or a
 * signal leaves an older one as it was. "-" is the standard output; that, a
 * device and a FIFO are written directly.
 */
#ifndef VUNWIND_OUTPUT_H
#define VUNWIND_OUTPUT_H

#include <stdio.h>

#include "base/base.h"

struct output {
	FILE *file;
	const char *name;
	char *target;
	char *temporary;
};

struct output *output_open(const char *name);
void output_commit(struct output *output);

/* Fails now if @name could not be written later. */
void output_probe(const char *name);

/* Fails if writing @name would replace @input. */
void output_spare(const char *name, const char *input);

#endif /* VUNWIND_OUTPUT_H */
