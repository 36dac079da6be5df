// SPDX-License-Identifier: MIT
/*
 * Usage: tinyvm [--sframe] [ROUNDS]
 *
 * Runs main > sum > step > count, of which sum and count are compiled.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vm.h"

/* The sum of callee(20) over arg calls. */
#define REPEAT(function) ((const struct instruction[]) {	\
	{ OP_SET, 1, 0, 0, NULL },	/* the total */		\
	{ OP_SET, 2, 0, 0, NULL },	/* calls so far */	\
	{ OP_SET, 3, 0, 20, NULL },				\
	{ OP_CALL, 3, 3, 0, function },				\
	{ OP_ADD, 1, 1, 3, NULL },				\
	{ OP_SET, 3, 0, 1, NULL },				\
	{ OP_ADD, 2, 2, 3, NULL },				\
	{ OP_JUMP_LESS, 2, 0, 2, NULL },			\
	{ OP_RETURN, 1, 0, 0, NULL },				\
})

/* Counts up to its argument. */
static const struct instruction count_code[] = {
	{ OP_SET, 1, 0, 0, NULL },
	{ OP_SET, 2, 0, 1, NULL },
	{ OP_ADD, 1, 1, 2, NULL },
	{ OP_JUMP_LESS, 1, 0, 2, NULL },
	{ OP_RETURN, 1, 0, 0, NULL },
};

static struct function count = { .name = "count", .code = count_code };
static struct function step = { .name = "step", .code = REPEAT(&count) };
static struct function sum = { .name = "sum", .code = REPEAT(&step) };
static struct function top = { .name = "main", .code = REPEAT(&sum) };

int main(int argc, char **argv)
{
	bool use_tables = argc > 1 && !strcmp(argv[1], "--sframe");
	char *end = "";
	long rounds = argc > 1 + use_tables ? strtol(argv[1 + use_tables], &end, 10) : 2000;
	int err;

	if (*end || rounds < 1 || argc > 2 + use_tables) {
		fputs("Usage: tinyvm [--sframe] [ROUNDS]\n", stderr);
		return 2;
	}
	if (!jit_compile(&count) || !jit_compile(&sum)) {
		fputs("tinyvm: no executable memory for the JIT\n", stderr);
		return 1;
	}

	err = profile_start(use_tables);
	if (!err)
		err = profile_compiled(&count);
	if (!err)
		err = profile_compiled(&sum);
	if (err)
		fprintf(stderr, "tinyvm: profiles will lack the VM's frames: %s\n", strerror(-err));

	printf("%ld\n", vm_call(&top, rounds));
	return 0;
}
