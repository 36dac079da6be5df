/* SPDX-License-Identifier: MIT */
/* Offsets and constants of Perl 5.36 with threads. tests/runtimes/perl_layout.c checks them. */
#ifndef VUNWIND_PERL_LAYOUT_H
#define VUNWIND_PERL_LAYOUT_H

#include <setjmp.h>
#include <sys/stat.h>

#define KNOWN_VERSION		36

/* PerlInterpreter */
#define INTERPRETER_OP		8
#define INTERPRETER_SAVED	48
#define INTERPRETER_STATEMENT	208
#define INTERPRETER_STACK	224
/* Two types of the C library lie between, whose sizes depend on the architecture. */
#define INTERPRETER_LIBC	(sizeof(sigjmp_buf) + sizeof(struct stat))
#define INTERPRETER_MAIN_ROOT	(1464 + INTERPRETER_LIBC)
#define INTERPRETER_EVAL_ROOT	(1480 + INTERPRETER_LIBC)
#define INTERPRETER_SIZE	(3424 + INTERPRETER_LIBC)

/* PERL_SI */
#define STACK_CONTEXTS		8
#define STACK_PREVIOUS		16
#define STACK_TOP		32
#define STACK_TOP_CALL		40

/* PERL_CONTEXT */
#define CONTEXT_TYPE		0
#define CONTEXT_EVAL_BITS	2
#define CONTEXT_SAVED		4
#define CONTEXT_STATEMENT	16
#define CONTEXT_RETURN		48
#define CONTEXT_SUB		72
#define CONTEXT_SIZE		104
#define EVAL_OPCODE_SHIFT	7

#define TYPE_MASK		0x0f
#define TYPE_SORT		0
#define TYPE_SUB		9
#define TYPE_FORMAT		10
#define TYPE_EVAL		11
#define TYPE_DEFER		13
#define SUB_IS_REPEATED		0x10
#define SUB_IS_FAKE		0x80
#define EVAL_IS_BLOCK		0x40
#define EVAL_IS_TRY		0x80

/* OP, UNOP and COP */
#define NODE_NEXT		0
#define NODE_SIBLING		8
#define NODE_FORMER_OPCODE	24
#define NODE_BITS		32
#define NODE_FLAGS		34
#define NODE_FIRST_CHILD	40
#define STATEMENT_LINE		36
#define STATEMENT_FILE		48
#define STATEMENT_SERIAL	60
#define BITS_OPCODE		0x01ff
#define BITS_IN_SLAB		0x0400
#define BITS_HAS_SIBLING	0x4000
#define FLAGS_HAS_CHILDREN	0x04

#define OPCODE_NULL		0
#define OPCODE_ENTERSUB		184
#define OPCODE_LEAVESUB		185
#define OPCODE_LEAVESUBLV	186
#define OPCODE_NEXTSTATE	195
#define OPCODE_SCOPE		200
#define OPCODE_RETURN		205
#define OPCODE_REQUIRE		342
#define OPCODE_DOFILE		343

/* OPSLOT and OPSLAB */
#define SLOT_INDEX		2
#define SLOT_NODE		8
#define SLAB_HEAD		8
#define SLAB_SLOTS		40

/* SV, and the bodies of a CV, a GV and a stash */
#define VALUE_BODY		0
#define VALUE_FLAGS		12
#define VALUE_TYPE_MASK		0xff
#define VALUE_IS_SUB		13
#define VALUE_IS_FORMAT		14
#define VALUE_HAS_NAME		0x02000000
#define SUB_STASH		32
#define SUB_START		40
#define SUB_ROOT		48
#define SUB_GLOB		56
#define SUB_FLAGS		92
#define SUB_IS_NATIVE		0x00008
#define SUB_HAS_NO_GLOB		0x08000
#define SUB_IS_LEXICAL		0x10000
#define GLOB_NAME		32
#define GLOB_STASH		40
#define STASH_NAME		32
#define STASH_NR_NAMES		60

/* HEK. Its flags follow its text's NUL. */
#define KEY_HASH		0
#define KEY_LENGTH		4
#define KEY_TEXT		8
#define KEY_IS_UTF8		0x01

#endif /* VUNWIND_PERL_LAYOUT_H */
