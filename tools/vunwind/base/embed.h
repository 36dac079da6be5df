/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VUNWIND_EMBED_H
#define VUNWIND_EMBED_H

/* Defines the string @name as the text of a file, counted from tools/vunwind/. */
#define EMBED(name, path)						\
	extern const char name[];					\
	asm(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n"	\
	    ".byte 0\n.popsection")

#endif /* VUNWIND_EMBED_H */
