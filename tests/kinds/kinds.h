/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the programs with known stacks share. Each defines kinds[], and main()
 * runs the one that its first argument names.
 *
 * There are two ways to be sampled. probe() takes one sample. Between one
 * toggle_stepping() and the next, every instruction raises SIGTRAP, and the
 * sample that this takes shows the stack at that instruction.
 */
#ifndef KINDS_H
#define KINDS_H

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

#define KIND(name) { #name, name }

#define toggle_stepping() ({ asm volatile("int3" : : : "memory"); })

struct kind {
	const char *name;
	void (*run)(void);
};

/* Ends with an empty entry. */
extern const struct kind kinds[];

/* The arguments after the kind's name. */
extern char **kind_args;

void probe(void);
void leaf(void);

/* Generated, for crowd.c. */
void f0(void);

#ifdef __cplusplus
}
#endif

#endif /* KINDS_H */
