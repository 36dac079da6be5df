// SPDX-License-Identifier: MIT
/*
 * What an instruction of GHC's does to the two stacks and to the flow of control.
 * Its code generator uses the general and SSE instructions, and gives rbp and rsp
 * no other job. This runs in the callback.
 */
#include "ghc.h"

#define SP		5
#define C_SP		4
#define RIP		16
#define TWO_BYTES	0x100
#define MAX_PREFIXES	3

/**
 * struct fields - an instruction taken apart
 * @at: the next byte to read
 * @opcode: with TWO_BYTES if it follows 0x0f
 * @rex: that prefix, or 0
 * @narrow: it has the operand-size prefix
 * @reg: the register, or in its low three bits the opcode's extension
 * @rm: the second register, or NO_REG if that operand is in memory
 * @base: of that memory: a register, RIP or NO_REG
 * @indexed: it has an index too
 * @displacement: of that memory
 * @immediate: a constant, or a jump's distance
 */
struct fields {
	uint64_t at;
	unsigned int opcode;
	uint8_t rex;
	bool narrow;
	int reg;
	int rm;
	int base;
	bool indexed;
	int64_t displacement;
	int64_t immediate;
};

static uint8_t byte_at(uint64_t addr)
{
	return *(const uint8_t *)addr;
}

static uint8_t take_byte(struct fields *f)
{
	return byte_at(f->at++);
}

/* Only those of one and of four bytes have their value. */
static int64_t take_number(struct fields *f, int size)
{
	uint64_t at = f->at;

	f->at += size;
	if (size == 1)
		return (int8_t)byte_at(at);
	return size == 4 ? load_int(at) : 0;
}

static void take_opcode(struct fields *f)
{
	uint8_t byte = take_byte(f);

	for (int i = 0; i < MAX_PREFIXES; i++) {
		if (byte != 0x66 && byte != 0xf0 && byte != 0xf2 && byte != 0xf3 && byte != 0x2e)
			break;
		f->narrow |= byte == 0x66;
		byte = take_byte(f);
	}
	if ((byte & 0xf0) == 0x40) {
		f->rex = byte;
		byte = take_byte(f);
	}
	f->opcode = byte == 0x0f ? TWO_BYTES | take_byte(f) : byte;
}

static void take_operands(struct fields *f)
{
	uint8_t modrm = take_byte(f), mod = modrm >> 6, low = modrm & 7;
	int high = f->rex & 1 ? 8 : 0;

	f->reg = (modrm >> 3 & 7) | (f->rex & 4 ? 8 : 0);
	if (mod == 3) {
		f->rm = low | high;
		return;
	}
	if (low == 4) {
		uint8_t sib = take_byte(f);

		f->indexed = (sib >> 3 & 7) != 4 || f->rex & 2;
		low = sib & 7;
	}
	if (mod || low != 5) {
		f->base = low | high;
		f->displacement = take_number(f, mod * mod);
	} else {
		f->base = (modrm & 7) == 5 ? RIP : NO_REG;
		f->displacement = take_number(f, 4);
	}
}

/* Each of these two returns the size of the immediate, or -1 for what GHC does not write. */
static int take_two_byte_operands(struct fields *f)
{
	switch (f->opcode & 0xff) {
	case 0x80 ... 0x8f:
		return 4;
	case 0xc8 ... 0xcf:
		return 0;
	case 0x70 ... 0x73:
	case 0xba:
	case 0xc2:
	case 0xc6:
		take_operands(f);
		return 1;
	case 0x10 ... 0x1f:
	case 0x28 ... 0x2f:
	case 0x40 ... 0x6f:
	case 0x7e ... 0x7f:
	case 0x90 ... 0x9f:
	case 0xa3:
	case 0xae ... 0xb1:
	case 0xb6 ... 0xb8:
	case 0xbc ... 0xc1:
	case 0xd0 ... 0xfe:
		take_operands(f);
		return 0;
	default:
		return -1;
	}
}

static int take_one_byte_operands(struct fields *f)
{
	int full = f->narrow ? 2 : 4;

	if (f->opcode < 0x40 && (f->opcode & 7) >= 4)
		return (f->opcode & 7) > 5 ? -1 : f->opcode & 1 ? full : 1;

	switch (f->opcode) {
	case 0x50 ... 0x5f:
	case 0x90 ... 0x99:
		return 0;
	case 0x6a:
	case 0x70 ... 0x7f:
	case 0xa8:
	case 0xb0 ... 0xb7:
	case 0xeb:
		return 1;
	case 0x68:
	case 0xa9:
	case 0xe8 ... 0xe9:
		return full;
	case 0xb8 ... 0xbf:
		return f->rex & 8 ? 8 : full;
	case 0x00 ... 0x3b:
	case 0x63:
	case 0x84 ... 0x8b:
	case 0x8d:
	case 0xd0 ... 0xd3:
	case 0xfe ... 0xff:
		take_operands(f);
		return 0;
	case 0x6b:
	case 0x80:
	case 0x83:
	case 0xc0 ... 0xc1:
	case 0xc6:
		take_operands(f);
		return 1;
	case 0x69:
	case 0x81:
	case 0xc7:
		take_operands(f);
		return full;
	case 0xf6 ... 0xf7:
		take_operands(f);
		return f->reg & 7 ? 0 : f->opcode & 1 ? full : 1;
	default:
		return -1;
	}
}

