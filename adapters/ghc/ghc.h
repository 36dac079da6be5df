/* SPDX-License-Identifier: MIT */
/*
 * Haskell code has a stack of its own at rbp, and one frame on the C stack, that
 * of StgRun(). A Haskell frame starts with a return address, and the info table
 * before that address gives its size. But rbp is at a frame only as control passes
 * from one function to another, so the adapter reads on to the next such place.
 *
 * The frames are native addresses, which the program's symbols name.
 */
#ifndef VUNWIND_GHC_H
#define VUNWIND_GHC_H

#include "../core/adapter.h"
#include "../core/callback.h"
#include "layout.h"

#define NR_UNPACKERS	5
#define CALL_OPCODE	0xe8
#define CALL_SIZE	5

/**
 * struct ghc - what the callback knows of the program
 * @settings: its one range is @text
 * @text: the executable segment, which has both Haskell and C
 * @eh_frame_hdr: the index of the functions that are C
 * @run: StgRun()
 * @run_return: StgReturn, where Haskell code leaves it
 * @collect: stg_gc_noregs, which is entered with a frame at rbp
 * @suspend: suspendThread(), which starts a safe foreign call
 * @resume: resumeThread(), which ends it
 * @barf: barf(), which does not return
 * @unpackers: code that copies any number of arguments onto the stack
 * @task: the address of my_task, or if @threaded its offset from the thread pointer
 * @threaded: it was linked with -threaded
 */
struct ghc {
	struct settings settings;
	struct span text;
	uint64_t eh_frame_hdr;
	struct span run;
	uint64_t run_return;
	uint64_t collect;
	uint64_t suspend;
	uint64_t resume;
	uint64_t barf;
	struct span unpackers[NR_UNPACKERS];
	uint64_t task;
	bool threaded;
};

/* Where the Haskell stack is, for one pc. */
enum whereabouts {
	NOT_HASKELL = 1,
	/* At rbp. */
	IN_REGISTER,
	/* In its thread, during a safe foreign call. */
	SUSPENDED,
	/* In either place, as such a call starts or ends. */
	SWITCHING,
	/* Somewhere near rbp, or the runtime is changing it. */
	UNSURE,
	/* The same, and @c_words is not known either. */
	UNREADABLE,
};

/**
 * struct rule - how to find the callers of one pc
 * @where: an enum whereabouts
 * @own_frame: the first frame is the function's own, and no caller
 * @c_words: how many words the code has put on the C stack
 * @first: with IN_REGISTER, the first word from rbp that a caller's frame may start
 *	at. Only arguments stand between there and that frame.
 * @unwritten: bit N says that word @first + N is an argument that has yet to be stored
 */
struct rule {
	uint8_t where : 7;
	uint8_t own_frame : 1;
	uint8_t c_words;
	int16_t first;
	uint32_t unwritten;
};

/* decode.c */

enum action {
	ACT_NONE,
	/* From here to ACT_TRANSFER, control may not go on with the next instruction. */
	ACT_INVALID,
	/* To @value. */
	ACT_CALL,
	ACT_JUMP,
	ACT_BRANCH,
	/* Through the table at @value. */
	ACT_SWITCH,
	/* Any other indirect jump. */
	ACT_TRANSFER,
	/* Adds @offset to rbp, or to rsp. */
	ACT_MOVE_SP,
	ACT_MOVE_C_SP,
	/* Changes rbp or its stack in some other way. */
	ACT_LOSE_SP,
	/* To @offset from rbp: of @reg, or if that is NO_REG, of @value, which is 0 if unknown. */
	ACT_STORE,
	/* Puts @value in @reg. */
	ACT_LOAD_ADDRESS,
};

#define NO_REG		(-1)
#define MAX_INSTRUCTION	16

struct instruction {
	enum action action;
	int reg;
	int64_t offset;
	uint64_t value;
	uint64_t next;
};

/* Knows what GHC's code generator writes. MAX_INSTRUCTION bytes around @pc must be mapped. */
struct instruction ghc_decode(uint64_t pc);

/* frames.c */

/* The enum frame_type of the frame that starts with @word, or 0 if none can. */
uint32_t ghc_frame_type(const struct ghc *ghc, uint64_t word);
/* The size in words of a frame that starts with these two, or 0. */
uint64_t ghc_frame_words(struct unwind_upcall_context *ctx, uint64_t first, uint64_t second);

/* These four give the address of a frame, or 0. */
uint64_t ghc_frame_by_rule(struct unwind_upcall_context *ctx, uint64_t sp, struct rule rule);
uint64_t ghc_frame_by_search(struct unwind_upcall_context *ctx, uint64_t sp);
uint64_t ghc_frame_after(struct unwind_upcall_context *ctx, uint64_t frame);
/* The top frame of the thread that is in a safe call, @skip such calls and at most @depth out. */
uint64_t ghc_frame_suspended(struct unwind_upcall_context *ctx, uint64_t skip, int depth);

/* Emits the frames from @frame to the end of its stack, or as far as it can and a marker. */
void ghc_emit_frames(struct unwind_upcall_context *ctx, uint64_t frame);

/* follow.c */

struct rule ghc_rule_at(struct unwind_upcall_context *ctx, uint64_t pc);

/* walk.c */

vunwind_callback ghc_callback;

static inline const struct ghc *ghc_of(const struct unwind_upcall_context *ctx)
{
	return (const struct ghc *)ctx->arg;
}

/* Whether an instruction or an info table at @addr can be loaded. */
static inline bool is_text(const struct ghc *ghc, uint64_t addr)
{
	return addr >= ghc->text.start + INFO_SIZE && addr < ghc->text.end - MAX_INSTRUCTION;
}

static inline bool returns_from(const struct ghc *ghc, uint64_t pc, uint64_t function)
{
	return is_text(ghc, pc) && *(const uint8_t *)(pc - CALL_SIZE) == CALL_OPCODE &&
	       pc + load_int(pc - sizeof(int32_t)) == function;
}

#endif /* VUNWIND_GHC_H */
