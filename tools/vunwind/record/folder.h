/* SPDX-License-Identifier: GPL-2.0 */
/* The folder that holds perf's own recording, until that has been exported. */
#ifndef VUNWIND_FOLDER_H
#define VUNWIND_FOLDER_H

#include <time.h>

#include "base/base.h"

/* It is made in @parent, and removed at exit. */
const char *folder_make(const char *parent);

/* While this is set, an exit leaves the folder, and says where it is. */
void folder_keep(bool keep);

/* Copies into @folder the maps that JITs have written to /tmp since @time. */
void folder_save_maps(const char *folder, time_t time);

#endif /* VUNWIND_FOLDER_H */
