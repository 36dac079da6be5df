/* SPDX-License-Identifier: GPL-2.0 */
/* Briefs: the rows that nearly all compiled code has, each in one word. */
#ifndef _VDSO_VUNWIND_BRIEF_H
#define _VDSO_VUNWIND_BRIEF_H

#include "vunwind-table.h"

#pragma GCC visibility push(hidden)

enum vunwind_kind {
	VUNWIND_KIND_NONE,	/* not cached: it takes a whole row */
	VUNWIND_KIND_SP,	/* CFA = sp + locals + 8 */
	VUNWIND_KIND_BP,	/* CFA = bp + 16, with the caller's bp at CFA - 16 */
	VUNWIND_KIND_ROOT,
	VUNWIND_KIND_NO_TABLE,
	VUNWIND_KIND_BAD_TABLE,
};

/* The locals of every kind but SP: too many for the fast path's bound. */
#define VUNWIND_NOT_SP		0xffffffffU

/* Three bits each for rbx and r12 to r15: 0, or N if saved at CFA - 8 - 8 * N. */
#define VUNWIND_SAVE_BITS	3
#define VUNWIND_SAVE_MASK	7
#define VUNWIND_SAVES_IN_ROW	0x8000	/* they do not fit */
#define VUNWIND_SAVES_LOST	0xffff	/* the table does not say */

/**
 * union vunwind_brief - a common row in one word; the return address is at CFA - 8
 * @locals: bytes between sp and the return address
 * @bp: where the caller's bp is, in words from the CFA; 0 if it is unchanged
 * @kind: an enum vunwind_kind
 * @saves: where the other callee-saved registers are
 * @word: all of them
 */
union vunwind_brief {
	struct {
		u32 locals;
		s8 bp;
		u8 kind;
		u16 saves;
	};
	u64 word;
};

/* A brief, and the code to which it applies. */
struct vunwind_span {
	u64 start;
	u64 end;
	union vunwind_brief brief;
};

static __always_inline union vunwind_brief vunwind_brief_of(enum vunwind_kind kind)
{
	return (union vunwind_brief){ .locals = VUNWIND_NOT_SP, .kind = kind };
}

/* Returns @row as one word, whose kind is VUNWIND_KIND_NONE if it does not fit. */
union vunwind_brief vunwind_abridge(const struct vunwind_row *row);

static __always_inline struct vunwind_span vunwind_span_of(const struct vunwind_row *row)
{
	return (struct vunwind_span){ row->start, row->end, vunwind_abridge(row) };
}

/*
 * A quick way to what vunwind_eh_find() and vunwind_span_of() would make of @pc.
 * Returns false if it takes those to tell.
 */
bool vunwind_eh_span(const struct vunwind_eh *eh, u64 pc, struct vunwind_span *span);

#pragma GCC visibility pop

#endif /* _VDSO_VUNWIND_BRIEF_H */
