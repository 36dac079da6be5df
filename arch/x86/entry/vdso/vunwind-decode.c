// SPDX-License-Identifier: GPL-2.0
/*
 * What an x86-64 instruction does to the general registers, the stack and the flow of
 * control. To claim too many writes costs a rule at worst. To claim too few gives a wrong one.
 */
#include "../../../../lib/vdso/unwind/insn.h"
#include "vunwind-insn.h"
#include "vunwind-parse.h"

/*
 * What each opcode of the first two maps writes, if it is not special:
 *
 *	.  no general register	r  the ModRM register	R  a byte of that
 *	a  rax			m  the other operand	M  a byte of that
 *	i  implicit operands	x  both			X  a byte of both
 *	o  the opcode's register			O  a byte of that
 *	s  it is special, or may be			!  it traps
 */
static const char writes[32][17] = {
	"MmRraa..MmRraa..",	/* 00 */
	"MmRraa..MmRraa..",
	"MmRraa..MmRraa..",
	"MmRraa..........",
	"................",	/* 40 */
	"ssssssssssssssss",
	"...r....srsr!!!!",
	"ssssssssssssssss",
	"ss.s..XxMsRsms.s",	/* 80 */
	"ssssssssai..ss.a",
	"aa..iiii..iiiiii",
	"OOOOOOOOoooooooo",
	"Mmss..Ms!s!!!!.!",	/* c0 */
	"MmMm...a.......a",
	"ssss!!!!ss.s!!!!",
	".!..!.ss..!!..Ms",

	"mirr.s!!!!.!....",	/* 0f 00 */
	"..............ss",
	"!!!!........ss..",
	"!i!i!!.!........",
	"ssssssssssssssss",	/* 0f 40 */
	"r...............",
	"................",
	"........ss....s.",
	"ssssssssssssssss",	/* 0f 80 */
	"ssssssssssssssss",
	"sss.mmiiss!mmmsr",
	"ssrmrrrrr!mmrrrr",
	"Xx...r.soooooooo",	/* 0f c0 */
	".......r........",
	"................",
	"...............!",
};

static __always_inline char writes_of(unsigned int op)
{
	return writes[op / 16][op % 16];
}

#define RAX		VUNWIND_REG(VUNWIND_X86_AX)
/* rax, rdx, rcx, rsi and rdi */
#define IMPLICIT	0x37
/* The bits of REX, an opcode and ModRM that choose two registers and their order. */
#define ANY_TWO_REGISTERS	BYTES3(7, 2, 0x3f)

static __always_inline u8 dwarf(unsigned int number)
{
	return number < 8 ? 0x54673120 >> 4 * number & 15 :
	       number < X86_NR_GPRS ? number : VUNWIND_NO_REG;
}

static void clobber(struct vunwind_insn *insn, unsigned int number)
{
	if (number == X86_RSP)
		insn->sp_base = VUNWIND_NO_REG;
	else
		insn->clobbers |= VUNWIND_REG(dwarf(number));
}

/* Without REX, the second four are the high bytes of the first. */
static unsigned int byte_register(const struct x86_insn *x, unsigned int number)
{
	return x->rex ? number : number & 3;
}

static unsigned int opcode_register(const struct x86_insn *x)
{
	return (x->op & 7) | (x->rex & X86_REX_B) << 3;
}

static bool is_plain_address(const struct x86_insn *x)
{
	return x->memory && !x->indexed && x->rm < X86_NR_GPRS &&
	       !(x->prefixes & (X86_FS | X86_GS | X86_ADDRSIZE));
}

static void move(struct vunwind_insn *insn, enum vunwind_move how, u8 reg, u8 base, s32 offset)
{
	if (reg == VUNWIND_SP && how == VUNWIND_MOVE_SET) {
		insn->sp_base = base;
		insn->sp_offset = offset;
		return;
	}
	if (reg == VUNWIND_SP && how == VUNWIND_MOVE_LOAD)
		insn->sp_base = VUNWIND_NO_REG;
	insn->move = how;
	insn->reg = reg;
	insn->base = base;
	insn->offset = offset;
}

static void write_rm(struct vunwind_insn *insn, const struct x86_insn *x, bool byte)
{
	if (!x->memory)
		clobber(insn, byte ? byte_register(x, x->rm) : x->rm);
	else if (is_plain_address(x))
		move(insn, VUNWIND_MOVE_STORE, VUNWIND_NO_REG, dwarf(x->rm), x->disp);
}

