// SPDX-License-Identifier: MIT
/* See track.h. An instruction that is not modelled makes what it may write unknown. */
#include "../target.h"
#include "track.h"

#define ADRP_SHIFT		12

static uint32_t bits(uint32_t insn, int low, int width)
{
	return insn >> low & ((1U << width) - 1);
}

static uint64_t signed_bits(uint32_t insn, int low, int width)
{
	uint64_t sign = 1ULL << (width - 1);

	return (bits(insn, low, width) ^ sign) - sign;
}

static struct value number(uint64_t n)
{
	return (struct value) { ON_ZERO, n };
}

static struct value sum(struct value one, struct value other)
{
	if (one.base != ON_ZERO && other.base != ON_ZERO)
		return (struct value) {};
	return (struct value) { one.base == ON_ZERO ? other.base : one.base,
				one.number + other.number };
}

/* These two are for the fields in which 31 is the zero register. */
static struct value get(const struct track *track, unsigned int reg)
{
	return reg == TRACK_SP ? number(0) : track->regs[reg];
}

static void set(struct track *track, unsigned int reg, struct value value)
{
	if (reg < TRACK_SP)
		track->regs[reg] = value;
}

static void note(struct track *track, enum insn_kind kind, unsigned int reg, struct value value)
{
	track->kind = kind;
	track->operands[0] = reg;
	track->value = value;
}

static void take_arithmetic(struct track *track, uint32_t insn, uint64_t pc)
{
	unsigned int to = bits(insn, 0, 5), from = bits(insn, 5, 5), other = bits(insn, 16, 5);
	uint64_t relative = signed_bits(insn, 5, 19) << 2 | bits(insn, 29, 2);
	uint64_t wide = (uint64_t)bits(insn, 5, 16) << 16 * bits(insn, 21, 2);
	uint64_t small = bits(insn, 10, 12) << 12 * bits(insn, 22, 1);
	struct value result = {};

	if ((insn & 0xbf800000) == 0x91000000) {		/* add, sub: a constant */
		track->regs[to] = sum(track->regs[from], number(bits(insn, 30, 1) ? -small : small));
		note(track, INSN_ADD, to, track->regs[to]);
		return;
	}
	if ((insn & 0x9f000000) == 0x10000000) {		/* adr */
		result = number(pc + relative);
	} else if ((insn & 0x9f000000) == 0x90000000) {		/* adrp */
		result = number(((pc >> ADRP_SHIFT) + relative) << ADRP_SHIFT);
	} else if ((insn & 0x7f800000) == 0x52800000) {		/* movz */
		result = number(wide);
	} else if ((insn & 0x7f800000) == 0x72800000) {		/* movk */
		if (get(track, to).base == ON_ZERO)
			result = number((get(track, to).number &
					 ~(0xffffULL << 16 * bits(insn, 21, 2))) | wide);
	} else if ((insn & 0xffe0fc00) == 0x8b000000) {		/* add: a register */
		result = sum(get(track, from), get(track, other));
	} else if ((insn & 0xffe0ffe0) == 0xaa0003e0) {		/* mov */
		result = get(track, other);
		note(track, INSN_MOVE, to, result);
	} else if ((insn & 0x3fe0001f) == 0x0b20001f) {		/* add, sub: a register, to sp */
		track->regs[TRACK_SP] = result;
	}
	set(track, to, result);
}

static struct value loaded(const struct track *track, struct value addr)
{
	uint64_t word;

	if (addr.base != ON_ZERO || !object_segment(track->object, PT_LOAD, addr.number) ||
	    !object_segment(track->object, PT_LOAD, addr.number + WORD - 1) ||
	    !target_read(&word, addr.number, WORD))
		return (struct value) {};
	return number(word);
}

/* How an access uses its offset, as a pair encodes it. */
enum indexing { POST_INDEX = 1, PLAIN, PRE_INDEX };

static void take_words(struct track *track, uint32_t insn, struct value offset,
		       enum indexing indexing)
{
	struct value *base = &track->regs[bits(insn, 5, 5)], moved = sum(*base, offset);
	bool is_load = bits(insn, 22, 1);

	note(track, is_load ? INSN_LOAD : INSN_STORE, bits(insn, 0, 5),
	     indexing == POST_INDEX ? *base : moved);
	if (indexing == POST_INDEX || indexing == PRE_INDEX)
		*base = moved;
	for (int i = 0; is_load && i < 2; i++)
		set(track, track->operands[i], loaded(track, sum(track->value, number(i * WORD))));
}

