// SPDX-License-Identifier: GPL-2.0
/* The x86-64 code that linkers, compilers and C libraries write without CFI, by its bytes. */
#include "../../../../lib/vdso/unwind/stubs.h"
#include "vunwind-insn.h"

/* From the call of gcc's inline retpoline back to its start. */
#define MAX_RETPOLINE	32

/*
 * Two functions that gcc links into every object make calls, and have no CFI.
 * _init() ends by dropping 8 bytes, __do_global_dtors_aux() with "completed = 1".
 */
bool vunwind_is_crt_tail(const struct vunwind_code *code, u64 ret)
{
	u64 bytes;

	if (starts(vunwind_peek(code, ret), OP_CALL, 1))
		ret += 5;
	bytes = vunwind_peek(code, ret);
	return starts(bytes, ADD_IMM8_RSP | BYTES2(8, OP_RET) << 24, 5) ||
	       (starts(bytes, MOVB_IMM_GLOBAL, 2) &&
		starts(vunwind_peek(code, ret + 6), BYTES3(1, OP_POP_RBP, OP_RET), 3));
}

u64 vunwind_thunk_target(struct vunwind_walk *walk, const struct vunwind_code *code, u64 addr)
{
	u64 bytes, target;

	if (starts(vunwind_peek(code, addr), ENDBR64, 4))
		addr += 4;
	if (starts(vunwind_peek(code, addr), MOV_IMM_R11D, 2))
		addr += 6;
	addr += (u8)vunwind_peek(code, addr) == OP_BND;

	bytes = vunwind_peek(code, addr);
	if ((u8)bytes == OP_JMP32)
		return addr + 5 + (s32)(bytes >> 8);
	if (starts(bytes, JMP_GOT, 2) &&
	    vunwind_read_word(walk, addr + 6 + (s32)(bytes >> 16), &target))
		return target;
	return 0;
}

bool vunwind_is_own_thunk(const struct vunwind_code *code, u64 ret, u64 pc)
{
	u64 call = vunwind_peek(code, ret - 5), thunk = ret + (s32)(call >> 8);

	return (u8)call == OP_CALL && ret - thunk <= MAX_RETPOLINE && pc >= thunk && pc < ret - 5 &&
	       starts(vunwind_peek(code, thunk + 5), PAUSE_LFENCE, 4);
}

/* A C library ends the CFI of clone() before the system call, or has none. */
bool vunwind_is_after_clone(const struct vunwind_code *code, u64 pc)
{
	u64 bytes = vunwind_peek(code, pc);

	/* A test of rax, then jl and je, or jne; and the child clears rbp. */
	pc += starts(bytes, TEST_EAX, 2) ? 2 : starts(bytes >> 8, TEST_EAX, 2) ? 3 : 0;
	pc += (u8)vunwind_peek(code, pc) == OP_JL8 ? 2 : 0;
	bytes = vunwind_peek(code, pc);
	if ((u8)bytes == OP_JE8)
		return starts(vunwind_peek(code, pc - 7), SYSCALL, 2) &&
		       starts(vunwind_peek(code, pc + 2 + (s8)(bytes >> 8)), XOR_EBP_EBP, 2);
	return (u8)bytes == OP_JNE8 && starts(vunwind_peek(code, pc - 4), SYSCALL, 2) &&
	       starts(bytes >> 16, XOR_EBP_EBP, 2);
}

bool vunwind_is_new_thread(const struct vunwind_frame *frame)
{
	return vunwind_frame_has(frame, VUNWIND_X86_AX) && !frame->regs[VUNWIND_X86_AX];
}

bool vunwind_prologue_row(const struct vunwind_code *code, u64 pc, struct vunwind_row *row)
{
	u64 bytes = vunwind_peek(code, pc);
	s32 above;

	if (starts(bytes, OP_PUSH_RBP | MOV_RSP_RBP << 8, 4)) {
		vunwind_row_init(row, VUNWIND_SP, 8);
		return true;
	}
	if (starts(vunwind_peek(code, pc - 1), OP_PUSH_RBP | MOV_RSP_RBP << 8, 4))
		above = 0;
	/* HotSpot saves rbp inside its frame, and then takes two steps to point it there. */
	else if (!starts(vunwind_peek(code, pc - 3), LOAD_RSP_RBP, 3))
		return false;
	else if (starts(bytes, ADD_IMM8_RBP, 3))
		above = (u8)(bytes >> 24);
	else if (starts(bytes, ADD_IMM32_RBP, 3))
		above = (u16)(bytes >> 24);
	else
		return false;

	vunwind_row_init(row, VUNWIND_SP, above + 16);
	vunwind_row_set(row, VUNWIND_FP, vunwind_rule(VUNWIND_RULE_SAVED, 0, -16));
	return true;
}

/*
 * A uretprobe returns to a trampoline that pushes three registers, makes a
 * system call, which puts the return address in place of the first, pops the
 * other two and returns. It cannot be read, so go by the offset.
 */
int vunwind_from_trampoline(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 start)
{
	u64 offset = frame->regs[VUNWIND_PC] - start;
	u64 pushed = offset < 4 ? offset : offset < 15 ? 3 : 17 - offset;

	if (offset > 16)
		return UNWIND_UPCALL_NO_TABLE;
	frame->regs[VUNWIND_SP] += 8 * pushed;
	frame->regs[VUNWIND_PC] = start;
	frame->valid &= VUNWIND_CALLEE_SAVED | VUNWIND_SP_PC;
	frame->exact = false;
	if (offset >= 13 &&
	    !vunwind_read_word(walk, frame->regs[VUNWIND_SP] - 8, &frame->regs[VUNWIND_PC]))
		return UNWIND_UPCALL_BAD_STACK;
	return 0;
}
