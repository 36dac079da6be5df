/* SPDX-License-Identifier: GPL-2.0 */
/* Ways to look at a profile. A view is a profile again, with the same total. */
#ifndef VUNWIND_VIEW_H
#define VUNWIND_VIEW_H

#include "profile/profile.h"

enum grouping { BY_NAME, BY_THREAD, BY_PROCESS, BY_NONE, NR_GROUPINGS };

extern const char *const grouping_names[NR_GROUPINGS];

/* What the managed view shows for a stack that has no managed frame. */
#define NO_MANAGED_FRAME	"[native]"

struct view {
	enum grouping by;
	bool managed, reversed, lines;
	/* For formats that have only names: the group is a frame, and the line in the name. */
	bool flat;
};

/* Adds the stacks of @series in @from to the series @as in @to, times @scale. */
void view_add(struct profile *to, u32 as, const struct profile *from, u32 series,
	      const struct view *view, double scale);

#endif /* VUNWIND_VIEW_H */
