/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The two halves of a step, and what they know about code without tables.
 * Everything here may fault, and leaves that to its caller.
 */
#ifndef _VDSO_VUNWIND_STEP_H
#define _VDSO_VUNWIND_STEP_H

#include "vunwind-cache.h"

#pragma GCC visibility push(hidden)

#define VUNWIND_SP_PC	(VUNWIND_REG(VUNWIND_SP) | VUNWIND_REG(VUNWIND_PC))

/*
 * Checks that a return address is in code. Puts the real one in place of a
 * uretprobe's, and makes the frame exact if no call put the address there.
 */
int vunwind_settle(struct vunwind_walk *walk, struct vunwind_frame *frame);

/*
 * Turns a settled @frame into its caller, or spoils it and returns a reason.
 * Unless told to @track them, it may lose any register but sp, bp and pc.
 */
int vunwind_advance(struct vunwind_walk *walk, struct vunwind_frame *frame, bool track, u64 *cfa);

/* The same by one given row. */
int vunwind_apply(struct vunwind_walk *walk, struct vunwind_frame *frame,
		  const struct vunwind_row *row, u64 *cfa);

/* The same for code that no table covers. @reason is for when all else fails. */
int vunwind_guess(struct vunwind_walk *walk, struct vunwind_frame *frame, int reason);

/* Whether @ret can be a return address. *@target is the callee, if known. */
bool vunwind_plausible(struct vunwind_walk *walk, u64 ret, u64 *target);

/* Whether @ret, which SFrame may have led to, calls for a second opinion. */
static __always_inline bool vunwind_is_doubtful(struct vunwind_walk *walk, u64 ret)
{
	u64 target;

	return unlikely(walk->cache->two_tables) && !vunwind_plausible(walk, ret, &target);
}

/*
 * These two cache the missing rule of a frame that is not settled, if its code and
 * row are ordinary. Else they return false, or a brief of VUNWIND_KIND_NONE.
 */
bool vunwind_learn_call(struct vunwind_walk *walk, u64 ret);
union vunwind_brief vunwind_learn_interrupted(struct vunwind_walk *walk, u64 pc);

static __always_inline const struct vunwind_entry *vunwind_cached_call(struct vunwind_walk *walk,
								       u64 ret)
{
	return vunwind_find_call(walk->cache, walk->call_mask, ret);
}

static __always_inline const struct vunwind_entry *vunwind_cached_range(struct vunwind_walk *walk,
									u64 pc)
{
	return vunwind_find_range(walk->cache, walk->cache_size, walk->call_mask, pc);
}

static __always_inline bool vunwind_load(struct vunwind_walk *walk, u64 addr, u64 *value)
{
	if (!vunwind_readable(walk, addr, 8))
		return false;
	*value = vunwind_u64(addr);
	return true;
}

/* Reading machine code, in vunwind-code.c. */

/* The 8 bytes at @addr, with zero for any that cannot be read from @code. */
u64 vunwind_peek(const struct vunwind_code *code, u64 addr);

/* Whether @pc is in a call of rt_sigreturn() that has yet to enter the kernel. */
bool vunwind_is_restorer(const struct vunwind_code *code, u64 pc);

/* Whether @pc is a return address that stands for the start of a coroutine. */
bool vunwind_is_coroutine_start(const struct vunwind_code *code, u64 pc);

/* Whether @ret is either of those: a return address that no call has pushed. */
bool vunwind_is_planted(const struct vunwind_code *code, u64 ret);

/* Whether @ret is the return address in a new thread's first call. */
bool vunwind_is_thread_start(const struct vunwind_code *code, u64 ret);

/* Whether @ret is near the end of a function that starts or stops an object. */
bool vunwind_is_crt_tail(const struct vunwind_code *code, u64 ret);

/* Whether a call ends at @ret. *@target is the callee, or 0 if it is indirect. */
bool vunwind_follows_call(const struct vunwind_code *code, u64 ret, u64 *target);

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

#pragma GCC visibility pop

#endif /* _VDSO_VUNWIND_STEP_H */
