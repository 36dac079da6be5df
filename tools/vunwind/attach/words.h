/* SPDX-License-Identifier: GPL-2.0 */
/* The command line of attach and of detach. */
#ifndef VUNWIND_WORDS_H
#define VUNWIND_WORDS_H

#include "base/base.h"

/* Returns the processes that it names, as an array of u32, or exits. */
GArray *parse_pid_words(const char *usage, int argc, char **argv);

#endif /* VUNWIND_WORDS_H */
