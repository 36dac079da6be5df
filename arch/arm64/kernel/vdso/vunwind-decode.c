// SPDX-License-Identifier: GPL-2.0
/*
 * An A64 instruction, reduced to what it does to the general registers, the stack and the
 * flow of control. Where in doubt it clobbers a register, which can only cost a rule.
 */
#include "../../../../lib/vdso/unwind/insn.h"
#include "vunwind-insn.h"

#define RD(word)	a64_field(word, 0, 5)
#define RN(word)	a64_field(word, 5, 5)
#define RT2(word)	a64_field(word, 10, 5)
#define RM(word)	a64_field(word, 16, 5)
#define BIT_OF(word, n)	a64_field(word, n, 1)

/* As a base, and in a few other places, number 31 is sp. Elsewhere it is this. */
#define ZR		31
#define IP0		16
#define IP1		17

/* add xN, xM, wK, uxtb to sxtx: how compilers turn an entry of a jump table into an address. */
#define IS_ADD_EXTENDED(word)	(((word) & 0xffe00000) == 0x8b200000)

static void clobber(struct vunwind_insn *insn, u32 reg)
{
	if (reg != ZR)
		insn->clobbers |= VUNWIND_REG(reg);
}

/* The same where 31 is sp. */
static void clobber_base(struct vunwind_insn *insn, u32 reg)
{
	if (reg == VUNWIND_SP)
		insn->sp_base = VUNWIND_NO_REG;
	clobber(insn, reg);
}

static u8 source(u32 reg)
{
	return reg == ZR ? VUNWIND_NO_REG : reg;
}

static void move(struct vunwind_insn *insn, enum vunwind_move how, u8 reg, u8 base, s32 offset)
{
	insn->move = how;
	insn->reg = reg;
	insn->base = base;
	insn->offset = offset;
}

/* @reg = @base + @offset, where either may be sp. */
static void set(struct vunwind_insn *insn, u8 reg, u8 base, s32 offset)
{
	if (reg == VUNWIND_SP) {
		insn->sp_base = base;
		insn->sp_offset = offset;
	} else {
		move(insn, VUNWIND_MOVE_SET, reg, base, offset);
	}
}

static void write_back(struct vunwind_insn *insn, u32 base, s32 offset)
{
	if (base == VUNWIND_SP)
		insn->sp_offset = offset;
	else
		clobber(insn, base);
}

static void decode_immediate(u32 word, struct vunwind_insn *insn)
{
	s32 value = (s32)(a64_field(word, 10, 12) << 12 * BIT_OF(word, 22));
	u32 group = a64_field(word, 23, 3);

	if ((word & 0xbf800000) == 0x91000000)
		set(insn, RD(word), RN(word), BIT_OF(word, 30) ? -value : value);
	/* Sums and logic can write sp, unless they set the flags. */
	else if ((group >> 1 == 1 && !BIT_OF(word, 29)) ||
		 (group == 4 && a64_field(word, 29, 2) != 3))
		clobber_base(insn, RD(word));
	else
		clobber(insn, RD(word));
}

/* A frame of more than 4 KiB may have its size put in a register, by the word @before. */
static void decode_register(u32 word, u32 before, struct vunwind_insn *insn)
{
	s32 value = (s32)a64_field(before, 5, 16);

	if ((word & 0xffe0ffe0) == 0xaa0003e0 && RD(word) != ZR && RM(word) != ZR)
		move(insn, VUNWIND_MOVE_SET, RD(word), RM(word), 0);
	else if ((word & 0xbfe0ffff) == 0x8b2063ff && (before & 0xffe00000) == 0xd2800000 &&
		 RD(before) == RM(word))
		insn->sp_offset = BIT_OF(word, 30) ? -value : value;
	/* A sum with an extended register, and IRG. */
	else if ((word & 0x3f200000) == 0x0b200000 || (word & 0xffe0fc00) == 0x9ac01000)
		clobber_base(insn, RD(word));
	/* A conditional comparison has flags where others have their result. */
	else if ((word & 0x1fe00000) != 0x1a400000)
		clobber(insn, RD(word));
}

