// SPDX-License-Identifier: GPL-2.0
/*
 * The length and the parts of any x86-64 instruction, with VEX, EVEX and XOP but not APX.
 * The kernel's own decoder has tables of pointers, which a vDSO cannot have.
 */
#include "vunwind-parse.h"

/*
 * What follows each opcode of the first two maps:
 *
 *	.  nothing		m  ModRM		x  it is invalid
 *	b  1 byte		B  ModRM, 1 byte	p  it is a prefix
 *	w  2 bytes		Z  ModRM, z		r  it is REX
 *	e  3 bytes		t  ModRM, and b for test
 *	d  4 bytes		T  ModRM, and z for test
 *	z  2 or 4 bytes		c  ModRM that names two registers, whatever its mode
 *	v  2, 4 or 8 bytes	q  ModRM, and w with a prefix
 *	a  an address		*  more of the opcode
 */
static const char shapes[32][17] = {
	"mmmmbzxxmmmmbzx*",	/* 00 */
	"mmmmbzxxmmmmbzxx",
	"mmmmbzpxmmmmbzpx",
	"mmmmbzpxmmmmbzpx",
	"rrrrrrrrrrrrrrrr",	/* 40 */
	"................",
	"xx*mppppzZbB....",
	"bbbbbbbbbbbbbbbb",
	"BZxBmmmmmmmmmmmm",	/* 80 */
	"..........x.....",
	"aaaa....bz......",
	"bbbbbbbbvvvvvvvv",
	"BBw.**BZe.w..bx.",	/* c0 */
	"mmmmxxx.mmmmmmmm",
	"bbbbbbbbddxb....",
	"p.pp..tT......mm",

	"mmmmx.....x.xm.B",	/* 0f 00 */
	"mmmmmmmmmmmmmmmm",
	"ccccxxxxmmmmmmmm",
	"......x.*x*xxxxx",
	"mmmmmmmmmmmmmmmm",	/* 0f 40 */
	"mmmmmmmmmmmmmmmm",
	"mmmmmmmmmmmmmmmm",
	"BBBBmmm.qmmmmmmm",
	"dddddddddddddddd",	/* 0f 80 */
	"mmmmmmmmmmmmmmmm",
	"...mBmmm...mBmmm",
	"mmmmmmmmmmBmmmmm",
	"mmBmBBBm........",	/* 0f c0 */
	"mmmmmmmmmmmmmmmm",
	"mmmmmmmmmmmmmmmm",
	"mmmmmmmmmmmmmmmm",
};

static __always_inline char shape_of(unsigned int op)
{
	return shapes[op / 16][op % 16];
}

#define OP_ESCAPE	0x0f
#define OP_EVEX		0x62
#define OP_XOP		0x8f
#define OP_VEX3		0xc4
#define OP_VEX2		0xc5

#define FIRST_XOP_MAP	8

static u8 prefix_bit(u8 byte)
{
	switch (byte) {
	case 0x3e:
		return X86_NOTRACK;
	case 0x64:
		return X86_FS;
	case 0x65:
		return X86_GS;
	case 0x66:
		return X86_OPSIZE;
	case 0x67:
		return X86_ADDRSIZE;
	case 0xf2:
		return X86_REPNE;
	case 0xf3:
		return X86_REP;
	}
	return 0;
}

/* The rest of the prefix that starts with @first, and the opcode. Returns its shape. */
static __always_inline char parse_vex(struct vunwind_cursor *c, u8 first, struct x86_insn *x)
{
	u8 byte = cursor_u8(c), map = 1;

	x->rex = X86_REX | ((u8)~byte >> 5 & (first == OP_VEX2 ? X86_REX_R : 7));
	if (first != OP_VEX2) {
		map = byte & (first == OP_EVEX ? 0x0f : 0x1f);
		byte = cursor_u8(c);
		x->rex |= byte >> 4 & X86_REX_W;
	}
	x->vvvv = (u8)~byte >> 3 & 15;
	x->prefixes |= X86_VEX | (1 << (byte & 3)) >> 1;
	if (first == OP_EVEX)
		cursor_u8(c);
	x->op = map << 8 | cursor_u8(c);

	if (first == OP_XOP)
		return map <= 10 ? "xxxxxxxxBmD"[map] : 'x';
	if (map == 1)
		return shape_of(x->op) == 'B' || x->op == (X86_0F | 0x77) ? shape_of(x->op) : 'm';
	return map < (first == OP_EVEX ? 7 : 4) ? "xxmBxmm"[map] : 'x';
}

