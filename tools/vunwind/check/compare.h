/* SPDX-License-Identifier: GPL-2.0 */
/* Where an object's two tables lead to different callers. */
#ifndef VUNWIND_CHECK_COMPARE_H
#define VUNWIND_CHECK_COMPARE_H

#include "image.h"

struct difference;

/**
 * struct comparison - the differences so far; starts as zeros
 * @differences: by address
 * @nr: how many
 * @room: how many fit
 * @bytes: of code that both tables cover
 */
struct comparison {
	struct difference *differences;
	size_t nr;
	size_t room;
	u64 bytes;
};

/* Takes the rows that the tables give for the addresses from @start to @end. */
void compare_rows(struct comparison *c, const struct vunwind_row *eh,
		  const struct vunwind_row *sframe, u64 start, u64 end);

/* Prints a line for each function of @image that has a difference. */
void compare_print(const struct comparison *c, const struct image *image);

#endif /* VUNWIND_CHECK_COMPARE_H */
