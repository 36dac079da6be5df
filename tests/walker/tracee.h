/* SPDX-License-Identifier: GPL-2.0 */
/* What tracer.c has to know of the machine. */
#ifndef WALKER_TRACEE_H
#define WALKER_TRACEE_H

#include <sys/types.h>

#include "process.h"

enum tracee_insn {
	TRACEE_OTHER,
	TRACEE_CALL,
	TRACEE_LINK_RETURN,	/* a return that leaves sp alone */
	TRACEE_SYSTEM_CALL,
};

/* The instruction that starts with these @bytes. */
enum tracee_insn tracee_classify(u64 bytes);

/* Returns false if the thread has been killed. */
bool tracee_get_regs(pid_t tid, struct vunwind_slot *slot);

#endif /* WALKER_TRACEE_H */
