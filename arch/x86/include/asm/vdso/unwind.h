/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the walker in lib/vdso/unwind/ has to know of x86-64 when it is compiled.
 * The functions that an architecture adds are declared there, in code.h, packed.h,
 * insn.h, stubs.h and go.h.
 */
#ifndef _ASM_X86_VDSO_UNWIND_H
#define _ASM_X86_VDSO_UNWIND_H

#include <vdso/unwind_cache.h>
#include <vdso/unwind_upcall.h>

/* Registers, by DWARF number. A table has the return address in column VUNWIND_RA. */
#define VUNWIND_FP		6
#define VUNWIND_SP		7
#define VUNWIND_PC		16
#define VUNWIND_RA		VUNWIND_PC

#define VUNWIND_X86_AX		0
#define VUNWIND_X86_BX		3
#define VUNWIND_X86_R12		12

#define VUNWIND_CALLEE_SAVED	(1ULL << VUNWIND_X86_BX | 1ULL << VUNWIND_FP | \
				 0xfULL << VUNWIND_X86_R12)

/* How many bytes a call pushes, and how sp is aligned before one. */
#define VUNWIND_RA_SIZE		8
#define VUNWIND_STACK_ALIGN	16
/* How many bytes below sp a function may use. */
#define VUNWIND_RED_ZONE	128
/* No user address is this high, with five levels of page tables either. */
#define VUNWIND_USER_END	(1ULL << 56)

#define VUNWIND_ELF_MACHINE	62
#define VUNWIND_SFRAME_ABI	3
/* Linkers write tables for a PLT, though some of ld's SFrame is wrong there. */
#define VUNWIND_PLT_HAS_TABLES	true
/* No instruction loads or stores two general registers. */
#define VUNWIND_MOVES_PAIRS	false

/*
 * The CIE of nearly all code without exception handlers, as three words:
 *
 *	length 20, id 0
 *	version 1, "zR", factors 1 and -8, return column 16, 1 byte of data
 *	pcrel and sdata4, CFA = rsp + 8, return address at CFA - 8, padding
 */
#define VUNWIND_USUAL_CIE_0	0x0000000000000014ULL
#define VUNWIND_USUAL_CIE_1	0x0110780100527a01ULL
#define VUNWIND_USUAL_CIE_2	0x0000019008070c1bULL
#define VUNWIND_CODE_FACTOR	1
#define VUNWIND_DATA_FACTOR	(-8LL)

/* Whether @op is a call frame instruction of this architecture's, which may be skipped. */
static __always_inline bool vunwind_cfa_ignored(u8 op)
{
	return false;
}

/* The bits of a return address that are not its signature. */
static __always_inline u64 vunwind_code_mask(const struct vunwind_slot *slot)
{
	return ~0ULL;
}

/* The bits of a data address that memory ignores. */
static __always_inline u64 vunwind_tag_of(u64 addr)
{
	return 0;
}

/* The value of a DWARF register that no frame has, or 0. */
static __always_inline u64 vunwind_constant_reg(const struct vunwind_slot *slot, u64 reg)
{
	return 0;
}

/* Loads from @offset off the thread pointer, so that the page is resident. May fault. */
static __always_inline void vunwind_touch_tls(u64 offset)
{
	u32 value;

	__asm__ __volatile__("movl %%fs:(%1), %0" : "=r" (value) : "r" (offset));
}

/* The word at @offset off the thread pointer. May fault. */
static __always_inline u64 vunwind_load_tls(s64 offset)
{
	u64 value;

	__asm__ __volatile__("movq %%fs:(%1), %0" : "=r" (value) : "r" (offset));
	return value;
}

/**
 * struct vunwind_fast - all that the fast loop knows of a frame
 * @pc: a return address
 * @sp: its stack pointer
 * @fp: its frame pointer
 * @out: the entry for this frame in the result, filled in but not yet counted
 */
struct vunwind_fast {
	u64 pc;
	u64 sp;
	u64 fp;
	u64 *out;
};

/*
 * The inside of the fast loop, which is most of a warm walk: gcc spends a third
 * more instructions on it. Each function follows rules of one kind, from the entry
 * @index words into @calls, which is that for s->pc. It returns the index at which
 * it stops: that entry is another address's, is of another kind, or leads beyond
 * @limit.
 */