static void decode_pair(u32 word, struct vunwind_insn *insn)
{
	u32 size = a64_field(word, 30, 2), mode = a64_field(word, 23, 2);
	bool vector = BIT_OF(word, 26), load = BIT_OF(word, 22);
	s32 scale = vector ? 4 << size : size == 1 && !load ? 16 : 4 << (size / 2);
	s32 offset = a64_signed(word, 15, 7) * scale;

	if (mode & 1)
		write_back(insn, RN(word), offset);
	if (vector)
		return;
	if (size == 2 && (!load || (RD(word) != ZR && RT2(word) != ZR))) {
		move(insn, load ? VUNWIND_MOVE_LOAD : VUNWIND_MOVE_STORE, source(RD(word)),
		     RN(word), mode == 1 ? 0 : offset);
		insn->pair = source(RT2(word)) + 1;
	} else if (load) {
		clobber(insn, RD(word));
		clobber(insn, RT2(word));
	}
}

static void decode_single(u32 word, struct vunwind_insn *insn)
{
	u32 size = a64_field(word, 30, 2), op = a64_field(word, 22, 2);
	u32 mode = a64_field(word, 10, 2);
	s32 offset = a64_signed(word, 12, 9);
	bool known = true;

	if (BIT_OF(word, 24)) {
		offset = (s32)(a64_field(word, 10, 12) << size);
	} else if (BIT_OF(word, 21)) {
		/* An atomic operation, an offset in a register, or a load that authenticates. */
		known = false;
		op |= mode != 2;
		if (mode == 3)
			clobber_base(insn, RN(word));
	} else if (mode & 1) {
		write_back(insn, RN(word), offset);
		offset = mode == 1 ? 0 : offset;
	}

	if (BIT_OF(word, 26) || (size == 3 && op == 2))
		return;
	if (known && size == 3 && !op)
		move(insn, VUNWIND_MOVE_STORE, source(RD(word)), RN(word), offset);
	else if (known && size == 3 && RD(word) != ZR)
		move(insn, VUNWIND_MOVE_LOAD, RD(word), RN(word), offset);
	else if (op)
		clobber(insn, RD(word));
}

static void decode_memory(u32 word, struct vunwind_insn *insn)
{
	if ((word & 0x38000000) == 0x28000000) {
		decode_pair(word, insn);
	} else if ((word & 0x38000000) == 0x38000000) {
		decode_single(word, insn);
	} else if ((word & 0x3b200c00) == 0x19000400) {
		/* Copying or setting memory. */
		clobber(insn, RD(word));
		clobber(insn, RN(word));
		clobber(insn, RM(word));
	} else if (BIT_OF(word, 26)) {
		/* Structures of vectors, which may move their base. */
		if ((word & 0xbe800000) == 0x0c800000)
			clobber_base(insn, RN(word));
	} else if ((word & 0xff200000) == 0xd9200000 && BIT_OF(word, 10)) {
		/* A store of tags that moves its base. */
		write_back(insn, RN(word), a64_signed(word, 12, 9) * 16);
	} else {
		/* An exclusive access can write any register that it names but its base. */
		clobber(insn, RD(word));
		if ((word & 0x3f000000) == 0x08000000) {
			clobber(insn, RT2(word));
			clobber(insn, RM(word));
			clobber(insn, RM(word) | (BIT_OF(word, 21) && !BIT_OF(word, 23)));
		}
	}
}

static void decode_indirect(const struct vunwind_range *text, u64 pc, u32 word,
			    struct vunwind_insn *insn)
{
	u32 op = a64_field(word, 21, 3), reg = RN(word);