static struct instruction plain(enum action action)
{
	return (struct instruction) { .action = action, .reg = NO_REG };
}

static struct instruction with_offset(enum action action, int64_t offset)
{
	return (struct instruction) { .action = action, .reg = NO_REG, .offset = offset };
}

static struct instruction with_value(enum action action, int reg, uint64_t value)
{
	return (struct instruction) { .action = action, .reg = reg, .value = value };
}

static struct instruction write_to(int reg)
{
	if (reg == C_SP)
		return plain(ACT_INVALID);
	return plain(reg == SP ? ACT_LOSE_SP : ACT_NONE);
}

static struct instruction add_to(int reg, int64_t amount)
{
	if (reg != SP && reg != C_SP)
		return plain(ACT_NONE);
	return with_offset(reg == SP ? ACT_MOVE_SP : ACT_MOVE_C_SP, amount);
}

static struct instruction store(const struct fields *f, int reg, uint64_t value)
{
	struct instruction stored = with_value(ACT_STORE, reg, value);

	if (f->base != SP)
		return plain(ACT_NONE);
	stored.offset = f->displacement;
	return f->indexed ? plain(ACT_LOSE_SP) : stored;
}

static struct instruction arithmetic(const struct fields *f)
{
	switch (f->reg & 7) {
	case 0:
		return add_to(f->rm, f->immediate);
	case 5:
		return add_to(f->rm, -f->immediate);
	case 7:
		return plain(ACT_NONE);
	default:
		return write_to(f->rm);
	}
}

static struct instruction load_address(const struct fields *f)
{
	if (f->reg == f->base && !f->indexed)
		return add_to(f->reg, f->displacement);
	if (f->base == RIP)
		return with_value(ACT_LOAD_ADDRESS, f->reg, f->at + f->displacement);
	return write_to(f->reg);
}

/* A position-independent switch adds the table's entry to a register, and jumps there. */
static bool follows_addition(uint64_t pc)
{
	return ((byte_at(pc - 3) & 0xf8) == 0x48 && byte_at(pc - 2) == 0x01) ||
	       ((byte_at(pc - 4) & 0xf8) == 0x48 && byte_at(pc - 3) == 0x03);
}

static struct instruction indirect(const struct fields *f, uint64_t pc)
{
	switch (f->reg & 7) {
	case 2:
		return plain(ACT_CALL);
	case 4:
		if (f->rm != NO_REG)
			return plain(follows_addition(pc) ? ACT_INVALID : ACT_TRANSFER);
		if (f->base == RIP)
			return plain(ACT_INVALID);
		/* No closure or frame is this large, so the displacement is an address. */
		if (f->indexed || f->displacement > UINT16_MAX)
			return with_value(ACT_SWITCH, NO_REG, f->displacement);
		return plain(ACT_TRANSFER);
	case 6:
		return add_to(C_SP, -WORD);
	default:
		return write_to(f->rm);
	}
}

static struct instruction meaning(const struct fields *f, uint64_t pc)
{
	switch (f->opcode) {
	case 0x01:
	case 0x29:
		return write_to(f->rm);
	case 0x03:
	case 0x2b:
	case 0x8b:
		return write_to(f->reg);
	case 0x50 ... 0x57:
	case 0x68:
	case 0x6a:
		return add_to(C_SP, -WORD);
	case 0x58 ... 0x5f:
		return add_to(C_SP, WORD);
	case 0x70 ... 0x7f:
	case (TWO_BYTES | 0x80) ... (TWO_BYTES | 0x8f):
		return with_value(ACT_BRANCH, NO_REG, f->at + f->immediate);
	case 0x81:
	case 0x83:
		return arithmetic(f);
	case 0x89:
		return f->rm == NO_REG ? store(f, f->reg, 0) : write_to(f->rm);
	case 0x8d:
		return load_address(f);
	case 0xc7:
		return f->rm == NO_REG ? store(f, NO_REG, f->immediate) : write_to(f->rm);
	case 0x88:
	case 0xc6:
	case TWO_BYTES | 0x11:
	case TWO_BYTES | 0xd6:
		return store(f, NO_REG, 0);
	case 0xe8:
		return with_value(ACT_CALL, NO_REG, f->at + f->immediate);
	case 0xe9:
	case 0xeb:
		return with_value(ACT_JUMP, NO_REG, f->at + f->immediate);
	case 0xff:
		return indirect(f, pc);
	default:
		return plain(ACT_NONE);
	}
}

struct instruction ghc_decode(uint64_t pc)
{
	struct fields f = { .at = pc, .reg = NO_REG, .rm = NO_REG, .base = NO_REG };
	struct instruction instruction;
	int size;

	take_opcode(&f);
	size = f.opcode & TWO_BYTES ? take_two_byte_operands(&f) : take_one_byte_operands(&f);
	if (size < 0 || f.at + size > pc + MAX_INSTRUCTION)
		return plain(ACT_INVALID);
	f.immediate = take_number(&f, size);
	instruction = meaning(&f, pc);
	instruction.next = f.at;
	return instruction;
}