/* Emits pc at @at(out), finds its entry and compares the key. */
#define VUNWIND_ASM_NEXT(at)						\
	"lea	-1(%[pc]), %[tmp]\n\t"					\
	"mov	%[tmp], " at "(%[out])\n\t"				\
	"mov	%k[pc], %k[index]\n\t"					\
	"and	%k[mask], %k[index]\n\t"				\
	"cmp	%[pc], (%[calls], %[index], 8)\n\t"

/* After that has failed: tries the second place, and goes to @found or on. */
#define VUNWIND_ASM_SECOND(found)					\
	"imul	%[factor], %k[pc], %k[index]\n\t"			\
	"shr	%[shift], %k[index]\n\t"				\
	"and	%k[mask], %k[index]\n\t"				\
	"cmp	%[pc], (%[calls], %[index], 8)\n\t"			\
	"je	" found "\n\t"

#define VUNWIND_ASM_BY_SP(from, to, stop)				\
	"mov	%c[locals](%[calls], %[index], 8), %k[tmp]\n\t"		\
	"lea	8(" from ", %[tmp]), " to "\n\t"			\
	"cmp	%[limit], " to "\n\t"					\
	"ja	" stop "\n\t"						\
	"mov	(" from ", %[tmp]), %[pc]\n\t"

/* This one leaves s->fp behind, since most stacks never need it. */
static __always_inline u64 vunwind_fast_by_sp(struct vunwind_fast *s, const u64 *calls, u64 index,
					      u64 mask, u64 limit, u64 code_mask)
{
	u64 tmp, odd;

	__asm__ __volatile__("1:\t"	VUNWIND_ASM_BY_SP("%[sp]", "%[odd]", "5f")
					VUNWIND_ASM_NEXT("8")
					"jne	3f\n"
			     "2:\t"	VUNWIND_ASM_BY_SP("%[odd]", "%[sp]", "4f")
					"add	$16, %[out]\n\t"
					VUNWIND_ASM_NEXT("")
					"je	1b\n\t"
					VUNWIND_ASM_SECOND("1b")
					"jmp	5f\n"
			     "3:\t"	VUNWIND_ASM_SECOND("2b")
			     "4:	mov	%[odd], %[sp]\n\t"
					"add	$8, %[out]\n"
			     "5:"
		: [pc] "+&r" (s->pc), [sp] "+&r" (s->sp), [out] "+&r" (s->out),
		  [index] "+&r" (index), [tmp] "=&r" (tmp), [odd] "=&r" (odd)
		: [calls] "r" (calls), [mask] "ri" (mask), [limit] "r" (limit),
		  [locals] "i" (offsetof(struct vunwind_entry, rule.locals)),
		  [factor] "i" (VUNWIND_SECOND_FACTOR), [shift] "i" (VUNWIND_SECOND_SHIFT)
		: "cc", "memory");
	return index;
}

static __always_inline u64 vunwind_fast_by_fp(struct vunwind_fast *s, const u64 *calls, u64 index,
					      u64 mask, u64 limit, u64 code_mask)
{
	u64 tmp;

	__asm__ __volatile__("1:	cmpb	%[wanted], %c[kind](%[calls], %[index], 8)\n\t"
					"jne	2f\n\t"
					"cmp	%[sp], %[bp]\n\t"
					"jb	2f\n\t"
					"cmp	%[limit], %[bp]\n\t"
					"ja	2f\n\t"
					"lea	16(%[bp]), %[sp]\n\t"
					"mov	8(%[bp]), %[pc]\n\t"
					"mov	(%[bp]), %[bp]\n\t"
					"add	$8, %[out]\n\t"
					VUNWIND_ASM_NEXT("")
					"je	1b\n"
			     "2:"
		: [pc] "+&r" (s->pc), [sp] "+&r" (s->sp), [out] "+&r" (s->out),
		  [bp] "+&r" (s->fp), [index] "+&r" (index), [tmp] "=&r" (tmp)
		: [calls] "r" (calls), [mask] "ri" (mask), [limit] "r" (limit - 16),
		  [kind] "i" (offsetof(struct vunwind_entry, rule.kind)),
		  [wanted] "i" (VUNWIND_KIND_FP)
		: "cc", "memory");
	return index;
}

#endif /* _ASM_X86_VDSO_UNWIND_H */
