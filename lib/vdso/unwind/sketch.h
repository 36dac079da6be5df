/* SPDX-License-Identifier: GPL-2.0 */
/* Writing the rows of an outline, for an architecture's vunwind_outline_cfi(). */
#ifndef _VDSO_UNWIND_SKETCH_H
#define _VDSO_UNWIND_SKETCH_H

#include "packed.h"

/**
 * struct vunwind_sketch - an outline in the making; addresses are offsets into its wide block
 * @at: where the row that the instructions now describe starts
 * @start: where the outline starts
 * @pc: the address that it must cover
 * @end: where it ends at the latest
 * @rows: its first row
 * @next: its next
 */
struct vunwind_sketch {
	s64 at;
	s64 start;
	s64 pc;
	s64 end;
	u32 *rows;
	u32 *next;
};

static __always_inline struct vunwind_sketch
vunwind_sketch_start(const struct vunwind_outline *outline, u64 function, u64 pc)
{
	u64 base = vunwind_outline_base(pc);

	return (struct vunwind_sketch){
		.at	= (s64)(function - base),
		.start	= (s64)(outline->code.start - base),
		.pc	= (s64)(pc - base),
		.end	= (s64)(outline->code.end - base),
		.rows	= outline->rows,
		.next	= outline->rows,
	};
}

/* Ends the current row after @length bytes. Returns whether it is to be added. */
static __always_inline bool vunwind_sketch_advance(struct vunwind_sketch *s, s64 length)
{
	s->at += length;
	return s->at > s->start;
}

/* Adds that @row, which is 0 if it does not fit. Returns false if the outline ends. */
static __always_inline bool vunwind_sketch_add(struct vunwind_sketch *s, u32 row)
{
	if (unlikely(!row || s->next == s->rows + VUNWIND_MAX_ROWS)) {
		/* An outline has no holes, so it is either what came before or what follows. */
		if (s->at > s->pc)
			return false;
		s->next = s->rows;
		s->start = s->at;
		return true;
	}
	if (unlikely(s->at >= s->end)) {
		*s->next++ = row | s->end << VUNWIND_ROW_END_SHIFT;
		return false;
	}
	*s->next++ = row | s->at << VUNWIND_ROW_END_SHIFT;
	return true;
}

/* Makes @outline of the rows so far. Returns false unless they cover @pc. */
static __always_inline bool vunwind_sketch_finish(const struct vunwind_sketch *s, u64 pc,
						  struct vunwind_outline *outline)
{
	if (s->next == s->rows)
		return false;
	outline->nr = s->next - s->rows;
	outline->code.start = vunwind_outline_base(pc) + s->start;
	outline->code.end = vunwind_row_end(READ_ONCE(s->next[-1]), pc);
	return pc < outline->code.end;
}

#endif /* _VDSO_UNWIND_SKETCH_H */
