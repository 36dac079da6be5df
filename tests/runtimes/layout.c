// SPDX-License-Identifier: GPL-2.0
/*
 * The released ABI, by number. This compiles only while all of it holds. A
 * structure may grow at its end, and lines may be added; none may change.
 */
#include <stddef.h>

#include <linux/unwind_upcall.h>

#define IS(name, value)	_Static_assert(UNWIND_UPCALL_##name == (value), #name)
#define AT(type, field, offset, size)							\
	_Static_assert(offsetof(struct unwind_upcall_##type, field) == (offset) &&	\
		       sizeof(((struct unwind_upcall_##type *)0)->field) == (size), #field)

_Static_assert(PR_UNWIND_UPCALL == 0x554e5744, "the prctl");
/* The one structure that comes in arrays, and so cannot grow. */
_Static_assert(sizeof(struct unwind_upcall_range) == 40, "a range");

IS(DEFAULT_DEPTH, 1024);
IS(MAX_DEPTH, 8000);
IS(MAX_REASONS, 64);
IS(MISC_REASON_SHIFT, 3);
IS(MISC_REASON_MASK, 504);
IS(MISC_GUESSED, 512);
IS(MISC_DERIVED, 4096);
IS(MISC_GAP, 1024);
IS(MISC_MARKED, 2048);
IS(QUERY, 0);
IS(REGISTER_AREA, 1);
IS(OPT_OUT, 2);
IS(ADD_RUNTIME, 3);
IS(REPLACE_RUNTIME, 4);
IS(REMOVE_RUNTIME, 5);
IS(MAX_RUNTIMES, 8);
IS(QUERY_SYSTEM, 1);
IS(STATE_OPTED_OUT, 1);
IS(STATE_REGISTERED, 2);
IS(STATE_BACKED_OFF, 4);
IS(MAX_SLOTS, 1024);
IS(MIN_STACK, 49152);
IS(MAX_STACK, 1048576);
IS(MIN_CACHE, 65536);
IS(MAX_CACHE, 4194304);
IS(RANGE_NATIVE, 1);
IS(CALLBACK_STACK, 32768);
IS(SCRATCH_WORDS, 16);
IS(FRAME_EXACT_PC, 1);
IS(FRAME_INNERMOST, 2);
IS(FRAME_STEP_EXACT, 4);
IS(FRAME_GUESSED, 8);
IS(PROMISE_FEW_REGS, 16);
IS(PROMISE_GENERAL_ONLY, 32);
IS(MAX_REGS, 40);
IS(UNKNOWN, 0);
IS(ROOT, 1);
IS(DEPTH, 2);
IS(BAD_STACK, 3);
IS(BAD_PC, 4);
IS(NO_TABLE, 5);
IS(BAD_TABLE, 6);
IS(NO_REGISTER, 7);
IS(NOT_RESIDENT, 8);
IS(RUNTIME, 9);
IS(NAMES_FULL, 10);
IS(TIMEOUT, 11);
IS(FAULT, 12);
IS(EXIT, 13);
IS(EXEC, 14);
IS(NO_SLOT, 15);
IS(NO_MEMORY, 16);
IS(NO_VDSO, 17);
IS(COMPAT, 18);
IS(SHADOW_STACK, 19);
IS(WORKER, 20);
IS(OPTED_OUT, 21);
IS(DISABLED, 22);
IS(DENIED, 23);
IS(BACKOFF, 24);
IS(LOCKED, 25);
IS(EVENT_BEGIN, 0);
IS(EVENT_CODE, 1);
IS(EVENT_ANCHOR, 2);
IS(EVENT_END, 3);
IS(DECLINED, 0);
IS(ADDED, 1);
IS(REPLACED, 2);
IS(STEPPED, 3);
IS(OUTERMOST, 4);
IS(FAILED, 5);
IS(X86_AX, 0);
IS(X86_DX, 1);
IS(X86_CX, 2);
IS(X86_BX, 3);
IS(X86_SI, 4);
IS(X86_DI, 5);
IS(X86_BP, 6);
IS(X86_SP, 7);
IS(X86_R8, 8);
IS(X86_R9, 9);
IS(X86_R10, 10);
IS(X86_R11, 11);
IS(X86_R12, 12);
IS(X86_R13, 13);
IS(X86_R14, 14);
IS(X86_R15, 15);
IS(X86_IP, 16);

AT(info, size, 0, 4);
AT(info, flags, 4, 4);
AT(info, mode, 8, 4);
AT(info, state, 12, 4);
AT(info, area_addr, 16, 8);
AT(info, area_size, 24, 8);
AT(info, area_resident, 32, 8);
AT(info, nr_slots, 40, 4);
AT(info, nr_runtimes, 44, 4);
AT(info, nr_retired, 48, 4);
AT(info, reserved, 52, 4);
AT(info, started, 56, 8);
AT(info, completed, 64, 8);
AT(info, restarted, 72, 8);
AT(info, guessed, 80, 8);
AT(info, cache_misses, 88, 8);
AT(info, stacks, 96, 512);
AT(info, sframe_lookups, 608, 8);
AT(info, eh_frame_lookups, 616, 8);
AT(info, pool_resident, 624, 8);
AT(info, derived, 640, 8);

AT(area, size, 0, 4);
AT(area, flags, 4, 4);
AT(area, nr_slots, 8, 4);
AT(area, stack_size, 12, 4);
AT(area, cache_size, 16, 4);
AT(area, reserved, 20, 4);
AT(area, addr, 24, 8);
AT(area, len, 32, 8);

AT(runtime, size, 0, 4);
AT(runtime, flags, 4, 4);
AT(runtime, id, 8, 4);
AT(runtime, nr_ranges, 12, 4);
AT(runtime, ranges, 16, 8);
AT(runtime, callback, 24, 8);
AT(runtime, arg, 32, 8);
AT(runtime, errno_offset, 40, 8);

AT(range, start, 0, 8);
AT(range, end, 8, 8);
AT(range, frame, 16, 8);
AT(range, sframe, 24, 8);
AT(range, sframe_size, 32, 4);
AT(range, flags, 36, 4);

AT(context, size, 0, 4);
AT(context, event, 4, 4);
AT(context, flags, 8, 4);
AT(context, range, 12, 4);
AT(context, arg, 16, 8);
AT(context, cfa, 24, 8);
AT(context, anchor, 32, 8);
AT(context, valid, 40, 8);
AT(context, regs, 48, 320);
AT(context, scratch, 368, 128);
AT(context, read, 496, 8);
AT(context, emit, 504, 8);
AT(context, gap, 512, 8);
AT(context, emit_many, 520, 8);
AT(context, readable, 528, 8);
AT(context, kept, 536, 8);
