// SPDX-License-Identifier: GPL-2.0
/* What arm64 machine code says of a return address, and the frames that need no table. */
#include "../../../../lib/vdso/unwind/cache.h"
#include "../../../../lib/vdso/unwind/code.h"
#include "../../../../lib/vdso/unwind/object.h"
#include "vunwind-insn.h"

#define NR_EXIT			93
#define NR_RT_SIGRETURN		139

#define MOV_X19_X0		0xaa1303e0
#define IS_CBNZ_X0_BACK(insn)	(((insn) & 0xff80001f) == 0xb5800000)

/* Where a signal's frame has x0-x30, sp and pc; and its first record, which has this magic. */
#define SIGFRAME_REGS		312
#define SIGFRAME_RECORDS	592
#define FPSIMD_MAGIC		0x46508001
/* How far above a handler's frame record that frame is looked for. */
#define MAX_HANDLER_FRAME	(8 << 10)

u32 vunwind_peek(const struct vunwind_code *code, u64 pc)
{
	if (!(code->map.flags & VUNWIND_MAP_READ))
		return 0;
	return a64_fetch(code->map.start, code->map.end, pc);
}

/* The vDSO's trampoline and a C library's are the same two instructions. */
bool vunwind_is_restorer(const struct vunwind_code *code, u64 pc)
{
	u32 insn = vunwind_peek(code, pc);

	if (insn == A64_SVC)
		return vunwind_peek(code, pc - 4) == A64_MOV_X8(NR_RT_SIGRETURN);
	return insn == A64_MOV_X8(NR_RT_SIGRETURN) && vunwind_peek(code, pc + 4) == A64_SVC;
}

static __always_inline bool is_call(u32 insn)
{
	return A64_IS_BL(insn) || A64_IS_BLR(insn);
}

/*
 * makecontext() returns to the first instruction of glibc's __startcontext(), which has
 * the next context in x19. It goes back to setcontext() with that, or else to exit().
 */
bool vunwind_is_coroutine_start(const struct vunwind_code *code, u64 pc)
{
	u32 insn = vunwind_peek(code, pc);

	return (insn == A64_BTI_C || insn == A64_NOP) && vunwind_peek(code, pc + 4) == MOV_X19_X0 &&
	       IS_CBNZ_X0_BACK(vunwind_peek(code, pc + 8)) && A64_IS_B(vunwind_peek(code, pc + 12)) &&
	       !is_call(vunwind_peek(code, pc - 4));
}

bool vunwind_is_planted(const struct vunwind_code *code, u64 ret)
{
	return vunwind_is_restorer(code, ret) || vunwind_is_coroutine_start(code, ret);
}

/* clone() calls the thread's function, and then exit(). */
bool vunwind_is_thread_start(const struct vunwind_code *code, u64 ret)
{
	return vunwind_peek(code, ret) == A64_MOV_X8(NR_EXIT) &&
	       A64_IS_BLR(vunwind_peek(code, ret - 4)) && vunwind_peek(code, ret + 4) == A64_SVC;
}

bool vunwind_follows_call(const struct vunwind_code *code, u64 ret, u64 *target)
{
	u32 insn = vunwind_peek(code, ret - 4);

	*target = A64_IS_BL(insn) ? a64_branch_target(ret - 4, insn) : 0;
	return is_call(insn);
}

bool vunwind_is_ordinary_return(const struct vunwind_code *code, u64 ret)
{
	return !(code->map.flags & VUNWIND_MAP_READ) ||
	       (is_call(vunwind_peek(code, ret - 4)) && !vunwind_is_restorer(code, ret));
}

int vunwind_from_signal(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 *cfa)
{
	u64 regs = frame->regs[VUNWIND_SP] + SIGFRAME_REGS;
	unsigned int i;

	if (!vunwind_readable(walk, regs, sizeof(frame->regs)))
		return UNWIND_UPCALL_BAD_STACK;
	for (i = 0; i < VUNWIND_NR_REGS; i++)
		frame->regs[i] = vunwind_u64(regs + 8ULL * i);
	frame->valid = VUNWIND_ALL_REGS;
	frame->exact = true;
	frame->guessed = 0;
	*cfa = frame->regs[VUNWIND_SP];
	return 0;
}

/*
 * Above a signal's frame, the kernel puts a @record with a copy of its fp and lr. Returns
 * where that frame starts, which is not below @least; or 0.
 */
static u64 find_sigframe(struct vunwind_walk *walk, u64 least, u64 record)
{
	u64 end = vunwind_min(least + MAX_HANDLER_FRAME, record - SIGFRAME_RECORDS), sp;

	if (record < least + SIGFRAME_RECORDS || !vunwind_readable(walk, least, record + 16 - least))
		return 0;
	for (sp = least + -least % VUNWIND_STACK_ALIGN; sp < end; sp += VUNWIND_STACK_ALIGN)
		if (vunwind_u32(sp + SIGFRAME_RECORDS) == FPSIMD_MAGIC &&
		    vunwind_u64(sp + SIGFRAME_REGS + 8ULL * VUNWIND_FP) == vunwind_u64(record) &&
		    vunwind_u64(sp + SIGFRAME_REGS + 8ULL * VUNWIND_RA) == vunwind_u64(record + 8))
			return sp;
	return 0;
}

/* The rule at the return address @ret in @code, as far as the cache or a table has one. */
static union vunwind_packed_rule rule_at(struct vunwind_walk *walk, struct vunwind_code *code,
					 u64 ret)
{
	const struct vunwind_entry *call = vunwind_cached_call(walk, ret);
	struct vunwind_row row;

	if (call)
		return (union vunwind_packed_rule){ .word = READ_ONCE(call->rule.word) };
	if (!(code->map.flags & VUNWIND_MAP_OBJECT) || vunwind_object_try_open(walk, code) ||
	    vunwind_object_find(walk, code, ret - 1, &row))
		return vunwind_rule_of_kind(VUNWIND_KIND_NONE);
	return vunwind_pack(&row);
}

/*
 * A record can be anywhere in its frame, so it does not say where that ends. But it leads
 * to the caller's record, and the caller's rule says how far below that its sp is.
 */
u64 vunwind_cfa_by_record(struct vunwind_walk *walk, u64 sp, u64 fp, u64 ret)
{
	u64 least = fp + 16, record = vunwind_u64(fp), top;
	struct vunwind_code *code = vunwind_code_at(walk, ret);
	union vunwind_packed_rule rule;

	if (!code || record < least)
		return least;
	if (vunwind_is_restorer(code, ret))
		return find_sigframe(walk, least, record) ?: least;

	rule = rule_at(walk, code, ret);
	if (rule.kind == VUNWIND_KIND_SP)
		top = vunwind_rule_locals(rule) + 8;
	else if (rule.kind == VUNWIND_KIND_DERIVED && VUNWIND_DERIVED_REG(rule.locals) == VUNWIND_SP)
		top = VUNWIND_DERIVED_OFFSET(rule.locals);
	else
		return least;
	return rule.fp == -2 && top - 16 <= record - least ? record + 16 - top : least;
}
