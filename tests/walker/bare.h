/* SPDX-License-Identifier: GPL-2.0 */
/* The cases of bare.S. */
#ifndef WALKER_BARE_H
#define WALKER_BARE_H

/* Outcomes: the stack is cut, is whole, or has a derived rule. */
#define NONE		0
#define PLAIN		1
#define DERIVED		2

/* The frame has made a call, and was not interrupted. */
#define CALLED		1

/* How many words above sp the other registers point. */
#define BARE_OTHERS	32

#ifndef __ASSEMBLER__

struct bare_case {
	const char *name;
	unsigned long pc;
	unsigned long caller;
	unsigned long words;
	unsigned long outcome;
	unsigned long flags;
};

/* Ends with an empty name. */
extern const struct bare_case bare_cases[];
/* A good return address, which is no case's caller. */
extern const char bare_decoy[];
/* The system call of a clone(), as glibc has it. */
extern const char bare_clone[];

#endif /* __ASSEMBLER__ */

#endif /* WALKER_BARE_H */