static void push(struct vunwind_insn *insn, const struct x86_insn *x, u8 reg)
{
	move(insn, VUNWIND_MOVE_STORE, reg, VUNWIND_SP, -8);
	insn->sp_offset = -8;
	if (x->prefixes & X86_OPSIZE)
		insn->sp_base = VUNWIND_NO_REG;
}

static void pop(struct vunwind_insn *insn, const struct x86_insn *x, u8 reg)
{
	if (reg != VUNWIND_NO_REG)
		move(insn, VUNWIND_MOVE_LOAD, reg, VUNWIND_SP, 0);
	insn->sp_offset = 8;
	if (x->prefixes & X86_OPSIZE)
		insn->sp_base = VUNWIND_NO_REG;
}

/* Opcodes 89, 8b and 8d. */
static void mov_or_lea(struct vunwind_insn *insn, const struct x86_insn *x)
{
	bool wide = x->rex & X86_REX_W, to_rm = x->op == 0x89;
	u8 reg = dwarf(x->reg), rm = dwarf(x->rm);

	if (wide && !x->memory)
		move(insn, VUNWIND_MOVE_SET, to_rm ? rm : reg, to_rm ? reg : rm, 0);
	else if (wide && is_plain_address(x))
		move(insn, to_rm ? VUNWIND_MOVE_STORE : x->op == 0x8b ? VUNWIND_MOVE_LOAD :
		     VUNWIND_MOVE_SET, reg, rm, x->disp);
	else if (to_rm)
		write_rm(insn, x, false);
	else
		clobber(insn, x->reg);
}

/* Opcodes 80, 81 and 83: add, or, adc, sbb, and, sub, xor and cmp. */
static void arithmetic(struct vunwind_insn *insn, const struct x86_insn *x)
{
	unsigned int which = x->reg & 7;

	if ((which == 0 || which == 5) && x->op != 0x80 && (x->rex & X86_REX_W) && !x->memory)
		move(insn, VUNWIND_MOVE_SET, dwarf(x->rm), dwarf(x->rm), which ? -x->imm : x->imm);
	else if (which != 7)
		write_rm(insn, x, x->op == 0x80);
}

/* The @len bytes, at most 8, that end at @pc; or 0. */
static u64 before(const struct vunwind_range *text, u64 pc, unsigned int len)
{
	u64 bytes = 0;
	unsigned int i;

	if (pc - text->start >= 8)
		return vunwind_u64(pc - 8) >> (64 - 8 * len);
	for (i = 1; i <= len && pc - text->start >= len; i++)
		bytes = bytes << 8 | vunwind_u8(pc - i);
	return bytes;
}

static void go(struct vunwind_insn *insn, const struct x86_insn *x, enum vunwind_flow flow)
{
	insn->flow = flow;
	insn->target = insn->next + x->imm;
}

static void branch(const struct vunwind_range *text, struct vunwind_insn *insn,
		   const struct x86_insn *x)
{
	/* A loop that probes a large frame goes on until rsp has come down to r11. */
	if (x->op == OP_JNE8 && x->imm < 0 && before(text, insn->next - 2, 3) == CMP_R11_RSP)
		insn->sp_base = X86_R11;
	else
		go(insn, x, VUNWIND_FLOW_BRANCH);
}

static void call(const struct vunwind_range *text, struct vunwind_insn *insn,
		 const struct x86_insn *x)
{
	go(insn, x, VUNWIND_FLOW_CALL);
	/* A retpoline's call never returns, and nor does one that asks for its own address. */
	if (!x->imm || (x->imm > 0 && x->imm < 16 && vunwind_within(insn->next, 4, 0, text->end) &&
			vunwind_u32(insn->next) == PAUSE_LFENCE)) {
		insn->flow = VUNWIND_FLOW_JUMP;
		push(insn, x, VUNWIND_NO_REG);
	}
}

static void ret(const struct vunwind_range *text, struct vunwind_insn *insn,
		const struct x86_insn *x)
{
	insn->flow = VUNWIND_FLOW_RETURN;
	insn->offset = (u16)x->imm;
	/* A retpoline has just put its target on top, from any register. */
	if ((before(text, insn->next - x->length, 4) & ~BYTES3(X86_REX_R, 0, 0x38)) ==
	    MOV_RAX_TOP) {
		insn->flow = VUNWIND_FLOW_TAIL;
		insn->sp_offset = 8;
	}
}

/*
 * How many bytes a PLT has pushed when it reaches the jump @x at @pc. The first
 * entry pushes GOT[1] on top of an index and jumps through GOT[2]; the stub for
 * lazy TLS descriptors has no index; any other entry has pushed nothing.
 */
