/* SPDX-License-Identifier: GPL-2.0 */
/* The adapters' target, when that is another process. A program has only one, ever. */
#ifndef VUNWIND_REMOTE_H
#define VUNWIND_REMOTE_H

#include "base/base.h"

/* @memory is its /proc/PID/mem, and @maps are from maps_read(). Any of this may block. */
void remote_start(u32 tid, int memory, const GArray *maps);

#endif /* VUNWIND_REMOTE_H */
