// SPDX-License-Identifier: MIT
/* The interpreter. All that it does for the profiler is to keep its activations true. */
#include <stdatomic.h>

#include "vm.h"

__thread const struct activation *vm_top;

static long execute(struct activation *self, long *var)
{
	const struct instruction *code = self->function->code;

	for (const struct instruction *next = code;;) {
		const struct instruction *i = next++;

		self->current = i;
		switch (i->op) {
		case OP_SET:
			var[i->a] = i->c;
			break;
		case OP_ADD:
			var[i->a] = var[i->b] + var[i->c];
			break;
		case OP_JUMP_LESS:
			if (var[i->a] < var[i->b])
				next = code + i->c;
			break;
		case OP_CALL:
			var[i->a] = vm_call(i->callee, var[i->b]);
			break;
		case OP_RETURN:
			return var[i->a];
		}
	}
}

static long interpret(const struct function *function, long arg)
{
	struct activation self = { function, function->code, vm_top };
	long var[NR_VARS] = { arg };
	long result;

	/* A sample interrupts like a signal: fill the record in, then publish it. */
	atomic_signal_fence(memory_order_seq_cst);
	vm_top = &self;
	atomic_signal_fence(memory_order_seq_cst);
	result = execute(&self, var);
	atomic_signal_fence(memory_order_seq_cst);
	vm_top = self.caller;
	return result;
}

long vm_call(const struct function *function, long arg)
{
	if (function->machine_code)
		return function->machine_code(arg);
	return interpret(function, arg);
}
