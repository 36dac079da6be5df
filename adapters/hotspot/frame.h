/* SPDX-License-Identifier: MIT */
/*
 * What the parts of the callback share.
 *
 * The code cache is never given back once committed, so it is read directly
 * after a bounds check. All other memory goes through safe reads.
 */
#ifndef VUNWIND_HOTSPOT_FRAME_H
#define VUNWIND_HOTSPOT_FRAME_H

#include "../core/callback.h"
#include "hotspot.h"

/* The context's scratch words. */
enum {
	/* The sp of the frame that was stepped to last. */
	SCRATCH_LAST_SP,
	/* The first r15 that the walk knew, which in Java code is the JavaThread. */
	SCRATCH_THREAD,
};

static inline const struct hotspot *vm_of(const struct unwind_upcall_context *ctx)
{
	return (const struct hotspot *)ctx->arg;
}

static inline int32_t peek_int(struct unwind_upcall_context *ctx, uint64_t addr)
{
	int32_t value;

	return vunwind_read(ctx, &value, addr, sizeof(value)) ? 0 : value;
}

/* What locates a frame in the code cache. */
struct frame {
	uint64_t pc;
	uint64_t sp;
	uint64_t bp;
};

/* Whether the frame called one that we stepped, and not native code. */
static inline bool below_ours(const struct unwind_upcall_context *ctx, const struct frame *frame)
{
	return frame->sp == ctx->scratch[SCRATCH_LAST_SP];
}

/* An interpreted frame's fixed part. rbp points to @bp. */
struct interpreted {
	uint64_t bcp;
	uint64_t locals;
	uint64_t cache;
	uint64_t mdp;
	uint64_t mirror;
	uint64_t method;
	uint64_t last_sp;
	uint64_t sender_sp;
	uint64_t bp;
	uint64_t pc;
};

static inline bool read_interpreted(struct unwind_upcall_context *ctx, struct interpreted *slots,
				    uint64_t bp)
{
	return !vunwind_read(ctx, slots, bp - offsetof(struct interpreted, bp), sizeof(*slots));
}

/**
 * struct blob - a CodeBlob, which lies whole in committed memory
 * @extent: from its header to its end
 * @code: its first instruction
 * @frame_size: in bytes, the return address included; 0 if it does not say
 * @compiled: it is an nmethod
 */
struct blob {
	struct span extent;
	uint64_t code;
	uint64_t frame_size;
	bool compiled;
};

static inline uint64_t blob_word(const struct blob *blob, uint64_t field)
{
	return load_word(blob->extent.start + field);
}

static inline int32_t blob_int(const struct blob *blob, uint64_t field)
{
	return load_int(blob->extent.start + field);
}

/* The address for which @field is an offset from the header. */
static inline uint64_t blob_part(const struct blob *blob, uint64_t field)
{
	return blob->extent.start + blob_int(blob, field);
}

/* Whether @len bytes at @addr are inside @code and equal @bytes. */
static inline bool code_is(struct span code, uint64_t addr, const char *bytes, size_t len)
{
	return addr && within(code, addr) && len <= code.end - addr &&
	       same_bytes((const char *)addr, bytes, len);
}

#define CODE_IS(code, addr, literal)	code_is(code, addr, literal, sizeof(literal) - 1)

/* code.c */
bool jvm_find_blob(const struct hotspot *vm, struct blob *blob, uint64_t pc);
/* Whether the name of @blob, a stub, starts with @prefix. */
bool jvm_blob_is(struct unwind_upcall_context *ctx, const struct blob *blob, const char *prefix);
/* Whether it has @word anywhere. */
bool jvm_blob_mentions(struct unwind_upcall_context *ctx, const struct blob *blob,
		       const char *word);
/* Whether @pc starts the stub that a prologue calls once after each collection. */
bool jvm_is_entry_barrier(struct unwind_upcall_context *ctx, uint64_t pc);
/* Where the call before @ret goes, if the instructions say; or 0. */
uint64_t jvm_call_target(struct unwind_upcall_context *ctx, uint64_t ret);

/* insn.c */
enum flow { FLOW_NEXT, FLOW_BRANCH, FLOW_JUMP, FLOW_LEAVE };

/* A call counts as FLOW_NEXT. @target is that of a branch or a jump. */
struct insn {
	enum flow flow;
	uint64_t end;
	uint64_t target;
};

/* Returns false for an instruction that is unknown, or not inside @code. */
bool jvm_decode(struct span code, uint64_t pc, struct insn *insn);

