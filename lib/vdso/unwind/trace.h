/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For an architecture to supply: following instructions where no table covers them.
 * All of it may fault.
 */
#ifndef _VDSO_UNWIND_TRACE_H
#define _VDSO_UNWIND_TRACE_H

#include "map.h"
#include "row.h"

#pragma GCC visibility push(hidden)

/* Whether @ret is near the end of a function that starts or stops an object. */
bool vunwind_is_crt_tail(const struct vunwind_code *code, u64 ret);

/* Where the code at @addr jumps to at once, as a PLT or a thunk does; or 0. */
u64 vunwind_thunk_target(struct vunwind_walk *walk, const struct vunwind_code *code, u64 addr);

/* Whether any bytes of @from read as a jump that is indirect, or ends in @to. */
bool vunwind_may_jump(const struct vunwind_code *code, struct vunwind_range from,
		      struct vunwind_range to);

enum vunwind_trace {
	VUNWIND_TRACE_LOST,
	VUNWIND_TRACE_EXIT,	/* it returns, or leaves through a PLT */
	VUNWIND_TRACE_PROLOGUE,	/* it is about to set up a frame pointer */
	VUNWIND_TRACE_CHILD,	/* it is a thread, fresh from clone() */
};

/* Makes a row for @frame from the instructions ahead of it. */
enum vunwind_trace vunwind_trace(const struct vunwind_code *code,
				 const struct vunwind_frame *frame, struct vunwind_row *row);

/* Steps @frame, which was interrupted in the uretprobe trampoline at @start. */
int vunwind_from_trampoline(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 start);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_TRACE_H */