static void take_other_access(struct track *track, uint32_t insn)
{
	bool is_pair = (insn & 0x38000000) == 0x28000000, is_vector = bits(insn, 26, 1);
	bool is_literal = (insn & 0x3b000000) == 0x18000000;

	if (is_pair ? bits(insn, 23, 1) : (insn & 0x3b200400) == 0x38000400)
		track->regs[bits(insn, 5, 5)] = (struct value) {};
	if (is_vector || !(is_literal || bits(insn, 22, is_pair ? 1 : 2)))
		return;
	set(track, bits(insn, 0, 5), (struct value) {});
	if (is_pair)
		set(track, bits(insn, 10, 5), (struct value) {});
}

static void take_access(struct track *track, uint32_t insn)
{
	if ((insn & 0xff800000) == 0xf9000000) {		/* [base, #scaled] */
		take_words(track, insn, number(bits(insn, 10, 12) * WORD), PLAIN);
	} else if ((insn & 0xffa0fc00) == 0xf8206800) {		/* [base, index] */
		take_words(track, insn, get(track, bits(insn, 16, 5)), PLAIN);
	} else if ((insn & 0xffa00000) == 0xf8000000) {		/* [base, #signed] */
		take_words(track, insn, number(signed_bits(insn, 12, 9)), bits(insn, 10, 2));
	} else if ((insn & 0xfe000000) == 0xa8000000) {		/* a pair */
		track->operands[1] = bits(insn, 10, 5);
		take_words(track, insn, number(signed_bits(insn, 15, 7) * WORD), bits(insn, 23, 2));
	} else {
		take_other_access(track, insn);
	}
}

/* Only x0 is forgotten. Code reads no other register that a call has changed. */
static void take_call(struct track *track, enum insn_kind kind)
{
	note(track, kind, TRACK_NONE, track->regs[0]);
	track->regs[0] = (struct value) {};
}

static void take_control(struct track *track, uint32_t insn, uint64_t pc)
{
	if ((insn & 0xfc000000) == 0x14000000)
		note(track, INSN_JUMP, TRACK_NONE,
		     number(pc + signed_bits(insn, 0, 26) * INSN_SIZE));
	else if ((insn & 0xfc000000) == 0x94000000)
		take_call(track, INSN_CALL);
	else if ((insn & 0xfee00000) == 0xd6000000)
		track->kind = INSN_INDIRECT_JUMP;
	else if ((insn & 0xfee00000) == 0xd6200000)
		take_call(track, INSN_INDIRECT_CALL);
	else if ((insn & 0xffe00000) == 0xd6400000)
		track->kind = INSN_RETURN;
	else if ((insn & 0xffffffe0) == 0xd53bd040)		/* mrs tpidr_el0 */
		set(track, bits(insn, 0, 5), (struct value) { ON_THREAD, 0 });
	else if ((insn & 0xfff00000) == 0xd5300000)		/* mrs */
		set(track, bits(insn, 0, 5), (struct value) {});
}

void track_start(struct track *track, const struct object *object, struct span code,
		 unsigned int max_insns)
{
	if (code.end - code.start > (uint64_t)max_insns * INSN_SIZE)
		code.end = code.start + (uint64_t)max_insns * INSN_SIZE;
	*track = (struct track) {
		.object			= object,
		.code			= code,
		.regs[TRACK_SP].base	= ON_STACK,
	};
}

bool track_next(struct track *track)
{
	uint64_t pc = track->code.start;
	uint32_t insn;

	if (track->code.end - pc < INSN_SIZE || !target_read(&insn, pc, sizeof(insn)))
		return false;
	track->code.start += INSN_SIZE;
	note(track, INSN_OTHER, TRACK_NONE, (struct value) {});
	track->operands[1] = TRACK_NONE;

	if ((insn & 0x1c000000) == 0x14000000)
		take_control(track, insn, pc);
	else if ((insn & 0x0a000000) == 0x08000000)
		take_access(track, insn);
	else
		take_arithmetic(track, insn, pc);
	return true;
}

bool track_to(struct track *track, enum insn_kind kind)
{
	while (track_next(track)) {
		if (track->kind == kind)
			return true;
	}
	return false;
}

bool track_to_slot(struct track *track, enum insn_kind kind, unsigned int reg, int64_t *offset)
{
	while (track_to(track, kind)) {
		for (int i = 0; i < 2 && track->value.base == ON_STACK; i++) {
			if (track->operands[i] == reg) {
				*offset = (int64_t)(track->value.number + i * WORD);
				return true;
			}
		}
	}
	return false;
}
