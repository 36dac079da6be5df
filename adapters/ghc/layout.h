/* SPDX-License-Identifier: MIT */
/* GHC 9.0's runtime on x86-64, without profiling. tests/runtimes/ghc_layout.c checks it. */
#ifndef VUNWIND_GHC_LAYOUT_H
#define VUNWIND_GHC_LAYOUT_H

/* An info table ends where its code starts. */
#define INFO_SIZE		16
#define INFO_LAYOUT		(-16)
#define INFO_TYPE		(-8)
#define SMALL_BITMAP_SIZE	0x3f

enum frame_type {
	FRAME_SMALL = 30,
	FRAME_BIG,
	FRAME_FUNCTION,
	FRAME_UPDATE,
	FRAME_CATCH,
	FRAME_UNDERFLOW,
	FRAME_STOP,
	FRAME_ATOMICALLY = 55,
	FRAME_CATCH_RETRY,
	FRAME_CATCH_STM,
};

/* A FRAME_FUNCTION has this many words, and as many more as its second says. */
#define FUNCTION_FRAME_WORDS	3
#define UNDERFLOW_NEXT_CHUNK	8
#define CHUNK_SP		16
#define THREAD_CHUNK		24

/* StgRun()'s frame: room for spills, then the six callee-saved registers. */
#define RUN_SPILL_BYTES		16384
#define RUN_SAVED_BYTES		48

/* No header has these. A call from C is checked to point back at its task. */
#define TASK_INCALL		8
#define THREADED_TASK_INCALL	120
#define INCALL_SUSPENDED	8
#define INCALL_TASK		40
#define INCALL_OUTER		48

#endif /* VUNWIND_GHC_LAYOUT_H */
