/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For an architecture to supply: the code without tables that is known by its bytes,
 * because following it would not tell. All of it may fault.
 */
#ifndef _VDSO_UNWIND_STUBS_H
#define _VDSO_UNWIND_STUBS_H

#include "map.h"
#include "row.h"

#pragma GCC visibility push(hidden)

/* Whether @ret is near the end of a function that starts or stops an object. */
bool vunwind_is_crt_tail(const struct vunwind_code *code, u64 ret);

/* Where the code at @addr jumps to at once, as a PLT or a thunk does; or 0. */
u64 vunwind_thunk_target(struct vunwind_walk *walk, const struct vunwind_code *code, u64 addr);

/* Makes the @row of a PLT, if @pc is in one. Not needed with VUNWIND_PLT_HAS_TABLES. */
bool vunwind_plt_row(const struct vunwind_code *code, u64 pc, struct vunwind_row *row);

/* Whether the call before @ret is of a retpoline in its own function, and @pc is in that. */
bool vunwind_is_own_thunk(const struct vunwind_code *code, u64 ret, u64 pc);

/* Whether @pc lies between the system call of clone() and where the two threads part. */
bool vunwind_is_after_clone(const struct vunwind_code *code, u64 pc);

/* Whether @frame, which was interrupted there, is the new thread's. */
bool vunwind_is_new_thread(const struct vunwind_frame *frame);

/* Makes a @row if the code at @pc is about to set up a frame pointer. */
bool vunwind_prologue_row(const struct vunwind_code *code, u64 pc, struct vunwind_row *row);

/* Steps @frame, which was interrupted in the uretprobe trampoline at @start. */
int vunwind_from_trampoline(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 start);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_STUBS_H */
