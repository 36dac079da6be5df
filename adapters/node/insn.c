// SPDX-License-Identifier: MIT
#include "insn.h"

#define MAX_PREFIXES		4
#define REX_W			8
#define REX_R			4
#define REX_X			2
#define REX_B			1

/*
 * What follows each opcode of the first two maps:
 *
 *	.  nothing		m  ModRM		r  nothing, but it holds a register
 *	b  a byte		B  ModRM and a byte	c  a byte, and it holds a condition
 *	d  four bytes		D  ModRM and four	C  four, and it holds a condition
 *	w  two bytes		q  eight bytes		v  as wide as its register
 *	t  as B if it is a test, or else as m		T  the same for D
 *	!  it is not known
 */
static const char shapes[32][17] = {
	"mmmmbd!!mmmmbd!!", "mmmmbd!!mmmmbd!!", "mmmmbd!!mmmmbd!!", "mmmmbd!!mmmmbd!!",
	"!!!!!!!!!!!!!!!!", "rrrrrrrrrrrrrrrr", "!!!m!!!!dDbB!!!!", "cccccccccccccccc",
	"BD!Bmmmmmmmm!m!m", "..........!.....", "qqqq....bd......", "bbbbbbbbvvvvvvvv",
	"BBw.!!BD!.!!.!!!", "mmmm!!!!mmmmmmmm", "!!!!!!!!dd!b!!!!", "!!!!!.tT..!!..mm",

	"!m!!!!!!!!!.!m!!", "mmmmmmmmmmmmmmmm", "!!!!!!!!mmmmmmmm", "!.!!!!!!!!!!!!!!",
	"mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "BBBBmmm.!!!!mmmm",
	"CCCCCCCCCCCCCCCC", "mmmmmmmmmmmmmmmm", "!!.mBm!!!!!mBmmm", "mm!m!!mmm!Bmmmmm",
	"mmBmBBBmrrrrrrrr", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmm!",
};

struct cursor {
	const uint8_t *at;
	uint8_t rex;
	bool narrow;
};

static int64_t take(struct cursor *cursor, int size)
{
	uint64_t value = 0;

	for (int i = 0; i < size; i++)
		value |= (uint64_t)*cursor->at++ << 8 * i;
	return size ? (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size) : 0;
}

static void take_prefixes(struct cursor *cursor, struct insn *insn)
{
	for (int i = 0; i < MAX_PREFIXES; i++, cursor->at++) {
		uint8_t byte = *cursor->at;

		if (byte == 0x66)
			cursor->narrow = true;
		else if (byte == 0x64)
			insn->thread = true;
		else if (byte != 0xf0 && byte != 0xf2 && byte != 0xf3 && byte != 0x2e &&
			 byte != 0x3e && byte != 0x67)
			break;
	}
	if ((*cursor->at & 0xf0) == 0x40)
		cursor->rex = *cursor->at++;
}

/* A vector instruction's registers do not matter, so only the map is taken from VEX. */
static uint32_t take_opcode(struct cursor *cursor)
{
	const uint8_t *at = cursor->at;
	uint32_t map = 0;

	if (at[0] == 0xc4) {
		map = at[1] & 0x1f;
		at += 3;
	} else if (at[0] == 0xc5) {
		map = 1;
		at += 2;
	} else if (at[0] == 0x0f) {
		map = at[1] == 0x38 ? 2 : at[1] == 0x3a ? 3 : 1;
		at += map == 1 ? 1 : 2;
	}
	cursor->at = at + 1;
	return map << 8 | *at;
}

static void take_modrm(struct cursor *cursor, struct insn *insn)
{
	uint8_t modrm = *cursor->at++, mode = modrm >> 6, base = modrm & 7;
	uint8_t alone = X86_IP;

	insn->reg = (modrm >> 3 & 7) | (cursor->rex & REX_R ? 8 : 0);
	insn->memory = mode != 3;
	if (insn->memory && base == X86_SP) {
		uint8_t sib = *cursor->at++;
		uint8_t index = (sib >> 3 & 7) | (cursor->rex & REX_X ? 8 : 0);

		insn->index = index == X86_SP ? X86_NONE : index;
		insn->scale = sib >> 6;
		base = sib & 7;
		alone = X86_NONE;
	}
	if (mode == 0 && base == X86_BP) {
		insn->base = alone;
		insn->disp = take(cursor, 4);
	} else {
		insn->base = base | (cursor->rex & REX_B ? 8 : 0);
		insn->disp = take(cursor, mode == 1 ? 1 : mode == 2 ? 4 : 0);
	}
}

static int constant_size(const struct cursor *cursor, const struct insn *insn, char shape)
{
	int full = cursor->narrow && !insn->wide ? 2 : 4;

	switch (shape) {
	case 'b':
	case 'B':
	case 'c':
		return 1;
	case 'w':
		return 2;
	case 'd':
	case 'D':
	case 'C':
		return full;
	case 'q':
		return 8;
	case 'v':
		return insn->wide ? 8 : full;
	case 't':
		return insn->reg & 6 ? 0 : 1;
	case 'T':
		return insn->reg & 6 ? 0 : full;
	default:
		return 0;
	}
}

static char shape_of(uint32_t op)
{
	if (op < 0x200)
		return shapes[op / 16][op % 16];
	return (char)(op < 0x300 ? 'm' : op < 0x400 ? 'B' : '!');
}

bool v8_decode(struct insn *insn, const uint8_t *bytes, uint64_t pc)
{
	struct cursor cursor = { .at = bytes };
	char shape;

	*insn = (struct insn) { .base = X86_NONE, .index = X86_NONE };
	take_prefixes(&cursor, insn);
	insn->wide = cursor.rex & REX_W;
	insn->op = take_opcode(&cursor);
	shape = shape_of(insn->op);

	if (shape == 'r' || shape == 'v') {
		insn->reg = (insn->op & 7) | (cursor.rex & REX_B ? 8 : 0);
		insn->op &= ~7U;
	} else if (shape == 'c' || shape == 'C') {
		insn->op &= ~15U;
	} else if (shape == 'm' || shape == 'B' || shape == 'D' || shape == 't' || shape == 'T') {
		take_modrm(&cursor, insn);
	}
	insn->imm = take(&cursor, constant_size(&cursor, insn, shape));
	insn->next = pc + (cursor.at - bytes);
	return shape != '!';
}