static s32 plt_depth(const struct vunwind_range *text, u64 pc, const struct x86_insn *x)
{
	u64 bytes = before(text, pc, 6);

	if (!starts(bytes, PUSH_GOT, 2))
		return 0;
	return (s64)x->length + x->disp == (s32)(bytes >> 16) + 8LL ? 16 : 8;
}

static void jump_indirect(const struct vunwind_range *text, struct vunwind_insn *insn,
			  const struct x86_insn *x)
{
	u64 pc = insn->next - x->length;

	insn->flow = VUNWIND_FLOW_INDIRECT;
	if (x->memory && x->rm == X86_RIP) {
		insn->flow = VUNWIND_FLOW_TAIL;
		insn->sp_offset = plt_depth(text, pc, x);
	} else if ((x->prefixes & X86_NOTRACK) || (x->memory && x->rm == X86_NO_BASE) ||
		   (!x->memory && (before(text, pc, 3) & ~ANY_TWO_REGISTERS) == ADD_RAX_RAX)) {
		/* A table has addresses, or offsets to which its own address is added. */
		insn->flow = VUNWIND_FLOW_SWITCH;
	} else if (!x->memory && before(text, pc, 1) == (OP_POP | (x->rm & 7))) {
		/* That is how an exception gets to its handler. */
		insn->flow = VUNWIND_FLOW_STOP;
	}
}

/* Opcode ff. */
static void group5(const struct vunwind_range *text, struct vunwind_insn *insn,
		   const struct x86_insn *x)
{
	switch (x->reg & 7) {
	case 0 ... 1:
		return write_rm(insn, x, false);
	case 2:
		insn->flow = VUNWIND_FLOW_CALL;
		return;
	case 4:
		return jump_indirect(text, insn, x);
	case 6:
		return push(insn, x, x->memory ? VUNWIND_NO_REG : dwarf(x->rm));
	}
	insn->flow = VUNWIND_FLOW_STOP;
}

/* The special opcodes that move the stack or the flow of control. Returns false for others. */
static bool control(const struct vunwind_range *text, struct vunwind_insn *insn,
		    const struct x86_insn *x)
{
	switch (x->op) {
	case 0x50 ... 0x57:
		push(insn, x, dwarf(opcode_register(x)));
		break;
	case 0x58 ... 0x5f:
		pop(insn, x, dwarf(opcode_register(x)));
		break;
	case 0x68:
	case 0x6a:
	case 0x9c:
	case X86_0F | 0xa0:
	case X86_0F | 0xa8:
		push(insn, x, VUNWIND_NO_REG);
		break;
	case 0x8f:
		pop(insn, x, x->memory ? VUNWIND_NO_REG : dwarf(x->rm));
		break;
	case 0x9d:
	case X86_0F | 0xa1:
	case X86_0F | 0xa9:
		pop(insn, x, VUNWIND_NO_REG);
		break;
	case 0xc9:		/* leave */
		move(insn, VUNWIND_MOVE_SET, VUNWIND_SP, VUNWIND_FP, 8);
		move(insn, VUNWIND_MOVE_LOAD, VUNWIND_FP, VUNWIND_FP, 0);
		break;
	case 0xe0 ... 0xe3:	/* loop */
		insn->clobbers = IMPLICIT;
		fallthrough;
	case 0x70 ... 0x7f:
	case (X86_0F | 0x80) ... (X86_0F | 0x8f):
		branch(text, insn, x);
		break;
	case 0xc2 ... 0xc3:
		ret(text, insn, x);
		break;
	case OP_CALL:
		call(text, insn, x);
		break;
	case OP_JMP32:
	case OP_JMP8:
		go(insn, x, VUNWIND_FLOW_JUMP);
		break;
	case OP_GROUP5:
		group5(text, insn, x);
		break;
	default:
		return false;
	}
	return true;
}

