/* SPDX-License-Identifier: MIT */
/*
 * The PHP adapter.
 *
 * PHP's frames form a list, and each call of execute_ex() runs a stretch of it
 * that ends in a frame marked as the top. The loop keeps its current frame and
 * its instruction in two registers, and saves its caller's on the C stack. So the
 * registers of each native frame of the loop say which stretch is its own.
 */
#ifndef VUNWIND_PHP_H
#define VUNWIND_PHP_H

#include "../core/adapter.h"
#include "../core/fetch.h"
#include "layout.h"

#define OPCACHE_SYMBOL		"zend_jit_unprotect"

/**
 * struct php_loop - what is known of execute_ex()
 * @frame_register: the index of that with its frame
 * @op_register: the same for its instruction
 * @entry: its code up to where it has set the former
 * @exit: its code from where it has restored that
 * @saved_frame: where it keeps its caller's value, from the stack pointer
 * @return_address: where it keeps that, likewise
 * @jit_padding: what generated code takes off the stack pointer, but for its ends
 * @max_stub_frame: the most that a stub of the JIT pushes: all registers, as a trace exits
 */
struct php_loop {
	uint32_t frame_register;
	uint32_t op_register;
	struct span entry;
	struct span exit;
	uint32_t saved_frame;
	uint32_t return_address;
	uint32_t jit_padding;
	uint32_t max_stub_frame;
};

/**
 * struct php_switch - places in make_fcontext(), and in jump_fcontext() after it
 * @start: the former's code from here on runs at the base of a fiber
 * @jump: the start of the latter
 * @switched: from here it is on the new stack
 * @popped: from here it has that stack's registers, and only jumps
 */
struct php_switch {
	uint64_t start;
	uint64_t jump;
	uint64_t switched;
	uint64_t popped;
};

/* Patterns for scan_code() that lead to those places, and to the end. */
struct php_switch_code {
	const char *start, *push, *switch_to, *pop, *jump;
};

/**
 * struct php - one copy of PHP in the process
 * @settings: its ranges are the loop, the loop's cold part, @fibers and the JIT's buffer
 * @globals: the address of executor_globals
 * @fiber_class: that of zend_ce_fiber
 * @loop: see there
 * @fibers: the same, or zero if PHP switches in another way
 * @code: the segment that holds the loop and its callers
 */
struct php {
	struct settings settings;
	uint64_t globals;
	uint64_t fiber_class;
	struct php_loop loop;
	struct php_switch fibers;
	struct span code;
};

/**
 * struct php_walk - a walk's place, in the context's scratch
 * @next: the first frame that is still to be emitted
 * @seen_frame: the frame register as the walker had it in the last native frame of the loop
 * @saved_frame: the value of it that this frame saved
 * @started: a frame has been emitted
 * @in_jit: the current loop is running generated code
 */
struct __attribute__((may_alias)) php_walk {
	uint64_t next;
	uint64_t seen_frame;
	uint64_t saved_frame;
	bool started;
	bool in_jit;
};

/* What matters of a zend_execute_data. @function is 0 in a generator's placeholder. */
struct php_frame {
	uint64_t op;
	uint64_t function;
	uint64_t previous;
	uint32_t info;
};

/* What matters of a zend_function. An internal one has no file, lines or instructions. */
struct php_function {
	uint64_t name;
	uint64_t class;
	uint64_t file;
	struct span ops;
	uint32_t first_line;
	uint32_t last_line;
	bool is_trampoline;
};

extern struct adapter php_adapter;

static inline const struct php *php_of(const struct unwind_upcall_context *ctx)
{
	return (const struct php *)ctx->arg;
}

static inline struct php_walk *walk_of(struct unwind_upcall_context *ctx)
{
	return (struct php_walk *)ctx->scratch;
}

/* Where a walk goes on after generated code. It is inside an instruction, where no thread is. */
static inline uint64_t jit_caller(const struct php_loop *loop)
{
	return loop->entry.end + 1;
}

/* code.c */

/* Fills in all that is known of code. Returns false if the loop is of another kind. */
bool php_find_code(struct php *php, const struct object *object);
/* The buffer of opcache's JIT, which is empty if there is none. */
struct span php_find_jit(void);

/* The architecture's code.c */
extern const struct php_switch_code php_switch_code;
bool php_describe_loop(struct php_loop *loop, const struct object *object, struct span code);
/* The memory that @code passes to mprotect(), by two variables. */
struct span php_protected(const struct object *object, struct span code);

/* walk.c */
int php_callback(struct unwind_upcall_context *ctx);

/* step.c. These return the callback's result. */
int php_step_to(struct unwind_upcall_context *ctx, uint64_t ip, uint64_t sp);
int php_leave_fiber(struct unwind_upcall_context *ctx);
int php_leave_jit(struct unwind_upcall_context *ctx);

/* The architecture's switch.c */
int php_step_to_stopped(struct unwind_upcall_context *ctx, uint64_t handle);
int php_leave_switch(struct unwind_upcall_context *ctx);
/* Whether @slot holds the return address of a call through a variable, as that of the loop is. */
bool php_returns_from_loop(struct unwind_upcall_context *ctx, uint64_t slot);

/* name.c */
bool php_read_function(struct unwind_upcall_context *ctx, struct php_function *function,
		       uint64_t addr);
/* Emits "php::class::name:file", or a marker. Returns false if the stack is full. */
bool php_emit(struct unwind_upcall_context *ctx, const struct php_function *function,
	      uint32_t line);

#endif /* VUNWIND_PHP_H */
