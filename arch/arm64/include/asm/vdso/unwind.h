/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the walker in lib/vdso/unwind/ has to know of arm64 when it is compiled.
 * The functions that an architecture adds are declared there, in code.h, packed.h,
 * insn.h, stubs.h and go.h. All of it is plain C, so any host can test it.
 */
#ifndef __ASM_VDSO_UNWIND_H
#define __ASM_VDSO_UNWIND_H

#include <vdso/unwind_cache.h>
#include <vdso/unwind_upcall.h>

/* Registers, by DWARF number. VUNWIND_RA is the link register. */
#define VUNWIND_FP		29
#define VUNWIND_RA		30
#define VUNWIND_SP		31
#define VUNWIND_PC		32

#define VUNWIND_ARM64_X19	19
#define VUNWIND_ARM64_DWARF_VG	46

#define VUNWIND_CALLEE_SAVED	(0x7ffULL << VUNWIND_ARM64_X19)

/* How many bytes a call pushes, and how sp is aligned before one. */
#define VUNWIND_RA_SIZE		0
#define VUNWIND_STACK_ALIGN	16
/* How many bytes below sp a function may use. */
#define VUNWIND_RED_ZONE	0
/* No user address is this high, unless it has a tag. */
#define VUNWIND_USER_END	(1ULL << 52)

#define VUNWIND_ELF_MACHINE	183
#define VUNWIND_SFRAME_ABI	2
#define VUNWIND_PLT_HAS_TABLES	false
#define VUNWIND_MOVES_PAIRS	true

/*
 * The CIE that gas writes for code without exception handlers, as two words and its last:
 *
 *	length 16, id 0
 *	version 1, "zR", factors 4 and -8, return column 30, 1 byte of data
 *	the last four bytes again; pcrel and sdata4, CFA = sp
 */
#define VUNWIND_USUAL_CIE_0	0x0000000000000010ULL
#define VUNWIND_USUAL_CIE_1	0x011e780400527a01ULL
#define VUNWIND_USUAL_CIE_2	0x001f0c1b011e7804ULL
#define VUNWIND_CODE_FACTOR	4
#define VUNWIND_DATA_FACTOR	(-8LL)

/*
 * DW_CFA_AARCH64_negate_ra_state, and its kin for signing with pc. Every return
 * address is stripped, so it matters neither which are signed nor with what key.
 */
static __always_inline bool vunwind_cfa_ignored(u8 op)
{
	return op == 0x2d || op == 0x2c;
}

/* The bits of a return address that are not its signature. */
static __always_inline u64 vunwind_code_mask(const struct vunwind_slot *slot)
{
	return slot->regs[VUNWIND_ARM64_CODE_MASK];
}

/* The bits of a data address that memory ignores. An upcall runs without tag checks. */
static __always_inline u64 vunwind_tag_of(u64 addr)
{
	return addr >> 56 << 56;
}

/* The value of a DWARF register that no frame has, or 0. A frame with vectors needs VG. */
static __always_inline u64 vunwind_constant_reg(const struct vunwind_slot *slot, u64 reg)
{
	return reg == VUNWIND_ARM64_DWARF_VG ? slot->regs[VUNWIND_ARM64_VG] : 0;
}

/* Loads from @offset off the thread pointer, so that the page is resident. May fault. */
static __always_inline void vunwind_touch_tls(u64 offset)
{
	READ_ONCE(*(const u32 *)((u64)__builtin_thread_pointer() + offset));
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
 * The inside of the fast loop. Each function follows rules of one kind, from the entry
 * @index words into @calls, which is that for s->pc. It returns the index at which it
 * stops: that entry is another address's, is of another kind, or leads beyond @limit.
 */

static __always_inline union vunwind_packed_rule vunwind_fast_rule(const u64 *calls, u64 index)
{
	return (union vunwind_packed_rule){ .word = READ_ONCE(calls[index + 1]) };
}

/* Emits the return address at @at. Returns whether *@index has become that of its entry. */
static __always_inline bool vunwind_fast_next(struct vunwind_fast *s, u64 at, const u64 *calls,
					      u64 *index, u64 mask, u64 code_mask)
{
	s->pc = READ_ONCE(*(const u64 *)at) & code_mask;
	*++s->out = s->pc - 1;
	*index = s->pc & mask;
	if (likely(calls[*index] == s->pc))
		return true;
	*index = vunwind_second(s->pc) & mask;
	return calls[*index] == s->pc;
}

/* This one leaves s->fp behind, since most stacks never need it. */
static __always_inline u64 vunwind_fast_by_sp(struct vunwind_fast *s, const u64 *calls, u64 index,
					      u64 mask, u64 limit, u64 code_mask)
{
	u64 at;

	do {
		union vunwind_packed_rule rule = vunwind_fast_rule(calls, index);

		if (rule.kind != VUNWIND_KIND_SP)
			break;
		at = s->sp + vunwind_rule_locals(rule);
		if (at + vunwind_rule_above(rule) + 8 > limit)
			break;
		s->sp = at + vunwind_rule_above(rule) + 8;
	} while (vunwind_fast_next(s, at, calls, &index, mask, code_mask));
	return index;
}

static __always_inline u64 vunwind_fast_by_fp(struct vunwind_fast *s, const u64 *calls, u64 index,
					      u64 mask, u64 limit, u64 code_mask)
{
	u64 record;

	do {
		union vunwind_packed_rule rule = vunwind_fast_rule(calls, index);

		record = s->fp;
		if (rule.kind != VUNWIND_KIND_FP || record < s->sp || record > limit ||
		    record + 16 + vunwind_rule_above(rule) > limit)
			break;
		s->sp = record + 16 + vunwind_rule_above(rule);
		s->fp = READ_ONCE(*(const u64 *)record);
	} while (vunwind_fast_next(s, record + 8, calls, &index, mask, code_mask));
	return index;
}

#endif /* __ASM_VDSO_UNWIND_H */
