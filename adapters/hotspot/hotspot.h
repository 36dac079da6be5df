/* SPDX-License-Identifier: MIT */
/*
 * The HotSpot adapter: a callback that steps and names every frame in the code
 * cache. It learns where things are from the tables that libjvm exports for its
 * own debugger, and calls nothing in the JVM.
 *
 * The code cache is never given back once committed, so it is read directly
 * after a bounds check. The stack and class metadata go through safe reads.
 */
#ifndef VUNWIND_HOTSPOT_H
#define VUNWIND_HOTSPOT_H

#include "../core/adapter.h"
#include "../core/name.h"

#define MAX_HEAPS		3
#define MAX_METHOD_ENTRIES	64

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

/* All that the callback knows. Written before it is registered, and constant from then on. */
struct hotspot {
	struct vunwind_names *names;

	/* CLASS_FIELD: a field's offset, or a static field's address. */
	uint64_t Abstract_VM_Version_vm_major_version;
	uint64_t AbstractInterpreter_code;
	uint64_t CodeBlob_code_begin;
	uint64_t CodeBlob_frame_complete_offset;
	uint64_t CodeBlob_frame_size;
	uint64_t CodeBlob_header_size;
	uint64_t CodeBlob_name;
	uint64_t CodeBlob_size;
	uint64_t CodeCache_heaps;
	uint64_t CodeCache_high_bound;
	uint64_t CodeCache_low_bound;
	uint64_t CodeHeap_log2_segment_size;
	uint64_t CodeHeap_memory;
	uint64_t CodeHeap_segmap;
	uint64_t CompiledMethod_deopt_handler_begin;
	uint64_t CompiledMethod_deopt_mh_handler_begin;
	uint64_t CompiledMethod_method;
	uint64_t CompiledMethod_scopes_data_begin;
	uint64_t ConstMethod_constants;
	uint64_t ConstMethod_name_index;
	uint64_t ConstantPool_pool_holder;
	uint64_t GrowableArrayBase_len;
	uint64_t InterpreterCodelet_description;
	uint64_t InterpreterCodelet_size;
	uint64_t JVMFlag_addr;
	uint64_t JVMFlag_flags;
	uint64_t JVMFlag_name;
	uint64_t Klass_name;
	uint64_t Method_constMethod;
	uint64_t PcDesc_pc_offset;
	uint64_t PcDesc_scope_decode_offset;
	uint64_t StubQueue_queue_end;
	uint64_t StubQueue_stub_buffer;
	uint64_t StubRoutines_call_stub_return_address;
	uint64_t Symbol_body;
	uint64_t Symbol_length;
	uint64_t Threads_number_of_threads;
	uint64_t VirtualSpace_high;
	uint64_t VirtualSpace_low;
	uint64_t nmethod_dependencies_offset;
	uint64_t nmethod_metadata_offset;
	uint64_t nmethod_orig_pc_offset;
	uint64_t nmethod_osr_entry_point;
	uint64_t nmethod_scopes_pcs_offset;
	uint64_t nmethod_stub_offset;
	uint64_t nmethod_verified_entry_point;
	uint64_t GrowableArray_data;
	uint64_t HeapBlock_used;
	uint64_t flag_table;
	uint64_t nr_flags;

	uint64_t ConstantPool_sizeof;
	uint64_t HeapBlock_sizeof;
	uint64_t JVMFlag_sizeof;
	uint64_t PcDesc_sizeof;
	uint64_t nmethod_sizeof;

	struct span libjvm;
	struct span code_cache;
	struct span interpreter;
	struct span call_stub;
	uint64_t call_stub_return;
	uint64_t heaps[MAX_HEAPS];
	int nr_heaps;
	struct method_entry entries[MAX_METHOD_ENTRIES];
	int nr_entries;
	/* The address of StubCodeDesc::_list, or 0. */
	uint64_t stub_list;
	/* The compilers say what is inlined at every instruction, not only at safepoints. */
	bool scopes_everywhere;
};

extern struct hotspot vm;
extern struct adapter hotspot_adapter;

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

static inline uint64_t blob_word(const struct blob *blob, uint64_t field)
{
	return load_word(blob->extent.start + field);
}

static inline int32_t blob_int(const struct blob *blob, uint64_t field)
{
	return load_int(blob->extent.start + field);
}

/* start.c. Starts the adapter once, if the JVM that holds @addr is ready for it. */
void hotspot_try_start(uint64_t addr);

/* layout.c. The two that read return false after telling the user why. */
bool hotspot_read_layout(const struct object *libjvm);
bool hotspot_has_code(void);
bool hotspot_read_code(void);

/* code.c */
bool find_blob(struct blob *blob, uint64_t pc);
/* Whether @len bytes at @addr are inside @code and equal @bytes. */
bool code_is(struct span code, uint64_t addr, const char *bytes, size_t len);
#define CODE_IS(code, addr, literal)	code_is(code, addr, literal, sizeof(literal) - 1)
/* A compiled method's first PcDesc at or after @pc, or 0. */
uint64_t find_descriptor(const struct blob *blob, uint64_t pc);
/* Whether a compiled method has a PcDesc at exactly @pc. */
bool has_descriptor(const struct blob *blob, uint64_t pc);
/* Whether the name of @blob, a stub, starts with @prefix. */
bool blob_is(struct unwind_upcall_context *ctx, const struct blob *blob, const char *prefix);
/* The pc that a compiled frame had before it was marked for deoptimization. */
uint64_t original_pc(struct unwind_upcall_context *ctx, const struct blob *blob,
		     const struct frame *frame);

/* name.c. A frame that cannot be named becomes a marker. */
void emit_method(struct unwind_upcall_context *ctx, uint64_t method);
/* A compiled method, without what is inlined in it. */
void emit_host(struct unwind_upcall_context *ctx, const struct blob *blob);
/* The methods inlined at the instruction that ends at or after @pc, and their host. */
void emit_compiled(struct unwind_upcall_context *ctx, const struct blob *blob, uint64_t pc);
void emit_stub(struct unwind_upcall_context *ctx, const struct blob *blob, uint64_t pc);

/* step.c. Each turns @frame into its caller, unless it returns false. */

/* An interpreted frame's slots, from rbp. */
#define SLOT_SENDER_SP		(-1 * WORD)
#define SLOT_LAST_SP		(-2 * WORD)
#define SLOT_METHOD		(-3 * WORD)

bool step_interpreted(struct unwind_upcall_context *ctx, struct frame *frame);
/* The same for one with no Java callee. *@method becomes its method, or 0 if it has left. */
bool step_running(struct unwind_upcall_context *ctx, struct frame *frame, uint64_t *method);
/* A frame of which only @size bytes exist. It has saved rbp if @bp_saved. */
bool step_sized(struct unwind_upcall_context *ctx, struct frame *frame, uint64_t size,
		bool bp_saved);
bool step_blob(struct unwind_upcall_context *ctx, const struct blob *blob, struct frame *frame);
/* Guesses the return address of code that describes no frame, by searching the stack. */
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
