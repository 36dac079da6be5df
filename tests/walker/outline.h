/* SPDX-License-Identifier: GPL-2.0 */
/* Checks the outline of a function against the interpreter's rows. */
#ifndef WALKER_OUTLINE_H
#define WALKER_OUTLINE_H

#include "unwind/learn.h"

/* Makes the outline around @pc, in the wide block. */
static inline bool outline_at(struct vunwind_cursor insns, struct vunwind_range function, u64 pc,
			      struct vunwind_outline *outline)
{
	static u32 rows[VUNWIND_MAX_ROWS];
	u64 base = vunwind_outline_base(pc);

	outline->rows = rows;
	outline->code.start = vunwind_max(function.start, base);
	outline->code.end = base + vunwind_min(function.end - base, 1 << VUNWIND_WIDE);
	return vunwind_outline_cfi(insns, function.start, pc, outline);
}

static inline bool outline_find(const struct vunwind_eh *eh, u64 pc,
				struct vunwind_outline *outline)
{
	struct vunwind_range function;
	struct vunwind_cursor insns;

	return vunwind_eh_find_quick(eh, pc, &function, &insns) &&
	       outline_at(insns, function, pc, outline);
}

static inline union vunwind_packed_rule outline_rule(const struct vunwind_outline *outline, u64 pc)
{
	return vunwind_row_rule(*vunwind_row_at(outline->rows, outline->nr, pc));
}

/* Whether @outline says of @pc what @row does, as far as it says anything. */
static inline bool outline_agrees(const struct vunwind_outline *outline, u64 pc,
				  const struct vunwind_row *row)
{
	union vunwind_packed_rule whole = vunwind_pack(row);

	whole.saves = VUNWIND_SAVES_IN_ROW;
	return outline_rule(outline, pc).word == whole.word;
}

#endif /* WALKER_OUTLINE_H */
