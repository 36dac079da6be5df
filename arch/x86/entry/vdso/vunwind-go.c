// SPDX-License-Identifier: GPL-2.0
/*
 * Go keeps a goroutine's sp in the goroutine, a "g", while its thread, an "m", works on
 * the stack of a g of its own, "g0". Four functions in assembly make that switch:
 *
 *	systemstack	runs a function of the runtime, and switches back
 *	asmcgocall	the same for one in C. The goroutine's stack may move meanwhile.
 *	morestack	grows the goroutine's stack, or preempts it
 *	mcall		leaves it for the scheduler
 *
 * The way back is read from their own instructions, since most offsets change with each
 * release. The few below have held since before Go 1.17, which put g in r14.
 */
#include "../../../../lib/vdso/unwind/code.h"
#include "../../../../lib/vdso/unwind/go.h"
#include "vunwind-insn.h"
#include "vunwind-parse.h"

#define G_STACK_LO	0x00
#define G_STACK_HI	0x08
#define G_M		0x30
#define G_SCHED_SP	0x38
#define G_SCHED_PC	0x40
#define M_G0		0x00
/* The current goroutine is one of this many words at the start of an m. */
#define M_WORDS		32

#define G_REGISTER	14
#define MAX_SWITCH	12
#define MAX_MORESTACK	256

/* push %rax; mov (%rdx),%r12; call *%r12 */
#define MCALL_CALL	(BYTES4(OP_PUSH, 0x4c, 0x8b, 0x22) | CALL_R12 << 32)
/* mov G_SCHED_SP(%rbx),%rsp */
#define MORESTACK_SWITCH BYTES4(0x48, 0x8b, 0x63, G_SCHED_SP)
/* push %rax; call newproc; pop %rax; call mstart. The other calls are this near. */
#define RT0_NEWPROC	(BYTES2(OP_PUSH, OP_CALL) | BYTES2(OP_POP, OP_CALL) << 48)
#define RT0_BEFORE	12
#define RT0_AFTER	512
/* Between functions. */
#define PADDING		BYTES2(0xcc, 0xcc)
#define MAX_START_DEPTH	1024

#define OP_SUB_LOAD	0x2b
#define OP_STORE	0x89
#define OP_LOAD		0x8b
#define OP_MOV_IMM	0xc7

static u64 word_at(struct vunwind_walk *walk, u64 addr)
{
	u64 word;

	return vunwind_read_word(walk, addr, &word) ? word : 0;
}

/* The g0 of the thread that runs @g, if its stack has @sp; or 0. */
static u64 g0_of(struct vunwind_walk *walk, u64 g, u64 sp)
{
	u64 m = word_at(walk, g + G_M), g0 = word_at(walk, m + M_G0);

	return m && word_at(walk, g0 + G_M) == m &&
	       vunwind_within(sp, 1, word_at(walk, g0 + G_STACK_LO),
			      word_at(walk, g0 + G_STACK_HI)) ? g0 : 0;
}

/* Go's code keeps g in a register. Else it is in the last word of a program's TLS, as a rule. */
static u64 find_g0(struct vunwind_walk *walk, u64 sp)
{
	return g0_of(walk, READ_ONCE(walk->slot->regs[G_REGISTER]), sp) ?:
	       g0_of(walk, vunwind_load_tls(-8), sp);
}

/*
 * Parses the moves from *@pc up to one into rsp, if one of them puts a g in thread-local
 * storage and no other stores. Returns how many there are, or 0.
 */
static unsigned int parse_switch(const struct vunwind_code *code, u64 *pc, struct x86_insn *moves)
{
	const struct vunwind_range text = { code->map.start, code->map.end };
	bool sets_g = false;
	unsigned int i;

	for (i = 0; i < MAX_SWITCH && vunwind_parse(&text, *pc, &moves[i]); i++) {
		const struct x86_insn *x = &moves[i];
		bool to_rm = x->op == OP_STORE || x->op == OP_MOV_IMM;

		if ((!to_rm && x->op != OP_LOAD && x->op != OP_SUB_LOAD) ||
		    !(x->rex & X86_REX_W) || x->indexed)
			break;
		*pc += x->length;
		if (to_rm && x->memory) {
			if (!(x->prefixes & X86_FS))
				break;
			sets_g = true;
		} else if ((to_rm ? x->rm : x->reg) == X86_RSP) {
			return sets_g ? i + 1 : 0;
		}
	}
	return 0;
}

