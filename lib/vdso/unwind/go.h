/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For an architecture to supply: the frames in which Go's runtime has moved from a
 * goroutine's stack to its thread's. All of it may fault.
 */
#ifndef _VDSO_UNWIND_GO_H
#define _VDSO_UNWIND_GO_H

#include "frame.h"
#include "map.h"

#pragma GCC visibility push(hidden)

enum vunwind_go {
	VUNWIND_GO_NONE,	/* it is no such frame, and is left alone */
	VUNWIND_GO_ROOT,	/* no goroutine is behind it */
	VUNWIND_GO_BACK,	/* it is now at the instruction after its switch back */
	VUNWIND_GO_CALLER,	/* it is now its caller, by a guess */
};

/* Takes @frame, which has made a call in @code, to the goroutine's stack. */
enum vunwind_go vunwind_go_switch(struct vunwind_walk *walk, const struct vunwind_code *code,
				  struct vunwind_frame *frame);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_GO_H */
