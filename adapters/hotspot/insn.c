// SPDX-License-Identifier: MIT
/* The length of an x86-64 instruction, and where it goes. Only for what the compilers emit. */
#include "frame.h"

#define MAX_LENGTH		15

/*
 * What follows each opcode: m a ModRM operand, b a byte, z 2 or 4 bytes, B and Z
 * the operand and then those, v 2, 4 or 8 bytes, t the operand and whatever a test
 * needs, and . nothing. p is a prefix, and ? is not known.
 */
static const char one_byte[16][17] = {
	"mmmmbz??mmmmbz??", "mmmmbz??mmmmbz??", "mmmmbzp?mmmmbzp?", "mmmmbzp?mmmmbzp?",
	"pppppppppppppppp", "................", "???mppppzZbB....", "bbbbbbbbbbbbbbbb",
	"BZ?Bmmmmmmmmmmmm", "..........?.....", "????....bz......", "bbbbbbbbvvvvvvvv",
	"BB?.??BZ?.??.???", "mmmm????mmmmmmmm", "????????zz?b????", "p?pp..tt......mm",
};

/* After 0x0f, or in the first map of a vector prefix. */
static const char two_bytes[16][17] = {
	"?m?????????.?m??", "mmmmmmmmmmmmmmmm", "????????mmmmmmmm", "?.??????????????",
	"mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "BBBBmmm.mmmmmmmm",
	"zzzzzzzzzzzzzzzz", "mmmmmmmmmmmmmmmm", "??.mBm?????mBmmm", "mm?m??mmm?Bmmmmm",
	"mmBmBBBm........", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmm?",
};

static size_t operand_length(const uint8_t *modrm)
{
	uint8_t mode = modrm[0] >> 6;
	bool indexed = (modrm[0] & 7) == 4;

	if (mode == 3)
		return 1;
	if (mode == 1)
		return 2 + indexed;
	return 1 + indexed + (mode == 2 || (modrm[indexed] & 7) == 5 ? 4 : 0);
}

/* Moves *@at to the opcode. Returns its map: 0 for one byte, and then 0x0f, 0x0f38 and 0x0f3a. */
static int skip_escape(const uint8_t **at)
{
	const uint8_t *bytes = *at;

	switch (bytes[0]) {
	case 0x0f:
		*at += bytes[1] == 0x38 || bytes[1] == 0x3a ? 2 : 1;
		return bytes[1] == 0x38 ? 2 : bytes[1] == 0x3a ? 3 : 1;
	case 0xc5:
		*at += 2;
		return 1;
	case 0xc4:
		*at += 3;
		return bytes[1] & 7;
	case 0x62:
		*at += 4;
		return bytes[1] & 7;
	default:
		return 0;
	}
}

static enum flow flow_of(int map, const uint8_t *opcode)
{
	if (map ? map == 1 && (*opcode & 0xf0) == 0x80 : (*opcode & 0xf0) == 0x70)
		return FLOW_BRANCH;
	if (map)
		return FLOW_NEXT;
	if (*opcode == 0xe9 || *opcode == 0xeb)
		return FLOW_JUMP;
	if (*opcode == 0xc3 || *opcode == 0xf4 || (*opcode == 0xff && (opcode[1] & 0x38) == 0x20))
		return FLOW_LEAVE;
	return FLOW_NEXT;
}

bool jvm_decode(struct span code, uint64_t pc, struct insn *insn)
{
	const uint8_t *start = (const uint8_t *)pc, *at = start, *opcode;
	size_t size = 4;
	bool wide = false;
	char form;
	int map;

	if (!within(code, pc) || !within(code, pc + MAX_LENGTH))
		return false;
	for (; one_byte[*at >> 4][*at & 15] == 'p' && at < start + 4; at++) {
		size = *at == 0x66 ? 2 : size;
		wide = (*at & 0xf8) == 0x48;
	}
	map = skip_escape(&at);
	opcode = at++;
	form = map == 3 ? 'B' : map > 1 ? 'm' :
	       (map ? two_bytes : one_byte)[*opcode >> 4][*opcode & 15];
	if (form == 't')
		form = *at & 0x30 ? 'm' : *opcode & 1 ? 'Z' : 'B';
	if (form == '?' || form == 'p')
		return false;

	if (form == 'm' || form == 'B' || form == 'Z')
		at += operand_length(at);
	if (form == 'b' || form == 'B')
		at++;
	else if (form == 'z' || form == 'Z' || form == 'v')
		at += !wide ? size : form == 'v' ? 8 : 4;
	insn->end = (uintptr_t)at;
	insn->flow = flow_of(map, opcode);
	if (insn->flow == FLOW_BRANCH || insn->flow == FLOW_JUMP)
		insn->target = insn->end + (form == 'b' ? (int8_t)opcode[1] : int_at(opcode, 1));
	return true;
}