/* Whether the instruction at @pc has the form of a safepoint's poll: test [REG], eax. */
static inline bool jvm_is_poll(const struct blob *blob, uint64_t pc)
{
	pc += CODE_IS(blob->extent, pc, "\x41");
	return CODE_IS(blob->extent, pc, "\x85") && within(blob->extent, pc + 1) &&
	       !(*(const uint8_t *)(pc + 1) & 0xb8);
}

/* stream.c: the JVM's compressed streams. What cannot be read is 0, and sets @failed. */
struct stream {
	struct unwind_upcall_context *ctx;
	uint64_t at;
	uint64_t window;
	bool failed;
	uint8_t bytes[32];
};

uint8_t jvm_next_byte(struct stream *stream);
uint32_t jvm_next_number(struct stream *stream);

/* nmethod.c: the parts of a compiled method, wherever its version keeps them. */

/**
 * struct debug_info - what a compiled method says of its code
 * @blob: the method
 * @descriptors: its PcDescs, sorted, without the two that mark their ends
 * @count: how many there are
 * @scopes: what their offsets count from
 * @metadata: the table in which a scope has its method
 * @key: differs between all the methods that the process ever compiles
 * @native: it is a native method's wrapper, which has none of this
 */
struct debug_info {
	const struct blob *blob;
	uint64_t descriptors;
	uint32_t count;
	uint64_t scopes;
	uint64_t metadata;
	uint64_t key;
	bool native;
};

/* A PcDesc: the innermost scope of the instructions that end at @pc. Both are 0 for none. */
struct descriptor {
	uint64_t pc;
	uint32_t scope;
};

/* Several times what the compilers inline unless told otherwise. */
#define MAX_SCOPES		256

/* A method that is inlined at some instruction, or their host. @caller is 0 for that. */
struct scope {
	uint32_t caller;
	uint64_t method;
	int bci;
};

uint64_t jvm_host(const struct hotspot *vm, const struct blob *blob);
bool jvm_is_c1(const struct hotspot *vm, const struct blob *blob);
/* Its table of the instructions that check for null by faulting. */
struct span jvm_null_checks(const struct hotspot *vm, const struct blob *blob);
uint64_t jvm_verified_entry(const struct hotspot *vm, const struct blob *blob);
uint64_t jvm_frame_complete(const struct hotspot *vm, const struct blob *blob);
/* The pc that a compiled frame had before it was marked for deoptimization. */
uint64_t jvm_original_pc(struct unwind_upcall_context *ctx, const struct blob *blob,
			 const struct frame *frame);
struct debug_info jvm_debug_info(const struct hotspot *vm, const struct blob *blob);
/* Whether it describes every instruction, and not only its safepoints. */
bool jvm_describes_all(struct unwind_upcall_context *ctx, const struct debug_info *info);
/* The first descriptor at or after @pc. */
struct descriptor jvm_next_descriptor(struct unwind_upcall_context *ctx,
				      const struct debug_info *info, uint64_t pc);
/* The scope of the descriptor at exactly @pc, or 0. */
uint32_t jvm_scope_at(struct unwind_upcall_context *ctx, const struct debug_info *info,
		      uint64_t pc);
struct scope jvm_read_scope(struct unwind_upcall_context *ctx, const struct debug_info *info,
			    uint32_t scope);

/* method.c */

/* In place of a bytecode's index. */
#define BCI_UNKNOWN		(-2)

/* A Method, by its ConstMethod and its bytecodes. */
struct method {
	uint64_t constant;
	struct span code;
};

/* A bytecode's line, and the lowest and highest of its method. Each may be 0. */
struct lines {
	uint32_t line, first, last;
};

bool jvm_read_method(struct unwind_upcall_context *ctx, struct method *method, uint64_t addr);
struct lines jvm_find_lines(struct unwind_upcall_context *ctx, const struct method *method,
			    int bci);
/* False only if the method surely calls no other, so that nothing is inlined in it. */
bool jvm_may_call(struct unwind_upcall_context *ctx, const struct method *method);
/* Whether it seems to have a loop. This may err either way. */
bool jvm_seems_to_loop(struct unwind_upcall_context *ctx, const struct method *method);
/* The index of its last bytecode, if that is surely its one return; or BCI_UNKNOWN. */
int jvm_only_return(struct unwind_upcall_context *ctx, const struct method *method);

/*
 * name.c. A frame that cannot be named becomes a marker. Each returns false once
 * the stack is as deep as was asked for.
 */
