/* SPDX-License-Identifier: MIT */
/*
 * A tiny VM with an interpreter and a JIT that keeps no frame pointer.
 * profile.c is the part to copy: it puts the VM's functions into perf's stacks.
 */
#ifndef TINYVM_H
#define TINYVM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A function has this many variables, and its argument comes in the first. */
#define NR_VARS		5
#define MAX_COMPILED	16

enum opcode {
	OP_SET,		/* var[a] = c */
	OP_ADD,		/* var[a] = var[b] + var[c] */
	OP_JUMP_LESS,	/* if (var[a] < var[b]) go to instruction c */
	OP_CALL,	/* var[a] = callee(var[b]) */
	OP_RETURN,	/* return var[a]; only as the last instruction */
};

struct function;

struct instruction {
	enum opcode op;
	int a, b, c;
	struct function *callee;
};

/**
 * struct function - bytecode, machine code or both
 * @name: what a profile should show
 * @code: its bytecode
 * @machine_code: run in place of the bytecode: a C function, or the JIT's work
 * @machine_size: the length of what the JIT made
 */
struct function {
	const char *name;
	const struct instruction *code;
	long (*machine_code)(long arg);
	size_t machine_size;
};

/* vm.c */

/* An interpreted call. It lives on the C stack, in interpret()'s frame. */
struct activation {
	const struct function *function;
	const struct instruction *volatile current;
	const struct activation *caller;
};

/* The initial-exec model keeps __tls_get_addr(), which may allocate, out of the callback. */
extern __thread const struct activation *vm_top __attribute__((tls_model("initial-exec")));

long vm_call(const struct function *function, long arg);

/* jit.c */

/*
 * A compiled function starts with "sub rsp, JIT_FRAME", of JIT_PROLOGUE bytes,
 * and ends with "add rsp, JIT_FRAME; ret". It touches no callee-saved register.
 */
#define JIT_FRAME	(NR_VARS * 8)
#define JIT_PROLOGUE	4

/* Memory near the code, at rising addresses; NULL if there is no more. */
void *jit_allocate(size_t size);
bool jit_compile(struct function *function);

/* profile.c. Each returns 0, or a negative errno; the VM runs either way. */

/* With @use_tables, the JIT's frames are described by SFrame and not by the callback. */
int profile_start(bool use_tables);
/* Call it before @function's new machine code first runs. */
int profile_compiled(const struct function *function);

/* sframe.c: a table for @function's machine code, or NULL. */
const void *sframe_describe(const struct function *function, uint32_t *size);

#endif /* TINYVM_H */
