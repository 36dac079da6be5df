/* SPDX-License-Identifier: MIT */
/*
 * The HotSpot adapter: a callback that steps and names every frame in the code
 * cache. It learns where things are from the tables that libjvm exports for its
 * own debugger, and calls nothing in the JVM.
 */
#ifndef VUNWIND_HOTSPOT_H
#define VUNWIND_HOTSPOT_H

#include "../core/adapter.h"
#include "../core/memory.h"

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

/* How a field of a Java object points to another. */
enum reference_kind { REFERENCE_PLAIN, REFERENCE_NARROW, REFERENCE_COLOURED };

/**
 * struct continuations - how virtual threads are kept; all 0 in a JVM without them
 * @stubs: the code that thaws frames
 * @barrier: the return address of a frame whose caller is frozen
 * @thread_entry: the offset of JavaThread::_cont_entry
 * @enter_special: the Method of Continuation.enterSpecial()
 * @tail: the offset of a Continuation's newest chunk
 * @chunk: offsets in a StackChunk. Its stack's is 0 if any of the others is unknown.
 * @references: how those objects point to each other
 * @narrow_base: what a narrow reference is added to
 * @narrow_shift: and how far it is shifted first
 * @moving: the collector moves objects while the program runs
 */
struct continuations {
	struct span stubs;
	uint64_t barrier;
	uint64_t thread_entry;
	uint64_t enter_special;
	uint32_t tail;
	struct {
		uint32_t parent, owner, flags, sp, bottom, stack;
	} chunk;
	enum reference_kind references;
	uint64_t narrow_base;
	uint32_t narrow_shift;
	bool moving;
};

/* All that the callback knows. */
struct hotspot {
	struct settings settings;
	int version;

#define FIELD(class, field, ...)	uint64_t class##field
#define ALIAS(member, ...)		uint64_t member
#define SIZE(class)			uint64_t class##_sizeof
#include "fields.h"
#undef FIELD
#undef ALIAS
#undef SIZE

	struct span libjvm;
	struct span code_cache;
	struct span interpreter;
	/* Where the interpreter goes on after a call. */
	struct span return_entries;
	struct span call_stub;
	uint64_t call_stub_return;
	uint64_t heaps[MAX_HEAPS];
	int nr_heaps;
	struct method_entry entries[MAX_METHOD_ENTRIES];
	int nr_entries;
	struct continuations continuations;
	/* The address of StubCodeDesc::_list, or 0. */
	uint64_t stub_list;
	/* All compiled code says what is inlined at every instruction, not only at safepoints. */
	bool scopes_everywhere;
};

/*
 * Adds the byte at @index to a number of the JVM's compressed streams. Returns
 * whether it was the last. After version 17, no such byte is 0.
 */
static inline bool add_to_number(const struct hotspot *vm, uint32_t *number, int index,
				 uint8_t byte)
{
	*number += (uint32_t)(byte - (vm->version > 17)) << (6 * index);
	return byte < 192 || index == 4;
}

extern struct adapter hotspot_adapter;

/* layout.c */
enum verdict hotspot_read_layout(struct hotspot *vm, const struct object *libjvm);
/* The address of the JVMFlag of that name, or 0. */
uint64_t hotspot_find_flag(const struct hotspot *vm, const char *name);
bool hotspot_flag_is_on(const struct hotspot *vm, const char *name);
/* Whether the user or the JVM has set @flag. */
bool hotspot_flag_was_chosen(const struct hotspot *vm, uint64_t flag);

/* generated.c */
enum verdict hotspot_read_code(struct hotspot *vm);

/* classes.c */
void hotspot_read_classes(struct hotspot *vm);

/* preload.c */
void hotspot_notice(const struct object *libjvm) PRELOAD_ONLY;
/* Turns DebugNonSafepoints on in this process, unless the user chose. */
void hotspot_ask_for_scopes(const struct hotspot *vm) PRELOAD_ONLY;

/* walk.c */
int hotspot_callback(struct unwind_upcall_context *ctx);

#endif /* VUNWIND_HOTSPOT_H */