/* Keeps the frame in the memo under @key, unless that is 0. */
bool jvm_emit_method(struct unwind_upcall_context *ctx, uint64_t method, int bci, uint64_t key);
/* The bytecode is at @running if that is in the method, and otherwise at @saved. */
bool jvm_emit_interpreted(struct unwind_upcall_context *ctx, uint64_t method, uint64_t running,
			  uint64_t saved);
void jvm_emit_stub(struct unwind_upcall_context *ctx, const struct blob *blob, uint64_t pc);

/* scopes.c: a compiled frame's methods, from the innermost that is inlined to their host. */
/* For a frame that is in a call, which returns to @pc. */
bool jvm_emit_calling(struct unwind_upcall_context *ctx, const struct debug_info *info,
		      uint64_t pc);

enum position { IN_PROLOGUE, IN_BODY, IN_EPILOGUE };

/* For a frame that was interrupted before the instruction at @pc. */
void jvm_emit_running(struct unwind_upcall_context *ctx, const struct debug_info *info,
		      uint64_t pc, enum position position);

/* branches.c */

/**
 * struct slow_path - where a check goes if it fails
 * @scope: that of its call into the JVM; 0 if it is no slow path
 * @allocated: if it allocates an object, where it joins the fast path again
 */
struct slow_path {
	uint32_t scope;
	uint64_t allocated;
};

/* An instruction that may fault, and its slow path. Both are 0 for none. */
struct null_check {
	uint64_t pc;
	uint64_t handler;
};

struct slow_path jvm_slow_path(struct unwind_upcall_context *ctx, const struct debug_info *info,
			       uint64_t pc);
/* False only if no jump or table in the method leads to @pc. */
bool jvm_may_jump_to(struct unwind_upcall_context *ctx, const struct debug_info *info, uint64_t pc);
/* The last one @before @pc, and the first one @from there on. */
void jvm_find_null_checks(struct unwind_upcall_context *ctx, const struct debug_info *info,
			  uint64_t pc, struct null_check *before, struct null_check *from);

/* nearest.c: the likeliest scope of the instruction at @pc, from safepoints alone; or 0. */
struct nearest {
	uint32_t scope;
	bool sure;
};

struct nearest jvm_nearest_scope(struct unwind_upcall_context *ctx, const struct debug_info *info,
				 uint64_t pc);

/* step.c. Each turns @frame into its caller, unless it returns false. */
/* Also reads the frame into @slots. */
bool jvm_step_interpreted(struct unwind_upcall_context *ctx, struct frame *frame,
			  struct interpreted *slots);
/* A frame of which only @size bytes exist. It has saved rbp if @bp_saved. */
bool jvm_step_sized(struct unwind_upcall_context *ctx, struct frame *frame, uint64_t size,
		    bool bp_saved);
bool jvm_step_by_bp(struct unwind_upcall_context *ctx, struct frame *frame);
bool jvm_step_blob(struct unwind_upcall_context *ctx, const struct blob *blob,
		   struct frame *frame);
/* Guesses the return address of code that describes no frame, by searching the stack. */
bool jvm_step_by_search(struct unwind_upcall_context *ctx, struct frame *frame);
/* Gives up on the Java frames, and goes to the call stub that entered them. */
bool jvm_step_to_call_stub(struct unwind_upcall_context *ctx, struct frame *frame);
/* Whether @frame, found by a step, is a caller from which the walk can go on. */
bool jvm_plausible(struct unwind_upcall_context *ctx, struct frame frame);
/* Takes @caller if it was found and is sound, and otherwise searches for one. */
bool jvm_accept_or_search(struct unwind_upcall_context *ctx, struct frame *frame,
			  const struct frame *caller);

/*
 * One file for each kind of frame. Each emits @frame and turns it into its caller,
 * or returns false.
 */
bool jvm_visit_interpreted(struct unwind_upcall_context *ctx, struct frame *frame);
bool jvm_visit_compiled(struct unwind_upcall_context *ctx, const struct blob *blob,
			struct frame *frame);
bool jvm_visit_stub(struct unwind_upcall_context *ctx, const struct blob *blob,
		    struct frame *frame);
bool jvm_visit_continuation(struct unwind_upcall_context *ctx, const struct blob *blob,
			    struct frame *frame);
/* For the caller of Continuation.doYield(): false unless it has a frozen copy by now. */
bool jvm_visit_yielded(struct unwind_upcall_context *ctx, struct frame *frame);

#endif /* VUNWIND_HOTSPOT_FRAME_H */
