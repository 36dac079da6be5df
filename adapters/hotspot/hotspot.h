/* SPDX-License-Identifier: MIT */
/*
 * The HotSpot adapter: a JVMTI agent whose callback steps and names every frame
 * in the code cache. It learns where things are from the tables that libjvm
 * exports for its own debugger, and calls nothing in the JVM while it walks.
 *
 * The code cache is never given back once committed, so it is read directly
 * after a bounds check. The stack and class metadata go through safe reads.
 */
#ifndef VUNWIND_HOTSPOT_H
#define VUNWIND_HOTSPOT_H

#include "../adapter.h"

#define WORD			8L
#define MAX_HEAPS		3
#define MAX_METHOD_ENTRIES	64

/* X(class, field): a field's offset, or a static field's address. */
#define HOTSPOT_FIELDS(X)				\
	X(Abstract_VM_Version, _vm_major_version)	\
	X(AbstractInterpreter, _code)			\
	X(CodeBlob, _code_begin)			\
	X(CodeBlob, _frame_complete_offset)		\
	X(CodeBlob, _frame_size)			\
	X(CodeBlob, _header_size)			\
	X(CodeBlob, _name)				\
	X(CodeBlob, _size)				\
	X(CodeCache, _heaps)				\
	X(CodeCache, _high_bound)			\
	X(CodeCache, _low_bound)			\
	X(CodeHeap, _log2_segment_size)			\
	X(CodeHeap, _memory)				\
	X(CodeHeap, _segmap)				\
	X(CompiledMethod, _deopt_handler_begin)		\
	X(CompiledMethod, _deopt_mh_handler_begin)	\
	X(CompiledMethod, _method)			\
	X(CompiledMethod, _scopes_data_begin)		\
	X(ConstMethod, _constants)			\
	X(ConstMethod, _name_index)			\
	X(ConstantPool, _pool_holder)			\
	X(GrowableArrayBase, _len)			\
	X(InterpreterCodelet, _description)		\
	X(InterpreterCodelet, _size)			\
	X(Klass, _name)					\
	X(Method, _constMethod)				\
	X(PcDesc, _pc_offset)				\
	X(PcDesc, _scope_decode_offset)			\
	X(StubQueue, _queue_end)			\
	X(StubQueue, _stub_buffer)			\
	X(StubRoutines, _call_stub_return_address)	\
	X(Symbol, _body)				\
	X(Symbol, _length)				\
	X(VirtualSpace, _high)				\
	X(VirtualSpace, _low)				\
	X(nmethod, _dependencies_offset)		\
	X(nmethod, _metadata_offset)			\
	X(nmethod, _orig_pc_offset)			\
	X(nmethod, _osr_entry_point)			\
	X(nmethod, _scopes_pcs_offset)			\
	X(nmethod, _stub_offset)			\
	X(nmethod, _verified_entry_point)

/* X(class): its size. */
#define HOTSPOT_SIZES(X)	X(ConstantPool) X(HeapBlock) X(PcDesc) X(nmethod)

#define DECLARE_FIELD(class, field)	uint64_t class##field;
#define DECLARE_SIZE(class)		uint64_t class##_sizeof;

struct span {
	uint64_t start;
	uint64_t end;
};

/**
 * struct method_entry - the interpreter's code that builds a frame
 * @code: all of it
 * @pop: where it takes the return address into rax, or 0
 * @push: where it puts that back and goes on to push rbp, or 0 if it never does
 */
struct method_entry {
	struct span code;
	uint64_t pop;
	uint64_t push;
};

/* Written before the callback is registered, and constant from then on. */
struct hotspot {
	HOTSPOT_FIELDS(DECLARE_FIELD)
	HOTSPOT_SIZES(DECLARE_SIZE)
	uint64_t GrowableArray_data;
	uint64_t HeapBlock_used;

