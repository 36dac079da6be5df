// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <ucontext.h>

#include "kinds.h"

#define TRAP_FLAG 0x100

char **kind_args;

static void on_step(int sig, siginfo_t *info, void *context)
{
	ucontext_t *interrupted = context;

	if (info->si_code == SI_KERNEL)
		interrupted->uc_mcontext.gregs[REG_EFL] ^= TRAP_FLAG;
}

int main(int argc, char **argv)
{
	static char stack[1 << 16];
	stack_t aside = { .ss_sp = stack, .ss_size = sizeof(stack) };
	struct sigaction action = {
		.sa_sigaction = on_step,
		.sa_flags = SA_SIGINFO | SA_ONSTACK,
	};

	/* The stepped code may keep data below its stack pointer. */
	if (sigaltstack(&aside, NULL) || sigaction(SIGTRAP, &action, NULL))
		err(1, "SIGTRAP");

	kind_args = argv + 2;
	for (const struct kind *kind = kinds; argc > 1 && kind->name; kind++) {
		if (!strcmp(argv[1], kind->name)) {
			kind->run();
			return 0;
		}
	}
	errx(2, "no such kind");
}