/* What writes[] would say of the other special opcodes, and of the other maps. */
static char special(struct vunwind_insn *insn, const struct x86_insn *x)
{
	bool vex = x->prefixes & X86_VEX, scalar = x->prefixes & (X86_REP | X86_REPNE);
	unsigned int which = x->reg & 7;

	switch (x->op) {
	case 0x80 ... 0x83:
		arithmetic(insn, x);
		return '.';
	case 0x89 ... 0x8d:
		mov_or_lea(insn, x);
		return '.';
	case 0x90 ... 0x97:			/* nop, xchg */
		insn->padding = opcode_register(x) == X86_RAX && !scalar;
		insn->clobbers = opcode_register(x) == X86_RAX ? 0 : RAX;
		return insn->clobbers ? 'o' : '.';
	case 0xc7:				/* mov, xbegin */
		return which ? 'a' : 'm';
	case 0xf6 ... 0xf7:			/* test, not, neg, mul, div */
		return which < 2 ? '.' : which > 3 ? 'i' : x->op == 0xf6 ? 'M' : 'm';
	case X86_0F | 0x05:			/* syscall */
		insn->system_call = true;
		clobber(insn, X86_R11);
		return 'i';
	case X86_0F | 0x1e:			/* rdssp, endbr64 */
		return which == 1 && !x->memory ? 'm' : '.';
	case X86_0F | 0x1f:
		insn->padding = true;
		return '.';
	case (X86_0F | 0x2c) ... (X86_0F | 0x2d):	/* conversions to an integer */
	case (X86_0F | 0x78) ... (X86_0F | 0x79):
	case 0x52c ... 0x52d:
	case 0x578 ... 0x579:
		return scalar ? 'r' : '.';
	case (X86_0F | 0x40) ... (X86_0F | 0x4f):	/* cmov, or mask registers */
		return vex ? '.' : 'r';
	case X86_0F | 0x7e:			/* movd */
	case 0x57e:
		return scalar ? '.' : 'm';
	case (X86_0F | 0x90) ... (X86_0F | 0x9f):	/* setcc, or mask registers */
		return !vex ? 'M' : x->op == (X86_0F | 0x93) ? 'r' : '.';
	case X86_0F | 0xa2:			/* cpuid */
		insn->clobbers = VUNWIND_REG(VUNWIND_X86_BX);
		return 'i';
	case X86_0F | 0xae:			/* rdfsbase, fences */
		return which < 2 && !x->memory ? 'm' : '.';
	case (X86_0F | 0xb0) ... (X86_0F | 0xb1):	/* cmpxchg */
	case X86_0F | 0xc7:			/* and rdrand */
		insn->clobbers = IMPLICIT;
		return x->op == (X86_0F | 0xb0) ? 'M' : 'm';
	case (X86_0F38 | 0xe0) ... (X86_0F38 | 0xff):	/* movbe, crc32, BMI, ADX */
		if (vex && (x->op == (X86_0F38 | 0xf3) || x->op == (X86_0F38 | 0xf6)))
			clobber(insn, x->vvvv);
		return x->op == (X86_0F38 | 0xf3) ? '.' : 'r';
	case (X86_0F3A | 0x14) ... (X86_0F3A | 0x17):	/* pextr */
		return 'm';
	case (X86_0F3A | 0x60) ... (X86_0F3A | 0x63):	/* pcmpistri */
		return 'i';
	case X86_0F3A | 0xf0:			/* rorx */
	case 0xa10:				/* bextr */
		return 'r';
	case 0x901 ... 0x902:			/* TBM */
		clobber(insn, x->vvvv);
	}
	return '.';
}

static void write(struct vunwind_insn *insn, const struct x86_insn *x, char what)
{
	bool byte = what >= 'A' && what <= 'Z';

	switch (what) {
	case 'a':
		insn->clobbers |= RAX;
		break;
	case 'i':
		insn->clobbers |= IMPLICIT;
		break;
	case 'o':
	case 'O':
		clobber(insn, byte ? byte_register(x, opcode_register(x)) : opcode_register(x));
		break;
	case 'x':
	case 'X':
		write_rm(insn, x, byte);
		fallthrough;
	case 'r':
	case 'R':
		clobber(insn, byte ? byte_register(x, x->reg) : x->reg);
		break;
	case 'm':
	case 'M':
		write_rm(insn, x, byte);
		break;
	case '!':
		insn->flow = VUNWIND_FLOW_STOP;
	}
}

void vunwind_decode(const struct vunwind_range *text, u64 pc, struct vunwind_insn *insn)
{
	struct x86_insn x;
	char what;

	*insn = (struct vunwind_insn){ .next = pc + 1, .sp_base = VUNWIND_SP };
	if (!vunwind_parse(text, pc, &x)) {
		insn->flow = VUNWIND_FLOW_STOP;
		return;
	}
	insn->next = pc + x.length;
	/* Two bytes of zero are an instruction, but only a gap or data has it. */
	if (unlikely(!x.op) && x.length == 2 && x.memory && !x.reg && !x.rm) {
		insn->flow = VUNWIND_FLOW_STOP;
		return;
	}
	what = x.op < X86_0F38 ? writes_of(x.op) : 's';
	if (what == 's' && !(x.prefixes & X86_VEX) && control(text, insn, &x))
		return;
	write(insn, &x, what == 's' ? special(insn, &x) : what);
}
