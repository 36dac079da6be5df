/* SPDX-License-Identifier: GPL-2.0 */
/* Where in a process attachments go, and how its maps show them. */
#ifndef VUNWIND_REGION_H
#define VUNWIND_REGION_H

#include "live/maps.h"

/* A random place for @size bytes. It is probably free. */
u64 region_pick(u64 size);

/*
 * If @line is the code of a table of names, what that table's frames are called.
 * Otherwise NULL. @attached asks for an attachment's table, or for the process's own.
 */
const char *names_frames(const struct map_line *line, bool attached);

/* Whether @maps have such a table for these frames. */
bool has_names(const GArray *maps, const char *frames, bool attached);

#endif /* VUNWIND_REGION_H */