	if (op == 1) {
		insn->flow = VUNWIND_FLOW_CALL;
	} else if (op == 2) {
		insn->flow = VUNWIND_FLOW_RETURN;
		/* One that authenticates has 31 here, and means lr. */
		if (reg != VUNWIND_RA && reg != ZR)
			move(insn, VUNWIND_MOVE_SET, VUNWIND_RA, reg, 0);
	} else if (op) {
		insn->flow = VUNWIND_FLOW_STOP;
	} else if (IS_ADD_EXTENDED(a64_fetch(text->start, text->end, pc - 4))) {
		insn->flow = VUNWIND_FLOW_SWITCH;
	} else if (reg == IP0 || reg == IP1) {
		insn->flow = VUNWIND_FLOW_TAIL;
		/* The dynamic linker takes back what the header of a PLT has pushed. */
		if (a64_fetch(text->start, text->end, pc - A64_PLT_PUSH_TO_JUMP) == A64_PLT_PUSH)
			insn->sp_offset = 16;
	} else {
		insn->flow = VUNWIND_FLOW_INDIRECT;
	}
}

static void decode_flow(const struct vunwind_range *text, u64 pc, u32 word,
			struct vunwind_insn *insn)
{
	if (A64_IS_B(word) || A64_IS_BL(word)) {
		insn->flow = A64_IS_B(word) ? VUNWIND_FLOW_JUMP : VUNWIND_FLOW_CALL;
		insn->target = a64_branch_target(pc, word);
	} else if ((word & 0xff000000) == 0x54000000 || (word & 0x7c000000) == 0x34000000) {
		insn->flow = VUNWIND_FLOW_BRANCH;
		insn->target = pc + a64_signed(word, 5, BIT_OF(word, 25) ? 14 : 19) * 4LL;
	} else if ((word & 0xfe000000) == 0xd6000000) {
		decode_indirect(text, pc, word, insn);
	} else if ((word & 0xffe0001f) == A64_SVC) {
		insn->system_call = true;
		clobber(insn, 0);
	} else if ((word & 0xffc00000) != 0xd5000000) {
		insn->flow = VUNWIND_FLOW_STOP;
	} else if (BIT_OF(word, 21)) {
		/* It reads a system register. A hint that signs lr or strips it counts for nothing. */
		clobber(insn, RD(word));
	}
}

/* Of SVE's instructions, those that count elements or extract one have a general result. */
static void decode_scalable(u32 word, struct vunwind_insn *insn)
{
	if ((word & 0xffa0f000) == 0x04205000)
		clobber_base(insn, RD(word));
	else if ((word & 0xfffff000) == 0x04bf5000 || (word & 0xff20e000) == 0x0420e000 ||
		 (word & 0xff2ee000) == 0x0520a000 || (word & 0xff30c000) == 0x25208000)
		clobber(insn, RD(word));
}

/* So have conversions to an integer, and moves from a vector. */
static void decode_vector(u32 word, struct vunwind_insn *insn)
{
	if ((word & 0x7f20fc00) == 0x1e200000 || (word & 0x7f200000) == 0x1e000000) {
		if (a64_field(word, 17, 2) != 1 && a64_field(word, 16, 3) != 7)
			clobber(insn, RD(word));
	} else if ((word & 0xbfe0ec00) == 0x0e002c00) {
		clobber(insn, RD(word));
	}
}

void vunwind_decode(const struct vunwind_range *text, u64 pc, struct vunwind_insn *insn)
{
	u32 word = a64_fetch(text->start, text->end, pc), group = a64_field(word, 25, 4);

	*insn = (struct vunwind_insn){
		.next		= pc + 4,
		.sp_base	= VUNWIND_SP,
		.padding	= !word || word == A64_NOP,
	};

	if ((group & 0xe) == 0x8)
		decode_immediate(word, insn);
	else if ((group & 0xe) == 0xa)
		decode_flow(text, pc, word, insn);
	else if ((group & 0x5) == 0x4)
		decode_memory(word, insn);
	else if ((group & 0x7) == 0x5)
		decode_register(word, a64_fetch(text->start, text->end, pc - 4), insn);
	else if ((group & 0x7) == 0x7)
		decode_vector(word, insn);
	else if (group == 0x2)
		decode_scalable(word, insn);
	/* What is left is SME, which writes no general register, or undefined. */
	else if (group || !BIT_OF(word, 31))
		insn->flow = VUNWIND_FLOW_STOP;
}
