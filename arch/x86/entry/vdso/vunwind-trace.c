// SPDX-License-Identifier: GPL-2.0
/*
 * Following x86-64 instructions where tables say nothing, as in the stubs that linkers
 * and C libraries write without CFI. It knows few of them, and gives up at any other.
 */
#include "../../../../lib/vdso/unwind/trace.h"
#include "vunwind-insn.h"

/* As an instruction numbers them: rax, rcx, rdx, rsi and rdi. */
#define IS_SCRATCH(number)	(0xc7 >> (number) & 1)

#define MAX_TRACE	24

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
	if (starts(bytes, JMP_GOT, 2) && vunwind_read_word(walk, addr + 6 + (s32)(bytes >> 16), &target))
		return target;
	return 0;
}

/* Short conditional jumps are left out: too many operands read as one. */
bool vunwind_may_jump(const struct vunwind_code *code, struct vunwind_range from,
		      struct vunwind_range to)
{
	u64 addr;

	for (addr = from.start; addr < from.end; addr++) {
		u64 bytes = peek(code, addr), target;
		u8 op = bytes;

		if (op == OP_GROUP5 && (bytes >> 11 & 7) == 4)
			return true;
		if (op == OP_JMP32)
			target = addr + 5 + (s32)(bytes >> 8);
		else if ((bytes & 0xf0ff) == JCC32)
			target = addr + 6 + (s32)(bytes >> 16);
		else if (op == OP_JMP8)
			target = addr + 2 + (s8)(bytes >> 8);
		else
			continue;
		if (target >= to.start && target < to.end &&
		    (target < from.start || target >= from.end))
			return true;
	}
	return false;
}

/**
 * struct tracer - a dry run of the instructions ahead
 * @code: where they are
 * @row: gets a rule for each register that is popped, relative to sp
 * @pc: the next instruction
 * @sp: the stack pointer there, less the real one
 * @child: clone() would have returned zero
 */
struct tracer {
	const struct vunwind_code *code;
	struct vunwind_row *row;
	u64 pc;
	s32 sp;
	bool child;
};

static void trace_pop(struct tracer *t, unsigned int number)
{
	/* Of the first eight, DWARF renumbers only scratch registers and these. */
	unsigned int reg = number == 5 ? VUNWIND_FP : number;

	/* What the dry run itself pushed is still in the register. */
	if (t->sp >= 0 && number != 6 && (VUNWIND_REG(reg) & VUNWIND_CALLEE_SAVED))
		vunwind_row_set(t->row, reg, vunwind_rule(VUNWIND_RULE_REG | VUNWIND_RULE_DEREF,
							  VUNWIND_SP, t->sp));
	t->sp += 8;
}

/* Returns the length of an instruction that moves sp and no more, or 0. */
static unsigned int trace_stack(struct tracer *t, u64 bytes)
{
	unsigned int rex = (u8)bytes == OP_REX_B;
	u8 op = bytes >> (8 * rex);

	if ((op & ~7) == OP_POP && (rex || op != OP_POP + 4)) {
		trace_pop(t, (op & 7) + 8 * rex);
		return 1 + rex;
	}
	if (starts(bytes, ADD_IMM8_RSP, 3) || starts(bytes, SUB_IMM8_RSP, 3)) {
		t->sp += starts(bytes, ADD_IMM8_RSP, 3) ? (s8)(bytes >> 24) : -(s8)(bytes >> 24);
		return 4;
	}
	if ((op & ~7) != OP_PUSH && !starts(bytes, OP_PUSH_IMM32, 1) && !starts(bytes, PUSH_GOT, 2))
		return 0;
	t->sp -= 8;
	return op == OP_PUSH_IMM32 ? 5 : op == OP_GROUP5 ? 6 : 1 + rex;
}

/* How many bytes follow the operands, in the few operations that we know, or -1. */
static int immediate_size(u8 op)
{
	switch (op) {
	case 0x01:	/* add */
	case 0x29:	/* sub */
	case 0x39:	/* cmp */
	case 0x85:	/* test */
	case 0x89:	/* mov */
	case 0x8b:	/* mov */
	case 0x8d:	/* lea */
	case 0xd1:	/* shifts */
		return 0;
	case 0x80:	/* arithmetic */
	case 0x83:
	case 0xc1:	/* shifts */
	case 0xc6:	/* mov */
		return 1;
	case 0x81:	/* arithmetic */
		return 4;
	}
	return -1;
}

/* Returns the length of an instruction that changes only a global or scratch, or 0. */
static unsigned int trace_scratch(u64 bytes)
{
	unsigned int rex = (u8)bytes == OP_REX_W;
	u8 op = bytes >> (8 * rex), modrm = bytes >> (8 * rex + 8);
	int immediate = immediate_size(op);

	if ((op & ~7) == OP_MOV_IMM32 && !rex)
		return IS_SCRATCH(op & 7) ? 5 : 0;
	if (starts(bytes, MOV_IMM_R11D, 2) || starts(bytes, CMP_IMM32_RAX, 2))
		return 6;
	if (immediate < 0 || ((op == 0x8b || op == 0x8d) && !IS_SCRATCH(modrm >> 3 & 7)))
		return 0;
	if ((modrm & 0xc7) == 5)	/* relative to rip */
		return rex + 6 + immediate;
	return modrm >= 0xc0 && IS_SCRATCH(modrm & 7) ? rex + 2 + immediate : 0;
}

