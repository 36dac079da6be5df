// SPDX-License-Identifier: GPL-2.0
/* The GHC adapter's constants, against GHC's own headers. It only has to compile. */
#include <Rts.h>

#include "../../adapters/ghc/layout.h"

#define SAME(ours, theirs)	_Static_assert((long)(ours) == (long)(theirs), #ours)

SAME(INFO_SIZE, sizeof(StgRetInfoTable));
SAME(INFO_SIZE + INFO_LAYOUT, offsetof(StgRetInfoTable, i.layout));
SAME(INFO_SIZE + INFO_TYPE, offsetof(StgRetInfoTable, i.type));
SAME(sizeof(int32_t), sizeof(((StgInfoTable *)0)->type));
SAME(SMALL_BITMAP_SIZE, BITMAP_SIZE_MASK);
SAME(0, offsetof(StgLargeBitmap, size));

SAME(FRAME_SMALL, RET_SMALL);
SAME(FRAME_BIG, RET_BIG);
SAME(FRAME_FUNCTION, RET_FUN);
SAME(FRAME_UPDATE, UPDATE_FRAME);
SAME(FRAME_CATCH, CATCH_FRAME);
SAME(FRAME_UNDERFLOW, UNDERFLOW_FRAME);
SAME(FRAME_STOP, STOP_FRAME);
SAME(FRAME_ATOMICALLY, ATOMICALLY_FRAME);
SAME(FRAME_CATCH_RETRY, CATCH_RETRY_FRAME);
SAME(FRAME_CATCH_STM, CATCH_STM_FRAME);

SAME(FUNCTION_FRAME_WORDS, sizeofW(StgRetFun));
SAME(sizeof(StgWord), offsetof(StgRetFun, size));
SAME(UNDERFLOW_NEXT_CHUNK, offsetof(StgUnderflowFrame, next_chunk));
SAME(CHUNK_SP, offsetof(StgStack, sp));
SAME(THREAD_CHUNK, offsetof(StgTSO, stackobj));

SAME(RUN_SPILL_BYTES, RESERVED_C_STACK_BYTES);
SAME(RUN_SAVED_BYTES, STG_RUN_STACK_FRAME_SIZE);
