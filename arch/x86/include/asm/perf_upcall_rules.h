/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inside of rules_walk(), in kernel/events/upcall_rules.h. With a test after
 * each load from user space, gcc spends three times as many instructions on it.
 */
#ifndef _ASM_X86_PERF_UPCALL_RULES_H
#define _ASM_X86_PERF_UPCALL_RULES_H

#include <vdso/unwind_cache.h>

/* The numbers that a derived rule has for these registers. */
#define RULES_REG_FP		6
#define RULES_REG_SP		7

/* The bits of a return address that are not its signature. */
static __always_inline u64 arch_rules_code_mask(const struct vunwind_scope *scope)
{
	return ~0ULL;
}

/* An instruction that reads user memory, and goes to 8 if that faults. */
#define RULES_ASM_LOAD(insn)	"99:	" insn "\n\t" RULES_ASM_FIXUP(99b, 8f)

/* Looks for pc in its first place, or in its second. */
#define RULES_ASM_FIRST							\
	"mov	%k[pc], %k[index]\n\t"					\
	"and	%k[mask], %k[index]\n\t"				\
	RULES_ASM_LOAD("cmp	%[pc], (%[calls], %[index], 8)")

#define RULES_ASM_SECOND						\
	"imul	%[factor], %k[pc], %k[index]\n\t"			\
	"shr	%[shift], %k[index]\n\t"				\
	"and	%k[mask], %k[index]\n\t"				\
	RULES_ASM_LOAD("cmp	%[pc], (%[calls], %[index], 8)")

/* Steps from the stack pointer in @from to that in @to, and puts the frame at @at(out). */
#define RULES_ASM_STEP(from, to, at, stop)				\
	RULES_ASM_LOAD("mov	%c[locals](%[calls], %[index], 8), %k[tmp]") \
	"lea	8(" from ", %[tmp]), " to "\n\t"			\
	"cmp	%[limit], " to "\n\t"					\
	"ja	" stop "\n\t"						\
	RULES_ASM_LOAD("mov	(" from ", %[tmp]), %[pc]")		\
	"lea	-1(%[pc]), %[tmp]\n\t"					\
	"or	%[tmp], %[seen]\n\t"					\
	"mov	%[tmp], " at "(%[out])\n\t"

/*
 * Steps from the return address *@pc for as long as @calls has a rule by sp that
 * stays within @limit. Adds each frame to *@out, and its bits to *@seen. A fault
 * sets all of those.
 */
static __always_inline void arch_rules_follow_sp(u64 *pc, u64 *sp, u64 **out, u64 *seen,
						 u64 calls, u32 mask, u64 limit, u64 code_mask)
{
	u64 index, tmp, odd;

	asm volatile("\t"	RULES_ASM_FIRST
				"jne	5f\n"
		     "1:\t"	RULES_ASM_STEP("%[sp]", "%[odd]", "8", "9f")
				RULES_ASM_FIRST
				"jne	6f\n"
		     "2:\t"	RULES_ASM_STEP("%[odd]", "%[sp]", "16", "7f")
				"add	$16, %[out]\n\t"
				RULES_ASM_FIRST
				"je	1b\n"
		     "5:\t"	RULES_ASM_SECOND
				"je	1b\n\t"
				"jmp	9f\n"
		     "6:\t"	RULES_ASM_SECOND
				"je	2b\n"
		     "7:	mov	%[odd], %[sp]\n\t"
				"add	$8, %[out]\n\t"
				"jmp	9f\n"
		     "8:	or	$-1, %[seen]\n"
		     "9:"
		: [pc] "+&r" (*pc), [sp] "+&r" (*sp), [out] "+&r" (*out), [seen] "+&r" (*seen),
		  [index] "=&r" (index), [tmp] "=&r" (tmp), [odd] "=&r" (odd)
		: [calls] "r" (calls), [mask] "r" (mask), [limit] "r" (limit),
		  [locals] "i" (offsetof(struct vunwind_entry, rule.locals)),
		  [factor] "i" (VUNWIND_SECOND_FACTOR), [shift] "i" (VUNWIND_SECOND_SHIFT)
		: "cc", "memory");
}

#endif /* _ASM_X86_PERF_UPCALL_RULES_H */