/* The prefixes and the opcode. Returns its shape, which may also be D: ModRM, 4 bytes. */
static __always_inline char parse_opcode(struct vunwind_cursor *c, struct x86_insn *x)
{
	u8 byte = cursor_u8(c);

	for (; shape_of(byte) == 'p' || shape_of(byte) == 'r'; byte = cursor_u8(c)) {
		x->rex = shape_of(byte) == 'r' ? byte : 0;
		if (!x->rex)
			x->prefixes |= prefix_bit(byte);
	}
	x->op = byte;
	if (byte == OP_ESCAPE) {
		x->op = X86_0F | cursor_u8(c);
		if (shape_of(x->op) != '*')
			return shape_of(x->op);
		x->op = (x->op == (X86_0F | 0x38) ? X86_0F38 : X86_0F3A) | cursor_u8(c);
		return x->op < X86_0F3A ? 'm' : 'B';
	}
	if (shape_of(byte) == '*')
		return parse_vex(c, byte, x);
	/* XOP is a pop with a ModRM byte that no pop has. */
	if (unlikely(byte == OP_XOP) && cursor_more(c) &&
	    (vunwind_u8(c->pos) & 0x1f) >= FIRST_XOP_MAP)
		return parse_vex(c, byte, x);
	return shape_of(byte);
}

static __always_inline void parse_modrm(struct vunwind_cursor *c, struct x86_insn *x)
{
	u8 modrm = cursor_u8(c), mode = modrm >> 6, rm = modrm & 7;

	x->reg = (modrm >> 3 & 7) | (x->rex & X86_REX_R) << 1;
	x->memory = mode != 3;
	if (x->memory && rm == X86_RSP) {
		u8 sib = cursor_u8(c);

		x->indexed = (sib >> 3 & 7) != X86_RSP || (x->rex & X86_REX_X);
		rm = sib & 7;
	}
	x->rm = rm | (x->rex & X86_REX_B) << 3;
	if (!mode && rm == X86_RBP)
		x->rm = (modrm & 7) == X86_RBP ? X86_RIP : X86_NO_BASE;

	if (mode == 1)
		x->disp = cursor_sint(c, 1);
	else if (mode == 2 || x->rm >= X86_RIP)
		x->disp = cursor_sint(c, 4);
}

static __always_inline unsigned int immediate_size(char shape, const struct x86_insn *x)
{
	unsigned int z = (x->prefixes & X86_OPSIZE) && !(x->rex & X86_REX_W) ? 2 : 4;

	switch (shape) {
	case 'b':
	case 'B':
	case 'c':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
	case 'D':
		return 4;
	case 'z':
	case 'Z':
		return z;
	case 'v':
		return x->rex & X86_REX_W ? 8 : z;
	case 'a':
		return x->prefixes & X86_ADDRSIZE ? 4 : 8;
	case 't':
		return (x->reg & 7) < 2;
	case 'T':
		return (x->reg & 7) < 2 ? z : 0;
	case 'q':
		return x->prefixes & (X86_OPSIZE | X86_REPNE) ? 2 : 0;
	}
	return 0;
}

bool vunwind_parse(const struct vunwind_range *text, u64 pc, struct x86_insn *x)
{
	struct vunwind_cursor c = { pc, vunwind_min(text->end, pc + X86_MAX_LENGTH) };
	unsigned int size;
	char shape;

	*x = (struct x86_insn){};
	if (pc < text->start)
		return false;
	shape = parse_opcode(&c, x);
	if (shape == 'm' || (shape >= 'A' && shape <= 'Z') || shape == 't' || shape == 'q')
		parse_modrm(&c, x);

	size = immediate_size(shape, x);
	if (size == 3)
		cursor_skip(&c, size);
	else if (size)
		x->imm = cursor_sint(&c, size);
	x->length = c.pos - pc;
	return shape != 'x' && cursor_ok(&c);
}
