/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For an architecture to supply: what the code at an address says of its frame, and
 * the frames that no table is needed for. All of it may fault.
 */
#ifndef _VDSO_UNWIND_CODE_H
#define _VDSO_UNWIND_CODE_H

#include "frame.h"
#include "map.h"

#pragma GCC visibility push(hidden)

/* Whether @pc is in a call of rt_sigreturn() that has yet to enter the kernel. */
bool vunwind_is_restorer(const struct vunwind_code *code, u64 pc);

/* Whether @pc is a return address that stands for the start of a coroutine. */
bool vunwind_is_coroutine_start(const struct vunwind_code *code, u64 pc);

/* Whether @ret is either of those: a return address that no call has pushed. */
bool vunwind_is_planted(const struct vunwind_code *code, u64 ret);

/* Whether @ret is the return address in a new thread's first call. */
bool vunwind_is_thread_start(const struct vunwind_code *code, u64 ret);

/* Whether a call ends at @ret. *@target is the callee, or 0 if it is indirect. */
bool vunwind_follows_call(const struct vunwind_code *code, u64 ret, u64 *target);

/* Whether @ret, in @code, follows a call and is not planted, as far as that can be read. */
bool vunwind_is_ordinary_return(const struct vunwind_code *code, u64 ret);

/* Turns @frame, which is in a restorer, into the one that the signal interrupted. */
int vunwind_from_signal(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 *cfa);

/* The CFA of a frame that has this @sp, and its return address @ret in a record at @fp. */
u64 vunwind_cfa_by_record(struct vunwind_walk *walk, u64 sp, u64 fp, u64 ret);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_CODE_H */