/* Steps over one instruction. A conditional jump is not taken. */
static bool trace_one(struct tracer *t, u64 bytes)
{
	u8 op = bytes;
	s64 len;

	if (starts(bytes, ENDBR64, 4))
		len = 4;
	else if (op == OP_NOP || op == OP_BND || starts(bytes, BYTES2(OP_REP, OP_RET), 2))
		len = 1;
	else if (starts(bytes, MOV_RSP_RBP, 3))
		len = 3;
	else if (op == OP_CALL)
		len = vunwind_is_crt_tail(t->code, t->pc + 5) ? 5 : 0;
	else if ((op & 0xf0) == OP_JCC8 || starts(bytes, SYSCALL, 2) || starts(bytes, CALL_RAX, 2))
		len = 2;
	else if (op == OP_JMP8)
		len = 2 + (s8)(bytes >> 8);
	else if (op == OP_JMP32)
		len = 5LL + (s32)(bytes >> 8);
	else
		len = trace_stack(t, bytes) ?: trace_scratch(bytes);

	if (starts(bytes, SYSCALL, 2))
		t->child = false;
	t->pc += len;
	return len;
}

/*
 * How many bytes a PLT has pushed when it reaches the jump at t->pc. The first
 * entry pushes GOT[1] on top of an index and jumps through GOT[2]; the stub for
 * lazy TLS descriptors has no index; any other entry has pushed nothing.
 */
static s32 plt_depth(const struct tracer *t, u64 bytes)
{
	u64 push = t->pc - 6 - ((u8)vunwind_peek(t->code, t->pc - 1) == OP_BND);
	u64 before = vunwind_peek(t->code, push);

	if (!starts(before, PUSH_GOT, 2))
		return 0;
	return t->pc + (s32)(bytes >> 16) == push + (s32)(before >> 16) + 8 ? 16 : 8;
}

/* Whether the trace ends at this instruction. If so, t->sp is at the return address. */
static enum vunwind_trace trace_end(struct tracer *t, u64 bytes)
{
	if ((u8)bytes == OP_RET)
		return VUNWIND_TRACE_EXIT;

	if (starts(bytes, JMP_GOT, 2) && (t->code->map.flags & VUNWIND_MAP_OBJECT)) {
		t->sp += plt_depth(t, bytes);
		return VUNWIND_TRACE_EXIT;
	}
	if (starts(bytes, MOV_RSP_RBP, 3) && (u8)vunwind_peek(t->code, t->pc - 1) == OP_PUSH_RBP) {
		t->sp += 8;
		return VUNWIND_TRACE_PROLOGUE;
	}
	/* glibc ends the CFI of clone() before the system call. */
	if ((u8)bytes == OP_JE8 && t->child &&
	    starts(vunwind_peek(t->code, t->pc + 2 + (s8)(bytes >> 8)), XOR_EBP_EBP, 2))
		return VUNWIND_TRACE_CHILD;
	return VUNWIND_TRACE_LOST;
}

/* Sets *@fork to the other way at the last conditional jump, if it passes one. */
static enum vunwind_trace trace_path(struct tracer *t, struct tracer *fork)
{
	enum vunwind_trace end = VUNWIND_TRACE_LOST;
	unsigned int i;

	vunwind_row_init(t->row, VUNWIND_SP, 8);
	for (i = 0; i < MAX_TRACE; i++) {
		u64 bytes = vunwind_peek(t->code, t->pc);

		end = trace_end(t, bytes);
		if (end || !trace_one(t, bytes))
			break;
		/* The other path starts with a fresh row, so nothing may be popped yet. */
		if ((bytes & 0xf0) == OP_JCC8 && t->row->ruled == VUNWIND_REG(VUNWIND_PC)) {
			*fork = *t;
			fork->pc += (s8)(bytes >> 8);
		}
	}
	return end;
}

enum vunwind_trace vunwind_trace(const struct vunwind_code *code,
				 const struct vunwind_frame *frame, struct vunwind_row *row)
{
	struct tracer t = { .code = code, .row = row, .pc = frame->regs[VUNWIND_PC] }, fork = {};
	enum vunwind_trace end;

	t.child = frame->exact && (frame->valid & VUNWIND_REG(VUNWIND_X86_AX)) &&
		  !frame->regs[VUNWIND_X86_AX];
	end = trace_path(&t, &fork);
	if (!end && fork.pc) {
		t = fork;
		end = trace_path(&t, &fork);
	}
	row->cfa.offset = t.sp + 8;
	return t.sp < 0 ? VUNWIND_TRACE_LOST : end;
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
