// SPDX-License-Identifier: GPL-2.0
/*
 * Following x86-64 instructions where tables say nothing, as in the stubs that linkers
 * and C libraries write without CFI. It knows few of them, and gives up at any other.
 */
#include "../../../../lib/vdso/unwind/trace.h"
#include "vunwind-insn.h"

#define IS_REX(byte)	(((byte) & 0xf0) == 0x40)
#define REX_B		1
#define REX_R		4
#define REX_W		8
#define OP_ESCAPE	0x0f
/* As an instruction numbers them. */
#define NUMBER_RSP	4
#define NUMBER_RBP	5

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
	if (starts(bytes, JMP_GOT, 2) &&
	    vunwind_read_word(walk, addr + 6 + (s32)(bytes >> 16), &target))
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
 * @changed: VUNWIND_REG() of the callee-saved registers that it has written, and not popped
 * @sp: the stack pointer there, less the real one
 * @child: clone() would have returned zero
 */
struct tracer {
	const struct vunwind_code *code;
	struct vunwind_row *row;
	u64 pc;
	u64 changed;
	s32 sp;
	bool child;
};

/* VUNWIND_REG() of the register that an instruction gives this @number, if callee-saved. */
static u64 callee_saved(unsigned int number)
{
	/* Of the first eight, DWARF renumbers only scratch registers and rbp. */
	if (number == NUMBER_RBP)
		return VUNWIND_REG(VUNWIND_FP);
	return VUNWIND_REG(number) & VUNWIND_CALLEE_SAVED & ~VUNWIND_REG(VUNWIND_FP);
}

static void trace_pop(struct tracer *t, unsigned int number)
{
	u64 reg = callee_saved(number);

	/* What the dry run itself pushed is still in the register. */
	if (t->sp >= 0 && reg)
		vunwind_row_set(t->row, __builtin_ctzll(reg),
				vunwind_rule(VUNWIND_RULE_REG | VUNWIND_RULE_DEREF, VUNWIND_SP,
					     t->sp));
	t->changed &= ~reg;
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

/* An operation with a ModRM byte: which operand it writes, and how long its immediate is. */
#define WRITES_REG	0x10
#define WRITES_RM	0x20
#define WRITES_NONE	0x40
#define ON_BYTES	0x80
#define IMMEDIATE	0x0f

/* Describes @op, whose ModRM byte has @reg in the middle, or returns 0. */
static unsigned int describe(unsigned int op, unsigned int reg)
{
	unsigned int arithmetic = reg == 7 ? WRITES_NONE : WRITES_RM;

	/* add, or, adc, sbb, and, sub, xor and cmp */
	if (op < 0x40 && (op & 5) == 1)
		return op > 0x38 ? WRITES_NONE : op & 2 ? WRITES_REG : WRITES_RM;

	switch (op) {
	case 0x85:		/* test */
	case 0x0f1f:		/* nop */
		return WRITES_NONE;
	case 0x63:		/* movslq */
	case 0x8b:		/* mov */
	case 0x8d:		/* lea */
	case 0x0f40 ... 0x0f4f:	/* cmov */
	case 0x0faf:		/* imul */
	case 0x0fb6 ... 0x0fb7:	/* movz */
	case 0x0fbe ... 0x0fbf:	/* movs */
		return WRITES_REG;
	case 0x69:		/* imul */
	case 0x6b:
		return WRITES_REG | (op == 0x69 ? 4 : 1);
	case 0x80:
		return arithmetic | ON_BYTES | 1;
	case 0x81:
	case 0x83:
		return arithmetic | (op == 0x81 ? 4 : 1);
	case 0x89:		/* mov */
	case 0xd1:		/* shifts */
	case 0xd3:
		return WRITES_RM;
	case 0xc1:		/* shifts */
		return WRITES_RM | 1;
	case 0xc6:		/* mov */
		return reg ? 0 : WRITES_RM | ON_BYTES | 1;
	case 0xc7:
		return reg ? 0 : WRITES_RM | 4;
	case 0xf7:		/* not, neg */
		return reg == 2 || reg == 3 ? WRITES_RM : 0;
	case OP_GROUP5:		/* inc, dec */
		return reg < 2 ? WRITES_RM : 0;
	}
	return 0;
}

/* Notes a write to the register of this @number, and returns @len unless that is rsp. */
static unsigned int trace_write(struct tracer *t, unsigned int number, unsigned int len)
{
	t->changed |= callee_saved(number);
	return number == NUMBER_RSP ? 0 : len;
}

/* Returns the length of an instruction that changes only a global or a register, or 0. */
static unsigned int trace_arithmetic(struct tracer *t, u64 bytes)
{
	unsigned int rex = IS_REX(bytes) ? (u8)bytes : 0, len = rex ? 2 : 1;
	unsigned int op = (u8)(bytes >> (8 * len - 8)), form, modrm, rm;

	if ((op & ~7) == OP_MOV_IMM32)
		return trace_write(t, (op & 7) + 8 * (rex & REX_B), len + (rex & REX_W ? 8 : 4));
	if (starts(bytes, CMP_IMM32_RAX, 2))
		return 6;
	if (op == OP_ESCAPE)
		op = op << 8 | (u8)(bytes >> (8 * len++));

	modrm = (u8)(bytes >> (8 * len));
	form = describe(op, modrm >> 3 & 7);
	len += operand_length(bytes >> (8 * len)) + (form & IMMEDIATE);
	if (form & WRITES_REG)
		return trace_write(t, (modrm >> 3 & 7) + 2 * (rex & REX_R), len);
	if (!(form & WRITES_RM))
		return form ? len : 0;
	/* Any store but one relative to rip may be to the stack. */
	if (modrm < 0xc0)
		return (modrm & 0xc7) == 5 ? len : 0;
	rm = (form & ON_BYTES) && !rex ? modrm & 3 : (modrm & 7) + 8 * (rex & REX_B);
	return trace_write(t, rm, len);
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
	else if (op == OP_CALL)
		len = vunwind_is_crt_tail(t->code, t->pc + 5) ? 5 : 0;
	else if ((op & 0xf0) == OP_JCC8 || starts(bytes, SYSCALL, 2) || starts(bytes, CALL_RAX, 2))
		len = 2;
	else if ((bytes & 0xf0ff) == JCC32)
		len = 6;
	else if (op == OP_JMP8)
		len = 2 + (s8)(bytes >> 8);
	else if (op == OP_JMP32)
		len = 5LL + (s32)(bytes >> 8);
	else
		len = trace_stack(t, bytes) ?: trace_arithmetic(t, bytes);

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
	/* HotSpot saves rbp inside its frame, and then takes two steps to point it there. */
	if ((starts(bytes, ADD_IMM8_RBP, 3) || starts(bytes, ADD_IMM32_RBP, 3)) &&
	    starts(vunwind_peek(t->code, t->pc - 3), LOAD_RSP_RBP, 3)) {
		t->sp += starts(bytes, ADD_IMM8_RBP, 3) ? (s8)(bytes >> 24) : (u16)(bytes >> 24);
		trace_pop(t, NUMBER_RBP);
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
	/* Code that reloads such a register by other means is left to its frame pointer. */
	return t.sp < 0 || t.changed ? VUNWIND_TRACE_LOST : end;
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
