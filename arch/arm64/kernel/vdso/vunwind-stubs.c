// SPDX-License-Identifier: GPL-2.0
/* The arm64 code that linkers, compilers and C libraries write without CFI, by its words. */
#include "../../../../lib/vdso/unwind/go.h"
#include "../../../../lib/vdso/unwind/stubs.h"
#include "vunwind-insn.h"

#define AUTIA1716		0xd503219f
#define AUTIASP			0xd50323bf
#define CMP_X0_0		0xf100001f
#define MOV_SP_FP		0x910003fd
#define POP_RECORD		0xa8c17bfd

#define IS_ADRP_X16(insn)	(((insn) & 0x9f00001f) == 0x90000010)
#define IS_LDR_X17_X16(insn)	(((insn) & 0xffc003ff) == 0xf9400211)
#define IS_ADD_X16_X16(insn)	(((insn) & 0xffc003ff) == 0x91000210)
#define IS_PUSH_RECORD(insn)	(((insn) & 0xffe07fff) == 0xa9a07bfd)
#define IS_CBZ_X0(insn)		(((insn) & 0xff00001f) == 0xb4000000)
#define IS_BEQ(insn)		(((insn) & 0xff00001f) == 0x54000000)

/* An entry of a PLT has six instructions at the most, with a landing pad and authentication. */
#define MAX_PLT_ENTRY		24

/* _init() and _fini() make calls and have no CFI. All that they keep is a frame record. */
bool vunwind_is_crt_tail(const struct vunwind_code *code, u64 ret)
{
	u32 next = vunwind_peek(code, ret + 4);

	return vunwind_peek(code, ret) == POP_RECORD &&
	       (next == A64_RET || (next == AUTIASP && vunwind_peek(code, ret + 8) == A64_RET));
}

/* The address after the entry of a PLT that starts at @addr, or 0. *@got is what it loads. */
static u64 plt_entry_end(const struct vunwind_code *code, u64 addr, u64 *got)
{
	u32 adrp, ldr;

	addr += vunwind_peek(code, addr) == A64_BTI_C ? 4 : 0;
	adrp = vunwind_peek(code, addr);
	if (!IS_ADRP_X16(adrp))
		return 0;
	ldr = vunwind_peek(code, addr + 4);
	if (!IS_LDR_X17_X16(ldr) || !IS_ADD_X16_X16(vunwind_peek(code, addr + 8)))
		return 0;
	*got = (addr / 4096 + a64_signed(adrp, 5, 19) * 4LL + a64_field(adrp, 29, 2)) * 4096 +
	       a64_field(ldr, 10, 12) * 8ULL;

	addr += vunwind_peek(code, addr + 12) == AUTIA1716 ? 16 : 12;
	if (vunwind_peek(code, addr) != A64_BR_X17)
		return 0;
	return addr + (vunwind_peek(code, addr + 4) == A64_NOP ? 8 : 4);
}

u64 vunwind_thunk_target(struct vunwind_walk *walk, const struct vunwind_code *code, u64 addr)
{
	u32 insn = vunwind_peek(code, addr);
	u64 got, target;

	if (A64_IS_B(insn))
		return a64_branch_target(addr, insn);
	if (plt_entry_end(code, addr, &got) && vunwind_read_return(walk, got, &target))
		return target;
	return 0;
}

/* The start of the entry that has @pc, or 0. A PLT's header ends like one, after a push. */
static u64 plt_entry_at(const struct vunwind_code *code, u64 pc)
{
	u64 start, got;

	for (start = pc & ~3ULL; pc - start < MAX_PLT_ENTRY; start -= 4)
		if (plt_entry_end(code, start, &got) > pc)
			return vunwind_peek(code, start - 4) == A64_PLT_PUSH ? 0 : start;
	return 0;
}

bool vunwind_plt_row(const struct vunwind_code *code, u64 pc, struct vunwind_row *row)
{
	u64 block = vunwind_outline_base(pc), at = plt_entry_at(code, pc), got;

	if (!at)
		return false;
	vunwind_row_init(row, VUNWIND_SP, 0);
	row->end = at;
	do {
		row->start = at;
	} while (at > block && (at = plt_entry_at(code, at - 4)));
	while (row->end < block + (1 << VUNWIND_WIDE) && (at = plt_entry_end(code, row->end, &got)))
		row->end = at;
	row->function_end = row->end;
	return true;
}

bool vunwind_is_own_thunk(const struct vunwind_code *code, u64 ret, u64 pc)
{
	return false;
}

/* glibc compares the result with 0 and branches, and musl does both at once. */
bool vunwind_is_after_clone(const struct vunwind_code *code, u64 pc)
{
	u32 insn = vunwind_peek(code, pc);

	if (IS_CBZ_X0(insn))
		return vunwind_peek(code, pc - 4) == A64_SVC &&
		       vunwind_peek(code, pc - 8) == A64_MOV_X8(220);
	pc -= insn == CMP_X0_0 ? 0 : 4;
	return vunwind_peek(code, pc) == CMP_X0_0 && IS_BEQ(vunwind_peek(code, pc + 4)) &&
	       vunwind_peek(code, pc - 4) == A64_SVC &&
	       (vunwind_peek(code, pc - 8) == A64_MOV_X8(220) ||
		vunwind_peek(code, pc - 8) == A64_MOV_X8(435));
}

/* x1 is still the second argument. It is 0 in a child that has no stack of its own. */
bool vunwind_is_new_thread(const struct vunwind_frame *frame)
{
	return vunwind_frame_has(frame, 0) && vunwind_frame_has(frame, 1) &&
	       !frame->regs[0] && frame->regs[1];
}

bool vunwind_prologue_row(const struct vunwind_code *code, u64 pc, struct vunwind_row *row)
{
	u32 insn = vunwind_peek(code, pc), before = vunwind_peek(code, pc - 4);

	if (IS_PUSH_RECORD(insn))
		vunwind_row_init(row, VUNWIND_SP, 0);
	else if (IS_PUSH_RECORD(before) && insn == MOV_SP_FP)
		vunwind_row_init(row, VUNWIND_SP, a64_signed(before, 15, 7) * -8);
	else
		return false;
	return true;
}

/* A uretprobe returns to a breakpoint, and to nothing else. */
int vunwind_from_trampoline(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 start)
{
	if (frame->regs[VUNWIND_PC] != start)
		return UNWIND_UPCALL_NO_TABLE;
	frame->valid &= VUNWIND_CALLEE_SAVED | VUNWIND_SP_PC;
	frame->exact = false;
	return 0;
}

/* Only the frame pointer leads across Go's changes of stack. */
enum vunwind_go vunwind_go_switch(struct vunwind_walk *walk, const struct vunwind_code *code,
				  struct vunwind_frame *frame)
{
	return VUNWIND_GO_NONE;
}