/* Carries out such moves from this @sp, and returns the new one. 0 stands for any unknown. */
static u64 run_switch(struct vunwind_walk *walk, const struct x86_insn *x, unsigned int count,
		      u64 sp)
{
	u64 regs[X86_NO_BASE + 1];
	unsigned int i;

	for (i = 0; i <= X86_NO_BASE; i++)
		WRITE_ONCE(regs[i], i == X86_RSP ? sp : 0);

	for (; count--; x++) {
		u64 value = regs[x->rm];

		if (x->op == OP_STORE || x->op == OP_MOV_IMM) {
			if (!x->memory)
				regs[x->rm] = x->op == OP_STORE ? regs[x->reg] : 0;
			continue;
		}
		if (x->prefixes & X86_FS)
			value = find_g0(walk, sp);
		else if (x->memory && value)
			value = word_at(walk, value + x->disp);
		if (x->op == OP_SUB_LOAD)
			value = value && regs[x->reg] ? regs[x->reg] - value : 0;
		regs[x->reg] = value;
	}
	return regs[X86_RSP];
}

static bool switch_back(struct vunwind_walk *walk, const struct vunwind_code *code,
			struct vunwind_frame *frame)
{
	struct x86_insn moves[MAX_SWITCH];
	u64 pc = frame->regs[VUNWIND_PC];
	unsigned int count = parse_switch(code, &pc, moves);
	u64 sp = count ? run_switch(walk, moves, count, frame->regs[VUNWIND_SP]) : 0;

	if (!sp)
		return false;
	frame->regs[VUNWIND_SP] = sp;
	frame->regs[VUNWIND_PC] = pc;
	frame->valid &= VUNWIND_SP_PC | VUNWIND_REG(VUNWIND_FP);
	frame->exact = true;
	return true;
}

/* It switches, perhaps clears rbp, calls newstack(), and would abort if that returned. */
static bool is_morestack(const struct vunwind_code *code, u64 ret)
{
	u64 bytes = vunwind_peek(code, ret);
	unsigned int back;

	if ((u8)bytes != OP_CALL)
		return false;
	for (back = 9; back <= 16; back++)
		if (starts(vunwind_peek(code, ret - back), MORESTACK_SWITCH, 4))
			return (u8)(bytes >> 40) == OP_RET || (u8)(bytes >> 40) == OP_POP_RBP;
	return false;
}

/* Whether the goroutine @g was last stopped by its call of the morestack() that has @ret. */
static bool called_morestack(struct vunwind_walk *walk, u64 g, u64 ret)
{
	u64 pc = word_at(walk, g + G_SCHED_PC), target;
	const struct vunwind_code *code = vunwind_code_at(walk, pc);

	/* A second entry follows the function, and jumps to the first. */
	return code && vunwind_follows_call(code, pc, &target) &&
	       target - (ret - MAX_MORESTACK) < 2ULL * MAX_MORESTACK;
}

/* Once it has preempted the goroutine, the thread has none and runs the scheduler. */
static enum vunwind_go from_morestack(struct vunwind_walk *walk, struct vunwind_frame *frame)
{
	u64 g0 = find_g0(walk, frame->regs[VUNWIND_SP]), m = word_at(walk, g0 + G_M);
	unsigned int i;

	if (!g0)
		return VUNWIND_GO_NONE;
	for (i = 1; i < M_WORDS; i++) {
		u64 g = word_at(walk, m + 8ULL * i);

		if (g % 8 || g == g0 || word_at(walk, g + G_M) != m ||
		    !called_morestack(walk, g, frame->regs[VUNWIND_PC]))
			continue;
		frame->regs[VUNWIND_SP] = word_at(walk, g + G_SCHED_SP);
		frame->regs[VUNWIND_PC] = word_at(walk, g + G_SCHED_PC);
		frame->valid = VUNWIND_SP_PC;
		return VUNWIND_GO_CALLER;
	}
	return VUNWIND_GO_ROOT;
}

/* With cgo the C library calls rt0_go(), which aligns sp and keeps no way back. */
static bool is_rt0_go(struct vunwind_walk *walk, const struct vunwind_code *code, u64 sp, u64 ret)
{
	u64 pc;

	if (walk->slot->start_stack - sp > MAX_START_DEPTH)
		return false;
	for (pc = ret - RT0_BEFORE; pc < ret + RT0_AFTER; pc++) {
		u64 bytes = vunwind_peek(code, pc);

		if ((bytes & ~(0xffffffffULL << 16)) == RT0_NEWPROC)
			return true;
		if (pc >= ret && starts(bytes, PADDING, 2))
			break;
	}
	return false;
}

enum vunwind_go vunwind_go_switch(struct vunwind_walk *walk, const struct vunwind_code *code,
				  struct vunwind_frame *frame)
{
	u64 ret = frame->regs[VUNWIND_PC];

	if (!(code->map.flags & VUNWIND_MAP_READ))
		return VUNWIND_GO_NONE;
	/* The goroutine that it came from may be running on another thread by now. */
	if (starts(vunwind_peek(code, ret - 7), MCALL_CALL, 7))
		return VUNWIND_GO_ROOT;
	if (is_rt0_go(walk, code, frame->regs[VUNWIND_SP], ret))
		return VUNWIND_GO_ROOT;
	if (is_morestack(code, ret))
		return from_morestack(walk, frame);
	return switch_back(walk, code, frame) ? VUNWIND_GO_BACK : VUNWIND_GO_NONE;
}