	struct span libjvm;
	struct span code_cache;
	struct span interpreter;
	struct span call_stub;
	uint64_t call_stub_return;
	uint64_t heaps[MAX_HEAPS];
	int nr_heaps;
	struct method_entry entries[MAX_METHOD_ENTRIES];
	int nr_entries;
	struct vunwind_names *names;
};

extern struct hotspot vm;

/* What locates a frame in the code cache. */
struct frame {
	uint64_t pc;
	uint64_t sp;
	uint64_t bp;
};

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

static inline bool within(struct span span, uint64_t addr)
{
	return addr >= span.start && addr < span.end;
}

/* Direct loads, from memory that is known to be there. */
static inline uint64_t load_word(uint64_t addr)
{
	return word_at((const void *)addr, 0);
}

static inline int32_t load_int(uint64_t addr)
{
	return int_at((const void *)addr, 0);
}

static inline uint64_t blob_word(const struct blob *blob, uint64_t field)
{
	return load_word(blob->extent.start + field);
}

static inline int32_t blob_int(const struct blob *blob, uint64_t field)
{
	return load_int(blob->extent.start + field);
}

/* vmstructs.c. Each returns false after telling the user why. */
bool hotspot_read_layout(const void *inside_libjvm);
bool hotspot_read_code(void);

/* code.c */
bool find_blob(struct blob *blob, uint64_t pc);
/* Whether @len bytes at @addr are inside @code and equal @bytes. */
bool code_is(struct span code, uint64_t addr, const char *bytes, size_t len);
#define CODE_IS(code, addr, literal)	code_is(code, addr, literal, sizeof(literal) - 1)
/* A compiled method's first PcDesc at or after @pc, or 0. */
uint64_t find_descriptor(const struct blob *blob, uint64_t pc);
/* The pc that a compiled frame had before it was marked for deoptimization. */
uint64_t original_pc(struct unwind_upcall_context *ctx, const struct blob *blob,
		     const struct frame *frame);

/* name.c. A frame that cannot be named becomes a marker. */
void emit_method(struct unwind_upcall_context *ctx, uint64_t method);
/* The methods inlined at the instruction that ends at or after @pc, and their host. */
void emit_compiled(struct unwind_upcall_context *ctx, const struct blob *blob, uint64_t pc);
void emit_stub(struct unwind_upcall_context *ctx, const struct blob *blob);

/* step.c. Each turns @frame into its caller, unless it returns false. */

/* An interpreted frame's slots, from rbp. */
#define SLOT_SENDER_SP		(-1 * WORD)
#define SLOT_METHOD		(-3 * WORD)

bool step_interpreted(struct unwind_upcall_context *ctx, struct frame *frame);
/* A frame of which only @size bytes exist. It has saved rbp if @bp_saved. */
bool step_sized(struct unwind_upcall_context *ctx, struct frame *frame, uint64_t size,
		bool bp_saved);
bool step_blob(struct unwind_upcall_context *ctx, const struct blob *blob, struct frame *frame);
/* Searches the stack for the return address of code that describes no frame. */
bool step_by_search(struct unwind_upcall_context *ctx, struct frame *frame);
/* Gives up on the Java frames, and goes to the call stub that entered them. */
bool step_to_call_stub(struct unwind_upcall_context *ctx, struct frame *frame);
/* Whether @frame, found by a step, is a caller from which the walk can go on. */
bool plausible(struct unwind_upcall_context *ctx, struct frame frame);

/*
 * interrupted.c: the same for a frame that may be half built or half gone.
 * *@method becomes the interpreted method, or 0 if it has returned.
 */
bool step_interrupted_interpreter(struct unwind_upcall_context *ctx, struct frame *frame,
				  uint64_t *method);
/* *@whole says whether it was in the method's body. */
bool step_interrupted_compiled(struct unwind_upcall_context *ctx, const struct blob *blob,
			       struct frame *frame, bool *whole);

/* walk.c */
int hotspot_callback(struct unwind_upcall_context *ctx);

#endif /* VUNWIND_HOTSPOT_H */
