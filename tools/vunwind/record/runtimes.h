/* SPDX-License-Identifier: GPL-2.0 */
/* Gives adapters to the running processes that a recording covers. */
#ifndef VUNWIND_RECORD_RUNTIMES_H
#define VUNWIND_RECORD_RUNTIMES_H

#include "commands/options.h"

/* Call it before the recording and often during it, with the time. It looks once a second. */
void runtimes_follow(const struct options *options, u64 now);

#endif /* VUNWIND_RECORD_RUNTIMES_H */
