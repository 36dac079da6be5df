// SPDX-License-Identifier: MIT
/* A template JIT for x86-64. Variables live in the frame, and rbp is never set. */
#include <string.h>
#include <sys/mman.h>

#include "vm.h"

#define ARENA_SIZE		(1 << 20)
#define MAX_INSTRUCTIONS	256

/* Opcodes that take a variable as their memory operand, and their registers. */
enum { X86_ADD = 0x03, X86_CMP = 0x3b, X86_STORE = 0x89, X86_LOAD = 0x8b };
enum { RAX = 0, RSI = 6, RDI = 7 };

/* The first pass has no @code, and only finds the sizes and the labels. */
struct assembler {
	uint8_t *code;
	size_t size;
	size_t labels[MAX_INSTRUCTIONS];
};

void *jit_allocate(size_t size)
{
	static uint8_t *arena = MAP_FAILED;
	static size_t used;

	if (arena == MAP_FAILED)
		arena = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size = (size + 15) & ~15UL;
	if (arena == MAP_FAILED || size > ARENA_SIZE - used)
		return NULL;
	used += size;
	return arena + used - size;
}

/* The low @len bytes of @value, lowest first. */
static void put(struct assembler *as, uint64_t value, size_t len)
{
	if (as->code)
		memcpy(as->code + as->size, &value, len);
	as->size += len;
}

/* opcode reg, [rsp + 8 * var] */
static void put_access(struct assembler *as, uint8_t opcode, int reg, int var)
{
	put(as, 0x48, 1);
	put(as, opcode, 1);
	put(as, 0x2444 | reg << 3, 2);
	put(as, 8UL * var, 1);
}

/* mov reg, value */
static void put_constant(struct assembler *as, int reg, uint64_t value)
{
	put(as, 0xb848 | reg << 8, 2);
	put(as, value, 8);
}

static void put_instruction(struct assembler *as, const struct instruction *i)
{
	switch (i->op) {
	case OP_SET:
		put_constant(as, RAX, i->c);
		break;
	case OP_ADD:
		put_access(as, X86_LOAD, RAX, i->b);
		put_access(as, X86_ADD, RAX, i->c);
		break;
	case OP_CALL:
		put_constant(as, RDI, (uintptr_t)i->callee);
		put_access(as, X86_LOAD, RSI, i->b);
		put_constant(as, RAX, (uintptr_t)vm_call);
		put(as, 0xd0ff, 2);				/* call rax */
		break;
	case OP_JUMP_LESS:
		put_access(as, X86_LOAD, RAX, i->a);
		put_access(as, X86_CMP, RAX, i->b);
		put(as, 0x8c0f, 2);				/* jl */
		put(as, as->labels[i->c] - (as->size + 4), 4);
		return;
	case OP_RETURN:
		put_access(as, X86_LOAD, RAX, i->a);
		put(as, 0xc48348 | JIT_FRAME << 24, 4);		/* add rsp, JIT_FRAME */
		put(as, 0xc3, 1);				/* ret */
		return;
	}
	put_access(as, X86_STORE, RAX, i->a);
}

static bool assemble(struct assembler *as, const struct instruction *code)
{
	as->size = 0;
	put(as, 0xec8348 | JIT_FRAME << 24, JIT_PROLOGUE);	/* sub rsp, JIT_FRAME */
	put_access(as, X86_STORE, RDI, 0);
	for (int n = 0; n < MAX_INSTRUCTIONS; n++) {
		as->labels[n] = as->size;
		put_instruction(as, &code[n]);
		if (code[n].op == OP_RETURN)
			return true;
	}
	return false;
}

bool jit_compile(struct function *function)
{
	struct assembler as = {};

	if (!assemble(&as, function->code))
		return false;
	as.code = jit_allocate(as.size);
	if (!as.code || !assemble(&as, function->code))
		return false;
	function->machine_code = (long (*)(long))as.code;
	function->machine_size = as.size;
	return true;
}
